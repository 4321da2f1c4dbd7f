"""Blender's lamps in Cycles' units, and Hubs' light components."""

import math
from collections.abc import Iterator

import numpy as np
from bpy import types

from lmbake.lamps import AreaLight, Lamp, PointLight, SpotLight, Sun

from . import components, pixels, probes
from .shaders import Reader


def mode_of(item: types.Object) -> str:
    """How an object's lamps are baked."""
    return "live" if components.is_dynamic(item) else item.lmbake.lamp


def color_of(light: types.Light) -> np.ndarray:
    """A light's colour, with its exposure and the average of its nodes."""
    color = np.array(light.color) * 2 ** getattr(light, "exposure", 0)
    if getattr(light, "use_temperature", False):
        color *= light.temperature_color
    reader = Reader()
    surface = reader.read(light)
    if reader.unknown:
        color *= probes.lamp_factor(light)
    elif surface:
        color *= surface.emission.mean
    return color.clip(0)


def from_light(
    light: types.Light,
    color: np.ndarray,
    matrix: np.ndarray,
    name: str,
    mode: str,
    warnings: list[str],
) -> Iterator[Lamp]:
    """The lamp of a light whose world matrix, with +Y up, is given; none if it has no extent."""
    if light.energy < 0:
        warnings.append(f"The lamp {name!r} has negative power, so it is left out.")
    if light.energy < 0 or not matrix[:3, 2].any():
        return
    shared = {"color": color, "name": name, "mode": mode}
    position, direction = matrix[:3, 3], -matrix[:3, 2]
    normalised = getattr(light, "normalize", True)
    if light.type == "SUN":
        disc = 1 if normalised or not light.angle else math.pi * math.sin(light.angle / 2) ** 2
        angle = min(math.degrees(light.angle), 179)
        yield Sun(direction, angle, intensity=light.energy * disc, **shared)
    elif light.type == "AREA":
        sides = light.size, light.size if light.shape in ("SQUARE", "DISK") else light.size_y
        width, height = sides * np.linalg.norm(matrix[:3, :2], axis=0)
        is_round = light.shape in ("DISK", "ELLIPSE")
        area = width * height * (math.pi / 4 if is_round else 1)
        if light.spread < math.radians(179):
            warnings.append(f"The lamp {name!r} is baked with a spread of 180 degrees.")
        if area > 0 and not light.cycles.is_portal:
            radiance = light.energy / math.pi / (area if normalised else 1)
            shape = width, height, matrix[:3, 0], is_round
            yield AreaLight(position, direction, *shape, intensity=radiance, **shared)
    else:
        radius = light.shadow_soft_size
        ball = 1 if normalised else 4 * math.pi * radius**2 or 4
        shared["intensity"] = light.energy * ball / (4 * math.pi)
        if light.type == "POINT":
            yield PointLight(position, radius, **shared)
            return
        outer = light.spot_size / 2
        inner = math.acos(min(1, math.cos(outer) + (1 - math.cos(outer)) * light.spot_blend))
        cone = {"inner_angle": math.degrees(inner), "outer_angle": math.degrees(outer)}
        yield SpotLight(position, radius, falloff="smooth", direction=direction, **cone, **shared)


def from_components(item: types.Object, matrix: np.ndarray, mode: str) -> Iterator[Lamp]:
    """The lamps that Hubs makes of an object's components. They shine along its -Y."""
    for name, light in components.of(item).items():
        if name not in components.LAMPS:
            continue
        shared = {"color": pixels.from_srgb(light.color[:3]), "name": item.name, "mode": mode}
        shared["intensity"] = light.intensity
        if name == "directional-light":
            yield Sun(-matrix[:3, 1], **shared)
            continue
        shared |= {"range": light.range, "decay": light.decay, "falloff": "smooth"}
        if name == "point-light":
            yield PointLight(matrix[:3, 3], **shared)
        else:
            yield SpotLight(
                matrix[:3, 3],
                direction=-matrix[:3, 1],
                inner_angle=math.degrees(light.innerConeAngle),
                outer_angle=math.degrees(light.outerConeAngle),
                **shared,
            )
