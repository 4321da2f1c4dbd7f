"""The lamps and sky that a bake uses: the scene's, with the options and defaults applied."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from . import _core, images
from .arrays import Array, sphere_points
from .lamps import Lamp, PointLight, SpotLight, Sun
from .layers import Layers, sort_sources
from .options import Settings
from .scene import Scene, panorama
from .summary import Remarks
from .workers import Workers
from .world import World

#: Lumens per watt, by which Blender's default export multiplies lamps.
BLENDER_FACTOR = 683
#: Together they bring level ground to about 1, at which it shows its own colour.
DAYLIGHT_SKY = (0.42, 0.5, 0.64)
DAYLIGHT_SUN = (215.0, 48.0, 2.3)
DAYLIGHT_COLOR = (1.0, 0.94, 0.82)
#: The width in degrees of suns that lmbake adds.
ADDED_SUN_ANGLE = 1.0
BLACK = np.zeros((1, 1, 3), np.float32)


class Lights(NamedTuple):
    """The core's lights."""

    handle: _core.LightsHandle
    #: Whether some are sampled by chance: emitters, many lamps, or peaks of the sky.
    has_picks: bool
    #: Whether some lamps are baked only for their bounces.
    has_live: bool
    layers: Layers


@dataclass(frozen=True)
class Lighting:
    """Suns, point lamps and spots in world space, and the sky's panorama."""

    lamps: list[Lamp]
    sky: Array
    #: What the scene's glTF lamps were multiplied by.
    factor: float
    #: Pairs of a layer's name and a pattern of the sources in it.
    layers: tuple[tuple[str, str], ...] = ()

    def for_core(self, world: World, workers: Workers) -> Lights:
        """The core's list of all that gives light."""
        layers = sort_sources(self.layers, self.lamps, self.sky, world)
        lamps = tuple(
            (*_core_lamp(lamp, world.centre), layer)
            for lamp, layer in zip(self.lamps, layers.lamps, strict=True)
        )
        split = len(layers.names), layers.sky, layers.triangles
        made = workers.call(_core.lights, world.tracer(workers), lamps, self.sky, split)
        return Lights(*made, any(lamp.mode == "indirect" for lamp in self.lamps), layers)

    def mixed(self, layers: Layers, mix: tuple[tuple[str, tuple[float, ...]], ...]) -> Lighting:
        """The lamps and the sky in the colours of their layers."""
        if not mix:
            return self
        colors = layers.colors(mix)
        lamps = [
            replace(lamp, color=lamp.color * colors[layer])
            for lamp, layer in zip(self.lamps, layers.lamps, strict=True)
        ]
        return replace(self, lamps=lamps, sky=self.sky * colors[layers.sky])


def _core_lamp(lamp: Lamp, centre: Array) -> tuple[Any, ...]:
    light, live = tuple(lamp.color * lamp.intensity), lamp.mode == "indirect"
    direction, cone = tuple(getattr(lamp, "direction", (0, -1, 0))), (-1.5, -2.0)
    if isinstance(lamp, Sun):
        radius = math.tan(math.radians(lamp.angle / 2))
        return (True, (0, 0, 0), direction, light, radius, 0, 0, *cone, 0, live)
    assert isinstance(lamp, PointLight)
    if isinstance(lamp, SpotLight):
        cone = math.cos(math.radians(lamp.inner_angle)), math.cos(math.radians(lamp.outer_angle))
    shape = lamp.radius, lamp.range, lamp.decay, *cone, lamp.falloff == "smooth"
    return (False, tuple(lamp.position - centre), direction, light, *shape, live)


def given_sky(scene: Scene, settings: Settings) -> Array | None:
    """The panorama of the `sky` option, or else the scene's own."""
    if isinstance(settings.sky, str | os.PathLike):
        return images.read_panorama(settings.sky)
    return scene.sky if settings.sky is None else panorama(settings.sky)


def _added_sun(sun: tuple[float, ...], settings: Settings, color: Any = (1, 1, 1)) -> Sun:
    around, up = math.radians(sun[0]), math.radians(sun[1])
    travel = -math.sin(around) * math.cos(up), -math.sin(up), math.cos(around) * math.cos(up)
    angle = ADDED_SUN_ANGLE if settings.sun_angle is None else settings.sun_angle
    return Sun(travel, angle, intensity=sun[2], color=color)


def _brightness(lamps: list[Lamp], world: World, workers: Workers) -> float:
    """About what the surfaces that the stronger lamps light come to, where 1 is white."""
    levels = [lamp.intensity * max(lamp.color) / np.pi for lamp in lamps if isinstance(lamp, Sun)]
    points = [lamp for lamp in lamps if isinstance(lamp, PointLight)]
    around = sphere_points(64)
    for lamp in points[:: 1 + len(points) // 64]:
        rays = around
        if isinstance(lamp, SpotLight):
            rays = lamp.direction + around * math.sin(math.radians(min(lamp.outer_angle, 60)))
        hits, distances = world.cast(workers, lamp.position - world.centre, rays)
        reached = np.sort(np.abs(distances[hits >= 0]))
        if len(reached) and reached[-1] > 0:
            # Well past the nearest hits, which may be on its own shade; most get twice that.
            far = max(float(reached[len(reached) * 2 // 3]), 1e-6)
            levels.append(2 * lamp.intensity * max(lamp.color) / (np.pi * far**2))
    return float(sorted(levels)[len(levels) * 3 // 4]) if levels else 0


def _has_gltf_units(scene: Scene, lamp: Lamp) -> bool:
    """Hubs' components, and lamps added after loading, are in the units that they state."""
    return not scene.source or scene.source.lamps.get(lamp, (0, ""))[1] == "KHR_lights_punctual"


def _unit_factor(
    scene: Scene, settings: Settings, world: World, workers: Workers, remarks: Remarks
) -> float:
    lamps = [lamp for lamp in scene.lights if _has_gltf_units(scene, lamp)]
    if settings.light_units != "auto" or not (scene.from_blender and lamps):
        return 1 / BLENDER_FACTOR if settings.light_units == "blender" else 1
    if _brightness(lamps, world, workers) > math.sqrt(BLENDER_FACTOR):
        remarks.notes.append(
            "Lamps are divided by 683, to undo Blender's default export; "
            "--light-units gltf takes them as they stand."
        )
        return 1 / BLENDER_FACTOR
    remarks.notes.append(
        "Lamps are taken as they stand, as in Blender's unitless export; "
        "--light-units blender divides them by 683."
    )
    return 1


def mode_of(lamp: Lamp, settings: Settings) -> str:
    """How one of the scene's lamps is baked."""
    return "indirect" if (lamp.mode, settings.lights) == ("baked", "indirect") else lamp.mode


def arrange(
    scene: Scene,
    settings: Settings,
    sky: Array | None,
    world: World,
    workers: Workers,
    remarks: Remarks,
) -> Lighting:
    """Settle the units and sizes of the lamps, and give daylight to a scene that has no light."""
    factor = _unit_factor(scene, settings, world, workers, remarks)
    lamps: list[Lamp] = []
    for lamp in scene.lights:
        intensity = lamp.intensity * (factor if _has_gltf_units(scene, lamp) else 1)
        changes: Any = {"intensity": intensity, "mode": mode_of(lamp, settings)}
        if isinstance(lamp, Sun) and lamp.mode != "live":
            lamps.append(replace(lamp, angle=lamp.angle or settings.sun_angle or 0, **changes))
        elif isinstance(lamp, PointLight) and lamp.mode != "live":
            lamps.append(replace(lamp, radius=lamp.radius or settings.lamp_radius, **changes))
    if settings.sun:
        lamps.append(_added_sun(settings.sun, settings))
    emits = world.by_material(lambda material: max(material.emission) > 0 and not material.unlit)
    if sky is None and not (lamps or scene.lights or emits.any()):
        remarks.notes.append(
            "The scene has no light, so it gets daylight; --sky or --sun replaces it."
        )
        sky, lamps = panorama(DAYLIGHT_SKY), [_added_sun(DAYLIGHT_SUN, settings, DAYLIGHT_COLOR)]
    return Lighting(lamps, BLACK if sky is None else sky, factor, settings.layers)
