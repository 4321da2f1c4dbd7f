"""What a light-contribution volume stores of its object. It does not depend on the scene."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from ..arrays import Array, area_vectors
from ..errors import BakeError
from ..preview import scattered
from ..scene import Object
from ..workers import Workers
from ..world import World, flatten

_, PARTS, SIDE, SILHOUETTES, SILHOUETTE_SIDE = _core.probe_limits()
#: In radii of the object: where the grid thins out, and where it ends.
KNEE, REACH = 1.5, 8.0
#: Points of the surface by which the parts are chosen and described.
SAMPLES = 4096


@dataclass(frozen=True, eq=False)
class Transfer:
    """The volume's space is the mesh's, times `scale`, less `centre`."""

    #: The object in that space.
    world: World
    scale: Array
    centre: Array
    radius: float
    #: (points, parts, 3): vector form factors.
    factors: Array
    silhouettes: Array
    #: (parts, 3, 3): each one's mean normal, albedo and emission.
    parts: Array
    areas: Array

    @property
    def shape(self) -> tuple[float, float, float]:
        """The radius, the knee and the reach."""
        return _shape(self.radius)


def _shape(radius: float) -> tuple[float, float, float]:
    return radius, KNEE * radius, REACH * radius


def _traits(world: World, tracer: _core.SceneHandle, radius: float) -> Array:
    """For each triangle, numbers that are alike where the light that leaves it will be."""
    rows = np.arange(len(world.triangles), dtype=np.int32)
    middles = world.centroids(rows)
    normal, albedo, emission = _core.finishes(tracer, rows, middles).transpose(1, 0, 2)
    return np.column_stack([normal, middles / (2 * radius), albedo, 2 * emission.any(1)])


def _nearest(traits: Array, means: Array) -> Array:
    return ((means**2).sum(1) - 2 * traits @ means.T).argmin(1).astype(np.int32)


def _sums(parts: Array, values: Array) -> Array:
    return np.einsum("np,n...->p...", parts[:, None] == np.arange(PARTS), values)


def _divide(traits: Array, samples: Array) -> Array:
    """Each triangle's part, by k-means over samples of the triangles, from far-apart seeds."""
    chosen = traits[samples]
    means = chosen[:1]
    for _ in range(PARTS - 1):
        away = ((chosen - means[_nearest(chosen, means)]) ** 2).sum(1)
        means = np.concatenate([means, chosen[away.argmax()][None]])
    for _ in range(16):
        parts = _nearest(chosen, means)
        counts = np.bincount(parts, minlength=PARTS)[:, None]
        means = np.where(counts > 0, _sums(parts, chosen) / counts.clip(1), means)
    return _nearest(traits, means)


def scale_of(item: Object) -> Array | None:
    """How its transform scales an object along each axis; None if it has no area then."""
    scale = np.linalg.norm(item.transform[:3, :3], axis=0)
    sizes = np.abs(area_vectors(item.mesh.positions * scale, item.mesh.triangles))
    return scale if scale.min() > 1e-9 and sizes.max(initial=0) > 1e-16 else None


def make_transfer(item: Object, workers: Workers) -> Transfer:
    """Trace an object on its own, at the scale that its transform gives it."""
    if (scale := scale_of(item)) is None:
        raise BakeError(f"object {item.name!r} has no area, so it has no light volume")
    corners = item.mesh.positions[item.mesh.triangles].reshape(-1, 3) * scale
    centre = (corners.min(0) + corners.max(0)) / 2
    radius = 1.001 * float(np.linalg.norm(corners - centre, axis=1).max())
    world = flatten([replace(item, transform=np.diag([*scale, 1]))], centre)
    tracer, steps = world.tracer(workers), np.arange(SAMPLES)
    covered = np.cumsum(world.areas)
    samples = np.searchsorted(covered, covered[-1] * (steps + 0.5) / SAMPLES).astype(np.int32)
    parts = _divide(_traits(world, tracer, radius), samples)
    finishes = _core.finishes(tracer, samples, scattered(world, samples).astype(np.float32))
    counts = np.bincount(parts[samples], minlength=PARTS)
    means = _sums(parts[samples], finishes) / counts.clip(1)[:, None, None]

    factors = np.empty((SIDE**3, PARTS, 3), np.float32)
    workers.run(_core.transfer, SIDE**3, tracer, _shape(radius), parts, factors, step=64)
    silhouettes = np.empty((SILHOUETTES, SILHOUETTE_SIDE, SILHOUETTE_SIDE), np.uint8)
    workers.run(_core.silhouettes, SILHOUETTES, tracer, _shape(radius), silhouettes, step=8)
    areas = np.bincount(parts, world.areas, PARTS).astype(np.float32)
    return Transfer(
        world, scale, centre, radius, factors, silhouettes, means.astype(np.float32), areas
    )
