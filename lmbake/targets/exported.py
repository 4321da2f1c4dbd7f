"""Gives a file that Blender has just exported all that the Hubs target writes.

Its buffers are only added to, so whatever compression or layout the export chose stays.
"""

import base64
import json
import struct
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from .. import files, images
from ..errors import listed
from ..gltf import nodes, records
from ..gltf.document import Document, glb
from ..gltf.lights import AMBIENT, KINDS
from ..gltf.schema import DRACO, LIGHTS, MESHOPT, MOZ, RGBE, UNLIT, Json
from ..probes import colors, extensions, reflections
from ..summary import Remarks
from . import extra_maps, hubs, kept, lamps
from .encodings import Stored
from .textures import add_sampler, add_texture

_OURS = (MOZ, RGBE, UNLIT, LIGHTS, nodes.HUBS, extra_maps.NAME, extensions.GRID, extensions.VOLUME)


def _uri(data: bytes | memoryview, kind: str | None) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


class _Export(Document):
    """A file that takes more images and accessors."""

    def __init__(self, path: Path) -> None:
        data, self.folder = files.read(path), path.parent
        self.binary: bytearray | None = None
        if data[:4] == b"glTF":
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            data, self.binary = data[20:end], bytearray(data[end + 8 :])
        super().__init__(json.loads(data), [])

    def load_views(self) -> None:
        """Make the exported accessors readable, unless they are compressed."""
        if (data := self.binary) is None:
            uri = self.items("buffers")[0]["uri"]
            inline = uri.startswith("data:")
            data = bytearray(
                base64.b64decode(uri.partition(",")[2])
                if inline
                else files.read(self.folder / unquote(uri))
            )
        whole = memoryview(bytes(data))
        self.views = [
            whole[view.get("byteOffset", 0) :][: view["byteLength"]]
            for view in self.items("bufferViews")
        ]

    def add_view(self, data: bytes | memoryview, **fields: int) -> int:
        view = {"byteLength": len(data), **fields}
        if self.binary is None:
            buffer = {"byteLength": len(data), "uri": _uri(data, "application/octet-stream")}
            return self.add("bufferViews", {"buffer": self.add("buffers", buffer)} | view)
        view |= {"buffer": 0, "byteOffset": len(self.binary)}
        self.binary += data
        self.binary += bytes(-len(data) % 4)
        self.root["buffers"][0]["byteLength"] = len(self.binary)
        return self.add("bufferViews", view)

    def add_image(self, data: bytes, name: str) -> int:
        if self.binary is not None:
            return super().add_image(data, name)
        kind = images.media_type(data)
        return self.add("images", {"name": name, "mimeType": kind, "uri": _uri(data, kind)})

    def parts(self) -> list[bytes | memoryview]:
        """The parts of the file."""
        self._declare_extensions(set(_OURS))
        root = {key: value for key, value in self.root.items() if value != []}
        text = json.dumps(root, separators=(",", ":")).encode()
        return [text] if self.binary is None else glb(text, [memoryview(self.binary)])


def _remove_lamps(document: Document, baked: Collection[str]) -> None:
    lights = document.root.get("extensions", {}).get(LIGHTS, {}).get("lights", [])
    for node in document.items("nodes"):
        names = list(AMBIENT)
        if node.get("name") in baked:
            names += [f"{kind}-light" for kind in KINDS]
            if link := node.get("extensions", {}).pop(LIGHTS, None):
                records.record(node)["light"] = lights[link["light"]]
        lamps.remove_components([node], names)
    lamps.drop_unused_lights(document)


def _written_texture(document: Document, material: Json) -> int | None:
    """The lightmap that the Hubs add-on wrote, unless the export's image format spoilt it."""
    lightmap = material.get("extensions", {}).pop(MOZ, None)
    if not lightmap:
        return None
    texture = document.items("textures")[lightmap["index"]]
    source = texture.get("extensions", {}).get(RGBE, texture)["source"]
    if document.items("images")[source].get("mimeType") == "image/jpeg":
        texture.pop("extensions", None)
        texture["source"] = source
        return None
    texture["sampler"] = add_sampler(document, "clamp")
    return int(lightmap["index"])


def _warn_of_missing_uv(document: Document, lightmapped: Collection[str], remarks: Remarks) -> None:
    names = [material.get("name") for material in document.items("materials")]
    bare = [
        mesh.get("name", "")
        for mesh in document.items("meshes")
        for each in mesh["primitives"]
        if "material" in each
        and names[each["material"]] in lightmapped
        and "TEXCOORD_1" not in each["attributes"]
    ]
    if bare:
        remarks.warnings.append(
            f"These meshes have a baked material but no lightmap UVs: {listed(bare)}. "
            "Bake again, and export with UVs."
        )


def _add_extra_maps(
    document: Document, shown: Mapping[int, int], extras: Sequence[bytes], remarks: Remarks
) -> None:
    """`shown` gives the atlas of each lightmap texture."""
    found = {atlas: kept.unpacked(extras[atlas]) for atlas in sorted(set(shown.values()))}
    kinds: dict[object, list[int]] = {}
    for atlas, maps in found.items():
        if maps:
            kinds.setdefault((*maps["layers"], not maps["directional"]), []).append(atlas)
    if not kinds:
        return
    chosen = max(kinds.values(), key=len)
    if len(chosen) < len(found):
        remarks.warnings.append(
            "The atlases were baked with different layers or directional maps, so some have none. "
            "Bake all objects again."
        )

    textures, first = [each for each in shown if shown[each] in chosen], found[chosen[0]]

    def add(name: str, pictures: list[tuple[bytes, bytes, float]]) -> list[Stored]:
        stored = {
            atlas: Stored(add_texture(document, f"{name} {atlas}", [png, hdr]), scale)
            for atlas, (png, hdr, scale) in zip(chosen, pictures, strict=True)
        }
        return [stored[shown[texture]] for texture in textures]

    layers = {
        name: add(f"layer {name}", [found[atlas]["layers"][name] for atlas in chosen])
        for name in first["layers"]
    }
    thirds = [found[atlas]["directional"] for atlas in chosen]
    directional = add("directional maps", thirds) if first["directional"] else []
    extra_maps.describe(document, textures, first["colors"], layers, directional, first["means"])


def _add_probes(document: Document, scene: Json, found: Json, remarks: Remarks) -> None:
    if not found:
        return
    extensions.attach(document, [scene], extensions.Extension(*found["grid"]))
    for names, volume in found["volumes"]:
        if holders := [node for node in document.items("nodes") if node.get("name") in names]:
            extensions.attach(document, holders, extensions.Extension(*volume))
    if found["reflections"] and not reflections.own_probes(document, remarks):
        rooms = [reflections.Reflection(*room) for room in found["reflections"]]
        reflections.add_reflections(document, scene, rooms, remarks)


def _paint_vertices(document: _Export, attribute: str, remarks: Remarks) -> None:
    """Turn the attribute that holds the light at vertices into their colours."""
    found = [
        (mesh.get("name", ""), primitive)
        for mesh in document.items("meshes")
        for primitive in mesh["primitives"]
        if attribute in primitive["attributes"]
    ]
    if not found:
        return
    if {DRACO, *MESHOPT} & set(document.items("extensionsUsed")):
        remarks.warnings.append("Vertex-lit objects have no light; export without compression.")
        return
    document.load_views()
    clipped: dict[str, None] = {}
    skipped: dict[str, None] = {}
    for name, primitive in found:
        attributes = primitive["attributes"]
        light = document.floats(attributes.pop(attribute))
        material = (
            document.items("materials")[primitive["material"]] if "material" in primitive else {}
        )
        if UNLIT in material.get("extensions", {}):
            continue
        own = document.floats(attributes["COLOR_0"]) if "COLOR_0" in attributes else None
        if not colors.can_be_painted(document, primitive):
            skipped[name] = None
        elif colors.paint(document, primitive, light, own):
            clipped[name] = None
    if clipped:
        remarks.notes.append(f"Vertex colours are clipped at white on: {listed(list(clipped))}.")
    if skipped:
        remarks.warnings.append(
            f"Not vertex-lit, being emissive or glass: {listed(list(skipped))}."
        )


def finish(
    path: files.PathLike,
    *,
    atlases: list[tuple[bytes, bytes, float]],
    lightmaps: Mapping[str, tuple[int, bool]],
    environment: tuple[bytes, bytes, float] | None,
    atlas_extras: Sequence[bytes],
    scene_extras: bytes,
    light_attribute: str,
    baked_lamps: Collection[str],
    live: bool,
    materials: str,
    exposure: float,
) -> Remarks:
    """Rewrite an export, and return remarks for the user.

    `atlases` and `environment` are as `hubs.Files`, and their extras as `kept` makes them.
    `lightmaps` gives, by name of material, its atlas and whether it is matte. Vertex-lit meshes
    have the `light_attribute`. `baked_lamps` names nodes, `live` says whether any lamp stays, and
    `exposure` is in stops.
    """
    document, remarks = _Export(Path(path)), Remarks()
    found = [each for each in document.items("materials") if each.get("name") in lightmaps]
    if not (found or any(light_attribute in p["attributes"] for p in document.primitives())):
        return remarks
    for kind in ("scenes", "nodes", "materials"):
        for holder in document.items(kind):
            # With custom properties, Blender exports the add-on's under our records' name.
            records.extras_of(holder).pop(records.KEY, None)
    _remove_lamps(document, baked_lamps)
    textures: dict[int, int] = {}
    lit, shown = [], {}
    for material in found:
        atlas, matte = lightmaps[material["name"]]
        png, hdr, scale = atlases[atlas]
        if (texture := _written_texture(document, material)) is None:
            if atlas not in textures:
                textures[atlas] = add_texture(document, f"lightmap {atlas}", [png, hdr])
            texture = textures[atlas]
        shown[texture] = atlas
        if not hubs.attach(material, texture, scale, materials, matte and not live):
            lit.append(material["name"])
    _warn_of_missing_uv(document, lightmaps, remarks)
    hubs.note_materials(lit, len(found), materials, remarks)
    _add_extra_maps(document, shown, atlas_extras, remarks)
    _paint_vertices(document, light_attribute, remarks)

    scene, placed = nodes.walk(document)
    holders = [document.items("scenes")[scene], *(node.json for node in placed if not node.hidden)]
    if environment:
        hubs.add_environment(document, holders, lambda: hubs.Files(*environment), remarks)
    _add_probes(document, holders[0], kept.unpacked(scene_extras), remarks)
    if exposure:
        holder, where = hubs.environment_settings(document, holders)
        # An exposure that the artist set for Hubs stands.
        if nodes.components(holder)[where[-1]].get("toneMappingExposure", 1) == 1:
            records.change(holder, [*where, "toneMappingExposure"], 2**exposure)
    files.write(Path(path), document.parts())
    return remarks
