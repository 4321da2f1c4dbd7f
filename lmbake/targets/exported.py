"""Gives a file that Blender has just exported all that the Hubs target writes.

Its buffers are only added to, so whatever compression or layout the export chose stays.
"""

import base64
import json
import struct
from collections.abc import Collection, Mapping
from pathlib import Path

from .. import files, images
from ..errors import listed
from ..gltf import nodes, records
from ..gltf.document import Document, glb
from ..gltf.lights import AMBIENT, KINDS
from ..gltf.schema import LIGHTS, MOZ, RGBE, UNLIT, Json
from ..summary import Remarks
from . import hubs, lamps
from .textures import add_sampler, add_texture

_OURS = (MOZ, RGBE, UNLIT, LIGHTS, nodes.HUBS)


class _Export(Document):
    """A file that takes more images."""

    def __init__(self, path: Path) -> None:
        data = files.read(path)
        self.binary: bytearray | None = None
        if data[:4] == b"glTF":
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            data, self.binary = data[20:end], bytearray(data[end + 8 :])
        super().__init__(json.loads(data), [])

    def add_image(self, data: bytes, name: str) -> int:
        image: Json = {"name": name, "mimeType": images.media_type(data)}
        if self.binary is None:
            image["uri"] = f"data:{image['mimeType']};base64,{base64.b64encode(data).decode()}"
        else:
            view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
            image["bufferView"] = self.add("bufferViews", view)
            self.binary += data + bytes(-len(data) % 4)
            self.root["buffers"][0]["byteLength"] = len(self.binary)
        return self.add("images", image)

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


def finish(
    path: files.PathLike,
    *,
    atlases: list[tuple[bytes, bytes, float]],
    lightmaps: Mapping[str, tuple[int, bool]],
    environment: tuple[bytes, bytes, float] | None,
    baked_lamps: Collection[str],
    live: bool,
    materials: str,
    exposure: float,
) -> Remarks:
    """Rewrite an export, and return remarks for the user.

    `atlases` and `environment` are as `hubs.Files`. `lightmaps` gives, by name of material, its
    atlas and whether it is matte. `baked_lamps` names nodes, `live` says whether any lamp stays,
    and `exposure` is in stops.
    """
    document, remarks = _Export(Path(path)), Remarks()
    found = [each for each in document.items("materials") if each.get("name") in lightmaps]
    if not found:
        return remarks
    for kind in ("scenes", "nodes", "materials"):
        for holder in document.items(kind):
            # With custom properties, Blender exports the add-on's under our records' name.
            records.extras_of(holder).pop(records.KEY, None)
    _remove_lamps(document, baked_lamps)
    textures: dict[int, int] = {}
    lit = []
    for material in found:
        atlas, matte = lightmaps[material["name"]]
        png, hdr, scale = atlases[atlas]
        if (texture := _written_texture(document, material)) is None:
            if atlas not in textures:
                textures[atlas] = add_texture(document, f"lightmap {atlas}", [png, hdr])
            texture = textures[atlas]
        if not hubs.attach(material, texture, scale, materials, matte and not live):
            lit.append(material["name"])
    _warn_of_missing_uv(document, lightmaps, remarks)
    hubs.note_materials(lit, len(found), materials, remarks)

    scene, placed = nodes.walk(document)
    holders = [document.items("scenes")[scene], *(node.json for node in placed if not node.hidden)]
    if environment:
        hubs.add_environment(document, holders, lambda: hubs.Files(*environment), remarks)
    if exposure:
        holder, where = hubs.environment_settings(document, holders)
        # An exposure that the artist set for Hubs stands.
        if nodes.components(holder)[where[-1]].get("toneMappingExposure", 1) == 1:
            records.change(holder, [*where, "toneMappingExposure"], 2**exposure)
    files.write(Path(path), document.parts())
    return remarks
