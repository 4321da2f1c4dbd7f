"""A grid of spherical-harmonic probes, each with the walls that hide things from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, runs, unit
from .probe import directions, vectors

#: In spacings: the distance from a wall over which a probe fades.
FADE = 0.1
#: The weight that each corner of a cell has at least, for where walls hide the nearer ones.
LEAST_WEIGHT = 1e-3


@dataclass(frozen=True, eq=False)
class ProbeGrid:
    """Baked light all over a scene, lamps included. docs/moving.md describes the fields."""

    origin: Array
    spacing: float
    #: Probes along x, y and z; x changes fastest in the arrays.
    counts: Array
    #: (probes, 3): where each probe's view was taken.
    positions: Array
    #: (probes, 9, 3).
    harmonics: Array
    starts: Array
    planes: Array
    floors: Array
    #: The cell of each probe that follows those of the grid's points, in ascending order.
    spares: Array

    @property
    def fade(self) -> float:
        """The distance from a wall over which a probe's weight falls."""
        return FADE * self.spacing

    def cells(self, inside: Array) -> tuple[Array, Array]:
        """For points within the grid: the first corner of each one's cell, and its place there."""
        cells = np.minimum(inside // self.spacing, self.counts - 2).astype(int)
        return cells @ np.cumprod([1, *self.counts[:2]]), inside / self.spacing - cells

    def _neighbours(self, inside: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Some of the points, a probe for each, and its share by distance; until all are paired."""
        (first, shares), everyone = self.cells(inside), np.arange(len(inside))
        for corner in np.ndindex(2, 2, 2):
            probes = first + corner @ np.cumprod([1, *self.counts[:2]])
            yield everyone, probes, np.where(corner, shares, 1 - shares).prod(1)
        spare, end = (
            np.searchsorted(self.spares, first),
            np.searchsorted(self.spares, first, "right"),
        )
        while len(rows := np.flatnonzero(spare < end)):
            yield rows, self.counts.prod() + spare[rows], np.zeros(len(rows))
            spare = spare + 1

    def _openness(self, probes: Array, inside: Array) -> Array:
        counts = self.starts[probes + 1] - self.starts[probes]
        rows, walled = runs(self.starts[probes], counts), np.flatnonzero(counts)
        planes, openness = self.planes[rows], np.ones(len(probes))
        gaps = np.einsum("ij,ij->i", planes[:, :3], inside.repeat(counts, axis=0)) + planes[:, 3]
        each = np.maximum(self.floors[rows], np.minimum(gaps / self.fade, 1))
        openness[walled] = np.minimum.reduceat(each, (counts.cumsum() - counts)[walled])
        return openness

    def unseen(self, inside: Array) -> Array:
        """Which points, measured from `origin` and within the grid, are behind all their probes."""
        hidden = np.ones(len(inside), bool)
        for rows, probes, _ in self._neighbours(inside):
            rows, probes = rows[hidden[rows]], probes[hidden[rows]]
            hidden[rows] = self._openness(probes, inside[rows]) < LEAST_WEIGHT
        return hidden

    def harmonics_at(self, positions: ArrayLike) -> Array:
        """(..., 9, 3): the blend of the probes that each of (..., 3) positions can see."""
        places = vectors("positions", positions, float)
        inside = (places.reshape(-1, 3) - self.origin).clip(0, (self.counts - 1) * self.spacing)
        sums, total = np.zeros((len(inside), 9, 3)), np.zeros((len(inside), 1, 1))
        for rows, probes, shares in self._neighbours(inside):
            weights = (self._openness(probes, inside[rows]) * (LEAST_WEIGHT + shares))[
                :, None, None
            ]
            sums[rows] += weights * self.harmonics[probes]
            total[rows] += weights
        return (sums / total).reshape(*places.shape[:-1], 9, 3).astype(np.float32)

    def light(self, positions: ArrayLike, normals: ArrayLike) -> Array:
        """Irradiance / pi in RGB, as an engine finds it. The two (..., 3) arrays broadcast."""
        x, y, z = np.moveaxis(unit(directions("normals", normals)), -1, 0)
        basis = (
            0.282095 + 0 * x, 0.325735 * y, 0.325735 * z, 0.325735 * x, 0.273137 * x * y,
            0.273137 * y * z, 0.078848 * (3 * z * z - 1), 0.273137 * x * z,
            0.136569 * (x * x - y * y),
        )  # fmt: skip
        return (np.stack(basis, -1)[..., None] * self.harmonics_at(positions)).sum(-2).clip(0)

    def __repr__(self) -> str:
        return f"<ProbeGrid: {' x '.join(map(str, self.counts))}, {self.spacing:.3g} m apart>"
