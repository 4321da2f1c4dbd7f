"""Places the probes of a grid, and renders them."""

from typing import NamedTuple

import numpy as np

from .. import _core
from ..arrays import Array, unit
from ..errors import BakeError
from ..preview import scattered
from ..workers import Workers
from ..world import World
from .baked import Baked
from .grid import ProbeGrid

SIDE = 16
#: By default probes are a metre apart, but at least so many across, and at most so many in all.
SPACING, LEAST_ACROSS, USUAL_PROBES = 1.0, 6, 4096
MOST_PROBES = 1 << 18
#: The height in metres above the lowest surface up to which things move, even under an open sky.
HEADROOM = 2.0
#: A triangle this many times as wide as all smaller ones together is a ground or a backdrop.
FAR_WIDER = 8
#: A plane that everything is behind, for a probe with no place in the open.
_NOWHERE = (0, 0, 0, -1, 1e-18)
#: Points beside the surfaces at which to look for places that no probe sees: how many along a
#: spacing, how many at most, and how many spacings off the surface.
TRIALS_ACROSS, MOST_TRIALS, TRIAL_LIFT = 10, 150_000, 0.02
#: The spare probes that one cell may get.
MOST_SPARES = 3


def inhabited(world: World) -> tuple[Array, Array]:
    """The box that things move in: all of the world, but for the far parts of a wide ground."""
    # The layout may have cut a wide triangle into ever smaller ones.
    uncut = np.flatnonzero(np.diff(world.sources, prepend=-1) | np.diff(world.owners, prepend=-1))
    low = np.minimum.reduceat(world.triangle_boxes[0], uncut).astype(float)
    high = np.maximum.reduceat(world.triangle_boxes[1], uncut).astype(float)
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


class _Probes(NamedTuple):
    #: The first corner of a spare's cell, or -1.
    cells: Array
    places: Array
    harmonics: Array
    wall_counts: Array
    walls: Array


def _render(
    baked: Baked, cells: Array, nodes: Array, places: Array, reach: float, workers: Workers
) -> _Probes:
    """Probes near `places`, each with the walls that are within `reach` of its node."""
    count = len(nodes)
    nodes, places = (np.array(each, np.float32, order="C") for each in (nodes, places))
    harmonics, found = np.zeros((count, 9, 3), np.float32), np.empty(count, np.int32)
    walls = np.zeros((count, _core.probe_limits()[0], 5), np.float32)
    workers.run(
        _core.probe_grid, count, baked.handle, SIDE, reach, nodes, places, harmonics, found, walls,
        step=4,
    )  # fmt: skip
    walls[found < 0, 0] = _NOWHERE
    return _Probes(cells, places, harmonics, np.abs(found), walls)


def _assemble(
    parts: list[_Probes], first: Array, spacing: float, counts: Array, centre: Array
) -> ProbeGrid:
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    cells, places, harmonics, wall_counts, walls = (column[order] for column in columns)
    walls = walls[np.arange(walls.shape[1]) < wall_counts[:, None]]
    walls[:, 3] += walls[:, :3] @ first
    return ProbeGrid(
        first + centre, spacing, counts, places + centre, harmonics,
        np.concatenate([[0], wall_counts.cumsum()]), walls[:, :4].copy(), walls[:, 4].copy(),
        cells[cells >= 0],
    )  # fmt: skip


def _trials(world: World, low: Array, high: Array, spacing: float) -> Array:
    """Points just off the surfaces within a box."""
    boxes = world.triangle_boxes
    covered = np.cumsum(world.areas * ((boxes[0] < high) & (boxes[1] > low)).all(1))
    count = int(min(covered[-1] * (TRIALS_ACROSS / spacing) ** 2, MOST_TRIALS))
    rows = np.searchsorted(covered, covered[-1] * (np.arange(count) + 0.5) / max(count, 1))
    points = scattered(world, rows) + TRIAL_LIFT * spacing * unit(world.area_vectors[rows])
    return points[((points > low) & (points < high)).all(1)]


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
    parts = [_render(baked, np.full(count, -1), nodes, nodes, spacing, workers)]
    grid = _assemble(parts, first, spacing, counts, baked.world.centre)

    # A passage, or the corner of a room, may lie in a cell and hold none of its eight corners.
    unseen = _trials(baked.world, first, nodes[-1], spacing)
    unseen = unseen[grid.unseen(unseen - first)].astype(np.float32)
    moved = unseen.copy()
    workers.run(_core.escape, len(moved), baked.tracer, moved, spacing, np.inf, step=64)
    unseen = unseen[(moved == unseen).all(1)]
    for _ in range(MOST_SPARES):
        if not len(unseen):
            break
        cells, chosen = np.unique(grid.cells(unseen - first)[0], return_index=True)
        middles = nodes[cells] + spacing / 2
        parts.append(_render(baked, cells, middles, unseen[chosen], spacing / 2, workers))
        grid = _assemble(parts, first, spacing, counts, baked.world.centre)
        unseen = np.delete(unseen, chosen, axis=0)
        unseen = unseen[grid.unseen(unseen - first)]
    return grid
