"""What the Hubs add-on's components, and animation, say about an object."""

from collections.abc import Iterator
from typing import Any

from bpy import types

LAMPS = ("directional-light", "point-light", "spot-light")
AMBIENT = ("ambient-light", "hemisphere-light")
_MOVING = ("billboard", "spawner", "video-texture-target")


def of(host: types.ID) -> dict[str, Any]:
    """The components of an object, scene or material, by name."""
    listed = getattr(host, "hubs_component_list", None)
    names = [item.name for item in listed.items] if listed else []
    return {name: getattr(host, f"hubs_component_{name.replace('-', '_')}", None) for name in names}


def _lineage(item: types.Object | None) -> Iterator[types.Object]:
    while item:
        yield item
        item = item.parent


def is_hidden(item: types.Object) -> bool:
    """Whether Hubs will not show it."""
    return any(
        "nav-mesh" in found or not getattr(found.get("visible"), "visible", True)
        for found in map(of, _lineage(item))
    )


def _animated(block: types.ID | None) -> bool:
    data = getattr(block, "animation_data", None)
    if not data:
        return False
    actions = [data.action, *(strip.action for track in data.nla_tracks for strip in track.strips)]
    # Blender 4.4 moved curves into layers; an action that has lost its keys moves nothing.
    return any(
        any(bag.fcurves for layer in action.layers for s in layer.strips for bag in s.channelbags)
        if getattr(action, "layers", None)
        else len(getattr(action, "fcurves", ()))
        for action in filter(None, actions)
    )


def is_dynamic(item: types.Object) -> bool:
    """Whether it moves or changes at run time."""
    keys = getattr(item.data, "shape_keys", None)
    materials = [slot.material for slot in item.material_slots]
    return (
        bool(keys and len(keys.key_blocks) > 1)
        or any(modifier.type == "ARMATURE" and modifier.object for modifier in item.modifiers)
        or (item.type == "LIGHT" and _animated(item.data))
        or (bool(materials) and all(m and "video-texture-target" in of(m) for m in materials))
        or any(_animated(o) or any(name in _MOVING for name in of(o)) for o in _lineage(item))
    )
