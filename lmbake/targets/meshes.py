"""Gives baked nodes meshes with lightmap UVs, and materials to match."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, distinct, runs, starts_of
from ..gltf import lightmaps, records
from ..gltf.builder import material_json
from ..gltf.document import Document, copied, material_holders, objects_in
from ..gltf.meshes import triangles_of, uv_set
from ..gltf.schema import MOZ, UNLIT, Json
from ..result import Unwrapped
from ..scene import GREY, Object
from . import geometry, instances
from .baked import Baked, in_blocks, own_uv
from .geometry import Piece


@dataclass(frozen=True)
class Use:
    """One way in which a material, or None, is lightmapped. Each needs a material of its own."""

    material: int | None
    #: It is None where nodes name the atlas.
    atlas: int | None
    one_sided: bool
    moved_to: int | None
    #: Which of its primitive's variants it is, where each needs a texture of its own; else 0.
    variant: int = 0


class Placed(NamedTuple):
    """A node that shows one atlas, with its layout or those of its GPU instances."""

    node: Json
    atlas: int
    layouts: list[Unwrapped]


@dataclass(frozen=True)
class _Mesh:
    """A mesh to be written in the place of `original`."""

    nodes: list[Json]
    original: int
    layout: Unwrapped | None
    #: By index of primitive. One without pieces stays as it is; one that is absent is left out.
    pieces: dict[int, list[Piece]]


def _texture_slots(material: Json) -> Iterator[Json]:
    for holder in objects_in({key: value for key, value in material.items() if key != "extras"}):
        for key, slot in holder.items():
            if key.endswith("Texture") and isinstance(slot, dict):
                extensions = slot.get("extensions", {})
                if isinstance(extensions, dict) and isinstance(
                    extensions.get("KHR_texture_transform", {}), dict
                ):
                    yield slot


def _has_uv(before: Document, primitive: Json, uv: Array) -> bool:
    """Whether a primitive's second UV set is already this."""
    index = primitive["attributes"].get("TEXCOORD_1")
    return index is not None and np.array_equal(
        before.floats(index).take(triangles_of(before, primitive), axis=0), uv
    )


class _Writer:
    """Reads the document as it was, and edits it as it is."""

    def __init__(self, baked: Baked, keep_instances: bool) -> None:
        source = self.source = baked.source
        self.keeps_uv, self.document = baked.keeps_uv, source.document
        nodes = self.document.items("nodes")
        lightmaps.remove(self.document, [nodes[source.objects[item][0]] for item in baked.layouts])
        if not keep_instances:
            instances.expand(source)
        self.before = self.document.copy()
        meshes = [self.node_of(item)["mesh"] for item in baked.layouts]
        blocks = in_blocks(list(baked.layouts.values()), meshes)
        self.layouts = dict(zip(baked.layouts, blocks, strict=True))
        self.sets = [
            [uv_set(slot) for slot in _texture_slots(each)]
            for each in self.before.items("materials")
        ]

    def node_of(self, item: Object) -> Json:
        return self.document.items("nodes")[self.source.objects[item][0]]

    def _split(
        self, primitive: Json, rows: Array, sources: Array, layout: Unwrapped
    ) -> list[Piece]:
        atlases = layout.atlas[rows]
        if (last := int(atlases.max())) < 0:
            return []
        holders = material_holders(primitive)
        sets = [
            n for holder in holders if "material" in holder for n in self.sets[holder["material"]]
        ]
        kept = self.keeps_uv and _has_uv(self.before, primitive, layout.uv[rows])
        attributes, moved_to = primitive["attributes"], None
        if 1 in sets and "TEXCOORD_1" in attributes and not kept:
            moved_to = next(
                n for n in range(2, len(attributes) + 2) if f"TEXCOORD_{n}" not in attributes
            )
        whole = Piece(primitive, rows, sources, last, moved_to, bool(sets))
        atlases = np.where(atlases < 0, last, atlases)  # Triangles without area go along.
        if atlases.min() == last:
            return [replace(whole, unchanged=kept and "NORMAL" in attributes)]
        return [
            replace(whole, rows=rows[atlases == n], sources=sources[atlases == n], atlas=n)
            for n in distinct(atlases).tolist()
        ]

    def pieces(self, item: Object, layout: Unwrapped | None) -> dict[int, list[Piece]]:
        """The pieces of each primitive of an object."""
        primitives = self.before.items("meshes")[self.node_of(item)["mesh"]]["primitives"]
        pieces: dict[int, list[Piece]] = {index: [] for index in range(len(primitives))}
        for index, triangles in self.source.parts[item.mesh] if layout else ():
            assert layout
            rows, sources = triangles, np.arange(len(triangles))
            if len(layout.source) > len(item.mesh.triangles):
                starts = starts_of(layout.source, len(item.mesh.triangles))
                counts = np.diff(starts)[triangles]
                rows, sources = runs(starts[triangles], counts), np.repeat(sources, counts)
            pieces[index] = self._split(primitives[index], rows, sources, layout)
        return pieces

    def _place(self, meshes: list[_Mesh]) -> Iterator[tuple[_Mesh, Json]]:
        """Give the nodes copies of their meshes, each in the original's place if that is free."""
        document = self.document
        for node in (node for each in meshes for node in each.nodes):
            node.pop("mesh", None)
        taken = {node.get("mesh") for node in document.items("nodes")}
        for each in meshes:
            mesh, index = copied(self.before.items("meshes")[each.original]), each.original
            if index in taken:
                index = document.add("meshes", mesh)
            document.items("meshes")[index] = mesh
            taken.add(index)
            for node in each.nodes:
                node["mesh"] = index
            yield each, mesh

    def write(self, meshes: list[_Mesh], use_of: Callable[[Use], Use]) -> dict[Use, int]:
        """Write the meshes. `use_of` takes from a use whatever needs no material of its own."""
        holders: dict[Use, list[Json]] = defaultdict(list)
        waiting = []
        for each, mesh in self._place(meshes):
            primitives, mesh["primitives"] = mesh["primitives"], []
            for index, pieces in each.pieces.items():
                if not pieces:
                    mesh["primitives"].append(primitives[index])
                for piece in pieces:
                    assert each.layout
                    primitive = copied(primitives[index]) if len(pieces) > 1 else primitives[index]
                    mesh["primitives"].append(primitive)
                    back = bool(each.layout.back[piece.rows].any())
                    for variant, holder in enumerate(material_holders(primitive)):
                        use = Use(
                            holder.pop("material", None), piece.atlas, back, piece.moved_to, variant
                        )
                        holders[use_of(use)].append(holder)
                    if not piece.unchanged:
                        for name in ("indices", "targets", "mode"):
                            primitive.pop(name, None)
                        primitive["attributes"] = {}
                        key = each.layout.block, each.original, index, int(piece.rows[0])
                        waiting.append((primitive, piece, each.layout, key))
        materials = _assign_materials(self.before, self.document, holders)
        self.document.release_unused()

        shared: dict[tuple[int, ...], geometry.Rebuilt] = {}
        for primitive, piece, layout, key in waiting:
            if key not in shared:
                shared[key] = geometry.rebuild(self.before, self.document, piece, layout)
            primitive.update(geometry.with_uv(self.document, shared[key], piece, layout))
        return materials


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
    material.get("extensions", {}).pop(MOZ, None)
    return material


def _assign_materials(
    before: Document, document: Document, holders: dict[Use, list[Json]]
) -> dict[Use, int]:
    """A material that only baked primitives use is changed in place; otherwise it is copied."""
    taken = {h.get("material") for p in document.primitives() for h in material_holders(p)}
    made = {use: _material(before, use) for use in holders}
    # Where nodes hold the lightmap, a lit material can mostly stay as it is.
    indices = {
        use: use.material
        for use, material in made.items()
        if use.atlas is None and use.material is not None
        and material == before.items("materials")[use.material]
        and UNLIT not in material.get("extensions", {})
    }  # fmt: skip
    taken.update(indices.values())
    for use, material in made.items():
        if use in indices:
            pass
        elif use.material is not None and use.material not in taken:
            document.items("materials")[use.material] = material
            taken.add(indices.setdefault(use, use.material))
        else:
            indices[use] = document.add("materials", material)
            records.record(material)["copy"] = True
        for holder in holders[use]:
            holder["material"] = indices[use]
    return indices


def write_by_material(
    baked: Baked, variants: bool = False, leave: Callable[[Json], bool] = lambda _: False
) -> dict[Use, int]:
    """Give each baked node a mesh of its own, with its UVs in the atlas as the second set.

    Returns the materials that are to show the light. With `variants`, a primitive's variants have
    uses of their own. The primitives to `leave` stay as they are.
    """
    writer, meshes = _Writer(baked, keep_instances=False), []
    for item, layout in writer.layouts.items():
        node, pieces = writer.node_of(item), writer.pieces(item, layout)
        pieces = {i: [p for p in each if not leave(p.primitive)] for i, each in pieces.items()}
        meshes.append(_Mesh([node], node["mesh"], layout, pieces))
    return writer.write(meshes, lambda use: use if variants else replace(use, variant=0))


def _by_atlas(writer: _Writer, item: Object, layout: Unwrapped | None) -> dict[int | None, _Mesh]:
    """A block's meshes: one for each atlas, counted down from its last, and one for the rest."""
    meshes: dict[int | None, _Mesh] = {}
    original, last = writer.node_of(item)["mesh"], int(layout.atlas.max()) if layout else 0
    layout = layout and replace(layout, uv=own_uv(layout))
    pieces = writer.pieces(item, layout)
    for index, each in sorted(pieces.items(), key=lambda pair: not pair[1]):
        for own in [[piece] for piece in each] or [[]]:
            part = last - own[0].atlas if own else None
            meshes.setdefault(part, _Mesh([], original, layout, {})).pieces[index] = own
    return meshes


def write_by_node(baked: Baked, keep_instances: bool) -> list[Placed]:
    """Give all alike copies one mesh with lit materials, and each node no more than one atlas."""
    writer, placed = _Writer(baked, keep_instances), []
    objects, document = baked.source.objects, writer.document
    # By node, then by block and last atlas: the objects that can be drawn together.
    groups: dict[int, dict[tuple[int, int], list[Object]]] = {
        objects[item][0]: defaultdict(list) for item in writer.layouts
    }
    for item, (index, _) in objects.items():
        if index in groups:
            layout = writer.layouts.get(item)
            groups[index][(layout.block, int(layout.atlas.max())) if layout else (-1, 0)].append(
                item
            )
    blocks: dict[tuple[int, int], dict[int | None, _Mesh]] = {}
    for index, own in groups.items():
        node, parts = document.items("nodes")[index], []
        for (block, last), items in own.items():
            if (key := (block, node["mesh"])) not in blocks:
                blocks[key] = _by_atlas(writer, items[0], writer.layouts.get(items[0]))
            parts += [(mesh, part, last, items) for part, mesh in blocks[key].items()]
        shares = [[objects[item][1] for item in items] for *_, items in parts]
        divided = instances.divide(document, node, shares)
        for each, (mesh, part, last, items) in zip(divided, parts, strict=True):
            mesh.nodes.append(each)
            if part is not None:
                placed.append(Placed(each, last - part, [writer.layouts[item] for item in items]))
    meshes = [mesh for block in blocks.values() for mesh in block.values()]
    for index in writer.write(meshes, lambda use: replace(use, atlas=None, variant=0)).values():
        records.change(document.items("materials")[index], ["extensions", UNLIT], None)
    return placed
