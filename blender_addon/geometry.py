"""Blender meshes as arrays, and back."""

import zlib
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy import types

from lmbake.arrays import unit
from lmbake.scene import Mesh

from .materials import Look
from .shaders import Coords

#: The UV layer that holds the lightmap's layout.
LAYER = "lmbake"
#: The attribute that holds the light at corners. The exporter writes such a name as it is.
LIGHT = "_LMBAKE_LIGHT"
#: The cosine within which Blender's own normals do in place of custom ones: about a degree.
SAME_NORMAL = 0.9998


def read(items: Any, name: str, width: int, dtype: type = np.float32) -> np.ndarray:
    """One property of all the items of a collection."""
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def write(mesh: types.Mesh, name: str, kind: str, domain: str, values: np.ndarray) -> None:
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    key = (
        "vector" if kind in ("FLOAT2", "FLOAT_VECTOR") else "color" if "COLOR" in kind else "value"
    )
    attribute.data.foreach_set(key, values.ravel())


def _corner_vertices(mesh: types.Mesh) -> np.ndarray:
    # Through attributes, which are copied in one piece.
    return read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)


def fingerprint(mesh: types.Mesh) -> int:
    """A number that changes with the faces of a mesh."""
    return zlib.crc32(_corner_vertices(mesh)) if mesh.loops else 0


@dataclass(eq=False)
class Geometry:
    """A copy of an evaluated mesh. All but `points` and `vertices` is by corner or triangle."""

    name: str
    points: np.ndarray
    vertices: np.ndarray
    normals: np.ndarray
    layers: dict[str, np.ndarray]
    render_layer: str
    colors: dict[str, np.ndarray]
    render_color: str
    triangles: np.ndarray
    slots: np.ndarray
    smooth: np.ndarray

    @classmethod
    def of(cls, mesh: types.Mesh) -> "Geometry":
        """The arrays of a mesh that has faces, without the layer of an earlier bake."""
        vertices, faces = (
            _corner_vertices(mesh),
            read(mesh.loop_triangle_polygons, "value", 1, np.int32),
        )

        def by_face(name: str, dtype: type) -> np.ndarray:
            found = mesh.attributes.get(name)
            return (
                read(found.data, "value", 1, dtype)[faces] if found else np.zeros(len(faces), dtype)
            )

        layers = [layer for layer in mesh.uv_layers if layer.name != LAYER]
        colors = {
            each.name: read(each.data, "color", 4)[vertices if each.domain == "POINT" else ...]
            for each in mesh.color_attributes
        }
        return cls(
            mesh.name,
            read(mesh.attributes["position"].data, "vector", 3),
            vertices,
            read(mesh.corner_normals, "vector", 3),
            {layer.name: read(layer.uv, "vector", 2) for layer in layers},
            next((layer.name for layer in layers if layer.active_render), ""),
            colors,
            mesh.attributes.default_color_name,
            read(mesh.loop_triangles, "loops", 3, np.int32),
            by_face("material_index", np.int32),
            ~by_face("sharp_face", bool),
        )

    def slots_within(self, count: int) -> np.ndarray:
        """Each triangle's material slot."""
        return self.slots.clip(0, count - 1)

    def _uv(self, coords: list[Coords | None], slots: np.ndarray) -> np.ndarray | None:
        if not any(coords):
            return None
        result = np.zeros((len(self.vertices), 2), np.float32)
        for slot, each in enumerate(coords):
            layer = each and self.layers.get(each.layer, self.layers.get(self.render_layer))
            if layer is not None:
                corners = self.triangles[slots == slot].ravel() if len(coords) > 1 else ...
                matrix = np.float32(each.matrix)
                result[corners] = layer[corners] @ matrix[:, :2].T + matrix[:, 2]
        return flipped(np.nan_to_num(result, copy=False))

    def for_baking(self, looks: list[Look], name: str) -> Mesh:
        """The mesh that lmbake takes, with a vertex for each corner."""
        slots, colors = self.slots_within(len(looks)), None
        for slot, look in enumerate(looks):
            if look.tint is not None and (tint := look.tint or self.render_color) in self.colors:
                colors = np.ones((len(self.vertices), 3), np.float32) if colors is None else colors
                corners = self.triangles[slots == slot]
                colors[corners] = self.colors[tint][corners, :3]
        layers = list(self.layers.values())
        return Mesh(
            self.points.take(self.vertices, 0),
            self.triangles,
            [look.material for look in looks],
            normals=self.normals,
            uv=self._uv([look.coords for look in looks], slots),
            emission_uv=self._uv([look.emission_coords for look in looks], slots),
            normal_uv=self._uv([look.normal_coords for look in looks], slots),
            colors=colors,
            lightmap_uv=flipped(np.nan_to_num(layers[1])) if len(layers) > 1 else None,
            material_ids=slots,
            name=name,
        )

    def corner_uv(self, layout: dict[str, Any]) -> np.ndarray | None:
        """A layout as UVs for the mesh's own corners; None if a seam or a cut crosses a face."""
        if len(layout["source"]) != len(self.triangles) or layout["weights"] is not None:
            return None
        placed = layout["atlas"] >= 0
        corners, wanted = self.triangles[placed].ravel(), layout["uv"][placed].reshape(-1, 2)
        uv = np.zeros((len(self.vertices), 2), np.float32)
        uv[corners] = wanted
        return flipped(uv) if np.abs(uv.take(corners, 0) - wanted).max(initial=0) <= 1e-6 else None

    def rebuilt(self, layout: dict[str, Any], slots: np.ndarray) -> types.Mesh:
        """A new mesh of a layout's triangles, with the layout as its second UV layer."""
        source, back, weights = layout["source"], layout["back"], layout["weights"]
        corners, uv = self.triangles[source], layout["uv"]
        if back.any():
            uv = np.where(back[:, None, None], uv[:, ::-1], uv)
            weights = np.tile(np.eye(3), (len(back), 1, 1)) if weights is None else weights
            weights = np.where(back[:, None, None], weights[:, ::-1], weights)

        def carried(values: np.ndarray) -> np.ndarray:
            values = values.take(corners, 0)
            return values if weights is None else (weights @ values).astype(np.float32)

        points, vertices, normals = self.points, self.vertices[corners], carried(self.normals)
        if weights is not None:
            points = carried(points[self.vertices]).reshape(-1, 3)
            vertices = np.arange(len(points), dtype=np.int32)
            normals = unit(np.where(back[:, None, None], -normals, normals))
        mesh = bpy.data.meshes.new(f"{self.name} baked")
        mesh.vertices.add(len(points))
        mesh.loops.add(vertices.size)
        mesh.polygons.add(len(source))
        write(mesh, "position", "FLOAT_VECTOR", "POINT", points)
        write(mesh, ".corner_vert", "INT", "CORNER", vertices)
        mesh.polygons.foreach_set("loop_start", np.arange(0, vertices.size, 3, dtype=np.int32))
        mesh.update(calc_edges=True)
        write(mesh, "material_index", "INT", "FACE", slots.astype(np.int32))
        write(mesh, "sharp_face", "BOOLEAN", "FACE", ~self.smooth[source])
        layers = [(name, carried(values)) for name, values in self.layers.items()]
        layers = layers or [("UVMap", np.zeros_like(uv))]
        for name, values in (layers[0], (LAYER, flipped(uv)), *layers[1:]):
            write(mesh, name, "FLOAT2", "CORNER", values)
        mesh.uv_layers.active = mesh.uv_layers[self.render_layer or 0]
        mesh.uv_layers.active.active_render = True
        for name, values in self.colors.items():
            write(mesh, name, "FLOAT_COLOR", "CORNER", carried(values))
            mesh.attributes.default_color_name = self.render_color or name
            mesh.attributes.active_color_name = self.render_color or name
        _set_normals(mesh, normals.reshape(-1, 3))
        return mesh


def _set_normals(mesh: types.Mesh, normals: np.ndarray) -> None:
    if np.einsum("ij,ij->i", read(mesh.corner_normals, "vector", 3), normals).min() > SAME_NORMAL:
        return
    if bpy.app.version >= (4, 5):
        write(mesh, "custom_normal", "FLOAT_VECTOR", "CORNER", normals)
        mesh.update()
    else:
        mesh.normals_split_custom_set(normals.tolist())


def flipped(uv: np.ndarray) -> np.ndarray:
    """Between Blender's UVs and glTF's, whose origin is top left."""
    result = uv.astype(np.float32)
    result[..., 1] = 1 - result[..., 1]
    return result


def insert_layer(mesh: types.Mesh, uv: np.ndarray) -> None:
    """Make these UVs the second layer of a mesh that has a first."""
    layers = mesh.uv_layers
    active, rendered = layers.active_index, next((k.name for k in layers if k.active_render), 0)
    later = [(k.name, read(k.uv, "vector", 2), read(k.pin, "value", 1, bool)) for k in layers[1:]]
    for name, _, _ in later:
        layers.remove(layers[name])
    for name, values, pins in [(LAYER, uv, np.zeros(0)), *later]:
        write(mesh, name, "FLOAT2", "CORNER", values)
        if pins.any():
            layers[name].data.foreach_set("pin_uv", pins)
    layers.active_index = max(active, 0) + (active > 0)
    layers[rendered].active_render = True
