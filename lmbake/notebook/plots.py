"""The figures of a sweep. They are not pyplot's, so they need no backend and no closing."""

from __future__ import annotations

import io
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.ticker import LogLocator, NullFormatter

from .. import images
from ..preview import developed
from .display import image

if TYPE_CHECKING:
    from .sweeping import Sweep, Trial

DPI = 100
#: In pixels, above each picture of a sheet.
CAPTION = 40
BEST = "tab:red"


def _lines(sweep: Sweep) -> tuple[list[str], dict[str, list[Trial]]]:
    """The blurs that vary, and the trials of each of their settings."""
    blurs = ("blur_direct", "blur_indirect")
    names = [n for n in blurs if len({t.options[n] for t in sweep.trials}) > 1] or [blurs[1]]
    lines = defaultdict(list)
    for trial in sweep.trials:
        lines[trial.label(*names)].append(trial)
    return names, lines


def sheet(sweep: Sweep) -> Figure:
    """The pictures, pixel for pixel and all exposed alike."""
    (names, lines), best = _lines(sweep), sweep.error and sweep.cheapest()
    columns, rows = len(lines), len(sweep.trials) // len(lines)
    linear = developed(np.concatenate([trial.picture for trial in sweep.trials]))
    pictures = imread(io.BytesIO(images.encode(linear, images.Format.PNG)))
    height, width = sweep.trials[0].picture.shape[:2]
    size = np.array([columns * (width + 4), rows * (height + CAPTION)])
    figure = Figure(tuple(size / DPI), DPI)
    for number, trial in enumerate(sweep.trials):
        row, column = divmod(number, columns)
        x, y = column * (width + 4), size[1] - (row + 1) * (height + CAPTION)
        figure.figimage(pictures[number * height :][:height], x, y, origin="upper")
        caption = f"{trial.label('rays', *names)}\n{trial.error:.2%} in {trial.seconds:.2f} s"
        color = BEST if trial is best else "black"
        figure.text((x + 2) / size[0], (y + height + 6) / size[1], caption, size=8.5, color=color)
    return figure


def plot(sweep: Sweep) -> Figure:
    """Error against time, with each point's ray count beside it."""
    figure = Figure((7, 4), DPI, layout="constrained")
    axes = figure.subplots()
    for label, trials in _lines(sweep)[1].items():
        points = [(trial.seconds, 100 * trial.error) for trial in trials]
        axes.plot(*zip(*points, strict=True), "o-", label=label)
        for trial, point in zip(trials, points, strict=True):
            axes.annotate(trial.options["rays"], point, (5, 4), textcoords="offset points", size=8)
    if sweep.error:
        axes.axhline(100 * sweep.error, color="grey", linestyle=":", label="error to meet")
        if best := sweep.cheapest():
            place = best.seconds, 100 * best.error
            axes.scatter(*place, s=200, facecolors="none", edgecolors=BEST, label="cheapest")
    exact = any(trial.error == 0 for trial in sweep.trials)
    axes.set(xlabel="seconds", ylabel="error, % of the light", xscale="log")
    axes.set_yscale("linear" if exact else "log")
    for axis in (axes.xaxis, axes.yaxis)[: 2 - exact]:
        axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend(title="points show rays a texel", fontsize=9, title_fontsize=9)
    return figure


def html(figure: Figure, label: str) -> str:
    """An element that shows a figure."""
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=DPI)
    return f"<div>{image(file.getvalue(), label)}</div>"
