"""The widget that `lmbake.tune` returns."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets as widgets  # type: ignore[import-untyped]

from ..errors import BakeError
from ..options import MOST_RAYS
from ..preview import Camera
from ..result import Result
from . import recipes
from .controls import SLIDERS, controls_for
from .display import text
from .panes import Pane
from .views import HEIGHT, MAPS, WIDTH, Crop, Orbit

_NARROW = {"style": {"description_width": "initial"}, "layout": {"width": "auto"}}


def _row(*children: Any) -> Any:
    return widgets.HBox(children, layout={"flex_flow": "row wrap", "grid_gap": "0 12px"})


class Tuner(widgets.VBox):  # type: ignore[misc]
    """Sliders for a result. `result` is the result as it is now tuned.

    `controls` holds the widget of each option, whose `value` may be set from Python.
    """

    def __init__(self, result: Result, camera: Camera | None, path: str) -> None:
        self.result = self._before = result
        # Rays are added on a thread of their own, so that the sliders and Stop go on working.
        self._lock, self._stop = threading.RLock(), threading.Event()
        self._tracing: threading.Thread | None = None
        #: Files that Save may replace.
        self._replaceable: set[Path] = set()
        #: The result and the file that the summary and the recipes are of.
        self._described: tuple[Result, str] | None = None
        self.controls = controls_for(result)
        for name, control in self.controls.items():
            control.observe(lambda change, name=name: self._compose(name, change.new), "value")
        self._status, self._figures, self._recipe = (widgets.HTML() for _ in range(3))
        sliders = widgets.VBox([self.controls[name] for name in SLIDERS])
        others = (control for name, control in self.controls.items() if name not in SLIDERS)
        super().__init__([
            *self._pictures(camera), _row(sliders, *others), self._actions(path), self._status,
            self._figures, self._recipe,
        ])  # fmt: skip
        self._show()

    def __repr__(self) -> str:
        return f"<Tuner: {self.call}>"

    @property
    def command(self) -> str | None:
        """The command line that bakes and saves this state; None if no file holds the scene."""
        return recipes.command(self.result, self._output)

    @property
    def call(self) -> str:
        """The Python call that bakes and saves this state."""
        return recipes.call(self.result, self._output)

    def close(self) -> None:
        """Remove the widget and stop adding rays. Until then, Jupyter keeps its results alive."""
        self._stop.set()
        waiting = list(self.children)
        while waiting:
            waiting += getattr(part := waiting.pop(), "children", ())
            part.close()
        super().close()

    @property
    def _output(self) -> str:
        name: str = self._path.value
        return f"{name[:-7]}.glb" if name.lower().endswith(".lmbake") else name

    def _pictures(self, camera: Camera | None) -> tuple[Any, Any]:
        cameras = [*([camera] if camera else []), *self.result.cameras()]
        scene = Pane(Orbit.of(cameras[0]), "the baked scene", WIDTH)
        atlas = Pane(Crop(self.result.size), "the atlas", HEIGHT).add_class("lmbake-atlas")
        self._panes = scene, atlas
        for pane in self._panes:
            pane.observe(pane.follow, "pointer")
            pane.observe(lambda _: self._show(), "pointer")

        def chooser(label: str, choices: list[Any], pane: Pane, view: Callable[[Any], Any]) -> Any:
            def choose(change: Any) -> None:
                pane.view = view(change.new)
                self._show()

            menu = widgets.Dropdown(options=choices, description=label, **_NARROW)
            menu.observe(choose, "value")
            return menu

        self._comparing = widgets.Checkbox(description="Before and after", indent=False, **_NARROW)
        self._comparing.observe(lambda _: self._show(), "value")
        keep = widgets.Button(description="Keep as before", tooltip="Compare with this from now on")
        keep.on_click(self._keep)
        views = [(str(number + 1), each) for number, each in enumerate(cameras)]
        atlases = list(range(len(self.result.lightmap)))
        return _row(scene, atlas), _row(
            chooser("Camera", views, scene, Orbit.of),
            self._comparing,
            keep,
            chooser("Map", list(MAPS), atlas, lambda name: replace(atlas.view, map=name)),
            chooser("Atlas", atlases, atlas, lambda number: replace(atlas.view, atlas=number)),
        )

    def _actions(self, path: str) -> Any:
        rays = min(self.result.summary.rays, MOST_RAYS)
        self._rays = widgets.BoundedIntText(rays, min=1, max=MOST_RAYS, layout={"width": "80px"})
        self._rays.tooltip = "Gather rays to add for each texel"
        self._more, save = (
            widgets.Button(description="Add rays"),
            widgets.Button(description="Save"),
        )
        self._bar = widgets.FloatProgress(max=1, layout={"width": "120px", "visibility": "hidden"})
        self._path = widgets.Text(path, description="File", style={"description_width": "initial"})
        self._path.tooltip = ".glb or .gltf; or .lmbake, to go on tuning later"
        self._more.on_click(self._add_rays)
        self._path.observe(lambda _: self._show(), "value")
        save.on_click(self._save)
        return _row(self._rays, self._more, self._bar, self._path, save)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show errors in the widget; those of a callback would otherwise go to a hidden log."""
        try:
            yield
        except (CancelledError, KeyboardInterrupt):
            self._say("Stopped; the result is as it was.")
        except (BakeError, OSError, MemoryError) as error:
            self._say(f"Error: {str(error) or 'out of memory'}")

    def _say(self, words: str) -> None:
        self._status.value = words and text(words)

    def _show(self) -> None:
        with self._lock, self._reporting():
            for pane in self._panes:
                pane.draw(self.result, self._before if self._comparing.value else None)
            if self._described != (state := (self.result, self._path.value)):
                self._figures.value = text(str(self.result.summary))
                self._recipe.value = text("\n".join(filter(None, (self.command, self.call))))
                self._described = state

    def _compose(self, name: str, value: Any) -> None:
        with self._lock, self._reporting():
            self.result = self.result.compose(**{name: value})
            self._say("")
            self._show()

    def _keep(self, _: Any) -> None:
        self._before, self._comparing.value = self.result, True
        self._show()

    def _add_rays(self, _: Any) -> None:
        if self._more.description == "Stop":
            self._stop.set()
            return
        self._stop.clear()
        self._more.description, self._bar.layout.visibility = "Stop", "visible"
        self._say("")
        self._tracing = threading.Thread(target=self._refine, args=(self._rays.value,), daemon=True)
        self._tracing.start()

    def _progress(self, stage: str, share: float) -> None:
        if self._stop.is_set():
            raise CancelledError
        self._bar.value = share

    def _refine(self, rays: int) -> None:
        try:
            with self._reporting():
                finer = self.result.refine(rays, progress=self._progress)
                with self._lock:
                    now = self.result.settings
                    self.result = finer.compose(**{n: getattr(now, n) for n in self.controls})
                    self._rays.value = min(self.result.summary.rays, MOST_RAYS)
                    self._show()
        finally:
            self._more.description, self._bar.layout.visibility = "Add rays", "hidden"

    def _save(self, _: Any) -> None:
        with self._lock, self._reporting():
            path = Path(self._path.value)
            known = path.absolute() in self._replaceable
            self._replaceable.add(path.absolute())
            if path.is_file() and not known:
                self._say(f"{path} exists. Press Save again to replace it.")
                return
            self._say(f"Saving {path}")
            (self.result.store if path.suffix.lower() == ".lmbake" else self.result.save)(path)
            self._described = None
            self._show()
            self._say(f"Saved {path.absolute()}")
