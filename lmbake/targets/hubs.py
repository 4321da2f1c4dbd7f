"""The Hubs target: `MOZ_lightmap` on materials, by default as RGBE with a PNG beside it."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..arrays import Array
from ..errors import listed
from ..gltf import records
from ..gltf.document import Document
from ..gltf.nodes import HUBS, components, components_path
from ..gltf.schema import MOZ, SPECULAR_GLOSSINESS, UNLIT, Json
from ..images import Format, encode
from ..options import Settings
from ..result import Result
from ..summary import Remarks
from ..workers import Workers
from . import encodings, meshes, textures
from .baked import Baked

HUBS_VERSION = 4


class Files(NamedTuple):
    """One picture in both of the formats that a texture holds."""

    png: bytes
    hdr: bytes
    #: The light that 1 stands for.
    scale: float


def lightmap_files(atlas: Array) -> Files:
    """An atlas, encoded."""
    plan = encodings.plan(atlas, "hubs", "hdr")
    png, hdr = (make() for make in plan.files)
    return Files(png, hdr, plan.intensity)


def panorama_files(render: Callable[[], Array]) -> Files:
    """The panorama that a function gives, encoded."""
    pixels = render()
    return Files(encode(pixels, Format.PNG), encode(pixels, Format.HDR), 1)


def environment_files(result: Result) -> Files:
    """The environment map of a bake, encoded."""
    return panorama_files(result.environment)


def environment_settings(document: Document, holders: list[Json]) -> tuple[Json, list[str]]:
    """Which of a scene and its nodes holds the environment settings, and their path in it."""
    # Hubs reads only one set of environment settings, made up of these components.
    owners = (
        h
        for key in ("environment-settings", "background", "fog")
        for h in holders
        if key in components(h)
    )
    holder = next(owners, holders[0])
    background, path = (
        components(holder).get("background"),
        [*components_path(holder), "environment-settings"],
    )
    if not any(components(each) for each in (*document.items("scenes"), *document.items("nodes"))):
        records.change(document.root, ["extensions", HUBS, "version"], HUBS_VERSION)
    if "environment-settings" not in components(holder):
        # Left undefined, the background would turn white.
        color = background.get("color") if isinstance(background, dict) else None
        records.change(holder, [*path, "backgroundColor"], color or "#000000")
    return holder, path


def add_environment(
    document: Document, holders: list[Json], files: Callable[[], Files], remarks: Remarks
) -> None:
    """Avatars and metals have no lightmap, and get the room's light from an environment map."""
    found = [components(holder) for holder in holders]
    settings = [each.get("environment-settings") for each in found]
    if any("skybox" in each for each in found) or any(
        isinstance(s, dict) and s.get("envMapTexture") for s in settings
    ):
        return
    holder, path = environment_settings(document, holders)
    texture = textures.add_texture(document, "lmbake environment", files()[:2], "repeat")
    records.change(
        holder, [*path, "envMapTexture"], {"__mhc_link_type": "texture", "index": texture}
    )
    remarks.notes.append("An environment map rendered from the bake lights avatars and metals.")


def attach(material: Json, texture: int, scale: float, materials: str, matte: bool) -> bool:
    """Give a material its lightmap, by the `materials` option. Tells whether it is then unlit."""
    extensions = material.get("extensions", {})
    unlit = materials == "unlit" or (materials == "auto" and (UNLIT in extensions or matte))
    # three.js ignores the mark on these.
    unlit &= SPECULAR_GLOSSINESS not in extensions
    # Hubs would read it from the lightmap's UVs.
    records.change(material, ["occlusionTexture"], None)
    if unlit != (UNLIT in material.get("extensions", {})):
        records.change(material, ["extensions", UNLIT], {} if unlit else None)
    lightmap = {"index": texture, "texCoord": 1, "intensity": scale if unlit else math.pi * scale}
    records.change(material, ["extensions", MOZ], lightmap)
    return unlit


def note_materials(lit: list[str], count: int, materials: str, remarks: Remarks) -> None:
    """Say what became of `count` lightmapped materials, of which these stay lit."""
    if materials == "auto" and len(lit) < count:
        remarks.notes.append(
            "Matte materials are marked unlit, which Hubs shows alike on every device."
        )
    if lit:
        remarks.notes.append(
            f"Lit, so pi times too bright on phones and headsets: {listed(lit, 12)}."
        )


def write(baked: Baked, settings: Settings, workers: Workers, remarks: Remarks) -> list[int]:
    """Put the light into the document. Returns the texture of each atlas."""
    source, document = baked.source, baked.source.document
    encoded = encodings.Encoded.start(baked.atlases, settings, workers)
    materials = meshes.write_by_material(baked)
    stored = encoded.add_to(document, "lightmap", remarks)
    if baked.environment:
        holders = [document.items("scenes")[source.scene]]
        holders += [document.items("nodes")[index] for index in source.shown]
        add_environment(document, holders, partial(panorama_files, baked.environment), remarks)
    lit, directional = [], bool(baked.extra and baked.extra.directional)
    for use, index in materials.items():
        original, material = source.materials[use.material], document.items("materials")[index]
        matte = (
            original.matte and not baked.live and not (directional and "normalTexture" in material)
        )
        if not attach(material, *stored[use.atlas or 0], settings.materials, matte):
            lit.append(original.name)
    note_materials(lit, len(materials), settings.materials, remarks)
    return [each.texture for each in stored]
