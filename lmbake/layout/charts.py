"""Cuts objects into flat charts. Copies of a mesh are cut once."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .. import _core
from ..arrays import Array, runs, starts_of
from ..workers import Workers
from ..world import World

#: Texels per metre of a chart that cannot be seen, beside the others.
BURIED_DENSITY = 0.125
#: Copies share a layout if their proportions agree this nearly, and their sizes within a factor 2.
SHAPE_TOLERANCE = 0.2


@dataclass(frozen=True)
class Charts:
    """Charts, each a run of triangles."""

    #: The triangles' rows in the world, and their corners from 0 to 1 across their charts.
    rows: Array
    corners: Array
    starts: Array
    #: Each chart's width and height: its texels at a density of 1.
    extents: Array
    #: The share of that rectangle that it fills.
    fills: Array

    def part(self, first: int, last: int) -> "Charts":
        """A range of the charts."""
        own = slice(self.starts[first], self.starts[last])
        starts = self.starts[first : last + 1] - self.starts[first]
        return Charts(
            self.rows[own],
            self.corners[own],
            starts,
            self.extents[first:last],
            self.fills[first:last],
        )


@dataclass(frozen=True)
class Copies:
    """Objects that share one block of charts, which were cut from the first and smallest."""

    charts: Charts
    objects: Array
    #: Each one's size beside the first.
    scales: Array


def group_copies(world: World, shareable: Array) -> list[tuple[Array, Array]]:
    """The objects, and their scales, that can share a layout."""
    users = defaultdict(list)
    for number in np.flatnonzero(shareable).tolist():
        item = world.objects[number]
        # Copies that were read with lightmaps of their own are meshes that share their arrays.
        users[id(item.mesh.triangles), item.role].append(number)
    groups = []
    for numbers in map(np.array, (each for each in users.values() if len(each) > 1)):
        linear = np.array([world.objects[i].transform[:3, :3] for i in numbers])
        stretches = linear.transpose(0, 2, 1) @ linear
        # A flat mesh is not changed by a scale across it.
        spans = np.ptp(world.objects[numbers[0]].mesh.positions, axis=0) > 0
        if not spans.any():
            continue
        stretches = stretches[:, spans][:, :, spans]
        lengths = np.sqrt(np.einsum("nii->ni", stretches)).clip(1e-30)
        sizes = np.exp(np.log(lengths).mean(1))
        shears = (stretches / lengths[:, :, None] / lengths[:, None]).reshape(len(numbers), -1)
        shapes = np.concatenate([np.log(lengths / sizes[:, None]), shears], 1) / SHAPE_TOLERANCE
        sizes *= [world.objects[i].texel_scale for i in numbers]
        keys = np.column_stack([shapes.round(), np.floor(np.log2(sizes / sizes.min()))])
        classes = _core.weld(np.ascontiguousarray(keys, np.int32))
        order = np.lexsort((sizes, classes))
        for members in np.split(order, np.flatnonzero(np.diff(classes[order])) + 1):
            if len(members) > 1:
                groups.append((numbers[members], sizes[members] / sizes[members[0]]))
    return groups


def unwrap(
    world: World,
    loose: Array,
    groups: list[tuple[Array, Array]],
    weights: Array,
    buried: Array,
    density: float,
    longest: float,
    frames: Array | None,
    workers: Workers,
) -> tuple[Charts, list[Copies]]:
    """Chart the `loose` objects and each group, for about `density` times `weights` texels a metre.

    No chart grows past `longest` texels, nor across a jump in the triangles' tangent `frames`.
    """
    counts = np.diff(world.starts)
    firsts = np.array([objects[0] for objects, _ in groups], int)
    order = np.concatenate([np.flatnonzero(loose), firsts])
    rows = runs(world.starts[order], counts[order])
    group_of = np.repeat(np.arange(len(order)) - loose.sum(), counts[order]).clip(-1)[
        world.lit[rows]
    ]
    rows = rows[world.lit[rows]]
    buried = buried.copy()
    for objects, _ in groups:
        own = world.starts[objects, None] + np.arange(counts[objects[0]])
        buried[own[0]] = buried[own].all(0)

    # Copies may differ in the faces that are turned, so those keep the mesh's own winding.
    swapped = np.flatnonzero(world.turned[rows] & (group_of < 0))
    triangles = world.triangles.take(rows, axis=0)
    triangles[swapped] = triangles[swapped][:, [0, 2, 1]]
    if frames is not None:
        frames = frames.take(rows, axis=0)
        frames[swapped] = frames[swapped][:, [0, 2, 1]]
    weights = weights[rows]
    kinds = world.owners[rows], world.backs[rows], weights.astype(np.float32).view(np.int32)
    zones = _core.weld(np.stack(kinds, 1, dtype=np.int32))
    widths = (1 / (density * weights)).clip(0, 1e11).astype(np.float32)
    ids, places = workers.call(
        _core.charts, world.positions, world.normals, triangles, zones, widths, longest, frames
    )
    places[swapped] = places[swapped][:, [0, 2, 1]]

    by_chart = np.argsort(group_of * (len(ids) + 1) + ids, kind="stable")
    by_chart = by_chart[ids[by_chart] >= 0]
    rows, places = rows[by_chart], places.take(by_chart, axis=0)
    starts = np.flatnonzero(np.diff(ids[by_chart], prepend=-1, append=-1)).astype(np.int32)
    if not len(rows):
        return Charts(rows, places, np.zeros(1, np.int32), np.zeros((0, 2)), np.zeros(0)), []
    first = starts[:-1]
    sizes = np.maximum.reduceat(places.reshape(-1, 2), 3 * first).clip(1e-20)
    places /= np.repeat(sizes, np.diff(starts), axis=0)[:, None]
    hidden = np.logical_and.reduceat(buried[rows], first)
    extents = sizes * (weights[by_chart[first]] * np.where(hidden, BURIED_DENSITY, 1))[:, None]
    fills = (np.add.reduceat(world.areas[rows], first) / sizes.prod(1, dtype=float)).clip(0, 1)
    charts = Charts(rows, places, starts, extents, fills)
    ends = starts_of(group_of[by_chart[first]], len(groups))
    copies = [Copies(charts.part(*ends[i : i + 2]), *group) for i, group in enumerate(groups)]
    return charts.part(0, ends[0]), [each for each in copies if len(each.charts.rows)]
