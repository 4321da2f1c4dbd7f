"""Loads a glTF file as a Scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .. import files
from ..errors import MAX_OBJECTS, MAX_TRIANGLES, BakeError, check_limit, listed
from ..lamps import Lamp
from ..scene import GREY, Material, Mesh, Object, Scene
from ..workers import Workers
from . import container, lightmaps, lights, nodes, records
from .document import Document, material_holders
from .materials import read_materials
from .meshes import Parts, read_mesh, triangle_count
from .schema import MX, Json


@dataclass
class Source:
    """A document without any earlier bake, and where in it the things of a Scene are."""

    document: Document
    #: The scene that is baked, or -1 if the file has none.
    scene: int
    #: Each object's node, and which of that node's GPU instances it is.
    objects: dict[Object, tuple[int, int | None]] = field(default_factory=dict)
    parts: dict[Mesh, Parts] = field(default_factory=dict)
    materials: dict[int | None, Material] = field(default_factory=lambda: {None: GREY})
    #: Each lamp's node, and the name of what holds it there.
    lamps: dict[Lamp, tuple[int, str]] = field(default_factory=dict)
    #: The nodes that are not hidden.
    shown: list[int] = field(default_factory=list)


def _as_placed(mesh: Mesh, lightmap: lightmaps.Lightmap, instance: int, atlas: int) -> Mesh:
    """A copy of a mesh with its second UV set where one node or instance has it in the atlas."""
    assert mesh.lightmap_uv is not None
    scale, offset = (rows[instance % len(rows)] for rows in (lightmap.scale, lightmap.offset))
    placed = copy(mesh)
    placed.lightmap_uv = mesh.lightmap_uv * scale + offset
    placed.atlas_ids = np.where(mesh.atlas_ids < 0, -1, atlas).astype(np.int32)
    return placed


def _why_not_static(document: Document, node: nodes.Node) -> str | None:
    primitives = document.items("meshes")[node.json["mesh"]]["primitives"]
    materials = (document.items("materials")[p["material"]] for p in primitives if "material" in p)
    if node.hidden:
        return "Hidden, or a nav mesh or collider"
    if "skin" in node.json:
        return "Skinned"
    if any(primitive.get("targets") for primitive in primitives):
        return "Morphed"
    if node.moves or all(
        ["video-texture-target" in nodes.components(m) for m in materials] or [False]
    ):
        return "Animated or dynamic"
    return None


def _read_objects(
    source: Source,
    placed: list[nodes.Node],
    earlier: lightmaps.Found,
    notes: list[str],
) -> None:
    document, meshes = source.document, source.document.items("meshes")
    counts = [sum(triangle_count(document, p) for p in mesh["primitives"]) for mesh in meshes]
    left_out: dict[str, list[str]] = {}
    for node in (node for node in placed if not counts[node.json["mesh"]]):
        left_out.setdefault("Only points or lines", []).append(node.name)
    placed = [node for node in placed if counts[node.json["mesh"]]]
    instances = [nodes.instances(document, node.json) for node in placed]
    copies = [len(each["scale"]) if each else 1 for each in instances]
    check_limit("objects", sum(copies), MAX_OBJECTS)
    total = sum(n * counts[node.json["mesh"]] for n, node in zip(copies, placed, strict=True))
    check_limit("triangles", total, MAX_TRIANGLES)

    used = sorted({node.json["mesh"] for node in placed})
    holders: list[Json] = [
        h for i in used for p in meshes[i]["primitives"] for h in material_holders(p)
    ]
    lightmapped = lightmaps.materials(document, earlier)
    textures = {lightmap.texture for found in earlier.values() for lightmap in found.values()}
    atlases = {texture: atlas for atlas, texture in enumerate(sorted(textures))}
    for primitive in lightmaps.primitives(document, earlier):
        # Third Room reads the first set where there is no second.
        attributes = primitive["attributes"]
        attributes.setdefault("TEXCOORD_1", attributes.get("TEXCOORD_0"))
    by_primitive = {
        id(meshes[node.json["mesh"]]["primitives"][index]): atlases[lightmap.texture]
        for node in placed
        for index, lightmap in earlier.get(node.index, {}).items()
    }
    with Workers() as workers:
        wanted = {holder["material"] for holder in holders if "material" in holder}
        source.materials = read_materials(document, wanted, lightmapped, workers)
    read = {index: read_mesh(document, index, source.materials, by_primitive) for index in used}
    source.parts = dict(read.values())

    for node, each in zip(placed, instances, strict=True):
        role = "lightmap" if MX in node.json.get("extensions", {}) else "auto"
        extras = records.extras_of(meshes[node.json["mesh"]]) | node.extras
        if (reason := _why_not_static(document, node)) and extras.get(
            "lmbake_role", "auto"
        ) == "auto":
            left_out.setdefault(reason, []).append(node.name)
            role = "ignore"
        elif extras.get("lmbake_role", "auto") != "auto":
            role = extras["lmbake_role"]
        transforms = node.transform @ nodes.matrices(**each) if each else [node.transform]
        shared, parts = read[node.json["mesh"]]
        own = next((m for m in earlier.get(node.index, {}).values() if m.target != "hubs"), None)
        for instance, transform in enumerate(transforms):
            mesh = shared
            if own and shared.lightmap_uv is not None:
                mesh = _as_placed(shared, own, instance, atlases[own.texture])
                source.parts[mesh] = parts
            item = Object(
                mesh, transform, name=node.json.get("name", ""), role=role,
                texel_scale=extras.get("lmbake_texel_scale", 1), aliases=node.names,
            )  # fmt: skip
            source.objects[item] = node.index, instance if each else None
    notes += [f"{reason}, so left out: {listed(names)}." for reason, names in left_out.items()]


def scene_of(document: Document, earlier: lightmaps.Found) -> Scene:
    """The scene of a document, from which these lightmaps have been taken."""
    index, walked = nodes.walk(document)
    shown = [node for node in walked if not node.hidden]
    source = Source(document, index, shown=[node.index for node in shown])
    notes: list[str] = []
    _read_objects(source, [node for node in walked if "mesh" in node.json], earlier, notes)
    if not source.objects:
        raise BakeError(" ".join(["nothing can be baked: the scene has no triangles.", *notes]))
    for node in shown:
        source.lamps |= {lamp: (node.index, key) for lamp, key in lights.lamps_of(document, node)}
    if live := [lamp.name for lamp in source.lamps if lamp.mode == "live"]:
        notes.append(f"Lamps that stay live and are not baked: {listed(live)}.")
    if len(document.items("scenes")) > 1:
        notes.append(
            f"Of the file's {len(document.items('scenes'))} scenes, scenes[{index}] is baked."
        )
    sky = lights.read_sky(
        document, document.items("scenes")[index] if index >= 0 else {}, shown, notes
    )
    scene = Scene(source.objects, source.lamps, sky)
    scene.source, scene.notes = source, notes
    scene.from_blender = "Khronos glTF Blender" in document.root["asset"].get("generator", "")
    return scene


@contextmanager
def opened(path: Path) -> Iterator[Document]:
    """The document in a file. Whatever is found wrong with it inside is said of that file."""
    data = files.read(path)
    try:
        yield container.open_file(path, data)
    except BakeError as error:
        raise BakeError(f"{path}: {error}") from None
    except RecursionError:
        raise BakeError(f"{path}: its JSON is nested too deeply") from None


def load(path: files.PathLike) -> Scene:
    """Read a `.gltf` or `.glb` file. Raises `BakeError`, naming the cause, if it cannot."""
    with opened(Path(path)) as document:
        earlier = lightmaps.find(document)
        records.unbake(document)
        scene = scene_of(document, earlier)
    scene.path = Path(path).absolute()
    return scene
