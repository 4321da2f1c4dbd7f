"""Blurs light terms along the surface, by a given radius or by as much as their noise allows."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from . import _core
from .arrays import Array
from .texels import Texels, blocks
from .workers import Workers

#: Passes, as (level, strength, tolerance). A pass at level n reaches 2 ** n texels.
Passes = list[tuple[int, float, float]]
FULL = 0.25
ADAPTIVE: Passes = [(0, FULL, 16), (0, FULL, 8), (1, FULL, 4), (2, FULL, 2)]


def _gaussian(sigma: float) -> Iterator[tuple[int, float, float]]:
    """Passes whose variances add up to that of a Gaussian."""
    left = sigma**2
    for level in (step // 2 for step in count()):
        if left <= 0:
            return
        variance = 2 * FULL * 4**level
        yield level, FULL * min(left / variance, 1), 0
        left -= variance


def passes_for(radius: float | None) -> Passes:
    """The passes of a blur whose standard deviation is `radius` texels, or of the adaptive one."""
    return ADAPTIVE if radius is None else list(_gaussian(radius))


def blur(texels: Texels, term: Array, passes: Passes, workers: Workers) -> Array:
    """The term after these passes. It is not changed itself, but may be what is returned."""
    if not passes or not (term[:, 3].any() or any(tolerance == 0 for *_, tolerance in passes)):
        return term
    links, reached, spare = texels.links, 0, (texels.new_term(), texels.new_term())
    for level, strength, tolerance in passes:
        for _ in range(reached, level):
            doubled = np.empty_like(links)
            workers.run(_core.double_links, blocks(texels.count), links, doubled, step=4096)
            links, reached = doubled, level
        for axis, blurred in enumerate(spare):
            settings = axis, strength, tolerance
            workers.run(_core.blur, blocks(texels.count), links, settings, term, blurred, step=2048)
            term = blurred
    return term
