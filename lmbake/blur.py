"""Blurs light terms along the surface, by a given radius or by as much as their noise allows."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from . import _core
from .arrays import Array
from .texels import Texels, blocks
from .workers import Workers

FULL = 0.25


class Pass(NamedTuple):
    """One step of a blur along both axes; the fields but `level` are as in csrc/blur.h."""

    #: It reaches 2 ** level texels.
    level: int
    strength: float = FULL
    tolerance: float = 0
    least_room: float = 0
    decay: float = 1


#: Fitted to the error on interiors and exteriors, beside converged bakes.
ADAPTIVE = [
    Pass(level, FULL, tolerance, least_room, 0.4)
    for level, tolerance, least_room in ((0, 10, 4), (0, 5, 0), (1, 12, 8), (2, 16, 20))
]


def _noise_left(spread: float) -> float:
    """About the share of the variance that a Gaussian of variance `spread` leaves on one axis."""
    return (1 + 4 * np.pi * spread) ** -0.5


def _gaussian(sigma: float) -> Iterator[Pass]:
    """Passes whose variances add up to that of a Gaussian."""
    left = sigma**2
    for level in (step // 2 for step in count()):
        if left <= 0:
            return
        variance = 2 * FULL * 4**level
        before, left = sigma**2 - left, left - variance
        share = min(1 + left / variance, 1)
        kept = _noise_left(before + variance * share) / _noise_left(before)
        yield Pass(level, FULL * share, decay=1 - (1 - kept) / share)


def passes_for(radius: float | None) -> list[Pass]:
    """The passes of a blur whose standard deviation is `radius` texels, or of the adaptive one."""
    return ADAPTIVE if radius is None else list(_gaussian(radius))


def blur(
    texels: Texels, room: Array, terms: list[Array], passes: list[Pass], workers: Workers
) -> list[Array]:
    """The terms after these passes. They are not changed themselves, but may be returned."""
    blind = any(each.tolerance == 0 for each in passes)
    noisy = [
        i for i, term in enumerate(terms) if passes and (term.any() if blind else term[:, 3].any())
    ]
    terms, spare = list(terms), texels.new_term()
    links, reached, outputs = texels.links, 0, {i: texels.new_term() for i in noisy}
    for level, *settings in passes if noisy else ():
        for _ in range(reached, level):
            doubled = np.empty_like(links)
            workers.run(_core.double_links, blocks(texels.count), links, doubled, step=2048)
            links, reached = doubled, level
        for i in noisy:
            for axis, blurred in enumerate((spare, outputs[i])):
                workers.run(
                    _core.blur,
                    blocks(texels.count),
                    links,
                    room,
                    (axis, *settings),
                    terms[i],
                    blurred,
                    step=2048,
                )
                terms[i] = blurred
    return terms
