"""The baked light in the viewport: a second material output, which only EEVEE takes."""

from bpy import types

from . import nodes
from .shaders import output_of

PREFIX = f"{nodes.PREFIX}preview "


def _shader(material: types.Material) -> types.Node | None:
    """The shader nearest to the output that has a base colour."""
    output = output_of(material)
    waiting = [output.socket.node] if output else []
    for node in waiting:
        if node.type in ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BACKGROUND"):
            return node
        links = (link for each in node.inputs if each.type == "SHADER" for link in each.links)
        waiting += [link.from_node for link in links if link.from_node not in waiting]
    return None


def _add(material: types.Material) -> None:
    tree, record, shader = material.node_tree, material.lmbake, _shader(material)
    output, own = output_of(material), shader.inputs if shader else {}
    if not output or nodes.TEXTURE not in tree.nodes or record.shiny:
        return

    def add(kind: str, column: int, *inputs: object, **values: object) -> types.NodeSocket | None:
        node = nodes.add(material, f"ShaderNode{kind}", PREFIX + kind, (column, 2), **values)
        for socket, given in zip(node.inputs, inputs, strict=False):
            if isinstance(given, types.NodeSocket) and not given.is_output:
                given = given.links[0].from_socket if given.is_linked else given.default_value
            if isinstance(given, types.NodeSocket):
                tree.links.new(given, socket)
            else:
                socket.default_value = tuple(given)[:3] if socket.type == "VECTOR" else given
        return node.outputs[0] if node.outputs else None

    color = own[0] if shader else record.color
    if not shader and record.unlit and output.socket.links[0].from_socket.type != "SHADER":
        color = output.socket
    light = add("VectorMath", 0, color, tree.nodes[nodes.TEXTURE].outputs[0], operation="MULTIPLY")
    shown = add("Emission", 1, light, record.atlas.lmbake.scale if record.atlas else 1)
    if "Alpha" in own:
        if own["Emission Strength"].is_linked or own["Emission Strength"].default_value:
            glow = add("Emission", 2, own["Emission Color"], own["Emission Strength"])
            shown = add("AddShader", 3, shown, glow)
        if own["Alpha"].is_linked or own["Alpha"].default_value < 1:
            shown = add("MixShader", 5, own["Alpha"], add("BsdfTransparent", 4), shown)
    add("OutputMaterial", 6, shown, target="EEVEE")
    output.socket.node.is_active_output = True


def refresh(scene: types.Scene, shown: bool = True) -> None:
    """Bring the nodes of a scene's lightmapped materials in line with its settings."""
    for material in nodes.lightmapped(scene):
        if not material.library:
            nodes.remove(material, PREFIX)
            nodes.show(material, scene.lmbake.image_format)
            if shown and scene.lmbake.preview:
                _add(material)


def reveal(context: types.Context) -> None:
    """Switch solid viewports to Material Preview, where the preview shows."""
    for area in context.screen.areas if context.screen and context.scene.lmbake.preview else ():
        if area.type == "VIEW_3D" and area.spaces.active.shading.type == "SOLID":
            area.spaces.active.shading.type = "MATERIAL"


def toggled(scene: types.Scene, context: types.Context) -> None:
    refresh(scene)
    if nodes.lightmapped(scene):
        reveal(context)
