"""Tone curves, as tables of the factor by which each luminance is multiplied.

One factor for all three channels keeps the hue, and floats throughout leave no bands.
"""

import numpy as np

from . import _core
from .arrays import Array
from .options import Settings

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
#: The share of a lightmap that counts as shadow.
SHADOW_SHARE = 0.9


def through(points: tuple[tuple[float, float], ...], levels: Array) -> Array:
    """A smooth curve that does not overshoot its points (Fritsch and Butland 1984), at `levels`.

    It starts at 0,0, and also passes 1,1 if the points end before that. Past the last point it is a
    line through the origin, so that bright light keeps its proportions.
    """
    given = [(0.0, 0.0), *(point for point in points if point[0] > 0)]
    x, y = np.array([*given, (1.0, 1.0)] if given[-1][0] < 1 else given).T
    widths, chords = np.diff(x), np.append(np.diff(y) / np.diff(x), y[-1] / x[-1])
    before = np.insert(chords[:-1], 0, chords[0])
    product = before * chords
    slopes = np.divide(2 * product, before + chords, out=np.zeros_like(x), where=product > 0)
    k = (np.searchsorted(x, levels) - 1).clip(0, len(x) - 2)
    t = np.minimum((levels - x[k]) / widths[k], 1)
    bend = (slopes[k] - chords[k]) * (1 - t) - (slopes[k + 1] - chords[k]) * t
    inside = y[k] + widths[k] * t * (chords[k] + (1 - t) * bend)
    return np.where(levels < x[-1], inside, levels * chords[-1]).clip(0)


def _lit_level(light: Array) -> float:
    pixels = light.reshape(-1, 3)
    some = np.sort(pixels[:: 1 + len(pixels) // 50_000 | 1] @ LUMINANCE)
    some = some[some > 0]
    return float(some[int(SHADOW_SHARE * len(some))]) if len(some) else 1


def factors(settings: Settings, light: Array) -> Array:
    """The table that `_core.curve` takes, for the shadow contrast and then the curve."""
    levels = graded = _core.curve_levels().astype(float)
    if settings.shadow_contrast:
        depth = np.minimum(levels / _lit_level(light), 1)
        graded = levels * (depth * (2 - depth)) ** settings.shadow_contrast
    if settings.curve:
        graded = through(settings.curve, graded)
    return (graded / levels).astype(np.float32)
