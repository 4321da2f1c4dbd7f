"""The two widgets that ipywidgets lacks: a picture to drag about, and a curve."""

from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from traitlets import Bytes, List, Unicode

from ..result import Result
from .views import HEIGHT, Crop, Gesture, Orbit


def _source(name: str) -> str:
    # As text: for a path, anywidget may start a thread that watches the file.
    return Path(__file__).with_name(name).read_text("utf-8")


class Pane(AnyWidget):
    """Shows a view of a result, with a wipe to an earlier one."""

    _esm, _css = _source("pane.js"), _source("panes.css")
    after = Bytes().tag(sync=True)
    #: Empty unless two results are compared.
    before = Bytes().tag(sync=True)
    label = Unicode().tag(sync=True)
    shape: Any = List().tag(sync=True)
    #: A `Gesture`, with its movements summed since the start, and whether it is going on. Sums,
    #: because the front end drops all but the last change while the kernel is busy.
    pointer: Any = List([0] * 8).tag(sync=True)

    def __init__(self, view: Orbit | Crop, label: str, width: int) -> None:
        super().__init__(label=label, shape=[width, HEIGHT])
        self.view = view
        self._drawn: dict[str, tuple[Any, ...]] = {}

    def follow(self, change: Any) -> None:
        """Move the view by a change of `pointer`."""
        moves = np.subtract(change.new[:5], change.old[:5])
        if moves.any():
            self.view = self.view.moved(Gesture(*moves, *change.new[5:7]))

    def draw(self, after: Result, before: Result | None) -> None:
        """Render those of the two pictures that have changed."""
        rough = bool(self.pointer[-1]) and isinstance(self.view, Orbit)
        with self.hold_sync():
            for name, result in (("after", after), ("before", before)):
                state = result, self.view, rough
                drawn = self._drawn.get(name, (self,) * 3)
                if any(a is not b for a, b in zip(state, drawn, strict=True)):
                    setattr(self, name, b"" if result is None else self.view.picture(result, rough))
                    self._drawn[name] = state


class CurveEditor(AnyWidget):
    """Points in the unit square to drag, add and remove."""

    _esm, _css = _source("curve.js"), _source("panes.css")
    #: [x, y] pairs by rising x.
    value: Any = List().tag(sync=True)
    #: The curve that they give, at even steps from 0 to 1.
    line: Any = List().tag(sync=True)
