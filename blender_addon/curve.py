"""The tone curve. Only nodes have Blender's curve editor, so it lives in a hidden node group."""

import bpy
from bpy import types

#: Where the drawn curve is sampled: closest in the shadows.
_PLACES = [(step / 48) ** 2 for step in range(1, 49)]


def node_of(scene: types.Scene) -> types.Node | None:
    """The node that holds the curve, if that is on."""
    own = scene.lmbake
    return next(iter(own.curve.nodes), None) if own.use_curve and own.curve else None


def prepare(scene: types.Scene) -> None:
    """Give the scene a straight curve if it needs one."""
    if scene.lmbake.use_curve and not node_of(scene):
        scene.lmbake.curve = bpy.data.node_groups.new(".lmbake curve", "ShaderNodeTree")
        scene.lmbake.curve.nodes.new("ShaderNodeFloatCurve")


def points(scene: types.Scene) -> list[tuple[float, float]]:
    """The `curve` option: enough points that lmbake's curve through them is the drawn one."""
    if not (node := node_of(scene)):
        return []
    mapping = node.mapping
    mapping.initialize()
    return [(x, max(mapping.evaluate(mapping.curves[0], x), 0)) for x in _PLACES]
