"""The target for any viewer: colour times light in one texture, on unlit materials."""

import math
from collections import defaultdict

import numpy as np

from ..errors import listed
from ..gltf import records
from ..gltf.document import Document, material_holders
from ..gltf.schema import UNLIT, Json
from ..options import Settings
from ..summary import Remarks
from ..workers import Workers
from . import encodings, meshes, painting, textures
from .baked import Baked

#: What an unlit material does without. Its textures would be read at the wrong UVs.
_SHADING = (
    ["normalTexture"], ["occlusionTexture"], ["emissiveTexture"], ["emissiveFactor"],
    ["pbrMetallicRoughness", "metallicRoughnessTexture"],
)  # fmt: skip
#: A texture may fall this far short of its own density before the picture's side is doubled.
SLACK = 0.85
#: Pixels along each texel of the lightmap, where colours change within its charts.
EDGE_DETAIL = 4


def _side(wanted: float, light_side: int, settings: Settings) -> int:
    doublings = math.ceil(math.log2(max(SLACK * wanted / light_side, 1)))
    side: int = min(light_side << doublings, settings.texture_size)
    return side - side % 4 * (settings.encoding == "ktx2")


def _show(material: Json, texture: int, alpha: float) -> None:
    shading = [name for name in material.get("extensions", ()) if name.startswith("KHR_materials_")]
    for path in (*_SHADING, *(["extensions", name] for name in shading)):
        records.change(material, path, None)
    records.change(material, ["extensions", UNLIT], {})
    records.change(material, ["pbrMetallicRoughness", "baseColorTexture"], {"index": texture})
    records.change(material, ["pbrMetallicRoughness", "baseColorFactor"], [1, 1, 1, alpha])


def _put_layout_first(primitive: Json) -> None:
    """The first UV set and the vertex colours stay in the file, for the next bake."""
    records.swap_uv_sets(primitive)
    records.record(primitive)["swapped"] = True
    if "COLOR_0" in (attributes := primitive["attributes"]):
        attributes[records.OWN_COLORS] = attributes.pop("COLOR_0")
    for target in primitive.get("targets", ()):
        for name in [name for name in target if name.startswith(("TEXCOORD_", "COLOR_"))]:
            target[records.ASIDE + name] = target.pop(name)


def _users(document: Document) -> dict[int, dict[int, Json]]:
    """By material, the primitives that have it, under their id()."""
    users: dict[int, dict[int, Json]] = defaultdict(dict)
    for primitive in document.primitives():
        for holder in material_holders(primitive):
            users[holder.get("material", -1)][id(primitive)] = primitive
    return users


def write(baked: Baked, settings: Settings, workers: Workers, remarks: Remarks) -> list[int]:
    """Put the light into the document. Returns the textures, by atlas and then by variant."""
    document, read = baked.source.document, baked.source.materials
    glass: dict[str, None] = {}

    def is_glass(primitive: Json) -> bool:
        found = [read[holder.get("material")] for holder in material_holders(primitive)]
        glass.update({each.name: None for each in found if each.transmission})
        return any(each.transmission for each in found)

    materials = meshes.write_by_material(baked, variants=True, leave=is_glass)
    users, pictures = _users(document), defaultdict(list)
    for use, index in materials.items():
        pictures[use.atlas or 0, use.variant].append((index, read[use.material]))

    encoding, counts, shortest, files = encodings.chosen(settings), np.zeros(2, np.int64), 1.0, []
    made: list[int] = []
    for (atlas, _), own in sorted(pictures.items()):
        surfaces = [
            painting.Surface.of(document, primitive, index, material)
            for index, material in own
            for primitive in users[index].values()
        ]
        light, wanted = baked.atlases[atlas], painting.wanted_side(surfaces)
        edges = EDGE_DETAIL * len(light) * painting.has_edges(surfaces)
        side = _side(max(wanted, edges), len(light), settings)
        shortest = min(shortest, side / max(wanted, 1))
        pixels, counted = painting.paint(
            document, surfaces, light, side, encoding == "png", workers
        )
        counts += counted
        form = "png" if encoding == "jpeg" and pixels.shape[2] == 4 else encoding
        files.append([workers.call(textures.file_of, pixels, form, workers.threads, True)])
        made.append(
            textures.add_texture(document, f"combined {len(made)}", files[-1], mipmaps=True)
        )
        if form != encoding:
            remarks.notes.append(f"Texture {len(made) - 1} is a PNG, since JPEG has no alpha.")
        for index, material in own:
            _show(document.items("materials")[index], made[-1], material.alpha)
    for primitive in {key: p for i in materials.values() for key, p in users[i].items()}.values():
        _put_layout_first(primitive)

    clipped = int(counts[1]) / max(int(counts[0]), 1)
    remarks.notes.append(textures.costs(f"Colour and light as {encoding}", files, clipped, True))
    _remark(baked, settings, remarks, shortest, clipped, list(glass))
    return made


def _remark(
    baked: Baked,
    settings: Settings,
    remarks: Remarks,
    density: float,
    clipped: float,
    glass: list[str],
) -> None:
    if density < SLACK:
        remarks.notes.append(
            f"Fine textures keep {density:.0%} of their texels per metre; "
            "a larger --texture-size, or --density with more atlases, keeps more."
        )
    if glass:
        remarks.notes.append(f"Glass cannot be unlit, so it stays as it is: {listed(glass)}.")
    if clipped > encodings.MUCH_CLIPPED:
        remarks.warnings.append(
            f"{clipped:.0%} of the surface is brighter than white; lower --exposure."
        )
    if settings.texture_size < len(baked.atlases[0]):
        remarks.warnings.append(
            "--texture-size is below the atlas's side, so colours may bleed between charts; "
            f"bake with --size {settings.texture_size}."
        )
    if baked.live:
        remarks.warnings.append("Unlit materials do not show the lamps that stay live.")
