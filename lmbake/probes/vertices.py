"""The light at a mesh's vertices, each of which has a view of its own."""

import numpy as np

from .. import _core
from ..arrays import Array, unit
from ..scene import Object
from ..workers import Workers
from ..world import World, flatten
from .baked import Baked

SIDE = 12
#: A vertex is sampled this share of the way to the middle of one of its triangles, since it may lie
#: right on the floor or in a crease; and this share of that triangle's width above it.
INSET, LIFT = 0.05, 0.01


def _samples(world: World) -> tuple[Array, Array, Array]:
    """The vertices that some triangle uses, and a point and a normal for each."""
    corners, faces = world.triangles.ravel(), np.repeat(world.area_vectors, 3, axis=0)
    sums = np.stack([np.bincount(corners, f, len(world.positions)) for f in faces.T], 1)
    normals = np.where(world.normals.any(1, keepdims=True), world.normals, unit(sums))
    order = np.lexsort((np.einsum("ij,ij->i", faces, normals[corners]), corners))
    best = order[np.diff(corners[order], append=-1) != 0]
    used, rows = corners[best], best // 3
    points = world.positions[used] + INSET * (world.centroids(rows) - world.positions[used])
    lift = LIFT * np.sqrt(world.areas[rows]) + 4e-6 * np.abs(points).max(1)
    return used, points + lift[:, None] * unit(faces[best]), normals[used]


def vertex_light(baked: Baked, item: Object, workers: Workers) -> Array:
    """(vertices, 3): irradiance / pi from all sources. It is 0 where no triangle uses a vertex."""
    light = np.zeros((len(item.mesh.positions), 3), np.float32)
    if not len(item.mesh.triangles):
        return light
    world = flatten([item], baked.world.centre)
    used, *samples = _samples(world)
    points, normals = (np.ascontiguousarray(each, np.float32) for each in samples)
    width = max(float(np.ptp(points, axis=0).max()), 1e-9)
    workers.run(_core.escape, len(used), baked.tracer, points, width / 100, width, step=256)
    found = np.empty_like(points)
    workers.run(_core.probe_light, len(used), baked.handle, SIDE, points, normals, found, step=16)
    light[used] = found
    return light
