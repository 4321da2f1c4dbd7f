"""Radiosity mapping (Vegdahl 2000): a cube view of the baked scene, blurred over the hemisphere."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, finite
from ..errors import MAX_VALUE, BakeError
from .baked import Baked

WEIGHTINGS = ("cosine", "even")
LEAST_SIDE, MOST_SIDE, BLURRED_SIDE = 8, 1024, 16


def vectors(name: str, value: ArrayLike, dtype: type = np.float32) -> Array:
    """Finite numbers of shape (..., 3)."""
    try:
        axes = max(np.ndim(value), 1)
    except ValueError:
        axes = 2
    return finite(name, value, (*[None] * (axes - 1), 3), dtype=dtype)


def directions(name: str, value: ArrayLike) -> Array:
    """The same, with no vector of length zero."""
    found = vectors(name, value)
    if not (np.abs(found) @ np.ones(3, np.float32)).all():
        raise BakeError(f"{name} holds a vector of length zero")
    return found


def in_world(baked: Baked, position: Array) -> Array:
    """A place in the scene, in the coordinates of its world."""
    return (position - baked.world.centre).clip(-MAX_VALUE / 2, MAX_VALUE / 2).astype(np.float32)


class Probe:
    """The light at one point of a baked scene.

    Cubes are (6, side, side, 3) with the faces +X, -X, +Y, -Y, +Z, -Z, laid out as in OpenGL.
    """

    def __init__(
        self, baked: Baked, position: ArrayLike, side: int, weighting: str, lamps: bool
    ) -> None:
        if weighting not in WEIGHTINGS:
            raise BakeError(f"weighting must be one of {', '.join(WEIGHTINGS)}, not {weighting!r}")
        if not (isinstance(side, Integral) and LEAST_SIDE <= side <= MOST_SIDE):
            raise BakeError(
                f"side must be a whole number from {LEAST_SIDE} to {MOST_SIDE}, not {side!r}"
            )
        asked = finite("position", position, (3,), dtype=float)
        point = baked.in_the_open(wanted := in_world(baked, asked))
        #: Whether the position was inside a solid, and the view is from just outside of that.
        self.moved: bool = bool((point != wanted).any())
        #: Where the view is from.
        self.position: Array = point + baked.world.centre if self.moved else asked
        #: The radiance from each direction.
        self.view: Array = _core.probe_view(baked.handle, point, int(side), lamps)[0]
        #: For each normal, the mean of the view over its hemisphere.
        self.blurred: Array = _core.blur_cube(self.view, BLURRED_SIDE, weighting == "even")

    def light(self, normals: ArrayLike) -> Array:
        """Irradiance / pi in RGB for normals of shape (..., 3), which may have any length."""
        facing = directions("normals", normals)
        return _core.read_cube(self.blurred, facing.reshape(-1, 3)).reshape(facing.shape)

    def __repr__(self) -> str:
        place = ", ".join(f"{x:g}" for x in self.position)
        return f"<Probe at ({place}){', moved out of a solid' * self.moved}>"
