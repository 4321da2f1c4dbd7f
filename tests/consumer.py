"""Reads a baked file as a viewer does. It shares no code with lmbake."""

import base64
import io
import json
import re
import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

TYPES = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def decode_rgbe(data):
    """As three.js does."""
    size = re.search(rb"-Y (\d+) \+X (\d+)\n", data)
    height, width = map(int, size.groups())
    at, planes = size.end(), bytearray()
    for row in range(height * (width >= 8)):
        assert data[at : at + 2] == b"\2\2"
        at += 4
        while len(planes) < 4 * width * (row + 1):
            count = data[at]
            planes += (
                data[at + 1 : at + 2] * (count - 128)
                if count > 128
                else data[at + 1 : at + 1 + count]
            )
            at += 2 if count > 128 else 1 + count
    rgbe = np.frombuffer(planes or data[at:], np.uint8).astype(float)
    # Narrow images are stored pixel by pixel.
    rgbe = rgbe.reshape(height, 4, width).swapaxes(1, 2) if planes else rgbe.reshape(height, -1, 4)
    return rgbe[..., :3] * 2 ** (rgbe[..., 3:] - 128) / 255


def decode_image(data):
    """RGB from a Radiance file, and RGBA from any other."""
    if data[:2] == b"#?":
        return decode_rgbe(data)
    if data[:4] == b"v/1\1":
        import OpenEXR

        # three.js hands the last row over first.
        return OpenEXR.File(io.BytesIO(data)).channels()["RGBA"].pixels[::-1].astype(float)
    if data[1:4] == b"KTX":
        import alktx2

        data = alktx2.decode_ktx2_to_bytes(data, format="png")[0]
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")) / 255


def to_linear(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def third_room_rgbm(texels):
    return 34.49 * texels[..., 3:] ** 2.2 * texels[..., :3]


def bilinear(image, uv):
    size = np.array(image.shape[1::-1])
    place = np.clip(np.asarray(uv, float) * size - 0.5, 0, size - 1)
    low = place.astype(int)
    high, (fx, fy) = np.minimum(low + 1, size - 1), np.moveaxis(place - low, -1, 0)[..., None]
    rows = [
        image[y, low[..., 0]] * (1 - fx) + image[y, high[..., 0]] * fx
        for y in (low[..., 1], high[..., 1])
    ]
    return rows[0] * (1 - fy) + rows[1] * fy


def local_matrix(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T.astype(float)
    *axis, w = node.get("rotation", (0, 0, 0, 1))
    skew = np.cross(np.eye(3), axis)
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * skew + 2 * skew @ skew) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


@dataclass
class Surface:
    """One primitive of one node, with counter-clockwise corners in world space."""

    name: str
    primitive: dict
    material: dict
    indices: np.ndarray
    corners: np.ndarray
    #: In the atlas.
    uv: np.ndarray | None
    #: Its node's MX_lightmap or Needle renderer, if that gives it a lightmap.
    own: dict | None
    mesh: int

    @property
    def unlit(self):
        return "KHR_materials_unlit" in self.material.get("extensions", {})

    @property
    def lightmap(self):
        return self.own or self.material.get("extensions", {}).get("MOZ_lightmap")

    @property
    def area_vectors(self):
        a, b, c = self.corners.transpose(1, 0, 2)
        return np.cross(b - a, c - a) / 2


class File:
    def __init__(self, path):
        self.path, data = Path(path), Path(path).read_bytes()
        if data[:4] == b"glTF":
            length = struct.unpack_from("<I", data, 12)[0]
            self.json, self.data = json.loads(data[20 : 20 + length]), data[28 + length :]
        else:
            self.json = json.loads(data)
            self.data = base64.b64decode(self.json["buffers"][0]["uri"].split(",")[1])
        self.texture = cache(self._texture)
        self.surfaces = list(
            self._walk(self.json["scenes"][self.json.get("scene", 0)]["nodes"], np.eye(4), "")
        )

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.data[view.get("byteOffset", 0) :][: view["byteLength"]]

    def image(self, index):
        return self.view(self.json["images"][index]["bufferView"])

    def accessor(self, index):
        accessor = self.json["accessors"][index]
        dtype, width = np.dtype(TYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        stride = self.json["bufferViews"][accessor["bufferView"]].get(
            "byteStride", width * dtype.itemsize
        )
        data, shape = self.view(accessor["bufferView"]), (accessor["count"], width)
        values = np.ndarray(
            shape, dtype, data, accessor.get("byteOffset", 0), (stride, dtype.itemsize)
        )
        return values / np.iinfo(dtype).max if accessor.get("normalized") else values

    def _texture(self, index, png=False):
        """What a shader reads, with the first row at v = 0."""
        texture = self.json["textures"][index]
        others = [each["source"] for each in texture.get("extensions", {}).values() if each]
        return decode_image(self.image(others[0] if others and not png else texture["source"]))

    def _placements(self, node):
        """The transform, lightmap, scale and offset of each time that a node's mesh is drawn."""
        extensions = node.get("extensions", {})
        own, scale, offset = extensions.get("MX_lightmap"), (1, 1), (0, 0)
        if own:
            scale, offset = own.get("scale", scale), own.get("offset", offset)
        for each in extensions.get("NEEDLE_components", {}).get("builtin_components", ()):
            if each.get("lightmapIndex", -1) >= 0:
                x, y, z, w = (each["lightmapScaleOffset"][key] for key in "xyzw")
                own, scale, offset = each, (x, y), (z, 1 - y - w)
        attributes = extensions.get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
        if not attributes:
            yield np.eye(4), own, scale, offset
        for row in zip(*map(self.accessor, attributes.values()), strict=True):
            fields = dict(zip(map(str.lower, attributes), row, strict=True))
            if own:
                scale, offset = fields["_lightmap_scale"], fields["_lightmap_offset"]
            yield local_matrix(fields), own, scale, offset

    def _walk(self, indices, parent, name):
        for node in (self.json["nodes"][index] for index in indices):
            matrix, own = parent @ local_matrix(node), node.get("name", name)
            for instance, *lightmap in self._placements(node) if "mesh" in node else ():
                for primitive in self.json["meshes"][node["mesh"]]["primitives"]:
                    if primitive.get("mode", 4) == 4:
                        yield self._surface(
                            own, node["mesh"], primitive, matrix @ instance, *lightmap
                        )
            yield from self._walk(node.get("children", ()), matrix, own)

    def _surface(self, name, mesh, primitive, matrix, own, scale, offset):
        attributes = primitive["attributes"]
        points = self.accessor(attributes["POSITION"]) @ matrix[:3, :3].T + matrix[:3, 3]
        order = (
            self.accessor(primitive["indices"])
            if "indices" in primitive
            else np.arange(len(points))
        )
        order = order.reshape(-1, 3)[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
        # Third Room falls back on the first set.
        second = attributes.get("TEXCOORD_1", attributes.get("TEXCOORD_0") if own else None)
        uv = None if second is None else self.accessor(second)[order] * scale + offset
        material = self.json["materials"][primitive["material"]] if "material" in primitive else {}
        assert not (own and "KHR_materials_unlit" in material.get("extensions", {}))
        return Surface(name, primitive, material, order, points[order], uv, own, mesh)

    def named(self, name=None):
        found = [s for s in self.surfaces if s.name == name or (name is None and s.lightmap)]
        assert found, f"no surface {name}"
        return found

    def needle_texture(self, kind, slot=0):
        entries = self.json["extensions"]["NEEDLE_lightmaps"]["textures"]
        (entry,) = (each for each in entries if (each["type"], each["index"]) == (kind, slot))
        return self.texture(int(entry["pointer"].removeprefix("/textures/")))

    def atlas(self, surface, png=False):
        """Irradiance / pi, by what Hubs does with the intensity on a desktop."""
        gain = surface.lightmap["intensity"] / (1 if surface.unlit else np.pi)
        return self.texture(surface.lightmap["index"], png)[..., :3] * gain

    def light(self, surface, uv):
        """Irradiance / pi at places in a surface's atlas. RGBM is filtered, and then decoded."""
        own = surface.own
        if not own:
            return bilinear(self.atlas(surface), uv)
        if "lightMapTexture" in own:
            texels = bilinear(self.texture(own["lightMapTexture"]["index"]), uv)
            return own.get("intensity", 1) * third_room_rgbm(texels)
        texels = bilinear(self.needle_texture(0, own["lightmapIndex"]), uv)
        return to_linear(8 * texels[..., 3:] * texels[..., :3]) / np.pi

    def colour(self, surface, weights):
        """What a plain viewer shows of an unlit surface at these weights of each triangle."""
        pbr, attributes = surface.material["pbrMetallicRoughness"], surface.primitive["attributes"]
        assert surface.unlit
        assert "COLOR_0" not in attributes
        assert pbr["baseColorTexture"].keys() == {"index"}
        texels = self.texture(pbr["baseColorTexture"]["index"]).copy()
        texels[..., :3] = to_linear(texels[..., :3])
        uv = weights @ self.accessor(attributes["TEXCOORD_0"])[surface.indices]
        return bilinear(texels, uv) * pbr.get("baseColorFactor", 1)

    def irradiance(self, points, normal=(0, 1, 0), name=None):
        """At points that lie on surfaces which face about along `normal`."""
        points = np.atleast_2d(np.asarray(points, float))
        normal = np.broadcast_to(normal, points.shape)
        best, values = np.full(len(points), np.inf), np.zeros((len(points), 3))
        for surface in self.named(name):
            vectors = surface.area_vectors
            solid = vectors.any(1)
            corners, vectors = surface.corners[solid], vectors[solid]
            arms = corners - points[:, None, None]
            weights = (
                (np.cross(np.roll(arms, -1, 2), np.roll(arms, -2, 2)) * vectors[:, None])
                .sum(-1)
                .clip(0)
            )
            weights /= weights.sum(-1, keepdims=True)
            misses = np.linalg.norm((weights[..., None] * arms).sum(2), axis=-1)
            misses[
                normal @ vectors.T
                <= 0.5 * np.linalg.norm(vectors, axis=1) * np.linalg.norm(normal, axis=1)[:, None]
            ] = np.inf
            rows, nearest = np.arange(len(points)), misses.argmin(1)
            uv = (weights[rows, nearest, :, None] * surface.uv[solid][nearest]).sum(1)
            better = misses[rows, nearest] < best
            best[better] = misses[rows, nearest][better]
            values[better] = self.light(surface, uv[better])
        reach = max(np.ptp(s.corners, axis=(0, 1)).max() for s in self.named(name))
        assert best.max() < 1e-3 * reach, "a point is on no surface"
        return np.pi * values

    def everywhere(self, name=None, steps=12):
        """Points all over the surfaces, edges included, with their normals and irradiance."""
        i, j = np.tril_indices(steps + 1)
        weights = np.stack([steps - i, i - j, j], 1) / steps
        parts = []
        for surface in self.named(name):
            vectors = surface.area_vectors
            solid = vectors.any(1)
            normals = vectors[solid] / np.linalg.norm(vectors[solid], axis=1, keepdims=True)
            light = np.pi * self.light(surface, weights @ surface.uv[solid])
            parts.append((weights @ surface.corners[solid], np.repeat(normals, len(i), 0), light))
        return tuple(np.concatenate([part[k].reshape(-1, 3) for part in parts]) for k in range(3))
