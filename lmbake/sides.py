"""Which side of each triangle is baked. `double_sided` says little, as Blender sets it on all."""

from dataclasses import replace

import numpy as np

from . import _core
from .arrays import Array, distinct, sphere_points, unit
from .errors import listed
from .scene import Material
from .summary import Remarks
from .workers import Workers
from .world import World

#: Points of each object, and the most objects, from which to look for a room around it.
PROBES = 6
MOST_PROBED = 2000
FRONT_BURIED, BOTH_BURIED = 1, 3


def is_card(material: Material) -> bool:
    """Whether it is a two-sided cut-out, such as foliage, which shows its brighter side."""
    cut_out = material.alpha_mode == "mask" or (material.alpha_mode == "blend" and material.texture)
    return bool(material.double_sided and cut_out)


def _solid_two_sided(world: World) -> Array:
    return world.lit & world.by_material(lambda m: m.double_sided and not is_card(m))


def _rooms_around(
    world: World, hits: Array, distances: Array, box: tuple[Array, Array], two_sided: Array
) -> Array:
    """The objects whose backs enclose a box, given rays from it that missed its own object."""
    owners = world.owners[hits]
    backs = (hits >= 0) & (distances < 0) & two_sided[hits]
    walls = distinct(owners[backs])
    fronts = np.isin(owners, walls) & (hits >= 0) & (distances > 0)
    # What is only sunk into a solid sees that solid's front too, or sticks out of it.
    if 2 * backs.sum() <= len(hits) or 4 * fronts.sum() > backs.sum():
        return walls[:0]
    low, high = world.boxes[0][walls].min(0), world.boxes[1][walls].max(0)
    slack = 0.01 * (high - low).max()
    inside = (box[0] >= low - slack).all() and (box[1] <= high + slack).all()
    return walls if inside else walls[:0]


def _find_rooms(world: World, lamps: Array, two_sided: Array, workers: Workers) -> Array:
    """The objects whose backs enclose a lamp or another object."""
    around = sphere_points(24)
    rooms = np.zeros(len(world.objects), bool)
    hits, distances = world.cast(workers, lamps[:, None], around)
    for i in np.flatnonzero((distances < 0).mean(1) > 0.5):
        rooms[_rooms_around(world, hits[i], distances[i], (lamps[i], lamps[i]), two_sided)] = True
    if len(rooms) == 1:
        return rooms

    probed = np.arange(len(rooms))[:: 1 + len(rooms) // MOST_PROBED]
    covered = np.concatenate([[0], np.cumsum(world.areas)])
    first, last = world.starts[probed, None], world.starts[probed + 1, None]
    shares = covered[first] + (covered[last] - covered[first]) * (np.arange(PROBES) + 0.5) / PROBES
    rows = np.clip(np.searchsorted(covered, shares) - 1, first, last - 1)
    normals = unit(world.area_vectors[rows])[:, :, None]
    origins = world.centroids(rows)[:, :, None] + 1e-3 * normals * np.sqrt(
        world.areas[rows, None, None]
    )
    rays = around * np.where((around * normals).sum(-1, keepdims=True) < 0, -1, 1)
    hits, distances = (a.reshape(len(probed), -1) for a in world.cast(workers, origins, rays))
    others = (hits < 0) | (world.owners[hits] != probed[:, None])
    for i in np.flatnonzero(2 * (others & (distances < 0)).sum(1) > others.sum(1)):
        box = world.boxes[0][probed[i]], world.boxes[1][probed[i]]
        rooms[_rooms_around(world, hits[i, others[i]], distances[i, others[i]], box, two_sided)] = (
            True
        )
    return rooms


def split_rooms(world: World, lamps: Array, workers: Workers, remarks: Remarks) -> World:
    """Give a room that is modelled from outside, such as a plain cube, an inside of its own."""
    two_sided = _solid_two_sided(world)
    rooms = _find_rooms(world, lamps, two_sided, workers) if two_sided.any() else two_sided[:0]
    if not rooms.any():
        return world
    names = listed(world.names(np.flatnonzero(rooms)))
    remarks.notes.append(f"Split into an outside and an inside, as they enclose others: {names}.")
    return world.with_backs(two_sided & rooms[world.owners])[0]


def warn_inside_out(world: World, lamps: Array, remarks: Remarks) -> None:
    """Name closed objects that face inward with nothing in them; they come out black."""
    low, high = world.boxes
    arms = world.positions[world.triangles[:, 0]] - ((low + high) / 2)[world.owners]
    volumes = world.per_object(np.einsum("ij,ij->i", arms, world.area_vectors)) / 3
    closed = np.abs(world.per_object(world.area_vectors)).max(1) < 1e-4 * world.per_object(
        world.areas
    )
    dark = world.per_object(world.by_material(lambda material: material.glows) | ~world.lit) == 0
    points = np.concatenate([lamps, (low + high) / 2])
    found = []
    for i in np.flatnonzero(closed & dark & (volumes < -0.05 * np.prod(high - low, 1, float)))[
        :100
    ]:
        if ((points > low[i]) & (points < high[i])).all(1).sum() == 1:
            found.append(world.objects[i].name)
    if found:
        remarks.warnings.append(
            f"Inside out, so dark from outside; flip the normals of {listed(found)}."
        )


def turn_buried(world: World, workers: Workers, weigh: bool) -> tuple[World, Array]:
    """Bake the backs of two-sided faces whose fronts are buried.

    Also returns which triangles can then not be seen at all, if asked to `weigh` them.
    """
    two_sided = _solid_two_sided(world)
    flags = np.zeros(len(two_sided), np.uint8)
    if weigh or two_sided.any():
        workers.run(_core.survey, len(flags), world.tracer(workers), flags, step=64)
    turn = two_sided & (flags == FRONT_BURIED)
    if turn.any():
        # The underside of a floor is open too, but nobody stands there.
        turn &= world.area_vectors[:, 1] < 0.7 * world.areas
        turn &= (world.per_object(world.backs) == 0)[world.owners]
    return replace(world, turned=world.turned ^ turn) if turn.any() else world, flags == BOTH_BURIED
