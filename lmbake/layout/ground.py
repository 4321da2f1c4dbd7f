"""A ground that reaches far past everything on it gets fewer texels the farther out it is."""

import numpy as np

from ..arrays import Array, distinct
from ..errors import listed
from ..summary import Remarks
from ..world import World
from .cutting import cut_objects

#: Each ring is this much wider than the one inside it, with texels this much larger.
WIDER = 3
COARSER = 4
#: How much larger the texels of the innermost ring may be than those of what stands on it.
NEAR_COARSER = 2
#: The ground outside the innermost ring has this many times the area of all the rest.
OUTSIZED = 3


def _find(world: World, lamps: Array) -> tuple[Array, Array, Array] | None:
    """The ground's triangles, and the centre and half-widths of the place that matters."""
    low, high = world.triangle_boxes
    widths = (world.boxes[1] - world.boxes[0])[:, ::2].max(1)
    whole = np.ptp(np.concatenate(world.boxes), axis=0)[::2].max()
    ground = (widths > whole / 2)[world.owners]
    if ground.all():  # One object holds everything.
        ground = (high - low)[:, ::2].max(1) > whole / 5
    if ground.all() or not ground.any():
        return None
    first = np.concatenate([low[~ground], lamps]).min(0)
    last = np.concatenate([high[~ground], lamps]).max(0)
    centre = (first + last) / 2
    # Room for the light and shadows of what stands there.
    height = last[1] - min(first[1], np.sort(low[ground, 1])[ground.sum() // 2])
    reach = (last - first) / 2 + max(1.5 * height, 0.05 * (last - first).max())
    ground &= world.lit
    upward = world.area_vectors[:, 1]
    roofs = -upward[ground & (upward < 0) & (low[:, 1] > centre[1])].sum()
    inner = world.areas[world.lit & ~ground].sum() + 4 * reach[0] * reach[2]
    level = upward[ground & (upward > 0)].sum()
    if level < (1 + OUTSIZED) * inner or roofs > 0.1 * level or reach.max() < 1e-5 * whole:
        return None
    return ground, centre, reach


def thin_out(world: World, lamps: Array, remarks: Remarks) -> tuple[World, Array, Array]:
    """Cut an outsized ground into rings.

    Also returns each triangle's earlier row, and its texels per metre beside the usual.
    """
    found = _find(world, lamps)
    if not found:
        return world, np.arange(len(world.owners)), np.ones(len(world.owners))
    ground, centre, reach = found
    owners = distinct(world.owners[ground])
    low, high = (corner[ground] for corner in world.triangle_boxes)
    farthest = (np.maximum(centre - low.min(0), high.max(0) - centre) / reach)[::2].max()
    rings = max(int(np.ceil(np.log(farthest) / np.log(WIDER) - 0.2)), 0)
    longest = (high - low).max()
    planes = [
        (axis, float(centre[axis] + side * reach[axis] * WIDER**ring))
        for ring in range(rings)
        for axis in (0, 2)
        for side in (-1, 1)
        if longest > reach[axis] * WIDER**ring / 4
    ]
    remarks.notes.append(f"Texels grow with the distance on {listed(world.names(owners))}.")
    world, rows = cut_objects(world, owners, planes)
    ground = np.flatnonzero(ground[rows])
    away = (np.abs(world.centroids(ground) - centre) / reach)[:, ::2].max(1)
    weights = np.ones(len(rows))
    # Even the innermost ring should not take more texels than all that stands on it.
    others = np.delete(world.areas * world.lit, ground).sum()
    near = max(np.sqrt(min(others / (4 * reach[0] * reach[2]), 1)), 1 / NEAR_COARSER)
    weights[ground] = near * COARSER ** -np.ceil(np.log(away.clip(1)) / np.log(WIDER)).clip(
        0, rings
    )
    return world, rows, weights
