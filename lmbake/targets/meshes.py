"""Gives each baked node a mesh with its own lightmap UVs, and materials to match."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, distinct, runs, starts_of, unit
from ..gltf import nodes, records
from ..gltf.builder import material_json
from ..gltf.document import Document, copied, material_holders, objects_in
from ..gltf.meshes import uv_set
from ..gltf.reader import Source
from ..gltf.schema import INSTANCING, Json
from ..result import Result, Unwrapped
from ..scene import GREY
from . import geometry
from .geometry import Piece


@dataclass(frozen=True)
class Use:
    """One way in which a material, or None, is lightmapped. Each needs a material of its own."""

    material: int | None
    atlas: int
    one_sided: bool
    moved_to: int | None


@dataclass(frozen=True)
class _Baked:
    node: Json
    mesh: int
    layout: Unwrapped
    #: By index of primitive; one that is not here stays as it is.
    pieces: dict[int, list[Piece]]


def expand_instances(source: Source) -> None:
    """Turn GPU instances into child nodes."""
    document, children = source.document, {}
    for index, node in enumerate(list(document.items("nodes"))):
        if each := nodes.instances(document, node):
            del node["extensions"][INSTANCING]
            shared = {key: node.pop(key) for key in ("mesh", "weights") if key in node}
            rotations = np.where(
                each["rotation"].any(1, keepdims=True), unit(each["rotation"]), (0, 0, 0, 1)
            )
            columns = (each | {"rotation": rotations}).values()
            children[index] = [
                document.add("nodes", shared | dict(zip(each, row, strict=True)))
                for row in zip(*(column.tolist() for column in columns), strict=True)
            ]
            node["children"] = node.get("children", []) + children[index]
            node.get("extensions", {}).pop("MX_lightmap", None)
    for item, (index, instance) in source.objects.items():
        if instance is not None:
            source.objects[item] = children[index][instance], None


def _texture_slots(material: Json) -> Iterator[Json]:
    for holder in objects_in({key: value for key, value in material.items() if key != "extras"}):
        for key, slot in holder.items():
            if key.endswith("Texture") and isinstance(slot, dict):
                extensions = slot.get("extensions", {})
                if isinstance(extensions, dict) and isinstance(
                    extensions.get("KHR_texture_transform", {}), dict
                ):
                    yield slot


def _pieces(
    primitive: Json, rows: Array, sources: Array, layout: Unwrapped, sets: list[object], kept: bool
) -> list[Piece]:
    atlases = layout.atlas[rows]
    if (last := int(atlases.max())) < 0:
        return []
    attributes, moved_to = primitive["attributes"], None
    if 1 in sets and "TEXCOORD_1" in attributes and not kept:
        moved_to = next(
            n for n in range(2, len(attributes) + 2) if f"TEXCOORD_{n}" not in attributes
        )
    atlases = np.where(atlases < 0, last, atlases)  # Triangles without area go along.
    if atlases.min() == last:
        return [Piece(primitive, rows, sources, last, moved_to, bool(sets))]
    return [
        Piece(
            primitive,
            rows[atlases == atlas],
            sources[atlases == atlas],
            atlas,
            moved_to,
            bool(sets),
        )
        for atlas in distinct(atlases).tolist()
    ]


def _plan(source: Source, before: Document, result: Result) -> Iterator[_Baked]:
    sets = [[uv_set(slot) for slot in _texture_slots(each)] for each in before.items("materials")]
    for number, item in enumerate(result.scene.objects):
        if not (layout := result.unwrapped(number)):
            continue
        node = source.document.items("nodes")[source.objects[item][0]]
        starts, pieces = starts_of(layout.source, len(item.mesh.triangles)), {}
        for index, triangles in source.parts[item.mesh]:
            primitive = before.items("meshes")[node["mesh"]]["primitives"][index]
            rows, sources = triangles, np.arange(len(triangles))
            if len(layout.source) > len(item.mesh.triangles):
                counts = np.diff(starts)[triangles]
                rows, sources = runs(starts[triangles], counts), np.repeat(sources, counts)
            used = [
                n
                for h in material_holders(primitive)
                if "material" in h
                for n in sets[h["material"]]
            ]
            if found := _pieces(primitive, rows, sources, layout, used, result.keeps_uv):
                pieces[index] = found
        yield _Baked(node, node["mesh"], layout, pieces)


def _material(before: Document, use: Use) -> Json:
    material: Json = copied(
        material_json(GREY) if use.material is None else before.items("materials")[use.material]
    )
    if use.one_sided:
        material.pop("doubleSided", None)
    for slot in _texture_slots(material) if use.moved_to else ():
        if uv_set(slot) == 1:
            slot.get("extensions", {}).get("KHR_texture_transform", {}).pop("texCoord", None)
            slot["texCoord"] = use.moved_to
    material.get("extensions", {}).pop("MOZ_lightmap", None)
    return material


def _assign_materials(
    before: Document, document: Document, holders: dict[Use, list[Json]]
) -> dict[Use, Json]:
    """A material that only baked primitives use is changed in place; otherwise it is copied."""
    taken = {h.get("material") for p in document.primitives() for h in material_holders(p)} | {None}
    made = {}
    for use, users in holders.items():
        made[use] = _material(before, use)
        if use.material is not None and use.material not in taken:
            index = use.material
            document.items("materials")[index] = made[use]
            taken.add(index)
        else:
            index = document.add("materials", made[use])
            records.record(made[use])["copy"] = True
        for holder in users:
            holder["material"] = index
    return made


def write_layout(source: Source, result: Result) -> dict[Use, Json]:
    """Write the second UV set. Returns the materials that are to get a lightmap."""
    document, before = source.document, source.document.copy()
    baked = list(_plan(source, before, result))
    for each in baked:
        each.node.get("extensions", {}).pop("MX_lightmap", None)
        del each.node["mesh"]
    taken = {node.get("mesh") for node in document.items("nodes")}
    holders: dict[Use, list[Json]] = defaultdict(list)
    waiting = []
    for each in baked:
        mesh = copied(before.items("meshes")[each.mesh])
        if each.mesh in taken:
            each.node["mesh"] = document.add("meshes", mesh)
        else:
            each.node["mesh"], document.items("meshes")[each.mesh] = each.mesh, mesh
            taken.add(each.mesh)
        primitives, mesh["primitives"] = mesh["primitives"], []
        for index, original in enumerate(primitives):
            pieces = each.pieces.get(index, [])
            if not pieces:
                mesh["primitives"].append(original)
            for piece in pieces:
                primitive = original if len(pieces) == 1 else copied(original)
                mesh["primitives"].append(primitive)
                one_sided = bool(each.layout.back[piece.rows].any())
                for holder in material_holders(primitive):
                    use = Use(holder.pop("material", None), piece.atlas, one_sided, piece.moved_to)
                    holders[use].append(holder)
                if not (
                    result.keeps_uv and len(pieces) == 1 and "NORMAL" in primitive["attributes"]
                ):
                    for name in ("indices", "targets", "mode"):
                        primitive.pop(name, None)
                    primitive["attributes"] = {}
                    waiting.append((primitive, piece, each, index))
    materials = _assign_materials(before, document, holders)
    document.release_unused()

    shared: dict[tuple[int, ...], geometry.Rebuilt] = {}
    for primitive, piece, each, index in waiting:
        key = each.layout.block, each.mesh, index
        if each.layout.block < 0 or key not in shared:
            shared[key] = geometry.rebuild(before, document, piece, each.layout)
        primitive.update(geometry.with_uv(document, shared[key], piece, each.layout))
    return materials
