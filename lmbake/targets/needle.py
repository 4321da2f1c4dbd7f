"""Needle Engine's target: a list of textures in `NEEDLE_lightmaps`, which renderers point into."""

import numpy as np

from .. import images, panoramas
from ..gltf import records
from ..gltf.document import copied
from ..gltf.lightmaps import LIGHTMAP, REFLECTION, SKYBOX, needle_components, needle_entries
from ..gltf.schema import NEEDLE, NEEDLE_COMPONENTS, Json
from ..options import Settings
from ..result import Unwrapped
from ..summary import Remarks
from ..workers import Workers
from . import encodings, meshes, textures
from .baked import Baked

#: The most rows of the sky's panorama, and the rows that an even sky gets.
SKY_HEIGHT, EVEN_SKY_HEIGHT = 256, 32


def _attach(node: Json, slot: int, layout: Unwrapped) -> None:
    components = copied(needle_components(node))
    renderers = [c for c in components if str(c.get("name")).endswith("MeshRenderer")]
    if not renderers:
        renderers = [{"name": "MeshRenderer"}]
        components += renderers
    (x, y), (left, top) = layout.scale.tolist(), layout.offset.tolist()
    # The offset is from the bottom left, as in Unity.
    place = {"x": x, "y": y, "z": left, "w": 1 - y - top}
    renderers[0].update(lightmapIndex=slot, lightmapScaleOffset=place)
    records.change(node, ["extensions", NEEDLE_COMPONENTS, "builtin_components"], components)


def _entry(texture: int, kind: int, slot: int = 0) -> Json:
    return {"pointer": f"/textures/{texture}", "type": kind, "index": slot}


def _surroundings(baked: Baked, present: set[object]) -> list[Json]:
    """Entries for the sky and the reflection, unless the file has its own."""
    pictures = {}
    if baked.sky is not None and baked.sky.any() and SKYBOX not in present:
        sky = panoramas.shrunk(baked.sky, SKY_HEIGHT)
        if sky.size == 3:
            sky = np.broadcast_to(sky, (EVEN_SKY_HEIGHT, 2 * EVEN_SKY_HEIGHT, 3))
        pictures[SKYBOX, "lmbake sky"] = sky
    if baked.environment and REFLECTION not in present:
        pictures[REFLECTION, "lmbake environment"] = baked.environment()
    document = baked.source.document
    return [
        _entry(textures.add_texture(document, name, [images.exr(pixels)], "repeat"), kind)
        for (kind, name), pixels in pictures.items()
    ]


def write(baked: Baked, settings: Settings, workers: Workers, remarks: Remarks) -> list[int]:
    """Put the light into the document. Returns the texture of each atlas."""
    document = baked.source.document
    encoded = encodings.Encoded.start(baked.atlases, settings, workers)
    placed = meshes.write_by_node(baked, keep_instances=False)
    stored = [each.texture for each in encoded.add_to(document, "lightmap", remarks)]
    earlier = needle_entries(document)
    first = 1 + max((e.get("index", 0) for e in earlier if e.get("type") == LIGHTMAP), default=-1)
    for node, atlas, layouts in placed:
        _attach(node, first + atlas, layouts[0])
    entries = [_entry(texture, LIGHTMAP, first + atlas) for atlas, texture in enumerate(stored)]
    entries += _surroundings(baked, {entry.get("type") for entry in earlier})
    records.change(document.root, ["extensions", NEEDLE, "textures"], earlier + entries)
    return stored
