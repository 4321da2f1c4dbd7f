"""The lamps of a scene. Units are glTF's: metres, +Y up, linear RGB."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import finite
from .errors import MAX_VALUE, BakeError

MODES = ("baked", "indirect", "live")
_HIGHEST = {"angle": 179, "inner_angle": 180, "outer_angle": 180, "decay": 10}


@dataclass(kw_only=True, eq=False)
class Lamp:
    """What all lamps have.

    `color` multiplies `intensity`. `mode` is "baked", "indirect" (the lamp stays live and only its
    bounces are baked) or "live" (it is left out of the bake).
    """

    color: Any = (1.0, 1.0, 1.0)
    intensity: float = 1.0
    mode: str = "baked"
    name: str = ""

    def __post_init__(self) -> None:
        label = f"lamp {self.name!r}" if self.name else type(self).__name__
        if self.mode not in MODES:
            raise BakeError(f"{label}: mode must be one of {', '.join(MODES)}, not {self.mode!r}")
        for item in fields(self):
            name, value = f"{label}: {item.name}", getattr(self, item.name)
            if item.name == "color":
                value = finite(name, value, (3,), 0, dtype=float)
            elif item.name in ("position", "direction", "across"):
                value = finite(name, value, (3,), dtype=float)
                if item.name != "position":
                    if not value.any():
                        raise BakeError(f"{name} must not be zero")
                    value /= math.hypot(*value)
            elif item.type is float:
                value = float(finite(name, value, (), 0, _HIGHEST.get(item.name, MAX_VALUE), float))
            setattr(self, item.name, value)
        finite(f"{label}: color times intensity", self.color * self.intensity, (3,))


@dataclass(eq=False)
class Sun(Lamp):
    """Parallel light that travels along `direction`.

    `intensity` is the irradiance on a surface that faces it; `angle` is its width in degrees.
    """

    direction: Any = (0.0, -1.0, 0.0)
    angle: float = 0.0


@dataclass(eq=False)
class PointLight(Lamp):
    """A ball of `radius` metres that gives an irradiance of `intensity` / distance ** `decay`.

    With a `range`, the light fades to nothing at that distance. `falloff` says whose formulas shape
    that fade and a spot's edge: "gltf", or "smooth" for those of three.js and Hubs.
    """

    position: Any = (0.0, 0.0, 0.0)
    radius: float = 0.0
    range: float = 0.0
    decay: float = 2.0
    falloff: str = "gltf"


@dataclass(eq=False, kw_only=True)
class SpotLight(PointLight):
    """A point lamp that shines along `direction`, and fades between two half-angles in degrees."""

    direction: Any = (0.0, -1.0, 0.0)
    inner_angle: float = 0.0
    outer_angle: float = 45.0


@dataclass(eq=False)
class AreaLight(Lamp):
    """An unseen rectangle or, if `round`, ellipse that shines to the side of `direction`.

    `intensity` is its radiance. `width` runs along `across`; sizes are in metres. No web engine
    shows such a lamp live, so in "indirect" mode it is baked whole.
    """

    position: Any = (0.0, 0.0, 0.0)
    direction: Any = (0.0, -1.0, 0.0)
    width: float = 1.0
    height: float = 1.0
    across: Any = (1.0, 0.0, 0.0)
    round: bool = False


def frame(direction: ArrayLike, across: ArrayLike = (1, 0, 0)) -> np.ndarray:
    """The rotation whose -Z is the unit `direction` and whose X is nearest to `across`."""
    back = -np.asarray(direction, float)
    up = np.cross(back, np.asarray(across, float))
    if np.linalg.norm(up) < 1e-6:
        up = np.cross(back, np.eye(3)[np.argmin(abs(back))])
    up /= np.linalg.norm(up)
    return np.stack([np.cross(up, back), up, back], 1)
