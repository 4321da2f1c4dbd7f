"""Checks the parts of a glTF document that lmbake reads, so that the rest of it need not."""

import math
from dataclasses import dataclass
from typing import Any

from ..errors import BakeError

Json = dict[str, Any]
LIGHTS = "KHR_lights_punctual"
UNLIT = "KHR_materials_unlit"
INSTANCING = "EXT_mesh_gpu_instancing"
DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
VARIANTS = "KHR_materials_variants"
MOZ, MX, NEEDLE = "MOZ_lightmap", "MX_lightmap", "NEEDLE_lightmaps"
RGBE, RGBM, MX_PROBES = "MOZ_texture_rgbe", "MX_texture_rgbm", "MX_reflection_probes"
WEBP, BASIS, EXR = "EXT_texture_webp", "KHR_texture_basisu", "EXT_texture_exr"
NEEDLE_COMPONENTS = "NEEDLE_components"
#: Texture extensions that name another image, in the order in which they are preferred.
IMAGE_SOURCES = (RGBE, WEBP, "EXT_texture_avif", BASIS, EXR)
COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


@dataclass(frozen=True)
class Index:
    """An index into one of the document's lists."""

    into: str


@dataclass(frozen=True)
class Numbers:
    """A list of this many finite numbers."""

    count: int


# A dict is an object, in which "name!" is required and "*" is every key. A list is a list of its
# one item, a set is one of its members, int is a whole number from 0, and float is finite.
ACCESSOR, VIEW, NODE = Index("accessors"), Index("bufferViews"), Index("nodes")
ANY: Json = {"extensions": {}}
TEXTURE = {
    "index!": Index("textures"),
    "texCoord": int,
    "extensions": {
        "KHR_texture_transform": {
            "offset": Numbers(2), "rotation": float, "scale": Numbers(2), "texCoord": int,
        }
    },
}  # fmt: skip
LIGHT = {
    "type!": {"directional", "point", "spot"}, "color": Numbers(3), "intensity": float, "name": str,
    "range": float, "spot": {"innerConeAngle": float, "outerConeAngle": float},
}  # fmt: skip
_MATERIAL = {
    "name": str,
    "pbrMetallicRoughness": {
        "baseColorFactor": Numbers(4), "baseColorTexture": TEXTURE, "metallicFactor": float,
        "roughnessFactor": float, "metallicRoughnessTexture": TEXTURE,
    },
    "emissiveFactor": Numbers(3), "emissiveTexture": TEXTURE, "normalTexture": TEXTURE,
    "occlusionTexture": TEXTURE, "alphaMode": {"OPAQUE", "MASK", "BLEND"}, "alphaCutoff": float,
    "doubleSided": bool,
    "extensions": {
        "KHR_materials_emissive_strength": {"emissiveStrength": float},
        "KHR_materials_transmission": {"transmissionFactor": float, "transmissionTexture": TEXTURE},
        "KHR_materials_clearcoat": {"clearcoatFactor": float},
        SPECULAR_GLOSSINESS: {"diffuseFactor": Numbers(4), "diffuseTexture": TEXTURE},
        MOZ: {"index!": Index("textures"), "intensity": float},
    },
}  # fmt: skip
_PRIMITIVE = {
    "attributes!": {"*": ACCESSOR}, "indices": ACCESSOR, "material": Index("materials"),
    "mode": set(range(7)), "targets": [{"*": ACCESSOR}],
    "extensions": {
        DRACO: {"bufferView!": VIEW, "attributes!": {"*": int}},
        VARIANTS: {"mappings!": [{"material!": Index("materials")}]},
    },
}  # fmt: skip
_SPAN = {"buffer!": Index("buffers"), "byteOffset": int, "byteLength!": int, "byteStride": int}
_PACKED = _SPAN | {"byteStride!": int, "count!": int, "mode!": str, "filter": str}
_DOCUMENT = {
    "asset!": {"version!": str, "generator": str},
    "extensionsUsed": [str], "extensionsRequired": [str],
    "extensions": {
        LIGHTS: {"lights": [LIGHT]},
        NEEDLE: {"textures": [{"pointer": str, "type": int, "index": int}]},
        MX_PROBES: {"reflectionProbes": [{"reflectionProbeTexture": TEXTURE}]},
    },
    "scene": Index("scenes"),
    "scenes": [{"nodes": [NODE], "name": str, **ANY}],
    "nodes": [{
        "name": str, "children": [NODE], "mesh": Index("meshes"), "skin": Index("skins"),
        "matrix": Numbers(16), "translation": Numbers(3), "rotation": Numbers(4),
        "scale": Numbers(3),
        "extensions": {
            LIGHTS: {"light!": Index("lights")}, INSTANCING: {"attributes!": {"*": ACCESSOR}},
            "KHR_node_visibility": {"visible": bool},
            MX: {
                "lightMapTexture": TEXTURE, "scale": Numbers(2), "offset": Numbers(2),
                "intensity": float,
            },
            NEEDLE_COMPONENTS: {"builtin_components": [{"lightmapIndex": float}]},
        },
    }],
    "meshes": [{"name": str, "primitives!": [_PRIMITIVE]}],
    "materials": [_MATERIAL],
    "textures": [{
        "source": Index("images"), "sampler": Index("samplers"),
        "extensions": {name: {"source": Index("images")} for name in IMAGE_SOURCES},
    }],
    "images": [{"uri": str, "bufferView": VIEW, "name": str}],
    "samplers": [{"wrapS": int, "wrapT": int}],
    "accessors": [{
        "bufferView": VIEW, "byteOffset": int, "componentType!": set(COMPONENT_TYPES),
        "count!": int, "type!": set(WIDTHS), "normalized": bool,
        "sparse": {
            "count!": int, "values!": {"bufferView!": VIEW, "byteOffset": int},
            "indices!": {
                "bufferView!": VIEW, "byteOffset": int, "componentType!": {5121, 5123, 5125},
            },
        },
    }],
    "bufferViews": [_SPAN | {"extensions": dict.fromkeys(MESHOPT, _PACKED)}],
    "buffers": [{"uri": str, "byteLength!": int, **ANY}],
    "skins": [{"inverseBindMatrices": ACCESSOR, "joints": [NODE]}],
    "animations": [{
        "samplers": [{"input!": ACCESSOR, "output!": ACCESSOR}],
        "channels": [{"target!": {
            "node": NODE, "path": str, "extensions": {"KHR_animation_pointer": {"pointer!": str}},
        }}],
    }],
}  # fmt: skip


class _Wrong(Exception):  # noqa: N818
    """A fault, and the way to it from the inside out."""

    def __init__(self, problem: str) -> None:
        self.problem, self.path = problem, ""


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300 and math.isfinite(value)


def _members(value: Json, shape: Json, counts: dict[str, int]) -> Json:
    rules = dict.fromkeys(value, shape["*"]) if "*" in shape else shape
    for rule, inner in rules.items():
        key = rule if "*" in shape else rule.rstrip("!")
        if value.get(key) is not None:
            try:
                value[key] = _checked(value[key], inner, counts)
            except _Wrong as wrong:
                wrong.path = f".{key}{wrong.path}"
                raise
        elif key != rule:
            raise _Wrong(f"has no {key}")
        elif key in value:  # Some exporters write null for what is absent.
            del value[key]
    return value


def _checked(value: Any, shape: Any, counts: dict[str, int]) -> Any:
    kind = type(shape)
    if kind is dict:
        if type(value) is dict:
            return _members(value, shape, counts)
        wanted = "an object"
    elif kind is Index or shape is int:
        wanted = "a whole number from 0"
        if _is_number(value) and value >= 0 and value == int(value):
            if shape is int or value < counts.get(shape.into, 0):
                return int(value)
            raise _Wrong(f"is {value}, out of range for {counts.get(shape.into, 0)} {shape.into}")
    elif kind is list:
        wanted = "a list"
        if type(value) is list:
            for i, item in enumerate(value):
                try:
                    value[i] = _checked(item, shape[0], counts)
                except _Wrong as wrong:
                    wrong.path = f"[{i}]{wrong.path}"
                    raise
            return value
    elif kind is Numbers:
        wanted = f"{shape.count} finite numbers"
        if type(value) is list and len(value) == shape.count and all(map(_is_number, value)):
            return value
    elif kind is set:
        if type(value) in (int, float, str) and value in shape:
            return int(value) if type(value) is float else value
        wanted = f"one of {', '.join(map(str, sorted(shape)))}"
    elif _is_number(value) if shape is float else type(value) is shape:
        return value
    else:
        wanted = {float: "a finite number", str: "text", bool: "true or false"}[shape]
    raise _Wrong(f"must be {wanted}, not {repr(value)[:60]}")


def check(value: Any, shape: Any, where: str, document: Json | None = None) -> Any:
    """The value, if it has this shape. Its indices are into the lists of `document`."""
    lists = dict(document or {})
    if isinstance(extensions := lists.get("extensions"), dict) and isinstance(
        extensions.get(LIGHTS), dict
    ):
        lists["lights"] = extensions[LIGHTS].get("lights")
    counts = {key: len(items) for key, items in lists.items() if isinstance(items, list)}
    try:
        return _checked(value, shape, counts)
    except _Wrong as wrong:
        raise BakeError(
            f"{(where + wrong.path).lstrip('.') or 'the file'} {wrong.problem}"
        ) from None


def check_document(root: Any) -> Json:
    """Refuse what is not a sound glTF 2 document."""
    version = str(check(root, {"asset!": {}}, "")["asset"].get("version"))
    if not version.startswith("2"):
        raise BakeError(f"it is glTF {version}, and only glTF 2 can be read")
    root["asset"]["version"] = version
    return check(root, _DOCUMENT, "", root)
