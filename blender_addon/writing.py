"""Puts a finished bake into the scene."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy import types
from mathutils import Matrix

from lmbake.errors import BakeError
from lmbake.scene import Material

from . import atlases, changes, edits, geometry, nodes, preview, session, vertices
from .collect import Collected, Handle, Part


class Use(NamedTuple):
    """One way in which a material is lightmapped. Each needs a material of its own."""

    material: types.Material | None
    #: None for light at vertices.
    atlas: int | None
    one_sided: bool


class _Writer:
    def __init__(self, collected: Collected, baked: dict[str, Any], worker: session.Worker) -> None:
        self.layouts, self.lights = baked["layouts"], baked["extras"]["corner_light"]
        self.worker = worker
        self.blocks = {each.session_uid: each for each in (*bpy.data.objects, *bpy.data.materials)}
        self.parts: dict[Handle, list[Part]] = defaultdict(list)
        for part in collected.parts:
            self.parts[part.owner].append(part)
        self.parts = {k: parts for k, parts in self.parts.items() if any(map(self.is_lit, parts))}
        self.slots: dict[Use, list[tuple[types.Object, int]]] = defaultdict(list)
        self.baked_as: dict[Use, Material] = {}
        self.made: list[types.Mesh] = []
        self.models: dict[Any, types.Mesh] = {}
        self.on_paths: list[types.Object] = []

    @cached_property
    def placeholder(self) -> types.Mesh:
        """What new objects show until they get their own mesh."""
        return bpy.data.meshes.new("")

    @cached_property
    def collections(self) -> dict[types.Object, list[types.Collection]]:
        """Those of each object that can take more. Asking an object searches all of them."""
        found = defaultdict(list)
        for each in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
            for item in () if each.library else each.objects:
                found[item].append(each)
        return found

    def layout(self, part: Part) -> dict[str, Any] | None:
        return None if part.number is None else self.layouts[part.number]

    def is_lit(self, part: Part) -> bool:
        return bool(self.layout(part)) or part.number in self.lights

    def check(self) -> None:
        """Refuse to write into a scene that no longer fits the bake."""
        for part in (part for parts in self.parts.values() for part in parts):
            for handle in filter(None, (part.owner, part.source, *part.materials)):
                if handle.uid not in self.blocks:
                    raise BakeError(f"{handle.name!r} was deleted during the bake; bake again")
            if part.fingerprint is not None:
                owner = self.blocks[part.owner.uid]
                if geometry.fingerprint(owner.lmbake.own_mesh or owner.data) != part.fingerprint:
                    raise BakeError(f"{owner.name!r} was edited during the bake; bake again")

    def write(self, owner: types.Object, parts: list[Part]) -> None:
        record = changes.Record(owner)
        own = next((part for part in parts if part.source is None and part.geometry), None)
        instances = [part for part in parts if part.source]
        for part in instances:
            self._stand_in(owner, part)
        if instances:
            if owner.instance_type in ("VERTS", "FACES"):
                for child in owner.children:
                    if not child.lmbake.is_stand_in:
                        changes.Record(child).hide()
                        changes.Record(child).note(instanced=True)
            record.set("instance_type", "NONE")
            record.stop_modifiers()
        if own:
            self._fill(record, own)
        elif owner.type != "EMPTY":
            record.hide()

    def _stand_in(self, owner: types.Object, part: Part) -> None:
        source = self.blocks[part.source.uid]
        if part.geometry and (source == owner or source.type != "MESH"):
            item = bpy.data.objects.new(f"{source.name} baked", self.placeholder)
        elif source == owner:
            return
        else:
            # A copy keeps the lamp, the Hubs components and the custom properties.
            item = source.copy()
            item.name = f"{source.name} baked"
            item.lmbake.record, item.lmbake.own_mesh = "", None
            item.instance_type = "NONE"
            if item.hide_render or item.hide_viewport:  # Setting them goes through the whole scene.
                item.hide_render = item.hide_viewport = False
            item.modifiers.clear()
            item.constraints.clear()
        for collection in self.collections[owner]:
            collection.objects.link(item)
        item.parent, item.parent_type = owner, "OBJECT"
        item.matrix_basis, item.matrix_parent_inverse = Matrix(), Matrix(part.matrix.tolist())
        item.delta_location, item.delta_scale = (0, 0, 0), (1, 1, 1)
        item.delta_rotation_euler, item.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
        item.lmbake.is_stand_in = True
        self.on_paths += [item] * (owner.type == "CURVE" and owner.data.use_path)
        record = changes.Record(item)
        if part.geometry:
            self._fill(record, part)
            item.lmbake.own_mesh = None

    def _fill(self, record: changes.Record, part: Part) -> None:
        """Give an object a part's shape with its lightmap UVs, and note its material slots."""
        item, shape = record.item, part.geometry
        layout = self.layout(part) or _unlit_layout(len(shape.triangles))
        slots = shape.slots_within(len(part.materials))[layout["source"]]
        materials = [each and self.blocks[each.uid] for each in part.materials]
        uses, light = {}, self.lights.get(part.number)
        for slot in np.flatnonzero(np.bincount(slots)).tolist():
            own = slots == slot
            pages = np.flatnonzero(np.bincount(layout["atlas"][own] + 1)[1:]).tolist()
            if light is not None and not part.looks[slot].material.unlit:
                uses[slot] = Use(materials[slot], None, False)
                self.baked_as[uses[slot]] = part.looks[slot].material
            # Triangles without area have no atlas, and stay with the first.
            for page in pages:
                index = slot
                if page != pages[0]:
                    index = slots[own & (layout["atlas"] == page)] = len(materials)
                    materials.append(materials[slot])
                uses[index] = Use(materials[slot], page, bool(layout["back"][own].any()))
                self.baked_as[uses[index]] = part.looks[slot].material
        fits = part.fingerprint is not None and len(materials) == len(part.materials)
        uv = shape.corner_uv(layout) if fits else None
        if uv is None:
            # With fewer slots, the object would forget the materials that it holds itself.
            materials += [None] * (len(item.material_slots) - len(materials))
            mesh = self._rebuilt(shape, layout, slots, materials)
            record.swap(mesh)
            self.made.append(mesh)
        else:
            mesh = item.data
            record.note(
                in_place=True, added_layer=not mesh.uv_layers, added_slot=not mesh.materials
            )
            if not mesh.uv_layers:
                mesh.uv_layers.new(do_init=False).uv.foreach_set(
                    "vector", np.zeros_like(uv).ravel()
                )
            if not mesh.materials:
                mesh.materials.append(None)
            geometry.insert_layer(mesh, uv)
        record.note(lightmapped=True)
        if light is not None:
            if uv is None:
                self.worker.corners[part.number] = shape.triangles.ravel()
            vertices.paint(mesh, light, self.worker.corners.get(part.number))
            record.note(painted=(self.worker.token, part.number))
        for index, use in uses.items():
            self.slots[use].append((item, index))

    def _rebuilt(
        self,
        shape: geometry.Geometry,
        layout: dict[str, Any],
        slots: np.ndarray,
        materials: list[Any],
    ) -> types.Mesh:
        """A new mesh. Where one that differs only in its lightmap UVs was made, a copy of that."""
        whole = layout["weights"] is None and not layout["back"].any()
        key = (shape, slots.tobytes(), *materials) if whole else None
        if key in self.models:
            mesh = self.models[key].copy()
            geometry.write(mesh, geometry.LAYER, "FLOAT2", "CORNER", geometry.flipped(layout["uv"]))
            return mesh
        mesh = shape.rebuilt(layout, slots)
        for material in materials:
            mesh.materials.append(material)
        if whole:
            self.models[key] = mesh
        return mesh

    def leave_paths(self) -> None:
        """A curve moves its children onto its path, which stand-ins must make up for."""
        if self.on_paths:
            bpy.context.view_layer.update()
        for item in self.on_paths:
            local = item.matrix_parent_inverse.copy()
            wanted = item.parent.matrix_world @ local
            item.matrix_parent_inverse = local @ item.matrix_world.inverted_safe() @ wanted

    def assign_materials(self, images: list[types.Image], directional: bool) -> None:
        """A material that only baked slots use is changed in place; otherwise it is copied."""
        ours = {slot for slots in self.slots.values() for slot in slots}
        taken = {
            slot.material
            for item in {item for scene in bpy.data.scenes for item in scene.objects}
            if not changes.record_of(item).get("replaced")
            for index, slot in enumerate(item.material_slots)
            if (item, index) not in ours
        }
        for use, slots in self.slots.items():
            material = use.material
            if use.one_sided or material in taken or not nodes.can_take_lightmap(material):
                material = nodes.copy_of(material)
                material.use_backface_culling |= use.one_sided
            taken.add(material)
            atlas = None if use.atlas is None else images[use.atlas]
            nodes.attach(material, atlas, self.baked_as[use], directional)
            for item, index in slots if material != use.material else ():
                item.material_slots[index].material = material


def _unlit_layout(count: int) -> dict[str, Any]:
    """For a part without a lightmap that must be rebuilt along with others."""
    return {
        "uv": np.zeros((count, 3, 2), np.float32),
        "atlas": np.full(count, -1),
        "source": np.arange(count),
        "back": np.zeros(count, bool),
        "weights": None,
    }


def write(
    scene: types.Scene, collected: Collected, baked: dict[str, Any], worker: session.Worker
) -> list[str]:
    """Replace the collected objects' earlier bake with the worker's answer. Returns warnings."""
    writer = _Writer(collected, baked, worker)
    writer.check()
    warnings = changes.restore(
        [writer.blocks[uid] for uid, _ in collected.replaces if uid in writer.blocks]
    )
    for handle, parts in writer.parts.items():
        writer.write(writer.blocks[handle.uid], parts)
    bpy.data.meshes.remove(writer.placeholder)
    writer.leave_paths()
    writer.assign_materials(atlases.add(scene, baked, worker.token), baked["directional"])
    atlases.keep_extras(scene, baked["extras"], worker.token)
    for mesh in writer.made:
        edits.seal(mesh)
    nodes.tidy()
    preview.refresh(scene)
    return warnings
