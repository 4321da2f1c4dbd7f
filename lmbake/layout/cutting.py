"""Cuts triangles along planes, so that the parts of a huge one can be laid out separately."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, distinct
from ..world import VERTEX_FIELDS, World

#: Of the three triangles that a cut leaves: corners 0 to 2, then the cuts of edges 0-1 and 0-2.
_PARTS = np.array([(0, 3, 4), (3, 1, 2), (3, 2, 4)])
#: A corner this near to the plane, for the triangle's size, lies on it.
_ON_PLANE = 1e-4


def _with_cuts(values: Array, heights: Array) -> Array:
    """The values at the corners, then at the two cuts. Both sides of an edge get the same bits."""
    lone, others = heights[:, :1, None], heights[:, 1:, None]
    between = values[:, :1] * (others / (others - lone)) + values[:, 1:] * (lone / (lone - others))
    return np.concatenate([values, between], 1)


def cut(world: World, chosen: Array, axis: int, at: float) -> tuple[World, Array]:
    """Cut the chosen triangles where a coordinate is `at`. Also returns each one's earlier row."""
    rows = np.flatnonzero(chosen)
    heights = world.positions[:, axis][world.triangles[rows]].astype(float) - at
    heights[np.abs(heights) < _ON_PLANE * np.ptp(heights, axis=1, keepdims=True)] = 0
    above, below = (heights > 0).sum(1), (heights < 0).sum(1)
    crossing = (above > 0) & (below > 0)
    rows, heights = rows[crossing], heights[crossing]
    if not len(rows):
        return world, np.arange(len(chosen))
    lone = np.where(above[crossing] == 1, heights.argmax(1), heights.argmin(1))
    turn = np.arange(len(rows))[:, None], (lone[:, None] + np.arange(3)) % 3
    heights, corners = heights[turn], world.triangles[rows][turn]
    wanted = np.stack([np.ones(len(rows), bool), heights[:, 1] != 0, heights[:, 2] != 0], 1)

    vertices: dict[str, Any] = {}
    for name in VERTEX_FIELDS:
        if (values := getattr(world, name)) is not None:
            added = _with_cuts(values[corners], heights)[:, 3:].reshape(-1, values.shape[1])
            vertices[name] = np.concatenate([values, added], dtype=np.float32)
    added = len(world.positions) + np.arange(2 * len(rows)).reshape(-1, 2)
    counts = np.ones(len(chosen), int)
    counts[rows] = wanted.sum(1)
    earlier = np.repeat(np.arange(len(chosen)), counts)
    cuts = np.broadcast_to(np.eye(3), (len(chosen), 3, 3)) if world.cuts is None else world.cuts
    world = replace(world, cuts=cuts, **vertices).take(earlier)
    parts = counts[earlier] > 1
    assert world.cuts is not None
    world.triangles[parts] = np.concatenate([corners, added], 1)[:, _PARTS][wanted]
    world.cuts[parts] = _with_cuts(cuts[rows][turn], heights)[:, _PARTS][wanted]
    return world, earlier


def cut_objects(
    world: World, objects: Array, planes: list[tuple[int, float]]
) -> tuple[World, Array]:
    """Cut whole objects, which so stay watertight, along each (axis, coordinate)."""
    rows = np.arange(len(world.owners))
    for axis, at in planes:
        world, earlier = cut(world, np.isin(world.owners, objects) & world.lit, axis, at)
        rows = rows[earlier]
    return world, rows


def dice(world: World, longest: Array, spacing: Array) -> tuple[World, Array]:
    """Cut objects that have a triangle over its `longest` into cells as wide as its `spacing`."""
    low, high = world.triangle_boxes
    huge = world.lit & (high - low > longest[:, None]).any(1)
    rows = np.arange(len(huge))
    for owner in distinct(owners := world.owners[huge]):
        own = np.flatnonzero(huge)[owners == owner]
        planes = []
        for axis, (first, last) in enumerate(zip(low[own].min(0), high[own].max(0), strict=True)):
            cells = int(np.ceil((last - first) / spacing[own].min()))
            planes += [(axis, float(at)) for at in np.linspace(first, last, cells + 1)[1:-1]]
        world, earlier = cut_objects(world, np.array([owner]), planes)
        rows = rows[earlier]
    return world, rows
