"""The scene as Cycles would render it, as an `lmbake.Scene`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from bpy import types

from lmbake.errors import BakeError, listed
from lmbake.lamps import Lamp
from lmbake.options import TEXEL_SCALE
from lmbake.scene import Mesh, Object, Scene

from . import changes, components, lamps, layers, materials, nodes, sky
from .geometry import Geometry, fingerprint
from .materials import Look

#: From Blender's axes to glTF's.
Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
MOST_UV_LAYERS = 8


class Handle(NamedTuple):
    """Names a data-block, since a reference to it would not survive an undo during the bake."""

    uid: int
    name: str

    @classmethod
    def of(cls, block: types.ID) -> "Handle":
        return cls(block.session_uid, block.name)


@dataclass(eq=False)
class Part:
    """An object of the scene, or one instance that an object makes."""

    owner: Handle
    #: The object that an instance shows; the owner itself for generated geometry.
    source: Handle | None
    #: Relative to the owner.
    matrix: np.ndarray
    geometry: Geometry | None = None
    #: For each slot: the material, and what the bake took it for.
    materials: list[Handle | None] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    #: Its place among the scene's objects, if it has one.
    number: int | None = None
    #: That of the owner's own mesh, if the bake can be written into that.
    fingerprint: int | None = None
    #: The light group of what it emits.
    group: str = ""


@dataclass
class Collected:
    scene: Scene
    parts: list[Part]
    #: The objects whose earlier bake this one replaces.
    replaces: list[Handle]
    warnings: list[str]
    #: The `layers` option, and the numbers of the "vertex_lit" and the "volume" objects.
    layers: list[tuple[str, str]]
    roles: dict[str, list[int]]


def rendered(layer: types.LayerCollection) -> Iterator[types.LayerCollection]:
    """The collections that a render shows."""
    if not (layer.exclude or layer.collection.hide_render):
        yield layer
        for child in layer.children:
            yield from rendered(child)


def rendered_objects(view_layer: types.ViewLayer) -> set[types.Object]:
    layers = rendered(view_layer.layer_collection)
    return {item for layer in layers for item in layer.collection.objects if not item.hide_render}


@contextmanager
def _as_rendered(view_layer: types.ViewLayer, shown: set[types.Object]) -> Iterator[None]:
    """Python can only see the viewport's scene, so make that show what a render does."""
    layers = list(rendered(view_layer.layer_collection))[1:]
    collections, items = {layer.collection for layer in layers}, set(shown)
    waiting = [item.instance_collection for item in shown]
    while waiting:
        if (each := waiting.pop()) and each not in collections:
            collections.add(each)
            items.update(each.objects)
            waiting += [*each.children, *(item.instance_collection for item in each.objects)]
    wanted: list[tuple[Any, str, bool]] = [(layer, "hide_viewport", False) for layer in layers]
    wanted += [(each, "hide_viewport", each.hide_render) for each in (*collections, *items)]
    wanted += [(m, "show_viewport", m.show_render) for item in items for m in item.modifiers]
    wanted = [entry for entry in wanted if getattr(*entry[:2]) != entry[2]]
    selected = list(view_layer.objects.selected)
    closed = [item for item in shown if item.hide_get(view_layer=view_layer)]

    def turn(on: bool) -> None:
        for holder, name, value in wanted:
            setattr(holder, name, value == on)
        for item in closed:
            item.hide_set(not on, view_layer=view_layer)

    turn(True)
    try:
        yield
    finally:
        turn(False)
        for item in selected if wanted else ():
            item.select_set(True, view_layer=view_layer)


def _is_locked(block: types.ID) -> bool:
    return bool(block.library or block.override_library)


def _can_hold_bake(item: types.Object) -> bool:
    """Whether an object's own mesh is what it shows, and is its alone."""
    mesh = item.data
    return (
        mesh.users - mesh.use_fake_user == 1
        and not _is_locked(mesh)
        and not any(modifier.show_render for modifier in item.modifiers)
    )


def _as_exported(mesh: Mesh) -> Mesh:
    """A mesh in the axes of its glTF node."""
    turned = copy(mesh)
    turned.positions, turned.normals = (
        np.float32(each @ Y_UP[:3, :3].T) for each in (mesh.positions, mesh.normals)
    )
    return turned


class _Collector:
    def __init__(self, scene: types.Scene, wanted: set[types.Object]) -> None:
        self.settings, self.groups, self.wanted = scene.lmbake, layers.Groups(scene), wanted
        self.roles: dict[str, list[int]] = {"vertex_lit": [], "volume": []}
        self.meshes: list[tuple[Part, types.Object, np.ndarray, str, list[Any]]] = []
        self.lights: list[tuple[types.Light, np.ndarray, str, str, str]] = []
        self.parts: list[Part] = []
        self.scene = Scene()
        self.warnings: list[str] = []
        self.left_out: dict[str, list[str]] = {}
        #: Objects that cannot be changed, and why.
        self.locked: dict[types.Object, str] = {}
        self._is_dynamic, self._is_hidden = (
            cache(components.is_dynamic),
            cache(components.is_hidden),
        )
        self._geometries: dict[int, Geometry] = {}

    def add_lamps(self, found: Iterable[Lamp], group: str) -> None:
        for lamp in found:
            if self.groups.on and lamp.mode != "live":
                lamp.name = self.groups.alias(group)
            self.scene.lights.append(lamp)

    def add(self, instance: types.DepsgraphObjectInstance, owner: types.Object) -> None:
        shown, source = instance.object, instance.object.original
        if source.lmbake.is_stand_in:
            return  # As a child, it is repeated on its owner's vertices or faces.
        world = np.array(instance.matrix_world)
        part = Part(Handle.of(owner), None, np.eye(4), group=source.lightgroup or owner.lightgroup)
        pair = {owner, source}
        moves = any(map(self._is_dynamic, pair))
        if instance.is_instance:
            if shown.type in ("CURVE", "FONT", "SURFACE", "META"):
                return  # Its mesh follows as an instance of its own.
            part.source = Handle.of(source)
            part.matrix = np.array(owner.matrix_world.inverted_safe()) @ world
            if source != owner and self._is_dynamic(source):
                self.locked[owner] = "Instances something animated"
        if _is_locked(owner):
            self.locked[owner] = "Linked from a library"
        self.parts.append(part)
        hidden, matrix = any(map(self._is_hidden, pair)), Y_UP @ world
        if not hidden and (source != owner or not instance.is_instance):
            mode = "live" if moves else source.lmbake.lamp
            if shown.type == "LIGHT":
                self.lights.append((shown.data.original, matrix, source.name, mode, part.group))
            self.add_lamps(lamps.from_components(source, matrix, mode), part.group)
            self.scene.sky = sky.with_ambient(self.scene.sky, source, matrix)
        if shown.type != "MESH" or not shown.data.polygons:
            return
        key = shown.data.as_pointer()
        if key not in self._geometries:
            self._geometries[key] = Geometry.of(shown.data)
        part.geometry = self._geometries[key]
        slots = [slot.material for slot in shown.material_slots] or [None]
        slots = [nodes.original(each and each.original) for each in slots]
        part.materials = [each and Handle.of(each) for each in slots]
        if not instance.is_instance and _can_hold_bake(owner):
            part.fingerprint = fingerprint(owner.data)
        role = source.lmbake.role if owner.lmbake.role == "auto" else owner.lmbake.role
        if role == "auto" and (hidden or moves):
            why = "Hidden in Hubs, or a nav mesh" if hidden else "Animated or dynamic"
            self.left_out.setdefault(why, []).append(source.name)
            role = "ignore"
        if role == "volume" and instance.is_instance:
            self.left_out.setdefault("Not a plain mesh object, as a light volume needs", []).append(
                owner.name
            )
        elif role != "ignore":
            self.meshes.append((part, owner, matrix, role, slots))

    def finish(self) -> None:
        """Read lamps and materials, which may need renders, and so cannot while instances are."""
        colors = {light: lamps.color_of(light) for light in {light for light, *_ in self.lights}}
        for light, *placed, group in self.lights:
            self.add_lamps(lamps.from_light(light, colors[light], *placed, self.warnings), group)
        used = dict.fromkeys(m for *_, slots in self.meshes for m in slots)
        looks = materials.read(used, self.settings.bump or self.settings.directional, self.warnings)
        made, locked = {}, {}
        for part, owner, matrix, role, slots in self.meshes:
            moves = role == "volume"
            if role != "shadow" and not moves and owner in self.wanted and owner in self.locked:
                locked.setdefault(self.locked[owner], []).append(owner.name)
            if not moves and (owner in self.locked or owner not in self.wanted):
                role = "shadow"
            if role not in ("shadow", "volume") and len(part.geometry.layers) >= MOST_UV_LAYERS:
                raise BakeError(f"{owner.name!r} has no room for another UV map; remove one")
            part.looks, part.number = [looks[each] for each in slots], len(self.scene.objects)
            if (key := (part.geometry, moves, *slots)) not in made:
                mesh = part.geometry.for_baking(part.looks, owner.name)
                made[key] = _as_exported(mesh) if moves else mesh
            if role in self.roles:
                self.roles[role].append(part.number)
                role, matrix = ("ignore", matrix @ Y_UP.T) if moves else ("shadow", matrix)
            scale = min(max(owner.lmbake.texel_scale, TEXEL_SCALE.low), TEXEL_SCALE.high)
            placed = Object(made[key], matrix, name=owner.name, role=role, texel_scale=scale)
            if self.groups.on and not moves and any(look.material.glows for look in part.looks):
                placed.aliases = (self.groups.alias(part.group),)
            self.scene.objects.append(placed)
        notes = [f"{why}, so left out: {listed(names)}." for why, names in self.left_out.items()]
        stuck = [
            f"{why}, so only casting shadows: {listed(names)}." for why, names in locked.items()
        ]
        if all(item.role in ("shadow", "ignore") for item in self.scene.objects):
            usual = "Every mesh is unselected, ignored, vertex-lit, moving or only casts shadows."
            usual = usual if any(p.geometry for p in self.parts) else "The scene renders no mesh."
            raise BakeError(f"nothing can be baked. {' '.join(notes + stuck) or usual}")
        self.scene.notes += notes
        self.warnings += stuck


def collect(context: types.Context, selected: bool) -> Collected:
    """All that a bake of the scene, or of its selected objects, needs. It changes nothing."""
    scene = context.scene
    wanted = changes.family(
        context.view_layer.objects.selected if selected else scene.objects, scene
    )
    if selected and not wanted:
        raise BakeError("nothing is selected")
    collector = _Collector(scene, wanted)
    collector.scene.sky, suns = sky.of_world(scene.world)
    collector.add_lamps(suns, collector.groups.sky)
    with changes.set_aside(scene):
        shown = {o for o in rendered_objects(context.view_layer) if not o.lmbake.is_stand_in}
        with _as_rendered(context.view_layer, shown):
            for instance in context.evaluated_depsgraph_get().object_instances:
                owner = (instance.parent if instance.is_instance else instance.object).original
                if owner in shown and (instance.is_instance or _shows_itself(instance)):
                    collector.add(instance, owner)
    collector.finish()
    replaces = [Handle.of(item) for item in wanted]
    return Collected(
        collector.scene,
        collector.parts,
        replaces,
        collector.warnings,
        collector.groups.patterns(),
        collector.roles,
    )


def _shows_itself(instance: types.DepsgraphObjectInstance) -> bool:
    item = instance.object
    repeated = item.parent and item.parent.instance_type in ("VERTS", "FACES")
    return not repeated and (item.show_instancer_for_render or not item.is_instancer)
