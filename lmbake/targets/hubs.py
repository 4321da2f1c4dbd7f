"""The Hubs target: `MOZ_lightmap` on materials, with an RGBE texture and a PNG beside it."""

import math
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import listed
from ..gltf import builder, records
from ..gltf.document import Document, copied
from ..gltf.lights import AMBIENT, AREA_LIGHT
from ..gltf.materials import WRAP_CODES
from ..gltf.nodes import HUBS, components, components_path
from ..gltf.reader import Source
from ..gltf.schema import LIGHTS, SPECULAR_GLOSSINESS, UNLIT, Json
from ..images import Format, encode
from ..lighting import mode_of
from ..options import Settings
from ..result import Result
from ..summary import Remarks
from ..workers import Workers
from . import meshes

LINEAR = 9729
#: The share of lit texels that the PNG holds without clipping.
UNCLIPPED = 0.999
HUBS_VERSION = 4


def scale_of(atlas: Array) -> float:
    """The light that 1 stands for in an atlas's images."""
    step = 1 + len(atlas) // 300
    levels = atlas[::step, ::step].max(-1)
    levels = levels[levels > 0]
    if not len(levels):
        return float(atlas.max()) or 1.0
    rank = int(UNCLIPPED * len(levels))
    # RGBE reaches 65504 in a browser, so the brightest texel bounds it too.
    return max(float(np.partition(levels, rank)[rank]), float(atlas.max()) / 60_000, 1e-30)


class Files(NamedTuple):
    """One picture in both of the formats that a texture holds."""

    png: bytes
    hdr: bytes
    #: The light that 1 stands for.
    scale: float


def lightmap_files(atlas: Array) -> Files:
    """An atlas, encoded."""
    scale = scale_of(atlas)
    return Files(
        encode(atlas, Format.LINEAR_PNG, 1 / scale), encode(atlas, Format.HDR, 1 / scale), scale
    )


def environment_files(result: Result) -> Files:
    """The environment map of a bake, encoded."""
    pixels = result.environment()
    return Files(encode(pixels, Format.PNG), encode(pixels, Format.HDR), 1)


def add_sampler(document: Document, wrap: str) -> int:
    """A bilinear sampler that clamps v, and wraps u as given."""
    sampler = {
        "magFilter": LINEAR,
        "minFilter": LINEAR,
        "wrapS": WRAP_CODES[wrap],
        "wrapT": WRAP_CODES["clamp"],
    }
    samplers = document.items("samplers")
    return samplers.index(sampler) if sampler in samplers else document.add("samplers", sampler)


def add_texture(document: Document, name: str, png: bytes, hdr: bytes, wrap: str) -> int:
    """An RGBE texture with a PNG as its plain source."""
    texture = {
        "name": name,
        "sampler": add_sampler(document, wrap),
        "source": document.add_image(png, name),
        "extensions": {"MOZ_texture_rgbe": {"source": document.add_image(hdr, f"{name} (RGBE)")}},
    }
    return document.add("textures", texture)


def _remove_baked_lamps(source: Source, result: Result) -> bool:
    """Baked lamps would count twice. Tells whether any lamp stays live."""
    document, live, gain = source.document, False, 2**result.settings.exposure
    lights = document.root.get("extensions", {}).get(LIGHTS, {}).get("lights", [])
    originals = copied(lights)
    for lamp, (index, key) in source.lamps.items():
        node = document.items("nodes")[index]
        if key == AREA_LIGHT:
            continue
        stays = lamp in result.scene.lights and mode_of(lamp, result.settings) != "baked"
        live |= stays
        if key != LIGHTS and stays:
            records.change(node, [*components_path(node), key, "intensity"], lamp.intensity * gain)
        elif key != LIGHTS:
            remove_components([node], [key])
        elif stays:
            light = lights[node["extensions"][LIGHTS]["light"]]
            records.change(light, ["intensity"], lamp.intensity * result.lamp_factor * gain)
        else:
            records.record(node)["light"] = originals[node["extensions"].pop(LIGHTS)["light"]]
    remove_components([document.items("nodes")[index] for index in source.shown], AMBIENT)
    drop_unused_lights(document)
    return live


def remove_components(nodes: Iterable[Json], names: Collection[str]) -> None:
    """Take these Hubs components off the nodes that have them, and record it."""
    for node in nodes:
        for name in (name for name in names if name in components(node)):
            records.change(node, [*components_path(node), name], None)


def drop_unused_lights(document: Document) -> None:
    """Remove the list of glTF lamps once no node has one."""
    if not any(LIGHTS in node.get("extensions", {}) for node in document.items("nodes")):
        document.root.get("extensions", {}).pop(LIGHTS, None)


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
    texture = add_texture(document, "lmbake environment", *files()[:2], "repeat")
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
    records.change(material, ["extensions", "MOZ_lightmap"], lightmap)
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


def convert(result: Result, settings: Settings, workers: Workers, remarks: Remarks) -> Document:
    """The scene's document with the bake in it."""
    scales = [scale_of(atlas) for atlas in result.lightmap]
    encoding = [
        [workers.start(encode, atlas, form, 1 / scale) for form in (Format.LINEAR_PNG, Format.HDR)]
        for atlas, scale in zip(result.lightmap, scales, strict=True)
    ]
    source = builder.complete(result.scene)
    meshes.expand_instances(source)
    materials = meshes.write_layout(source, result)
    live = _remove_baked_lamps(source, result)
    textures = []
    for atlas, calls in enumerate(encoding):
        png, hdr = workers.finish(*calls)
        textures.append(add_texture(source.document, f"lightmap {atlas}", png, hdr, "clamp"))
    document = source.document
    holders = [document.items("scenes")[source.scene]]
    holders += [document.items("nodes")[index] for index in source.shown]
    add_environment(document, holders, lambda: environment_files(result), remarks)

    lit = []
    for use, material in materials.items():
        baked, texture, scale = (
            source.materials[use.material],
            textures[use.atlas],
            scales[use.atlas],
        )
        if not attach(material, texture, scale, settings.materials, baked.matte and not live):
            lit.append(baked.name)
    note_materials(lit, len(materials), settings.materials, remarks)
    return document
