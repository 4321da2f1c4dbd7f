"""Finds a scene's rooms, as boxes, for reflection probes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, sphere_points, unit
from ..preview import View
from ..workers import Workers
from ..world import World

MOST_ROOMS, CANDIDATES, RAYS = 12, 512, 256
#: A room fills this share of a view from within, and is at least this share as wide as it is high.
ENCLOSED, NARROWEST = 0.75, 0.3
#: A box is no further room if this share of it is within the others.
SHARED = 0.6


@dataclass(frozen=True)
class Room:
    """A box in the world's coordinates, and the place in it that its probe is rendered from."""

    low: Array
    high: Array
    eye: Array


def _boxes(world: World, eyes: Array, workers: Workers) -> tuple[Array, Array, Array]:
    """For each eye, the corners of the box of the walls around it, and whether it is indoors."""
    around = sphere_points(RAYS)
    hits, distances = world.cast(workers, eyes[:, None], around)
    fronts = (hits >= 0) & (distances > 0)
    offsets = around * np.where(fronts, distances, 0)[..., None]
    facing = unit(world.area_vectors[hits]) * fronts[..., None]
    gaps = np.zeros((2, len(eyes), 3))
    for far, axis in np.ndindex(2, 3):
        sign = 2 * far - 1
        # Most of what faces the eye from one side is wall; furniture is nearer, and what is seen
        # through doors further. Furniture may hide much of the floor.
        walls = -sign * facing[..., axis] > 0.5
        ranked = np.sort(np.where(walls, sign * offsets[..., axis], np.inf), axis=1)
        rank = walls.sum(1) * (0.9 if (far, axis) == (0, 1) else 0.65)
        gaps[far, :, axis] = ranked[np.arange(len(eyes)), rank.astype(int)]
    sizes = gaps.sum(0)
    indoors = (fronts.mean(1) > ENCLOSED) & ((distances < 0).mean(1) < 0.1)
    indoors &= np.isfinite(sizes).all(1) & (gaps > 0).all((0, 2))
    indoors &= sizes.min(1) > NARROWEST * np.minimum(sizes[:, 1], 3)
    return eyes - gaps[0], eyes + gaps[1], indoors


def find_rooms(view: View) -> tuple[list[Room], bool]:
    """The rooms, those with the most floor first; and whether more were left out."""
    eyes, tall = view.eyes(CANDIDATES)
    low, high, indoors = _boxes(view.texels.world, eyes, view.workers)
    indoors &= high[:, 1] - low[:, 1] > tall
    eyes, low, high = eyes[indoors], low[indoors], high[indoors]
    sizes = high - low
    common = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(2)
    volumes = sizes.prod(1)
    # Eyes in one room agree on its box; one in a doorway agrees with none.
    agreement = (common / (volumes[:, None] + volumes - common)) ** 4
    left, taken = np.ones(len(eyes), bool), np.zeros(len(eyes))
    rooms: list[Room] = []
    while left.any() and len(rooms) < MOST_ROOMS:
        best = int(np.argmax(left * (agreement * left).sum(1)))
        peers = np.flatnonzero(agreement[best] > 0.5)
        off_centre = (eyes[peers] - (low[best] + high[best]) / 2) / sizes[best]
        rooms.append(Room(low[best], high[best], eyes[peers[(off_centre**2).sum(1).argmin()]]))
        taken += common[best] / volumes
        left &= (eyes != eyes.clip(low[best], high[best])).any(1) & (taken < SHARED)
        left[best] = False
    return rooms, bool(left.any())
