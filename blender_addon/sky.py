"""The world, and Hubs' ambient lights, as a panorama."""

import math

import numpy as np
from bpy import types

from lmbake import panoramas
from lmbake.arrays import unit
from lmbake.lamps import Sun

from . import components, pixels, probes
from .shaders import Reader, mapping_of, output_of


def _plain_panorama(world: types.World) -> np.ndarray | None:
    """An Environment Texture that is at most turned about Z, with every pixel's energy kept."""
    background = output_of(world).source()
    if background.socket.node.type != "BACKGROUND":
        return None
    texture, strength = background.input("Color").source(), background.input("Strength").source()
    node = texture.socket.node
    if node.type != "TEX_ENVIRONMENT" or node.projection != "EQUIRECTANGULAR" or not node.image:
        return None
    mapping = mapping_of(texture.input("Vector"))
    if mapping is None or strength.socket.is_output:
        return None
    start, matrix = mapping[0].socket, np.array(mapping[1])
    turn = math.atan2(matrix[1, 0], matrix[0, 0])
    level = np.eye(4)
    level[:2, :2] = [[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]]
    if not np.allclose(matrix, level, atol=1e-4) or (
        start.is_output and start.name not in ("Generated", "Object")
    ):
        return None
    image = pixels.linear(node.image, world)[::-1, :, :3]
    whole, part = divmod(turn / (2 * math.pi) * image.shape[1], 1)
    gain, width = max(strength.socket.default_value, 0), image.shape[1]
    if not turn:
        return image * gain
    columns = (np.arange(width) - int(whole)) % width
    turned = np.empty(image.shape, np.float32)
    for row, made in zip(image, turned, strict=True):  # A row stays in the cache.
        made[:] = row.take(columns, 0) * (gain * (1 - part)) + row.take(columns - 1, 0) * (
            gain * part
        )
    return turned


def of_world(world: types.World | None) -> tuple[np.ndarray | None, list[Sun]]:
    """A world's panorama and the suns of its Sky Textures."""
    if world is None:
        return None, []
    reader = Reader()
    surface = reader.read(world)
    if surface is None:
        return np.reshape(world.color, (1, 1, 3)), []
    light = surface.color if surface.unlit else surface.emission
    if not reader.unknown and not light.coords:
        return light.pixels.clip(0), []
    if (panorama := _plain_panorama(world)) is not None:
        return panorama, []
    panorama, discs = probes.sky(world)
    return panorama, [
        Sun((-to.x, -to.z, to.y), math.degrees(angle), color=light, name=world.name)
        for to, angle, light in discs
    ]


def with_ambient(
    sky: np.ndarray | None, item: types.Object, matrix: np.ndarray
) -> np.ndarray | None:
    """The sky with an object's ambient and hemisphere lights added."""
    for name, light in components.of(item).items():
        if name == "ambient-light":
            color = pixels.from_srgb(light.color[:3]).reshape(1, 1, 3)
        elif name == "hemisphere-light":
            shape = (64, 128) if sky is None or sky.size == 3 else sky.shape[:2]
            side = np.sign(panoramas.directions(*shape) @ unit(matrix[:3, 3]))[..., None]
            below, above = (pixels.from_srgb(c[:3]) for c in (light.groundColor, light.skyColor))
            color = below + (above - below) * (side + 1) / 2
        else:
            continue
        sky = color * max(light.intensity, 0) / math.pi + (0 if sky is None else sky)
    return sky
