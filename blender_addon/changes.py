"""What a bake changes on objects, recorded on each so that it can be taken back.

An object's record is JSON: the attributes that were set, with their old and new values, and what
was added to its mesh. Its own mesh, if another stands in for it, is in `own_mesh`.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy import types

from lmbake.errors import listed

from . import edits, nodes
from .geometry import LAYER, LIGHT, read


def record_of(item: types.Object) -> dict[str, Any]:
    return json.loads(item.lmbake.record or "{}")


def baked(scene: types.Scene) -> list[types.Object]:
    """The objects of a scene that carry a bake, stand-ins included."""
    return [item for item in scene.objects if item.lmbake.record and not item.library]


def _holder(item: types.Object, part: str | int | None) -> Any:
    """The object itself, or one of its modifiers or material slots if that is still there."""
    if isinstance(part, int):
        return item.material_slots[part] if part < len(item.material_slots) else None
    return item if part is None else item.modifiers.get(part)


class Record:
    """Changes an object, and notes it."""

    def __init__(self, item: types.Object) -> None:
        self.item, self._record = item, record_of(item) or {"set": []}
        self.note()

    def note(self, **facts: Any) -> None:
        self.item.lmbake.record = json.dumps(self._record | facts)
        self._record |= facts

    def set(self, name: str, value: Any, part: str | int | None = None) -> None:
        holder = _holder(self.item, part)
        if (old := getattr(holder, name)) != value:
            setattr(holder, name, value)
            self.note(set=[*self._record["set"], (part, name, old, value)])

    def stop_modifiers(self) -> None:
        for modifier in self.item.modifiers:
            self.set("show_viewport", False, modifier.name)
            self.set("show_render", False, modifier.name)

    def swap(self, mesh: types.Mesh) -> None:
        """Keep the object's mesh aside, and show this one as it is."""
        for index in range(len(self.item.material_slots)):
            self.set("link", "DATA", index)
        self.stop_modifiers()
        self.item.lmbake.own_mesh, self.item.data = self.item.data, mesh

    def hide(self) -> None:
        """Take the object's own shape out of renders and exports."""
        self.set("hide_render", True)
        self.set("hide_viewport", True)
        self.note(replaced=True)


def _turn(item: types.Object, forward: bool) -> None:
    """Exchange an object's two meshes, and set its attributes as they were or as they became."""
    if own := item.lmbake.own_mesh:
        item.lmbake.own_mesh, item.data = item.data, own
    for part, name, old, new in record_of(item).get("set", ()):
        if holder := _holder(item, part):
            setattr(holder, name, new if forward else old)


@contextmanager
def set_aside(scene: types.Scene) -> Iterator[None]:
    """For a while, the objects have their own meshes and modifiers."""
    items = [item for item in baked(scene) if not item.lmbake.is_stand_in]
    for item in items:
        _turn(item, forward=False)
    try:
        yield
    finally:
        for item in items:
            _turn(item, forward=True)


def family(items: Iterable[types.Object], scene: types.Scene) -> set[types.Object]:
    """The objects, with the owners of stand-ins among them and all that those have changed."""

    def owner(item: types.Object) -> types.Object:
        led = item.lmbake.is_stand_in or record_of(item).get("instanced")
        return item.parent if led and item.parent else item

    owners = set(map(owner, items))
    return owners | {item for item in baked(scene) if owner(item) in owners}


def restore(items: Iterable[types.Object]) -> list[str]:
    """Take the bake off objects, and remove all that then has no use. Returns warnings."""
    spare = set()
    for item in (item for item in items if item.lmbake.record and not item.library):
        record = record_of(item)
        if item.lmbake.is_stand_in:
            spare |= {item, item.data} if record.get("lightmapped") else {item}
            continue
        spare |= {item.data} if item.lmbake.own_mesh else set()
        _turn(item, forward=False)
        if record.get("in_place") and not item.lmbake.own_mesh:
            _restore_mesh(item, record)
        item.lmbake.own_mesh = None
        item.lmbake.property_unset("record")
    leaving = {each for each in spare if isinstance(each, types.Object)}
    used = {item.data for item in bpy.data.objects if item not in leaving}
    edited = {mesh for mesh in spare - used - leaving if edits.keep_if_edited(mesh)}
    bpy.data.batch_remove(spare - used - edited)
    for mesh in edited:
        for index, material in enumerate(mesh.materials):
            mesh.materials[index] = nodes.original(material)
    if names := sorted(mesh.name for mesh in edited) + nodes.tidy():
        return [
            f"Baked copies were edited, and the originals are back in use. The copies stay in the "
            f"file: {listed(names)}."
        ]
    return []


def _restore_mesh(item: types.Object, record: dict[str, Any]) -> None:
    if LIGHT in item.data.attributes:
        item.data.attributes.remove(item.data.attributes[LIGHT])
    layers = item.data.uv_layers
    if LAYER in layers:
        active = layers.active.name if layers.active else ""
        layers.remove(layers[LAYER])
        layers.active_index = max(layers.find(active), 0) if layers else 0
    # A first layer that the artist has since unwrapped is theirs.
    if record.get("added_layer") and len(layers) == 1 and not read(layers[0].uv, "vector", 2).any():
        layers.remove(layers[0])
    for slot in item.material_slots:
        if (own := nodes.original(slot.material)) != slot.material:
            slot.material = own
    if record.get("added_slot") and list(item.data.materials) == [None]:
        item.data.materials.clear()
