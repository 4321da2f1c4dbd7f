"""Lamps and skies: glTF's own, Hubs' components, and those in lmbake's extras."""

import math
import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from .. import images, panoramas
from ..arrays import Array, to_linear, unit
from ..errors import BakeError
from ..lamps import AreaLight, Lamp, PointLight, SpotLight, Sun
from ..lighting import DAYLIGHT_SKY
from ..scene import panorama
from .document import Document
from .materials import image_name, image_of
from .nodes import HUBS, Node, components
from .records import extras_of
from .schema import LIGHTS, Index, Json, Numbers, check

AREA_LIGHT, SKY = "lmbake_area_light", "lmbake_sky"
#: Fields of a lamp that glTF lacks, and that `extras` may give as lmbake_<field>.
EXTRA_FIELDS = ("radius", "angle", "mode", "decay", "falloff")
KINDS: dict[str, type[Lamp]] = {"directional": Sun, "point": PointLight, "spot": SpotLight}
AMBIENT = ("ambient-light", "hemisphere-light")
_HUBS_LIGHT = dict.fromkeys(
    ("intensity", "range", "decay", "innerConeAngle", "outerConeAngle"), float
)
_AREA = {"color": Numbers(3), "intensity": float, "width": float, "height": float, "round": bool}


def _color(component: Json, key: str) -> Array:
    value = component.get(key, "#ffffff")
    match = re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", str(value).strip(), re.I)
    if not match:
        raise BakeError(f"the colour {value!r} of a Hubs light is not of the form #rrggbb")
    digits = match[1] if len(match[1]) == 6 else "".join(2 * digit for digit in match[1])
    return to_linear(np.frombuffer(bytes.fromhex(digits), np.uint8) / 255)


def _lamp(kind: type[Lamp], node: Node, axis: float, extras: Json, **given: Any) -> Lamp:
    """A lamp at a node, shining along its Z axis (1) or against it (-1)."""
    direction, across = node.transform[:3, 2] * axis, node.transform[:3, 0]
    cone = given.pop("cone", {})
    given |= {
        "position": node.transform[:3, 3], "name": node.name,
        "direction": direction if direction.any() else (0, 0, axis),
        "across": across if across.any() else (1, 0, 0),
        "inner_angle": math.degrees(cone.get("innerConeAngle", 0)),
        "outer_angle": math.degrees(cone.get("outerConeAngle", math.pi / 4)),
        "mode": "live" if node.moves else "baked",
    }  # fmt: skip
    given |= {name: extras[f"lmbake_{name}"] for name in EXTRA_FIELDS if f"lmbake_{name}" in extras}
    return kind(**{item.name: given[item.name] for item in fields(kind) if item.name in given})


def lamps_of(document: Document, node: Node) -> Iterator[tuple[Lamp, str]]:
    """A node's lamps, each with the name of the extension, component or extra that holds it."""
    if link := node.json.get("extensions", {}).get(LIGHTS):
        light = document.root["extensions"][LIGHTS]["lights"][link["light"]]
        given = {key: light[key] for key in ("color", "intensity", "range") if key in light}
        extras = extras_of(light) | node.extras
        yield (
            _lamp(KINDS[light["type"]], node, -1, extras, cone=light.get("spot", {}), **given),
            LIGHTS,
        )
    hubs = components(node.json)
    for name, kind in ((f"{key}-light", kind) for key, kind in KINDS.items()):
        if name in hubs:
            light = check(hubs[name], _HUBS_LIGHT, f"{node.name}.{name}")
            given = {key: light[key] for key in ("intensity", "range", "decay") if key in light}
            about = document.root.get("extensions", {}).get(HUBS)
            version = about.get("version") if isinstance(about, dict) else None
            if not (isinstance(version, int | float) and version >= 4) and not given.get("range"):
                given["decay"] = 0
            given |= {"color": _color(light, "color"), "falloff": "smooth", "cone": light}
            yield _lamp(kind, node, 1, node.extras, **given), name
    if AREA_LIGHT in node.extras:
        light = check(node.extras[AREA_LIGHT], _AREA, f"{node.name}.extras.{AREA_LIGHT}")
        given = {key: light[key] for key in _AREA if key in light}
        yield _lamp(AreaLight, node, -1, node.extras, **given), AREA_LIGHT


def _environment(document: Document, holders: list[Json], notes: list[str]) -> Array | None:
    for holder in holders:
        settings = components(holder).get("environment-settings")
        if isinstance(settings, dict) and settings.get("envMapTexture") is not None:
            link = check(
                settings["envMapTexture"],
                {"index!": Index("textures")},
                "envMapTexture",
                document.root,
            )
            if (image := image_of(document, link["index"])) is not None:
                notes.append("The scene's environment map is its sky.")
                return images.decode_panorama(image_name(document, image), document.image(image))
    if any("skybox" in components(holder) for holder in holders):
        notes.append("Hubs' procedural skybox is baked as an even daylight sky; --sky replaces it.")
        return panorama(DAYLIGHT_SKY)
    return next((panorama(extras_of(h)[SKY]) for h in holders[:1] if SKY in extras_of(h)), None)


def read_sky(document: Document, scene: Json, nodes: list[Node], notes: list[str]) -> Array | None:
    """The panorama of a scene's environment map and its ambient and hemisphere lights."""
    sky = _environment(document, [scene, *(node.json for node in nodes)], notes)
    for node in nodes:
        for name in (name for name in AMBIENT if name in components(node.json)):
            light = check(components(node.json)[name], _HUBS_LIGHT, f"{node.name}.{name}")
            radiance = _color(light, "color").reshape(1, 1, 3)
            if name == "hemisphere-light":
                shape = (64, 128) if sky is None or sky.size == 3 else sky.shape[:2]
                heights = panoramas.directions(*shape) @ unit(node.transform[:3, 3])
                ground, above = _color(light, "groundColor"), _color(light, "skyColor")
                radiance = ground + (above - ground) * (np.sign(heights)[..., None] + 1) / 2
            radiance = radiance * float(light.get("intensity", 1)) / np.pi
            sky = panorama(radiance if sky is None else sky + radiance)
            notes.append(f"The {name} of {node.name!r} is baked as sky, so it casts shadows.")
    return sky
