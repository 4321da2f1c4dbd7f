"""A few meshes made in code, for the demo and for trying things out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, unit
from .scene import Material, Mesh


def grid_triangles(rows: int, columns: int) -> Array:
    """Two triangles for each cell of a grid of vertices, which are listed row by row."""
    cells = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    return (cells + np.array([(0, 1, columns + 1), (0, columns + 1, columns)])).reshape(-1, 3)


def quad(corner: ArrayLike, u: ArrayLike, v: ArrayLike, material: Material | None = None) -> Mesh:
    """The parallelogram with sides `u` and `v`, facing along their cross product."""
    uv = np.array([(0, 0), (1, 0), (0, 1), (1, 1)], float)
    return Mesh(np.asarray(corner) + uv @ np.array([u, v]), grid_triangles(2, 2), material, uv=uv)


def box(
    low: ArrayLike, high: ArrayLike, material: Material | None = None, radius: float = 0
) -> Mesh:
    """A box between two corners, with its edges rounded by `radius`."""
    first, last = np.asarray(low, float), np.asarray(high, float)
    insets = radius * np.array([0, 0.586, 1] if radius else [0])
    stops = np.concatenate([first + insets[:, None], last - insets[::-1, None]])
    count = len(stops)
    points, flat = np.empty((6, count, count, 3)), np.zeros((6, count, count, 3))
    for face in range(6):
        axis, far = face % 3, face // 3
        u, v = (axis + 2 - far) % 3, (axis + 1 + far) % 3
        points[face, ..., axis], flat[face, ..., axis] = stops[-far, axis], 2 * far - 1
        points[face, ..., u], points[face, ..., v] = stops[:, u], stops[:, v, None]
    core = points.clip(first + radius, last - radius)
    normals = unit(points - core) if radius else flat
    triangles = grid_triangles(count, count) + count**2 * np.arange(6)[:, None, None]
    positions = (core + radius * normals).reshape(-1, 3)
    return Mesh(positions, triangles.reshape(-1, 3), material, normals=normals.reshape(-1, 3))


def lathe(
    centre: ArrayLike,
    profile: Sequence[tuple[float, float]] | Array,
    material: Material | None = None,
    sides: int = 32,
) -> Mesh:
    """A smooth surface round a vertical axis, from (radius, height) points that go upward.

    A point that is listed twice is a sharp edge.
    """
    radii, heights = np.array(profile, float).T[..., None]
    turns = -2 * np.pi * (np.arange(sides + 1) % sides) / sides
    steps = np.pad(unit(np.diff(profile, axis=0).astype(float)), ((1, 1), (0, 0)))
    outward, upward = (steps[1:] + steps[:-1]).T[..., None]

    def turned(away: Array, up: Array) -> Array:
        parts = np.broadcast_arrays(away * np.cos(turns), up, away * np.sin(turns))
        return np.stack(parts, -1).reshape(-1, 3)

    positions, triangles = turned(radii, heights), grid_triangles(len(radii), sides + 1)
    corners = positions[triangles]
    triangles = triangles[(corners != corners[:, [1, 2, 0]]).any(2).all(1)]
    normals = unit(turned(upward * (radii > 0), -outward))
    return Mesh(positions + np.asarray(centre), triangles, material, normals=normals)


def sphere(
    centre: ArrayLike, radius: float, material: Material | None = None, sides: int = 32
) -> Mesh:
    """A smooth ball."""
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    profile = radius * np.stack([np.sin(angles).round(12), -np.cos(angles)], 1)
    return lathe(centre, profile, material, sides)
