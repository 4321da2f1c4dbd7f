"""The frames and UVs with which a renderer reads the normal maps on a world's triangles."""

from collections.abc import Callable

import numpy as np

from . import _core
from .arrays import Array, runs
from .scene import Mesh
from .sides import is_card
from .world import World


def _uv(mesh: Mesh) -> Array:
    given = mesh.uv if mesh.normal_uv is None else mesh.normal_uv
    return np.zeros((len(mesh.positions), 2), np.float32) if given is None else given


def mesh_frames(mesh: Mesh) -> Array:
    """(triangles, 3, 2, 3): each corner's tangent and bitangent; zero without UVs."""
    normals = np.zeros_like(mesh.positions) if mesh.normals is None else mesh.normals
    keys = np.hstack([mesh.positions, normals, uv := _uv(mesh)]) + np.float32(0)  # No -0.
    firsts = _core.weld(keys.view(np.int32))
    return _core.mesh_frames(mesh.positions, normals, uv, mesh.tangents, firsts, mesh.triangles)


def _by_corner(world: World, of_mesh: Callable[[Mesh], Array]) -> Array:
    """Values for the corners of each mesh's triangles, at those of the world's."""
    meshes = list(dict.fromkeys(item.mesh for item in world.objects))
    counts = np.array([len(mesh.triangles) for mesh in meshes])
    starts = dict(zip(meshes, np.cumsum(counts) - counts, strict=True))
    rows = np.array([starts[item.mesh] for item in world.objects])[world.owners] + world.sources
    values = np.concatenate([of_mesh(mesh) for mesh in meshes]).take(rows, axis=0)
    if world.cuts is None:
        return values
    flat = values.reshape(len(rows), 3, -1)
    return (world.cuts.astype(np.float32) @ flat).reshape(values.shape)


def corner_uv(world: World) -> Array:
    """(triangles, 3, 2): the normal map's UVs, in the order of `world.triangles`."""
    return _by_corner(world, lambda mesh: _uv(mesh)[mesh.triangles])


def corner_frames(world: World) -> Array:
    """(triangles, 3, 2, 3): tangents and bitangents in world space, of any length."""
    frames = _by_corner(world, mesh_frames)
    linear = np.array([item.transform[:3, :3] for item in world.objects])
    moved = np.flatnonzero((linear != np.eye(3)).any((1, 2)))
    counts = np.diff(world.starts)[moved]
    rows = runs(world.starts[moved], counts)
    axes = linear / np.abs(linear).max((1, 2), keepdims=True).clip(1e-30)
    axes = np.repeat(axes[moved].transpose(0, 2, 1).astype(np.float32), counts, axis=0)
    frames[rows] = (frames[rows].reshape(-1, 6, 3) @ axes).reshape(-1, 3, 2, 3)

    # From behind, renderers reverse the whole frame. A back that is written as a triangle of its
    # own is a front to them, so its frame is reversed only if the file has tangents to reverse.
    behind = world.turned ^ (np.linalg.det(linear) < 0)[world.owners]
    if behind.any():
        given = np.array([item.mesh.tangents is not None for item in world.objects])
        behind &= ~world.backs | given[world.owners] | world.by_material(is_card)
        frames[behind] *= -1
    return frames
