"""Small Blender scenes. The GLB that they export has +Y up: (x, y, z) becomes (x, z, -y)."""

import math
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy
import numpy as np
import pytest
from host import MODULE, ROOT

SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared scenes are not there")
#: RGBE keeps eight bits, and so errs by up to 1/128.
RGBE = 0.01


def addon(name: str) -> ModuleType:
    return import_module(f"{MODULE}.{name}")


def python(code: str, *arguments: Any) -> list[Any]:
    """The command that runs code with the add-on's lmbake, whose core Blender must not load."""
    folder = str(Path(import_module("lmbake").__file__).parents[1])
    start = f"import sys; sys.path.insert(0, {folder!r})\n"
    return [sys.executable, "-I", "-c", start + code, *arguments]


def bake(**options: Any) -> None:
    assert bpy.ops.lmbake.bake(**options) == {"FINISHED"}


def place(name: str, data: Any, location: Any = (0, 0, 0), **values: Any) -> Any:
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    for key, value in {"location": location, **values}.items():
        setattr(item, key, value)
    return item


def plane(name: str, size: float = 2, location: Any = (0, 0, 0), material: Any = None) -> Any:
    bpy.ops.mesh.primitive_plane_add(size=size, location=location)
    item = bpy.context.object
    item.name = item.data.name = name
    if material:
        item.data.materials.append(material)
    return item


def instance_on(points: Any, shape: str) -> None:
    """An object whose geometry nodes put the mesh of a node on each vertex."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", shape, "GeometryNodeInstanceOnPoints", "NodeGroupOutput"
    start, made, scatter, end = map(tree.nodes.new, kinds)
    tree.links.new(start.outputs[0], scatter.inputs["Points"])
    tree.links.new(made.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], end.inputs[0])
    place("Scatter", points).modifiers.new("Nodes", "NODES").node_group = tree


def with_nodes(block: Any) -> Any:
    if not block.node_tree or bpy.app.version < (5, 0):
        block.use_nodes = True
    return block


def paint(name: str, color: Any = (0.8, 0.8, 0.8), **inputs: Any) -> Any:
    """A Principled material without gloss; `inputs` have underscores for spaces."""
    material = with_nodes(bpy.data.materials.new(name))
    inputs = {"Base_Color": (*color, 1), "Specular_IOR_Level": 0} | inputs
    for key, value in inputs.items():
        principled(material).inputs[key.replace("_", " ")].default_value = value
    return material


def principled(material: Any) -> Any:
    return material.node_tree.nodes["Principled BSDF"]


def node(socket: Any, kind: str, output: str | int = 0, **values: Any) -> Any:
    """A new node that feeds an input."""
    made = socket.id_data.nodes.new(f"ShaderNode{kind}")
    for key, value in values.items():
        setattr(made, key, value)
    socket.id_data.links.new(made.outputs[output], socket)
    return made


def image(folder: Path, pixels: Any, suffix: str = "exr") -> Any:
    """An image file of RGBA pixels, bottom row first."""
    pixels = np.asarray(pixels, np.float32)
    made = bpy.data.images.new(
        "image", *pixels.shape[1::-1], alpha=True, float_buffer=suffix != "png"
    )
    made.pixels.foreach_set(pixels.ravel())
    made.filepath_raw = path = str(folder / f"image{len(bpy.data.images)}.{suffix}")
    made.file_format = "OPEN_EXR" if suffix == "exr" else suffix.upper()
    made.save()
    bpy.data.images.remove(made)
    loaded = bpy.data.images.load(path)
    if suffix != "png":
        # Blender 5 saves and loads it as sRGB, which no real panorama is.
        loaded.colorspace_settings.name = "Linear Rec.709"
    return loaded


def lamp(
    kind: str, energy: float, location: Any = (0, 0, 2), turn: Any = (0, 0, 0), **values: Any
) -> Any:
    light = bpy.data.lights.new(kind.capitalize(), kind)
    for key, value in {"energy": energy, **values}.items():
        setattr(light, key, value)
    return place(light.name, light, location, rotation_euler=turn)


def sun() -> Any:
    """Straight down, so that level ground gets a lightmap of 1."""
    return lamp("SUN", math.pi, angle=0)


def background() -> Any:
    """The Background node of a new world."""
    bpy.context.scene.world = with_nodes(bpy.data.worlds.new("World"))
    return bpy.context.scene.world.node_tree.nodes["Background"]


def light_at(file: Any, *points: Any, normal: Any = (0, 0, 1), name: str | None = None) -> Any:
    """The exported lightmap, as irradiance / pi, at points in Blender's axes."""
    y_up = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    return file.irradiance(np.array(points) @ y_up, np.array(normal) @ y_up, name) / math.pi


def state() -> dict[str, Any]:
    """All that a bake might change."""

    def of_object(item: Any) -> Any:
        return (
            item.data and item.data.name, item.hide_render, item.hide_viewport, item.instance_type,
            [(m.name, m.show_viewport, m.show_render) for m in item.modifiers],
            [(s.link, s.material and s.material.name) for s in item.material_slots],
        )  # fmt: skip

    def of_mesh(mesh: Any) -> Any:
        layers = [
            (k.name, k.active, k.active_render, [tuple(p.vector) for p in k.uv])
            for k in mesh.uv_layers
        ]
        return len(mesh.polygons), layers

    def of_material(material: Any) -> Any:
        tree = material.node_tree
        return tree and (sorted(n.name for n in tree.nodes), len(tree.links))

    kinds = {"objects": of_object, "meshes": of_mesh, "materials": of_material}
    return {
        kind: {each.name: kinds.get(kind, bool)(each) for each in getattr(bpy.data, kind)}
        for kind in (*kinds, "images", "scenes", "worlds", "node_groups", "cameras", "lights")
    }
