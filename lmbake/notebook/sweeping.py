"""Bakes a scene with several ray counts and blurs, and measures the error and time of each."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from ..arrays import Array
from ..driver import bake
from ..errors import BakeError, check_limit
from ..options import MOST_RAYS, Settings
from ..preview import Camera
from ..progress import shown
from ..result import Result
from ..scene import Scene
from ..workers import Progress
from .display import text
from .extra import needed_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Each of the two references has this many times the rays of the finest trial.
REFERENCE_FACTOR = 4
#: Errors show less in the dark: they are measured against the light plus this share of the median.
DARKNESS = 0.25
MOST_TRIALS = 256
WIDTH, HEIGHT = 320, 200
Values = Iterable[float | None] | float | None


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting of a sweep."""

    #: `rays`, `blur_direct` and `blur_indirect`, as keywords for `bake`.
    options: dict[str, Any]
    #: The lightmap's root-mean-square error, as a share of the light: 0.01 is 1%.
    error: float
    #: The time of a whole bake with this setting.
    seconds: float
    #: (height, width, 3) linear radiance.
    picture: Array = field(repr=False)

    def label(self, *names: str) -> str:
        """Some of its options as text; by default, all."""
        values = ((name, self.options[name]) for name in names or self.options)
        return ", ".join(f"{name}={'auto' if v is None else f'{v:g}'}" for name, v in values)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The trials of a sweep. In a notebook it shows its contact sheet, its plot and its table."""

    #: By ray count, then direct blur, then indirect blur.
    trials: list[Trial]
    #: The error to meet, as a share of the light, if one was given.
    error: float | None = None

    def cheapest(self, error: float | None = None) -> Trial | None:
        """The quickest trial whose error is at most `error`, a share of the light; or None."""
        if (error := self.error if error is None else error) is None:
            raise TypeError("cheapest needs an error, here or in lmbake.sweep")
        meeting = (trial for trial in self.trials if trial.error <= error)
        return min(meeting, key=lambda trial: (trial.seconds, trial.error), default=None)

    def sheet(self) -> Figure:
        """A Matplotlib figure of every trial's picture, with a row for each ray count."""
        with needed_for("A sweep's contact sheet"):
            from .plots import sheet
        return sheet(self)

    def plot(self) -> Figure:
        """A Matplotlib figure of error against seconds, with a line for each blur."""
        with needed_for("A sweep's plot"):
            from .plots import plot
        return plot(self)

    def __repr__(self) -> str:
        lines = [f"{t.error:7.2%} {t.seconds:7.2f} s  {t.label()}" for t in self.trials]
        if self.error is not None:
            best = self.cheapest()
            lines.append(f"Cheapest within {self.error:.2%}: {best.label() if best else 'none'}")
        return "\n".join(["  Error      Time  Setting", *lines])

    def _repr_html_(self) -> str:
        try:
            figures = {"contact sheet": self.sheet(), "error against time": self.plot()}
        except ModuleNotFoundError as error:
            return text(f"{self!r}\n{error}")
        from .plots import html

        return "".join(html(figure, label) for label, figure in figures.items()) + text(repr(self))


def _checked(name: str, values: Values) -> list[Any]:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    checked = [getattr(Settings().changed(("bake", "compose"), {name: v}), name) for v in listed]
    if not checked:
        raise BakeError(f"{name} must hold at least one value")
    return list(dict.fromkeys(checked))


def _measure(first: Result, second: Result) -> Callable[[Result], float]:
    """The error of a result, given two unblurred references with random numbers of their own."""
    # Not the padding between charts, which is never seen.
    pixels = _core.pixels(first._stage.texels.handle)
    pixels = pixels[pixels < first.lightmap.size // 3]
    a, b = (each.lightmap.reshape(-1, 3)[pixels] for each in (first, second))
    level = (a + b).mean(1, keepdims=True) / 2
    lit = level[level > 1e-4 * level.mean()]
    level += DARKNESS * np.median(lit) if len(lit) else 1

    def error(result: Result) -> float:
        # The references' own noise drops out of the mean of this product.
        light = result.lightmap.reshape(-1, 3)[pixels]
        return float(
            np.sqrt(max(((light - a) / level * ((light - b) / level)).mean(dtype=float), 0))
        )

    return error


def sweep(
    scene: Scene,
    rays: Iterable[int] | int = (8, 32, 128),
    blur_indirect: Values = (0, 2, None),
    blur_direct: Values = None,
    *,
    error: float | None = None,
    camera: Camera | None = None,
    progress: Progress | bool | None = None,
    **options: Any,
) -> Sweep:
    """Bake a scene with every combination of ray counts and blurs, and measure each.

    `rays` are gather rays a texel; blurs are in texels, and None adapts to the noise. `error` is
    the share of the light that `Sweep.cheapest` is to meet, such as 0.02. Pictures are taken from
    `camera`. Other `options` go to every `bake`. The references that errors are measured against
    cost eight times the largest ray count.
    """
    counts = _checked("rays", rays)
    blurs = list(
        product(_checked("blur_direct", blur_direct), _checked("blur_indirect", blur_indirect))
    )
    if None in counts:
        raise BakeError("rays must be whole numbers, not None")
    if not (error is None or (isinstance(error, Real) and error > 0)):
        raise BakeError(f"error must be a share of the light above 0, such as 0.02, not {error!r}")
    check_limit("trials", len(counts) * len(blurs), MOST_TRIALS)
    settings = Settings().changed(("bake", "compose", "save"), options)
    most = min(max(REFERENCE_FACTOR * max(counts), 64), MOST_RAYS)
    exact = {"rays": most, "blur_direct": 0, "blur_indirect": 0, "quality": "final"}
    exact["direct_rays"] = max(most // 2, settings.direct_rays or 0, 64)
    trials = []
    with shown(progress) as report:

        def baked(label: str, **changes: Any) -> Result:
            told = report and (lambda stage, share: report(f"{label}: {stage}", share))
            return bake(scene, progress=told or False, **options | changes)

        first, second = (
            baked(f"reference {n}", seed=(settings.seed + n) % 2**32, **exact) for n in (1, 2)
        )
        measure, camera = _measure(first, second), camera or first.cameras()[0]
        del first, second
        for count in sorted(counts):
            traced = baked(f"{count} rays", rays=count, blur_direct=0, blur_indirect=0)
            for direct, indirect in blurs:
                blur = {"blur_direct": direct, "blur_indirect": indirect}
                result = traced.compose(**blur)
                seconds = sum(traced.summary.seconds.values()) + result.summary.seconds["blur"]
                picture = result.preview(camera, WIDTH, HEIGHT)
                trials.append(Trial({"rays": count} | blur, measure(result), seconds, picture))
    return Sweep(trials, error)
