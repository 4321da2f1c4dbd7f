"""The lightmap's nodes in a material."""

import math
from typing import Any

import bpy
from bpy import types

from lmbake.scene import GREY, Material

from . import atlases, edits
from .edits import PREFIX
from .geometry import LAYER, LIGHT

HUBS_NODE = "moz_lightmap.node"
TEXTURE, SETTINGS = f"{PREFIX}lightmap", f"{PREFIX}MOZ_lightmap"


def original(material: types.Material | None) -> types.Material | None:
    """The artist's material that a copy stands for."""
    return material.lmbake.original if material and material.lmbake.is_copy else material


def is_baked(material: types.Material | None) -> bool:
    """Whether it has a lightmap of ours, or shows the light at vertices."""
    return bool(material and (material.lmbake.atlas or material.lmbake.vertex_lit))


def _uses_nodes(material: types.Material) -> bool:
    return bpy.app.version >= (5, 0) or material.use_nodes


def _others_lightmaps(material: types.Material) -> list[types.Node]:
    # Without the Hubs add-on its nodes have no type, but keep their socket.
    return [
        node
        for node in material.node_tree.nodes
        if node.bl_idname in (HUBS_NODE, "NodeUndefined") and "Lightmap" in node.inputs
    ]


def can_take_lightmap(material: types.Material | None) -> bool:
    """Whether adding our nodes, and removing them later, loses nothing."""
    return (
        bool(material and not material.library and not material.override_library)
        and _uses_nodes(material)
        and not (is_baked(material) or _others_lightmaps(material))
    )


def copy_of(material: types.Material | None) -> types.Material:
    """A material that looks the same, has nodes, and has no lightmap."""
    if material is None or not _uses_nodes(material):
        copy = bpy.data.materials.new("")
        if not _uses_nodes(copy):
            copy.use_nodes = True
        inputs = next(n for n in copy.node_tree.nodes if n.type == "BSDF_PRINCIPLED").inputs
        inputs["Base Color"].default_value = (
            material.diffuse_color if material else (*GREY.color, 1)
        )
        inputs["Roughness"].default_value = material.roughness if material else GREY.roughness
        inputs["Metallic"].default_value = material.metallic if material else GREY.metallic
        copy.diffuse_color = inputs["Base Color"].default_value
        copy.use_backface_culling = bool(material and material.use_backface_culling)
    else:
        copy = material.copy()
        remove(copy)
        for node in _others_lightmaps(copy):
            copy.node_tree.nodes.remove(node)
    copy.name = f"{material.name} baked" if material else GREY.name
    copy.lmbake.atlas, copy.lmbake.vertex_lit = None, False
    copy.lmbake.is_copy, copy.lmbake.original = True, material
    edits.seal(copy)
    return copy


def add(
    material: types.Material, kind: str, name: str, place: tuple[int, int], **values: Any
) -> Any:
    """A node of ours, at a column and row below the material's own."""
    nodes = material.node_tree.nodes
    low = min((n.location.y for n in nodes if not n.name.startswith(PREFIX)), default=0)
    active, node = nodes.active, nodes.new(kind)
    node.name, node.select = name, False
    node.location = 300 * place[0] - 600, low - 700 - 220 * place[1]
    for key, value in values.items():
        setattr(node, key, value)
    nodes.active = active
    return node


def remove(material: types.Material, prefix: str = PREFIX) -> None:
    nodes = material.node_tree.nodes
    for node in [node for node in nodes if node.name.startswith(prefix)]:
        nodes.remove(node)


def attach(
    material: types.Material, atlas: types.Image | None, baked_as: Material, directional: bool
) -> None:
    """Give a material a lightmap, or else the light at vertices; `show` completes its nodes."""
    record = material.lmbake
    record.atlas, record.vertex_lit, record.color = atlas, atlas is None, baked_as.color
    # An unlit material has no normal map for directional maps to light.
    record.matte = baked_as.matte and not (directional and baked_as.normal_texture)
    record.unlit = baked_as.unlit
    record.shiny = max(baked_as.transmission, baked_as.metallic) >= 0.5
    if atlas is None:
        add(material, "ShaderNodeAttribute", TEXTURE, (1, 0), attribute_name=LIGHT)
        return
    uv = add(material, "ShaderNodeUVMap", f"{PREFIX}UV", (0, 0), uv_map=LAYER)
    texture = add(material, "ShaderNodeTexImage", TEXTURE, (1, 0), extension="EXTEND")
    material.node_tree.links.new(uv.outputs[0], texture.inputs[0])


def show(material: types.Material, image_format: str) -> None:
    """Put the atlas in the material's nodes, with the Hubs add-on's node if that is enabled."""
    record, tree = material.lmbake, material.node_tree
    if not (record.atlas and (texture := tree.nodes.get(TEXTURE))):
        return
    texture.image = record.atlas.lmbake.png if image_format == "png" else record.atlas
    if types.Node.bl_rna_get_subclass_py(HUBS_NODE):
        node = tree.nodes.get(SETTINGS) or add(material, HUBS_NODE, SETTINGS, (2, 0))
        node.intensity = record.atlas.lmbake.scale * (1 if record.unlit else math.pi)
        tree.links.new(texture.outputs["Color"], node.inputs["Lightmap"])


def lightmapped(scene: types.Scene) -> set[types.Material]:
    """The materials of a scene that show a bake."""
    used = {slot.material for item in scene.objects for slot in item.material_slots}
    return set(filter(is_baked, used))


def tidy() -> list[str]:
    """Remove the copies, nodes and images that no baked object uses. Names the copies it keeps."""
    baked = (item for item in bpy.data.objects if item.lmbake.record)
    used = {slot.material for item in baked for slot in item.material_slots}
    spare = [m for m in bpy.data.materials if m not in used and not m.library]
    copies = [material for material in spare if material.lmbake.is_copy]
    for material in spare:
        if is_baked(material):
            remove(material)
            material.lmbake.atlas = None
            material.property_unset("lmbake")
    edited = [material.name for material in copies if edits.keep_if_edited(material)]
    # The artist may have given a copy to another object, and then it is theirs.
    bpy.data.batch_remove([material for material in copies if not material.users])
    atlases.remove_unused()
    return edited
