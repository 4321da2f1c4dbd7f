"""Small Cycles renders in a scene of their own, for nodes that only Cycles can work out."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy import types
from mathutils import Vector

from lmbake.errors import BakeError

from . import pixels
from .shaders import Socket, group_output, output_of

#: Pixels along a side of the square on which a socket is averaged.
TILE = 32
PANORAMA_HEIGHT = 128
#: How much wider than the sun the picture of it is.
SUN_MARGIN = 1.2


class Studio:
    """A scene with a camera, and all else that must be removed with it."""

    def __init__(self) -> None:
        self.made: list[types.ID] = []
        self.scene = self.keep(bpy.data.scenes.new("lmbake probe"))
        self.camera = self.place(self.keep(bpy.data.cameras.new("lmbake probe")))
        self.scene.camera = self.camera

    def keep(self, block: Any) -> Any:
        self.made.append(block)
        return block

    def place(self, data: types.ID) -> types.Object:
        item = self.keep(bpy.data.objects.new("lmbake probe", data))
        self.scene.collection.objects.link(item)
        return item

    def render(self, width: int, height: int) -> np.ndarray:
        """Linear RGB, top row first."""
        if "cycles" not in bpy.context.preferences.addons:
            raise BakeError("procedural nodes need Cycles; enable it in Preferences > Add-ons")
        render, cycles = self.scene.render, self.scene.cycles
        render.engine, render.resolution_percentage = "CYCLES", 100
        render.resolution_x, render.resolution_y = width, height
        render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
        cycles.samples, cycles.use_denoising, cycles.pixel_filter_type = 4, False, "BOX"
        with tempfile.TemporaryDirectory() as folder:
            render.filepath = str(Path(folder, "probe.exr"))
            bpy.ops.render.render(write_still=True, scene=self.scene.name)
            image = self.keep(bpy.data.images.load(render.filepath))
            return pixels.linear(image, self.scene)[::-1, :, :3]


@contextmanager
def _studio() -> Iterator[Studio]:
    studio, before = Studio(), set(bpy.data.images)
    try:
        yield studio
    finally:
        bpy.data.batch_remove({*studio.made, *(set(bpy.data.images) - before)})


def check_images(socket: types.NodeSocket, owner: types.ID) -> None:
    """Refuse a missing image before a socket, which Cycles would render pink."""
    seen, waiting = set(), [socket.node]
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        if getattr(node, "image", None):
            pixels.check(node.image, owner)
        waiting += [link.from_node for each in node.inputs for link in each.links]
        if node.type == "GROUP" and (end := group_output(node.node_tree)):
            waiting.append(end)


def _showing(studio: Studio, material: types.Material, source: Socket) -> types.Material:
    """A copy of a material that emits one of its sockets."""
    copy = studio.keep(material.copy())
    trees, groups = [copy.node_tree], []
    for group in source.groups:
        groups.append(trees[-1].nodes[group.name])
        groups[-1].node_tree = studio.keep(group.node_tree.copy())
        trees.append(groups[-1].node_tree)
    index = list(source.socket.node.outputs).index(source.socket)
    socket = trees[-1].nodes[source.socket.node.name].outputs[index]
    for group in reversed(groups):
        tree = group.node_tree
        tree.interface.new_socket("lmbake probe", in_out="OUTPUT", socket_type="NodeSocketColor")
        tree.links.new(socket, group_output(tree).inputs["lmbake probe"])
        socket = group.outputs["lmbake probe"]
    copy.node_tree.links.new(socket, output_of(copy).socket)
    return copy


def _square(studio: Studio) -> types.Mesh:
    mesh = studio.keep(bpy.data.meshes.new("lmbake probe"))
    mesh.from_pydata([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [], [(0, 1, 2, 3)])
    mesh.uv_layers.new()
    return mesh


def averages(sockets: list[tuple[types.Material, Socket]]) -> list[np.ndarray]:
    """The mean colour of each socket over a square of 2 m, with UVs from 0 to 1."""
    for material, source in sockets:
        check_images(source.socket, material)
    side = math.ceil(math.sqrt(len(sockets)))
    with _studio() as studio:
        for number, (material, source) in enumerate(sockets):
            mesh = _square(studio)
            mesh.materials.append(_showing(studio, material, source))
            studio.place(mesh).location = 2 * (number % side), -2 * (number // side), 0
        studio.camera.location = side - 1, 1 - side, 1
        studio.camera.data.type, studio.camera.data.ortho_scale = "ORTHO", 2 * side
        picture = studio.render(side * TILE, side * TILE)
    return list(picture.reshape(side, TILE, side, TILE, 3).mean((1, 3)).reshape(-1, 3))[
        : len(sockets)
    ]


def lamp_factor(light: types.Light) -> np.ndarray:
    """What a lamp's nodes multiply its light by, on a wide floor that it points at."""
    check_images(output_of(light).socket, light)
    with _studio() as studio:
        copy = studio.keep(light.copy())
        copy.color, copy.energy = (1, 1, 1), 1
        studio.place(copy).location.z = 2
        floor = studio.place(_square(studio))
        floor.scale = 4, 4, 1
        studio.camera.location.z = 0.5
        studio.camera.data.type, studio.camera.data.ortho_scale = "ORTHO", 8
        shaped = studio.render(4 * TILE, 4 * TILE).mean((0, 1))
        plain = copy.node_tree.nodes.new("ShaderNodeEmission")
        plain.inputs["Color"].default_value, plain.inputs["Strength"].default_value = (1,) * 4, 1
        copy.node_tree.links.new(plain.outputs[0], output_of(copy).socket)
        return shaped / studio.render(4 * TILE, 4 * TILE).mean((0, 1)).clip(1e-20)


def _as_lighting(tree: types.NodeTree) -> None:
    """Make the camera see the world as a diffuse surface does."""
    for link in [link for link in tree.links if link.from_node.type == "LIGHT_PATH"]:
        value = tree.nodes.new("ShaderNodeValue").outputs[0]
        value.default_value = link.from_socket.name == "Is Diffuse Ray"
        tree.links.new(value, link.to_socket)


def sky(world: types.World) -> tuple[np.ndarray, list[tuple[Vector, float, np.ndarray]]]:
    """A world's panorama, and the way to, angle and irradiance of each Sky Texture's sun.

    A sun is smaller than a pixel of the panorama, so it gets a picture of its own.
    """
    check_images(output_of(world).socket, world)
    with _studio() as studio:
        studio.scene.world = studio.keep(world.copy())
        studio.scene.world.cycles.sampling_method = "NONE"
        studio.scene.world.cycles_visibility.camera = True
        tree, camera, suns = studio.scene.world.node_tree, studio.camera, []
        _as_lighting(tree)
        discs = [
            node
            for node in tree.nodes
            if node.type == "TEX_SKY"
            and node.sky_type not in ("PREETHAM", "HOSEK_WILKIE")
            and node.sun_disc
        ]
        for node in discs:
            up, around = node.sun_elevation, node.sun_rotation
            level = math.cos(up)
            toward = Vector((math.sin(around) * level, math.cos(around) * level, math.sin(up)))
            camera.rotation_euler = toward.to_track_quat("Z", "Y").to_euler()
            camera.rotation_euler.rotate_axis("X", math.pi)
            half = math.tan(min(SUN_MARGIN * node.sun_size / 2, 1.5))
            camera.data.lens = camera.data.sensor_width / 2 / half
            seen = studio.render(2 * TILE, 2 * TILE)
            node.sun_disc = False
            seen = seen - studio.render(2 * TILE, 2 * TILE)
            suns.append((toward, node.sun_size, seen.mean((0, 1)).clip(0) * (2 * half) ** 2))
        camera.data.type, camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
        camera.rotation_euler = math.pi / 2, 0, -math.pi / 2
        return studio.render(2 * PANORAMA_HEIGHT, PANORAMA_HEIGHT), suns
