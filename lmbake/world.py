"""The scene as one list of world-space triangles, which is what the core takes."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import _core
from .arrays import Array, area_vectors, runs, starts_of, unit
from .errors import MAX_TRIANGLES, MAX_VALUE, MAX_VERTICES, BakeError, check_limit
from .scene import ALPHA_MODES, Material, Mesh, Object, Texture
from .workers import Workers

VERTEX_FIELDS = ("positions", "normals", "uv", "emission_uv", "colors", "lightmap_uv")
TRIANGLE_FIELDS = (
    "triangles", "material_ids", "atlas_ids", "owners", "sources", "turned", "backs", "lit", "cuts",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class World:
    """Vertex fields are as in `Mesh`, in world space less `centre`. Triangles go by object."""

    objects: list[Object]
    materials: list[Material]
    centre: Array
    positions: Array
    normals: Array
    uv: Array | None
    emission_uv: Array | None
    colors: Array | None
    lightmap_uv: Array | None
    #: Corners in the order that the mesh has them, whichever side is baked.
    triangles: Array
    material_ids: Array
    atlas_ids: Array
    #: The triangle's object, and its number in that object's mesh.
    owners: Array
    sources: Array
    #: Whether the side that is baked is the clockwise one.
    turned: Array
    #: Whether it was added to show the back of its source.
    backs: Array
    #: Whether it gets texels.
    lit: Array
    #: Once any triangle is cut: all corners in barycentric coordinates of their sources.
    cuts: Array | None = None

    @cached_property
    def starts(self) -> Array:
        """Where each object's triangles begin."""
        return starts_of(self.owners, len(self.objects))

    @cached_property
    def wound(self) -> Array:
        """The triangles, counter-clockwise from the side that is baked."""
        return self.wind(self.triangles)

    @cached_property
    def area_vectors(self) -> Array:
        """The normal of each triangle's baked side, as long as its area."""
        return area_vectors(self.positions.astype(float), self.wound)

    @cached_property
    def areas(self) -> Array:
        """In square metres."""
        return np.sqrt(np.einsum("ij,ij->i", self.area_vectors, self.area_vectors))

    @cached_property
    def triangle_boxes(self) -> tuple[Array, Array]:
        """The least and greatest corner of each triangle's bounding box."""
        a, b, c = (self.positions.take(self.triangles[:, k], axis=0) for k in range(3))
        return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)

    @cached_property
    def boxes(self) -> tuple[Array, Array]:
        """The same for each object."""
        low, high = self.triangle_boxes
        first = self.starts[:-1]
        return np.minimum.reduceat(low, first), np.maximum.reduceat(high, first)

    def wind(self, by_corner: Array) -> Array:
        """Swap the values of corners 1 and 2 where a triangle is turned."""
        if not self.turned.any():
            return by_corner
        wound = by_corner.copy()
        wound[self.turned] = by_corner[self.turned][:, [0, 2, 1]]
        return wound

    def by_material(self, test: Any) -> Array:
        """For each triangle, whether `test` holds for its material."""
        return np.array([bool(test(each)) for each in self.materials])[self.material_ids]

    def per_object(self, values: Array) -> Array:
        """The sum of a value over each object's triangles."""
        return np.add.reduceat(values, self.starts[:-1], dtype=float)

    def names(self, chosen: Array) -> list[str]:
        """The names of the objects at these indices."""
        return [self.objects[i].name for i in chosen]

    def take(self, rows: Array) -> World:
        """A world of these triangles, which may repeat."""
        fields = ((name, getattr(self, name)) for name in TRIANGLE_FIELDS)
        return replace(self, **{name: a.take(rows, axis=0) for name, a in fields if a is not None})

    def with_backs(self, chosen: Array) -> tuple[World, Array, Array]:
        """Follow each chosen triangle with one for its back.

        Also returns, for each triangle then, the one that it came from, and whether it is new.
        """
        rows = np.repeat(np.arange(len(chosen)), 1 + chosen)
        new = np.diff(rows, prepend=-1) == 0
        world = self.take(rows)
        return replace(world, turned=world.turned ^ new, backs=world.backs | new), rows, new

    def tracer(self, workers: Workers) -> _core.SceneHandle:
        """The core's scene of these triangles, built on first use."""
        if "_tracer" not in self.__dict__:
            textures: dict[Texture, int] = {}

            def number(texture: Texture | None) -> int:
                return textures.setdefault(texture, len(textures)) if texture else -1

            materials = tuple(
                (m.color, m.alpha, m.emission, m.transmission, m.alpha_cutoff,
                 ALPHA_MODES.index(m.alpha_mode),
                 (number(m.texture), number(m.emission_texture), number(m.transmission_texture)),
                 m.double_sided, m.unlit)
                for m in self.materials
            )  # fmt: skip
            images = tuple(t._for_core() for t in textures)
            emission_uv = self.uv if self.emission_uv is None else self.emission_uv
            self.__dict__["_tracer"] = workers.call(
                _core.scene, self.positions, self.normals, self.uv, emission_uv, self.colors,
                self.wound, self.material_ids, materials, images, workers.threads,
            )  # fmt: skip
        return self.__dict__["_tracer"]

    def cast(self, workers: Workers, origins: Array, directions: Array) -> tuple[Array, Array]:
        """The triangle that each ray hits, or -1, and how far away: negative for a back."""
        shape = np.broadcast_shapes(origins.shape, directions.shape)
        rays = [
            np.broadcast_to(a, shape).astype(np.float32, order="C") for a in (origins, directions)
        ]
        hits, distances = np.empty(shape[:-1], np.int32), np.empty(shape[:-1], np.float32)
        workers.run(
            _core.cast, hits.size, self.tracer(workers), *(a.reshape(-1, 3) for a in rays),
            hits.reshape(-1), distances.reshape(-1), step=4096,
        )  # fmt: skip
        return hits, distances

    def centroids(self, rows: Array) -> Array:
        """The middles of these triangles."""
        return self.positions[self.triangles[rows]].mean(axis=-2)


def _joined(meshes: list[Mesh], copies: list[int], name: str, width: int, fill: float) -> Any:
    """An optional attribute for all vertices; None if no mesh has it."""
    if all(getattr(mesh, name) is None for mesh in meshes):
        return None
    parts = []
    for mesh, count in zip(meshes, copies, strict=True):
        values = getattr(mesh, name)
        if values is None and name == "emission_uv":
            values = mesh.uv
        if values is None:
            values = np.full((len(mesh.positions), width), fill, np.float32)
        parts += [values] * count
    return np.concatenate(parts)


def flatten(objects: list[Object], centre: Array | None = None) -> World:
    """Place objects, each of which has triangles, in a world recentred in double precision."""
    counts = np.array([len(item.mesh.triangles) for item in objects])
    check_limit("triangles", int(counts.sum()), MAX_TRIANGLES)
    check_limit("vertices", sum(len(item.mesh.positions) for item in objects), MAX_VERTICES)
    users: dict[Mesh, list[int]] = defaultdict(list)
    for number, item in enumerate(objects):
        users[item.mesh].append(number)
    meshes, copies = list(users), [len(each) for each in users.values()]
    mesh_of = np.empty(len(objects), int)
    by_mesh = np.concatenate(list(users.values()))
    mesh_of[by_mesh] = np.repeat(np.arange(len(meshes)), copies)

    transforms = np.array([item.transform for item in objects])
    linear, moves = transforms[:, :3, :3], transforms[:, :3, 3]
    if centre is None:
        samples = [m.positions[:: 1 + len(m.positions) // 64].mean(0, dtype=float) for m in meshes]
        middles = np.einsum("nij,nj->ni", linear, np.array(samples)[mesh_of]) + moves
        centre = np.sort(middles, axis=0)[len(middles) // 2]
    axes = linear.transpose(0, 2, 1)
    # The cofactors turn normals, also where a scale of zero has flattened the object.
    cofactors = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
    mirrored = np.einsum("ni,ni->n", axes[:, 0], cofactors[:, 0]) < 0
    cofactors[mirrored] *= -1

    sizes = np.array([len(mesh.positions) for mesh in meshes])[mesh_of]
    first_vertex = np.empty(len(objects), np.int32)
    first_vertex[by_mesh] = np.cumsum(sizes[by_mesh]) - sizes[by_mesh]
    positions, normals = (
        np.empty((sizes.sum(), 3), np.float32),
        np.zeros((sizes.sum(), 3), np.float32),
    )
    for mesh, group in users.items():
        rows = slice(first_vertex[group[0]], first_vertex[group[-1]] + len(mesh.positions))
        placed = mesh.positions @ axes[group] + (moves[group] - centre)[:, None]
        if not np.abs(placed).max() <= MAX_VALUE:
            raise BakeError(f"object {objects[group[0]].name!r} is over {MAX_VALUE:g} m away")
        positions[rows] = placed.reshape(-1, 3)
        if mesh.normals is not None:
            normals[rows] = unit(mesh.normals @ cofactors[group]).reshape(-1, 3)

    materials: dict[Material, int] = {}
    material_ids = [
        np.array([materials.setdefault(m, len(materials)) for m in mesh.materials], np.int32)[
            mesh.material_ids
        ]
        for mesh in meshes
    ]
    mesh_counts = np.array([len(mesh.triangles) for mesh in meshes])
    first_triangle = (np.cumsum(mesh_counts) - mesh_counts)[mesh_of]
    rows_of = runs(first_triangle, counts)
    owners = np.repeat(np.arange(len(objects), dtype=np.int32), counts)
    triangles = np.concatenate([mesh.triangles for mesh in meshes]).take(rows_of, axis=0)
    return World(
        objects=objects,
        materials=list(materials),
        centre=centre,
        positions=positions,
        normals=normals,
        uv=_joined(meshes, copies, "uv", 2, 0),
        emission_uv=_joined(meshes, copies, "emission_uv", 2, 0),
        colors=_joined(meshes, copies, "colors", 4, 1),
        lightmap_uv=_joined(meshes, copies, "lightmap_uv", 2, 0),
        triangles=triangles + first_vertex[owners, None],
        material_ids=np.concatenate(material_ids)[rows_of],
        atlas_ids=np.concatenate([mesh.atlas_ids for mesh in meshes])[rows_of],
        owners=owners,
        sources=(rows_of - first_triangle[owners]).astype(np.int32),
        turned=mirrored[owners],
        backs=np.zeros(len(owners), bool),
        lit=np.ones(len(owners), bool),
    )
