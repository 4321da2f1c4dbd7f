"""Adds to a document the objects and lamps of a Scene that did not come from it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .. import __version__
from ..arrays import Array, unit
from ..images import png
from ..lamps import AreaLight, Lamp, PointLight, SpotLight, frame
from ..scene import Material, Mesh, Object, Scene, Texture
from .document import Document
from .lights import AREA_LIGHT, EXTRA_FIELDS, KINDS, SKY
from .materials import WRAP_CODES
from .reader import Source
from .schema import LIGHTS, UNLIT, Json


def _extras(item: Any, names: tuple[str, ...]) -> Json:
    """The fields that differ from their defaults."""
    kind = type(item)
    return {
        f"lmbake_{n}": getattr(item, n) for n in names if getattr(item, n, 0) != getattr(kind, n, 0)
    }


class _Builder:
    def __init__(self, source: Source) -> None:
        self.source, self.document = source, source.document
        self.materials = {m: i for i, m in source.materials.items() if i is not None}
        self.textures: dict[Texture, int] = {}
        self.meshes = {
            item.mesh: self.document.items("nodes")[node]["mesh"]
            for item, (node, _) in source.objects.items()
        }

    def texture(self, key: str, texture: Texture | None) -> Json:
        if texture and texture not in self.textures:
            sampler = dict(zip(("wrapS", "wrapT"), map(WRAP_CODES.get, texture.wrap), strict=True))
            image = self.document.add_image(png(texture.pixels), f"texture {len(self.textures)}")
            made = {"source": image, "sampler": self.document.add("samplers", sampler)}
            self.textures[texture] = self.document.add("textures", made)
        return {key: {"index": self.textures[texture]}} if texture else {}

    def material(self, m: Material, uv_sets: dict[str, int]) -> int:
        if m not in self.materials:
            made = material_json(m) | self.texture("emissiveTexture", m.emission_texture)
            made["pbrMetallicRoughness"] |= self.texture("baseColorTexture", m.texture)
            made |= self.texture("normalTexture", m.normal_texture)
            if m.normal_texture:
                made["normalTexture"]["scale"] = m.normal_scale
            for key in uv_sets.keys() & made.keys():
                made[key]["texCoord"] = uv_sets[key]
            if m.transmission:
                passes = self.texture("transmissionTexture", m.transmission_texture)
                made["extensions"]["KHR_materials_transmission"] |= passes
            self.materials[m] = self.document.add("materials", made)
            self.source.materials[self.materials[m]] = m
        return self.materials[m]

    def mesh(self, mesh: Mesh) -> int:
        if mesh in self.meshes:
            return self.meshes[mesh]
        # A zero normal means flat shading, which glTF can only say of a whole primitive.
        normals = (
            unit(mesh.normals) if mesh.normals is not None and mesh.normals.any(1).all() else None
        )
        bumpy = any(m.normal_texture for m in mesh.materials)
        textured = bumpy or any(
            m.texture or m.emission_texture or m.transmission_texture for m in mesh.materials
        )
        blank = np.zeros((len(mesh.positions), 2), np.float32)
        sets, uv_sets = [mesh.uv, mesh.lightmap_uv], {}
        own = {
            "emissiveTexture": mesh.emission_uv,
            "normalTexture": mesh.normal_uv if bumpy else None,
        }
        for key, uv in own.items():
            if uv is not None:
                uv_sets[key] = len(sets)
                sets.append(uv)
        while sets and sets[-1] is None and not (textured and len(sets) == 1):
            sets.pop()
        given = {"POSITION": mesh.positions, "NORMAL": normals}
        if normals is not None and mesh.tangents is not None and mesh.tangents[:, :3].any(1).all():
            sides = np.copysign(np.float32(1), mesh.tangents[:, 3:])
            given["TANGENT"] = np.hstack([unit(mesh.tangents[:, :3]), sides])
        given["COLOR_0"] = None if mesh.colors is None else mesh.colors.clip(0, 1)
        given |= {f"TEXCOORD_{i}": blank if uv is None else uv for i, uv in enumerate(sets)}
        attributes = {
            k: self.document.add_attribute(k, v) for k, v in given.items() if v is not None
        }
        order = np.argsort(mesh.material_ids, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(mesh.material_ids[order])) + 1)
        primitives = [
            {
                "attributes": dict(attributes),
                "indices": self.document.add_indices(mesh.triangles[rows]),
                "material": self.material(mesh.materials[mesh.material_ids[rows[0]]], uv_sets),
            }
            for rows in groups
        ]
        self.source.parts[mesh] = list(enumerate(groups))
        self.meshes[mesh] = self.document.add(
            "meshes", {"name": mesh.name, "primitives": primitives}
        )
        return self.meshes[mesh]

    def node(self, name: str, transform: Array, fields: Json, extras: Json) -> int:
        node = {"name": name, **fields, **({"extras": extras} if extras else {})}
        # A node's matrix may not shear, so a shear is split between a node and a parent.
        left, scales, right = np.linalg.svd(transform[:3, :3])
        stretch = transform[:3, :3].T @ transform[:3, :3]
        steps = [transform]
        if np.abs(stretch - np.diag(stretch.diagonal())).max() > 1e-7 * stretch.max():
            steps = [np.eye(4), transform.copy()]
            steps[0][:3, :3], steps[1][:3, :3] = right, left * scales
        made = []
        for step in steps:
            matrix = {} if (step == np.eye(4)).all() else {"matrix": step.T.ravel().tolist()}
            made.append(self.document.add("nodes", node | matrix))
            node = {"children": made[-1:]}
        self.document.items("scenes")[self.source.scene].setdefault("nodes", []).append(made[-1])
        return made[0]

    def add_object(self, item: Object) -> None:
        extras = _extras(item, ("role", "texel_scale"))
        node = self.node(item.name, item.transform, {"mesh": self.mesh(item.mesh)}, extras)
        self.source.objects[item] = node, None

    def add_lamp(self, lamp: Lamp) -> None:
        transform = np.eye(4)
        transform[:3, :3] = frame(
            getattr(lamp, "direction", (0, 0, -1)), getattr(lamp, "across", (1, 0, 0))
        )
        transform[:3, 3] = getattr(lamp, "position", 0)
        peak = max(float(lamp.color.max()), 1)
        light: Json = {"color": (lamp.color / peak).tolist(), "intensity": lamp.intensity * peak}
        extras, fields, key = _extras(lamp, EXTRA_FIELDS), {}, LIGHTS
        if isinstance(lamp, AreaLight):
            key = AREA_LIGHT
            extras[key] = light | {"width": lamp.width, "height": lamp.height, "round": lamp.round}
        else:
            light["type"] = next(
                name for name, kind in reversed(KINDS.items()) if isinstance(lamp, kind)
            )
            if isinstance(lamp, PointLight) and lamp.range:
                light["range"] = lamp.range
            if isinstance(lamp, SpotLight):
                outer = min(max(math.radians(lamp.outer_angle), 1e-3), math.pi / 2)
                inner = min(math.radians(lamp.inner_angle), outer - 1e-4)
                light["spot"] = {"innerConeAngle": inner, "outerConeAngle": outer}
            fields = {"extensions": {LIGHTS: {"light": self.document.add_light(light)}}}
        self.source.lamps[lamp] = (
            self.node(lamp.name or type(lamp).__name__, transform, fields, extras),
            key,
        )


def material_json(m: Material) -> Json:
    """A material in glTF, without its textures."""
    pbr = {"baseColorFactor": [*(min(c, 1) for c in m.color), m.alpha]}
    made: Json = {"name": m.name, "extensions": {UNLIT: {}} if m.unlit else {}}
    made["pbrMetallicRoughness"] = pbr | {
        "roughnessFactor": m.roughness,
        "metallicFactor": m.metallic,
    }
    if peak := max(m.emission):
        made["emissiveFactor"] = [c / max(peak, 1) for c in m.emission]
    if peak > 1:
        made["extensions"]["KHR_materials_emissive_strength"] = {"emissiveStrength": peak}
    if m.transmission:
        made["extensions"]["KHR_materials_transmission"] = {"transmissionFactor": m.transmission}
    if m.alpha_mode != "opaque":
        made["alphaMode"] = m.alpha_mode.upper()
    if m.alpha_mode == "mask":
        made["alphaCutoff"] = m.alpha_cutoff
    return made | ({"doubleSided": True} if m.double_sided else {})


def complete(scene: Scene) -> Source:
    """A source of its own that holds all of a scene, to be edited and saved."""
    empty = Document({"asset": {"version": "2.0", "generator": f"lmbake {__version__}"}}, [])
    given = scene.source or Source(empty, -1)
    source = replace(
        given, document=given.document.copy(), objects=dict(given.objects), parts=dict(given.parts),
        materials=dict(given.materials), lamps=dict(given.lamps),
    )  # fmt: skip
    document = source.document
    if source.scene < 0:
        children = {child for node in document.items("nodes") for child in node.get("children", ())}
        tops = [i for i in range(len(document.items("nodes"))) if i not in children]
        source.scene = document.root["scene"] = document.add("scenes", {"nodes": tops})
    builder = _Builder(source)
    for item in scene.objects:
        if item not in source.objects and len(item.mesh.triangles):
            builder.add_object(item)
    for lamp in scene.lights:
        if lamp not in source.lamps:
            builder.add_lamp(lamp)
    if not scene.source and scene.sky is not None and scene.sky.size == 3:
        document.items("scenes")[source.scene]["extras"] = {SKY: scene.sky.ravel().tolist()}
    return source
