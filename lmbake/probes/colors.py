"""Writes the light of `vertex_lit` objects as vertex colours on unlit materials."""

import numpy as np

from .. import roles
from ..arrays import Array
from ..errors import listed
from ..gltf import records
from ..gltf.builder import material_json
from ..gltf.document import Document, copied, material_holders
from ..gltf.meshes import triangles_of
from ..gltf.reader import Source
from ..gltf.schema import SPECULAR_GLOSSINESS, UNLIT, Json
from ..result import Result
from ..scene import GREY
from ..summary import Remarks
from ..workers import Workers
from .vertices import vertex_light

_FACTOR = ["pbrMetallicRoughness", "baseColorFactor"]


def _material(document: Document, holder: Json) -> Json:
    index = holder.get("material")
    return material_json(GREY) if index is None else document.items("materials")[index]


def _factor(material: Json) -> list[float]:
    return list(material.get(_FACTOR[0], {}).get(_FACTOR[1], (1, 1, 1, 1)))


def can_be_painted(document: Document, primitive: Json) -> bool:
    """Whether its materials may become unlit: they neither glow nor are glass."""
    return all(_can_be_unlit(_material(document, each)) for each in material_holders(primitive))


def _can_be_unlit(material: Json) -> bool:
    extensions = material.get("extensions", {})
    passes = extensions.get("KHR_materials_transmission", {}).get("transmissionFactor")
    glows = any(material.get("emissiveFactor", ()))
    return not (passes or glows or SPECULAR_GLOSSINESS in extensions)


def _unlit_copy(document: Document, material: Json, gain: Array) -> int:
    made = copied(material)
    *color, alpha = _factor(material)
    records.change(made, _FACTOR, [*np.minimum(color / gain, 1).tolist(), alpha])
    records.change(made, ["extensions", UNLIT], {})
    records.record(made)["copy"] = True
    materials = document.items("materials")
    return materials.index(made) if made in materials else document.add("materials", made)


def paint(document: Document, primitive: Json, light: Array, own: Array | None) -> bool:
    """Light a primitive, given the light at its vertices and its `own` COLOR_0, if it has one.

    It only adds to the document. Tells whether any colour is clipped.
    """
    attributes, holders = primitive["attributes"], material_holders(primitive)
    # Colours end at 1, so they take over the materials' factor, which leaves room for more light.
    factors = [_factor(_material(document, holder))[:3] for holder in holders]
    gain = np.max(factors, axis=0).clip(1e-6, 1)
    colors = np.ones((len(light), 4), np.float32)
    if own is not None:
        attributes[records.OWN_COLORS] = attributes.pop("COLOR_0")
        colors[:, : own.shape[1]] = np.nan_to_num(own[: len(light)])
    colors[:, :3] *= light * gain
    stored = (colors.clip(0, 1) * 65535).round().astype("<u2")
    accessor = document.add_attribute("COLOR_0", stored, {"normalized": True})
    records.change(primitive, ["attributes", "COLOR_0"], accessor)
    for holder in holders:
        holder["material"] = _unlit_copy(document, _material(document, holder), gain)
    return bool(colors.max() > 1)


def _paint_corners(document: Document, primitive: Json, corners: Array) -> bool:
    attributes = primitive["attributes"]
    light = np.zeros((document.items("accessors")[attributes["POSITION"]]["count"], 3), np.float32)
    light[triangles_of(document, primitive)] = corners
    own = document.floats(attributes["COLOR_0"]) if "COLOR_0" in attributes else None
    return paint(document, primitive, light, own)


def add_vertex_colors(source: Source, result: Result, workers: Workers, remarks: Remarks) -> None:
    """Give each vertex-lit object a mesh of its own, with its light in `COLOR_0`."""
    document, objects = source.document, result.scene.objects
    patterns = result.settings.vertex_lit
    numbers = {n for pattern in patterns for n in roles.matching(objects, pattern, Remarks())}
    chosen = [
        objects[n]
        for n in sorted(numbers)
        if result._stage.in_world[n] >= 0 and not result.unwrapped(n)
    ]
    nodes = document.items("nodes")
    users = np.bincount([node["mesh"] for node in nodes if "mesh" in node])
    done, clipped, skipped = [], [], []
    for item in chosen:
        node = nodes[source.objects[item][0]]
        if users[node["mesh"]] > 1:
            users[node["mesh"]] -= 1
            node["mesh"] = document.add("meshes", copied(document.items("meshes")[node["mesh"]]))
        light = vertex_light(result._baked, item, workers)
        for index, rows in source.parts[item.mesh]:
            primitive = document.items("meshes")[node["mesh"]]["primitives"][index]
            if item.mesh.materials[item.mesh.material_ids[rows[0]]].unlit:
                continue
            if not can_be_painted(document, primitive):
                skipped.append(item.name)
                continue
            done.append(item.name)
            clipped += [item.name] * _paint_corners(
                document, primitive, light[item.mesh.triangles[rows]]
            )
    for names, text, where in (
        (done, "Lit by vertex colours, on unlit materials", remarks.notes),
        (clipped, "Vertex colours are clipped at white on", remarks.notes),
        (skipped, "Not vertex-lit, being emissive or glass", remarks.warnings),
    ):
        if names:
            where.append(f"{text}: {listed(list(dict.fromkeys(names)))}.")
