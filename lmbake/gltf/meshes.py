"""glTF meshes as lmbake's."""

from typing import Any

import numpy as np

from ..arrays import Array, shaped
from ..errors import BakeError
from ..scene import Material, Mesh
from .document import Document
from .materials import Slots
from .schema import Json

TRIANGLES, STRIP, FAN = 4, 5, 6
#: For each primitive that has triangles: its index, and which of the Mesh's triangles they are.
Parts = list[tuple[int, Array]]


def triangle_count(document: Document, primitive: Json) -> int:
    """How many triangles a primitive draws, without reading them."""
    mode, position = primitive.get("mode", TRIANGLES), primitive["attributes"].get("POSITION")
    if position is None or mode < TRIANGLES:
        return 0
    count: int = document.items("accessors")[primitive.get("indices", position)]["count"]
    return count // 3 if mode == TRIANGLES else max(count - 2, 0)


def triangles_of(document: Document, primitive: Json) -> Array:
    """The vertex indices of a primitive's triangles."""
    vertices = document.items("accessors")[primitive["attributes"]["POSITION"]]["count"]
    if "indices" in primitive:
        where = f"accessors[{primitive['indices']}]"
        order = shaped(where, document.read(primitive["indices"]), (None, 1), "u")[:, 0]
        if order.max() >= vertices:
            raise BakeError(
                f"{where} holds the index {order.max()}, out of range for {vertices:,} vertices"
            )
    else:
        order = np.arange(len(document.read(primitive["attributes"]["POSITION"])))
    order, mode = order.astype(np.int32), primitive.get("mode", TRIANGLES)
    if mode == TRIANGLES:
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    i = np.arange(len(order) - 2)
    return order[
        np.stack((i, i + 1 + i % 2, i + 2 - i % 2) if mode == STRIP else (i + 1, i + 2, 0 * i), 1)
    ]


def uv_set(slot: Json) -> Any:
    """The UV set that a texture reference uses."""
    transform = slot.get("extensions", {}).get("KHR_texture_transform", {})
    return transform.get("texCoord", slot.get("texCoord", 0))


class Vertices:
    """The attributes of the vertices that one primitive uses."""

    def __init__(self, document: Document, primitive: Json) -> None:
        self._document, self._attributes = document, primitive["attributes"]
        self._count = document.items("accessors")[self._attributes["POSITION"]]["count"]
        self.triangles = triangles_of(document, primitive)
        self._used: Array | slice = slice(None)
        for attributes in (self._attributes, *primitive.get("targets", ())):
            for name, index in attributes.items():
                if (count := document.items("accessors")[index]["count"]) < self._count:
                    raise BakeError(f"{name} has a count of {count:,} for {self._count:,} vertices")
        # Many primitives may draw from one large list.
        if self._count > self.triangles.size:
            self._used, inverse = np.unique(self.triangles, return_inverse=True)
            self.triangles = inverse.reshape(-1, 3)

    def get(self, name: str, *widths: int) -> Array | None:
        if name not in self._attributes:
            return None
        values = self._document.floats(self._attributes[name], self._used)[: self._count]
        if values.shape[1] not in widths:
            raise BakeError(f"{name} has {values.shape[1]} components instead of {widths[0]}")
        # Exporters write NaN for normals and UVs that are undefined; no position is.
        return (
            values
            if name == "POSITION" or np.isfinite(values).all()
            else np.nan_to_num(values, posinf=0, neginf=0)
        )

    def uv(self, slot: Json | None) -> Array | None:
        """Texture coordinates for a texture reference, with its transform applied."""
        uv = self.get(f"TEXCOORD_{uv_set(slot)}", 2) if slot else None
        if (
            uv is None
            or not slot
            or not (moved := slot.get("extensions", {}).get("KHR_texture_transform"))
        ):
            return uv
        cos, sin = np.cos(float(moved.get("rotation", 0))), np.sin(float(moved.get("rotation", 0)))
        scale, offset = np.array([moved.get("scale", (1, 1)), moved.get("offset", (0, 0))], float)
        return (uv * scale) @ np.array([[cos, -sin], [sin, cos]]) + offset


def read_mesh(
    document: Document, index: int, materials: dict[int | None, Material], atlases: dict[int, int]
) -> tuple[Mesh, Parts]:
    """One Mesh of all primitives that have triangles. `atlases` is by id() of a primitive."""
    mesh = document.items("meshes")[index]
    name = mesh.get("name") or f"meshes[{index}]"
    rows, parts, triangles, used, atlas_ids = [], [], [], [], []
    first_vertex = first_triangle = 0
    for number, primitive in enumerate(mesh["primitives"]):
        if not (count := triangle_count(document, primitive)):
            continue
        material = primitive.get("material")
        slots = Slots.of({} if material is None else document.items("materials")[material])
        try:
            vertices = Vertices(document, primitive)
            row: dict[str, Any] = {
                "positions": vertices.get("POSITION", 3),
                "normals": vertices.get("NORMAL", 3),
                "uv": vertices.uv(slots.color or slots.transmission),
                "emission_uv": vertices.uv(slots.emission),
                "normal_uv": vertices.uv(slots.normal or {"texCoord": 0}),
                "tangents": vertices.get("TANGENT", 4) if slots.normal else None,
                "colors": vertices.get("COLOR_0", 4, 3),
                "lightmap_uv": vertices.get("TEXCOORD_1", 2),
            }
        except BakeError as error:
            raise BakeError(f"mesh {name!r}: {error}") from None
        rows.append(row)
        parts.append((number, np.arange(first_triangle, first_triangle := first_triangle + count)))
        triangles.append(vertices.triangles + first_vertex)
        first_vertex += len(row["positions"])
        used.append(materials[material])
        atlas_ids.append(-1 if row["lightmap_uv"] is None else atlases.get(id(primitive), 0))

    def joined(key: str) -> Any:
        given = [row[key] for row in rows if row[key] is not None]
        if len(rows) == 1 or not given:
            return given[0] if given else None
        values = np.full(
            (first_vertex, max(a.shape[1] for a in given)), key == "colors", np.float32
        )
        at = 0
        for row in rows:
            if row[key] is not None:
                values[at : at + len(row[key]), : row[key].shape[1]] = row[key]
            at += len(row["positions"])
        return values

    counts = [len(each) for each in triangles]
    return Mesh(
        triangles=np.concatenate(triangles), material=used, name=name,
        material_ids=np.repeat(np.arange(len(used)), counts),
        atlas_ids=np.repeat(atlas_ids, counts),
        **{key: joined(key) for key in rows[0]},
    ), parts  # fmt: skip
