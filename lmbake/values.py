"""Option values that are more than a number: each from its text or Python form to one stored form.

Each function raises ValueError with the reason. Blender imports this file, so it needs only the
standard library.
"""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from numbers import Real
from typing import Any

from .errors import MAX_VALUE

LEAST_TEXEL_SCALE, MOST_TEXEL_SCALE = 0.01, 100
MOST_CURVE_POINTS = 256
MOST_LAYERS = 15
#: The layer of the sources that no pattern matches.
REST = "rest"


def _numbers(value: Any) -> tuple[float, ...]:
    """The numbers in text such as "1,2", in a flat sequence or in one number; else none."""
    try:
        parts = value.split(",") if isinstance(value, str) else value
        return tuple(map(float, [parts] if isinstance(parts, Real) else parts))
    except (TypeError, ValueError):
        return ()


def _color(value: Any, reason: str) -> tuple[float, ...]:
    color = _numbers(value)
    if len(color) not in (1, 3) or not all(0 <= c <= MAX_VALUE for c in color):
        raise ValueError(reason)
    return color * (3 // len(color))


def _named(value: Any, reason: str, name_has_equals: bool = False) -> list[tuple[str, Any]]:
    """The items of a mapping, of pairs, or of "NAME=VALUE" texts."""
    split = str.rsplit if name_has_equals else str.split
    try:
        items = value.items() if isinstance(value, Mapping) else value
        pairs = (split(item, "=", 1) if isinstance(item, str) else item for item in items)
        return [(str(name), given) for name, given in pairs]
    except (TypeError, ValueError):
        raise ValueError(reason) from None


def sky(value: Any) -> Any:
    """A colour, a path or a panorama."""
    is_path = isinstance(value, os.PathLike) or (isinstance(value, str) and not _numbers(value))
    if is_path or getattr(value, "ndim", 0) == 3:
        return value
    return _color(value, "must be R,G,B, none of them negative, or a panorama")


def sun(value: Any) -> tuple[float, ...]:
    """Azimuth, elevation and strength."""
    sun = _numbers(value)
    sun = (*sun, 3.0) if len(sun) == 2 else sun
    if len(sun) != 3 or not (abs(sun[0]) <= 360 and abs(sun[1]) <= 90 and 0 <= sun[2] <= MAX_VALUE):
        raise ValueError("must be azimuth (up to 360), elevation (up to 90) and perhaps strength")
    return sun


def switch(value: Any) -> bool:
    """On or off."""
    if value not in (True, False):
        raise ValueError("must be True or False")
    return bool(value)


def patterns(value: Any) -> tuple[str, ...]:
    """One name pattern or several."""
    found = (value,) if isinstance(value, str) else value
    if not isinstance(found, list | tuple) or not all(isinstance(p, str) for p in found):
        raise ValueError("must be a name pattern or a list of them")
    return tuple(found)


def scales(value: Any) -> tuple[tuple[str, float], ...]:
    """A factor for each name pattern."""
    reason = f"must give each name pattern a factor from {LEAST_TEXEL_SCALE} to {MOST_TEXEL_SCALE}"
    found = [(name, _numbers(given)) for name, given in _named(value, reason, name_has_equals=True)]
    if not all(len(n) == 1 and LEAST_TEXEL_SCALE <= n[0] <= MOST_TEXEL_SCALE for _, n in found):
        raise ValueError(reason)
    return tuple((name, factor) for name, (factor,) in found)


def layers(value: Any) -> tuple[tuple[str, str], ...]:
    """Pairs of a layer's name and one of its patterns."""
    found = _named(value, "must give each layer's name its patterns")
    # The names become those of files.
    if not all(re.fullmatch(r"\w[\w -]{0,63}", name) for name, _ in found):
        raise ValueError("must have names of up to 64 letters, digits, spaces, - and _")
    if not all(patterns(given) for _, given in found):
        raise ValueError("must give each layer a pattern")
    names = {name for name, _ in found} | {REST}
    if len(names) > MOST_LAYERS + 1:
        raise ValueError(f"must be at most {MOST_LAYERS}")
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError(
            f"must have names that differ from each other and {REST} in more than case"
        )
    return tuple((name, pattern) for name, given in found for pattern in patterns(given))


def mix(value: Any) -> tuple[tuple[str, tuple[float, ...]], ...]:
    """A colour for each layer's name."""
    reason = "must give each layer's name a factor or R,G,B, none of them negative"
    return tuple((name, _color(given, reason)) for name, given in _named(value, reason))


def curve(value: Any) -> tuple[tuple[float, float], ...]:
    """Points in order of x, from pairs or from x and y in turn."""
    flat = _numbers(value)
    try:
        points = zip(flat[::2], flat[1::2], strict=True) if flat else value
        found = sorted((float(x), float(y)) for x, y in points)
    except (TypeError, ValueError):
        raise ValueError("must be points X,Y,X,Y,...") from None
    if len(found) > MOST_CURVE_POINTS or not all(0 <= v <= 1e6 for p in found for v in p):
        raise ValueError(f"must be at most {MOST_CURVE_POINTS} points from 0 to 1,000,000")
    if any(b[0] - a[0] < 1e-9 for a, b in pairwise(found)):
        raise ValueError("must not have two points with the same X")
    if found and found[0][0] < 1e-9 and found[0] != (0, 0):
        raise ValueError("must leave black at 0, since black has no colour to brighten")
    return tuple(found)
