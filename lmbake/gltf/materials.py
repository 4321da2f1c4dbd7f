"""glTF materials as lmbake's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from .. import images
from ..arrays import Array
from ..scene import GREY, EncodedTexture, Material, Texture
from ..workers import Workers
from .document import Document
from .schema import IMAGE_SOURCES, SPECULAR_GLOSSINESS, UNLIT, Json

#: Textures are averaged down to this side, which is ample for bounces and for cut-out shadows.
COLOR_SIDE, CUT_OUT_SIDE = 512, 2048
WRAP_CODES = {"repeat": 10497, "clamp": 33071, "mirror": 33648}


def image_of(document: Document, texture: int) -> int | None:
    """The image of a texture that is the best and quickest to read."""
    found = document.items("textures")[texture]
    sources = [found.get("extensions", {}).get(name, {}).get("source") for name in IMAGE_SOURCES]
    sources.insert(1, found.get("source"))
    return next((source for source in sources if source is not None), None)


def image_name(document: Document, index: int) -> str:
    """What messages call an image."""
    name = document.items("images")[index].get("name")
    return f"images[{index}] ({name!r})" if name else f"images[{index}]"


@dataclass(frozen=True)
class Slots:
    """The texture references of a material that matter to a bake."""

    color: Json | None
    emission: Json | None
    transmission: Json | None
    roughness: Json | None
    normal: Json | None

    @staticmethod
    def of(material: Json) -> "Slots":
        """Those of a glTF material."""
        extensions, pbr = material.get("extensions", {}), material.get("pbrMetallicRoughness", {})
        color = pbr.get("baseColorTexture")
        if SPECULAR_GLOSSINESS in extensions:
            color = extensions[SPECULAR_GLOSSINESS].get("diffuseTexture")
        return Slots(
            color,
            material.get("emissiveTexture") if any(material.get("emissiveFactor", ())) else None,
            extensions.get("KHR_materials_transmission", {}).get("transmissionTexture"),
            pbr.get("metallicRoughnessTexture"),
            material.get("normalTexture"),
        )


def _decode(document: Document, materials: list[Json], workers: Workers) -> dict[int, Array]:
    """The pixels of the images that these materials need."""
    sides: dict[int, int] = {}
    for material in materials:
        slots = Slots.of(material)
        color_side = COLOR_SIDE if material.get("alphaMode", "OPAQUE") == "OPAQUE" else CUT_OUT_SIDE
        for slot, side in (
            (slots.color, color_side), (slots.emission, COLOR_SIDE),
            (slots.transmission, COLOR_SIDE), (slots.roughness, 64),
        ):  # fmt: skip
            if slot and (image := image_of(document, slot["index"])) is not None:
                sides[image] = max(side, sides.get(image, 0))
    calls = (
        workers.start(images.decode_texture, image_name(document, i), document.image(i), side)
        for i, side in sides.items()
    )
    return dict(zip(sides, workers.finish(*calls), strict=True))


def _wrap(document: Document, texture: int) -> tuple[str, str]:
    number = document.items("textures")[texture].get("sampler")
    sampler = {} if number is None else document.items("samplers")[number]
    names = {code: name for name, code in WRAP_CODES.items()}
    return names.get(sampler.get("wrapS", 0), "repeat"), names.get(
        sampler.get("wrapT", 0), "repeat"
    )


def read_materials(
    document: Document, wanted: Iterable[int], lightmapped: Iterable[int], workers: Workers
) -> dict[int | None, Material]:
    """The wanted materials by index, and None for a primitive that has none."""
    materials = {index: document.items("materials")[index] for index in sorted(wanted)}
    pixels = _decode(document, list(materials.values()), workers)

    @cache
    def made(index: int, encoded: bool) -> Texture | None:
        if (image := image_of(document, index)) is None:
            return None
        if encoded:
            file = bytes(document.image(image))
            return EncodedTexture(image_name(document, image), file, _wrap(document, index))
        return Texture(pixels[image], _wrap(document, index))

    def texture(slot: Json | None, encoded: bool = False) -> Texture | None:
        return made(slot["index"], encoded) if slot else None

    def convert(index: int, material: Json) -> Material:
        extensions, pbr = material.get("extensions", {}), material.get("pbrMetallicRoughness", {})
        slots, glossy = Slots.of(material), extensions.get(SPECULAR_GLOSSINESS)
        color = pbr.get("baseColorFactor") if glossy is None else glossy.get("diffuseFactor")
        *rgb, alpha = np.maximum(np.array(color or (1, 1, 1, 1), float), 0)
        finish = np.array([pbr.get("roughnessFactor", 1), pbr.get("metallicFactor", 1)], float)
        if varied := texture(slots.roughness):
            finish *= varied.pixels[..., 1:3].mean((0, 1)) / 255
        roughness, metallic = finish.clip(0, 1) if glossy is None else (0, 0)
        coated = extensions.get("KHR_materials_clearcoat", {}).get("clearcoatFactor", 0) > 0
        strength = extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        passes = extensions.get("KHR_materials_transmission", {}).get("transmissionFactor", 0)
        unlit = UNLIT in extensions
        return Material(
            rgb,
            texture=texture(slots.color),
            emission=[
                0 if unlit else max(c * float(strength), 0)
                for c in material.get("emissiveFactor", (0, 0, 0))
            ],
            emission_texture=texture(slots.emission),
            alpha=min(alpha, 1),
            alpha_mode=material.get("alphaMode", "OPAQUE").lower(),
            alpha_cutoff=max(material.get("alphaCutoff", 0.5), 0),
            transmission=min(max(passes, 0), 1) * (1 - metallic),
            transmission_texture=texture(slots.transmission),
            normal_texture=texture(slots.normal, encoded=True),
            normal_scale=(slots.normal or {}).get("scale", 1),
            double_sided=material.get("doubleSided", False),
            unlit=unlit and index not in lightmapped,
            roughness=0 if coated else roughness,
            metallic=metallic,
            name=material.get("name") or f"materials[{index}]",
        )

    return {None: GREY} | {index: convert(index, each) for index, each in materials.items()}
