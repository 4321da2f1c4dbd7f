"""Sky domes: glowing meshes around the whole scene, which are baked as its sky."""

from dataclasses import replace

import numpy as np

from . import _core
from .arrays import Array
from .panoramas import directions
from .scene import Object
from .workers import Workers
from .world import flatten

#: A dome is at least this many times as wide as all the rest, and fills this share of its sky.
FAR_LARGER = 4
LEAST_VIEW = 0.8
HEIGHT = 256


def _box(item: Object) -> tuple[Array, Array]:
    placed = item.mesh.positions @ item.transform[:3, :3].T + item.transform[:3, 3]
    return placed.min(0), placed.max(0)


def _middle(objects: list[Object]) -> tuple[Array, float]:
    """The centre and the width of some objects."""
    corners = np.concatenate([_box(item) for item in objects])
    return (corners.min(0) + corners.max(0)) / 2, float(np.ptp(corners, axis=0).max())


def find(objects: list[Object], workers: Workers) -> list[Object]:
    """The objects that are domes, by their role or by their look."""
    domes = [item for item in objects if item.role == "sky"]
    rest = [item for item in objects if item.role != "sky"]
    while len(rest) > 1:
        glowing = [o for o in rest if o.role == "auto" and all(m.glows for m in o.mesh.materials)]
        if not glowing:
            break
        widest = max(glowing, key=lambda item: _middle([item])[1])
        others = [item for item in rest if item is not widest]
        centre, width = _middle(others)
        if _middle([widest])[1] < FAR_LARGER * width:
            break
        around = directions(16)[:7]
        hits, distances = flatten([widest], centre).cast(workers, np.zeros(3), around)
        # A wide glowing floor or ceiling fills half the view too, but comes near.
        if ((hits >= 0) & (np.abs(distances) > width)).mean() < LEAST_VIEW:
            break
        domes.append(widest)
        rest = others
    return domes


def render(domes: list[Object], rest: list[Object], behind: Array, workers: Workers) -> Array:
    """The panorama that the rest sees: the domes, and the sky `behind` where they have gaps."""
    world = flatten(domes, _middle(rest)[0])
    world = replace(world, materials=[replace(m, double_sided=True) for m in world.materials])
    rays = directions(HEIGHT)
    radiance = np.empty_like(rays)
    workers.run(
        _core.preview, 2 * HEIGHT**2, world.tracer(workers), None, None, None, (0, 0, 0),
        behind, (0, 0, 0), rays.reshape(-1, 3), radiance.reshape(-1, 3), step=4096,
    )  # fmt: skip
    return radiance
