"""A grid of spherical-harmonic probes, each with the walls that hide things from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, runs, unit
from ..errors import BakeError
from ..workers import Workers
from ..world import World
from .baked import Baked
from .probe import directions, in_world, vectors

SIDE = 16
#: By default probes are a metre apart, but at least so many across, and at most so many in all.
SPACING, LEAST_ACROSS, USUAL_PROBES = 1.0, 6, 4096
MOST_PROBES = 1 << 18
#: The height in metres above the lowest surface up to which things move, even under an open sky.
HEADROOM = 2.0
#: A triangle this many times as wide as all smaller ones together is a ground or a backdrop.
FAR_WIDER = 8
#: In spacings: the distance from a wall over which a probe fades.
FADE = 0.1
#: The weight that each corner of a cell has at least, for where walls hide the nearer ones.
LEAST_WEIGHT = 1e-3
#: A plane that everything is behind, for a probe with no place in the open.
_NOWHERE = (0, 0, 0, -1, 1e-16)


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

    @property
    def fade(self) -> float:
        """The distance from a wall over which a probe's weight falls."""
        return FADE * self.spacing

    def harmonics_at(self, positions: ArrayLike) -> Array:
        """(..., 9, 3): the blend of the probes that each of (..., 3) positions can see."""
        places = vectors("positions", positions, float)
        inside = (places.reshape(-1, 3) - self.origin).clip(0, (self.counts - 1) * self.spacing)
        cells = np.minimum(inside // self.spacing, self.counts - 2).astype(int)
        shares, sums = inside / self.spacing - cells, np.zeros((len(cells), 9, 3))
        total = np.zeros(len(cells))
        for corner in np.ndindex(2, 2, 2):
            probes = (cells + corner) @ np.cumprod([1, *self.counts[:2]])
            counts = self.starts[probes + 1] - self.starts[probes]
            rows, owners = runs(self.starts[probes], counts), np.arange(len(cells)).repeat(counts)
            gaps = (self.planes[rows, :3] * inside[owners]).sum(1) + self.planes[rows, 3]
            weights = np.ones(len(cells))
            np.minimum.at(weights, owners, np.maximum(self.floors[rows], gaps / self.fade))
            weights *= LEAST_WEIGHT + np.where(corner, shares, 1 - shares).prod(1)
            sums += weights[:, None, None] * self.harmonics[probes]
            total += weights
        return (sums / total[:, None, None]).reshape(*places.shape[:-1], 9, 3).astype(np.float32)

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


def inhabited(world: World) -> tuple[Array, Array]:
    """The box that things move in: all of the world, but for the far parts of a wide ground."""
    low, high = (corner.astype(float) for corner in world.triangle_boxes)
    widths = (high - low).max(1)
    order = np.argsort(widths, kind="stable")
    lows, highs = np.minimum.accumulate(low[order]), np.maximum.accumulate(high[order])
    so_far = (highs - lows).max(1)
    # One small prop does not make a backdrop of the room around it.
    gaps = np.flatnonzero(widths[order[1:]] > FAR_WIDER * np.maximum(so_far[:-1], LEAST_ACROSS))
    first, last = lows[-1], highs[-1].copy()
    last[1] = max(last[1], first[1] + min(HEADROOM, so_far[-1] / 2))
    if len(gaps):
        margin = max(so_far[gaps[-1]] / 4, HEADROOM)
        first = np.maximum(first, lows[gaps[-1]] - margin)
        last = np.minimum(last, highs[gaps[-1]] + margin)
    return first, last


def _counts(extents: Array, spacing: float) -> Array:
    # The outermost probes are about half a spacing outside, to light what is beside a building.
    return np.maximum(np.ceil(extents / spacing + 1.5), 2)


def make_grid(baked: Baked, spacing: float | None, workers: Workers) -> ProbeGrid:
    """Place and render the probes; `spacing` is by the scene's size if None."""
    low, high = inhabited(baked.world)
    if spacing is None:
        spacing = min(SPACING, max(float((high - low).max()), 1e-9) / LEAST_ACROSS)
        while _counts(high - low, spacing).prod() > USUAL_PROBES:
            spacing *= 1.05
    if (count := _counts(high - low, spacing).prod()) > MOST_PROBES:
        raise BakeError(
            f"a probe_spacing of {spacing:g} m needs {count:,.0f} probes; "
            f"the limit is {MOST_PROBES:,}"
        )
    counts, count = _counts(high - low, spacing).astype(int), int(count)
    first = (low + high - (counts - 1) * spacing) / 2
    nodes = first + spacing * np.indices(counts[::-1].tolist()).reshape(3, -1)[::-1].T
    places = np.ascontiguousarray(in_world(baked, nodes + baked.world.centre))
    harmonics, found = np.zeros((count, 9, 3), np.float32), np.empty(count, np.int32)
    walls = np.zeros((count, _core.probe_limits()[0], 5), np.float32)
    workers.run(
        _core.probe_grid,
        count,
        baked.handle,
        SIDE,
        spacing,
        places,
        harmonics,
        found,
        walls,
        step=4,
    )
    walls[found < 0, 0] = _NOWHERE
    found = np.abs(found)
    walls = walls[np.arange(walls.shape[1]) < found[:, None]]
    walls[:, 3] += walls[:, :3] @ first
    return ProbeGrid(
        first + baked.world.centre, spacing, counts, places + baked.world.centre, harmonics,
        np.concatenate([[0], found.cumsum()]), walls[:, :4].copy(), walls[:, 4].copy(),
    )  # fmt: skip
