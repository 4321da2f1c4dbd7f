"""Finds the lightmaps that a document has, whichever target they were written for."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, finite
from .document import Document, material_holders, pointed_at
from .schema import INSTANCING, MOZ, MX, NEEDLE, NEEDLE_COMPONENTS, UNLIT, Json, check

#: The attributes of GPU instances that take the place of MX_lightmap's fields.
INSTANCE_FIELDS = {"scale": "_LIGHTMAP_SCALE", "offset": "_LIGHTMAP_OFFSET"}
#: The types of Needle's textures.
LIGHTMAP, SKYBOX, REFLECTION = range(3)
_RENDERER = {"lightmapScaleOffset": dict.fromkeys(("x!", "y!", "z!", "w!"), float)}


class Lightmap(NamedTuple):
    """The light of a primitive: `gain` times what `target` decodes from a texture."""

    target: str
    texture: int
    gain: float
    #: For TEXCOORD_1: one row, or one for each GPU instance.
    scale: Array = np.ones((1, 2), np.float32)
    offset: Array = np.zeros((1, 2), np.float32)


#: By index of node, and then of primitive.
Found = dict[int, dict[int, Lightmap]]


def needle_components(node: Json) -> list[Json]:
    """The components that a node has for Needle."""
    found: list[Json] = (
        node.get("extensions", {}).get(NEEDLE_COMPONENTS, {}).get("builtin_components", [])
    )
    return found


def needle_entries(document: Document) -> list[Json]:
    """Needle's list of lightmaps, skies and reflections."""
    entries: list[Json] = document.root.get("extensions", {}).get(NEEDLE, {}).get("textures", [])
    return entries


def _of_material(material: Json) -> Lightmap | None:
    extensions = material.get("extensions", {})
    if MOZ not in extensions:
        return None
    gain = extensions[MOZ].get("intensity", 1) / (1 if UNLIT in extensions else math.pi)
    return Lightmap("hubs", extensions[MOZ]["index"], gain)


def _of_mx_node(document: Document, node: Json) -> Lightmap | None:
    extensions = node.get("extensions", {})
    if "lightMapTexture" not in (given := extensions.get(MX, {})):
        return None
    attributes, fields = extensions.get(INSTANCING, {}).get("attributes", {}), []
    for (field, name), usual in zip(INSTANCE_FIELDS.items(), (1, 0), strict=True):
        values, count = [given.get(field, (usual, usual))], 1
        if name in attributes:
            values = document.floats(attributes[name])  # type: ignore[assignment]
            count = document.items("accessors")[next(iter(attributes.values()))]["count"]
        fields.append(finite(f"a lightmap's {field}", values, (count, 2)))
    return Lightmap("mx", given["lightMapTexture"]["index"], given.get("intensity", 1), *fields)


def _of_needle_node(node: Json, textures: dict[object, int]) -> Lightmap | None:
    for each in needle_components(node):
        if each.get("lightmapIndex") in textures:
            given = check(each, _RENDERER, "a renderer").get("lightmapScaleOffset")
            x, y, z, w = (given[key] for key in "xyzw") if given else (1, 1, 0, 0)
            place = finite("lightmapScaleOffset", [[(x, y)], [(z, 1 - y - w)]], (2, 1, 2))
            return Lightmap("needle", textures[each["lightmapIndex"]], 1, *place)
    return None


def needle_textures(document: Document, kind: int) -> dict[object, int]:
    """The textures of one of Needle's types that the document itself holds, by their slots."""
    return {
        entry.get("index", 0): texture
        for entry in needle_entries(document)
        if entry.get("type") == kind
        and (texture := pointed_at(entry)) is not None
        and texture < len(document.items("textures"))
    }


def find(document: Document) -> Found:
    """The lightmap of each primitive that shows one."""
    found: Found = {}
    slots, listed = needle_textures(document, LIGHTMAP), document.items("materials")
    for index, node in enumerate(document.items("nodes")):
        if "mesh" not in node:
            continue
        own = _of_mx_node(document, node) or _of_needle_node(node, slots)
        for number, primitive in enumerate(document.items("meshes")[node["mesh"]]["primitives"]):
            material = listed[primitive["material"]] if "material" in primitive else {}
            lit = UNLIT not in material.get("extensions", {})
            lightmap = own if own and lit else _of_material(material)
            if lightmap and {"TEXCOORD_0", "TEXCOORD_1"} & primitive["attributes"].keys():
                found.setdefault(index, {})[number] = lightmap
    return found


def primitives(document: Document, found: Found) -> Iterator[Json]:
    """The primitives that show these lightmaps."""
    for node, lightmaps in found.items():
        mesh = document.items("meshes")[document.items("nodes")[node]["mesh"]]
        yield from (mesh["primitives"][index] for index in lightmaps)


def materials(document: Document, found: Found) -> set[int]:
    """Their materials, variants included."""
    holders = (h for primitive in primitives(document, found) for h in material_holders(primitive))
    return {holder["material"] for holder in holders if "material" in holder}


def remove(document: Document, nodes: Iterable[Json]) -> None:
    """Take off these nodes the lightmaps that another baker gave them."""
    for node in nodes:
        extensions = node.get("extensions", {})
        extensions.pop(MX, None)
        for name in INSTANCE_FIELDS.values():
            extensions.get(INSTANCING, {}).get("attributes", {}).pop(name, None)
        for each in needle_components(node):
            if "lightmapIndex" in each:
                each["lightmapIndex"] = -1
    if entries := needle_entries(document):
        used = {
            c.get("lightmapIndex") for n in document.items("nodes") for c in needle_components(n)
        }
        entries[:] = [e for e in entries if e.get("type") != LIGHTMAP or e.get("index", 0) in used]
        if not entries:
            del document.root["extensions"][NEEDLE]
