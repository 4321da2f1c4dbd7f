"""Scenes whose light changes at run time. Like the yard, they fill the picture from above."""

import numpy as np
from props import Gltf, image_file, solid
from yard import COLUMNS, ROWS, X, Z

from lmbake import Mesh
from lmbake.shapes import grid_triangles, quad, sphere

GREY, RED, RADIUS = 0.8, (0.9, 0.05, 0.05), 0.3
#: Lays the wall, which faces +Z and hangs down from the origin, flat under the camera.
LAID_FLAT = [[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]]
#: Toward a sun that is 25 degrees above the wall, to its right and up.
LOW_SUN = np.array([0.785, 0.453, 0.423])
WAVE, STEEPEST = 2 * np.pi / 0.5, 0.3


def add_sun(gltf, toward, intensity):
    x, y, z = np.array(toward) / np.linalg.norm(toward)
    turn = np.array([-y, x, 0, 1 + z])
    light = {"type": "directional", "intensity": intensity}
    gltf.light(light, rotation=(turn / np.linalg.norm(turn)).tolist())


def bumps(x, y):
    """The wall's height and unit normals. They are the same to both sides of its middle."""
    a, b = WAVE * (x - COLUMNS / 2), WAVE * y
    tilts = [STEEPEST * np.sin(a) * np.sin(b), -STEEPEST * np.cos(a) * np.cos(b), np.ones_like(a)]
    normals = np.stack(tilts, -1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    return STEEPEST / WAVE * np.cos(a) * np.sin(b), normals


def _lit_wall(gltf, mesh, material, **attributes):
    gltf.node("wall", mesh=gltf.mesh(mesh, material, **attributes))
    add_sun(gltf, LOW_SUN, np.pi)
    return gltf


def carved_wall():
    y, x = np.mgrid[-ROWS:0:121j, 0:COLUMNS:161j]
    height, normals = bumps(x, y)
    positions = np.stack([x, y, height], -1).reshape(-1, 3)
    mesh = Mesh(positions, grid_triangles(*x.shape), normals=normals.reshape(-1, 3))
    return _lit_wall(gltf := Gltf(), mesh, gltf.material((GREY,) * 3))


def mapped_wall(tangents=False, mirrored=False):
    """The same as a normal map on two quads, the right one of which may mirror the left."""
    gltf = Gltf()
    picture = gltf.texture(image_file((127.5 * (bumps(X, -Z)[1] + 1)).round()))
    gltf.json["textures"][picture]["sampler"] = gltf.add("samplers", {"minFilter": 9729})
    halves = [quad((x, -ROWS, 0), (COLUMNS / 2, 0, 0), (0, ROWS, 0)) for x in (0, COLUMNS / 2)]
    positions = np.vstack([half.positions for half in halves])
    uv, sides = positions[:, :2] / (COLUMNS, -ROWS), np.ones((8, 1))
    if mirrored:
        uv[4:, 0], sides[4:] = 1 - uv[4:, 0], -1
    triangles = np.vstack([halves[0].triangles, halves[1].triangles + 4])
    mesh = Mesh(positions, triangles, uv=uv, normals=[(0, 0, 1)] * 8)
    material = gltf.material((GREY,) * 3, normalTexture={"index": picture})
    return _lit_wall(gltf, mesh, material, TANGENT=sides * (1, 0, 0, 1) if tangents else None)


def court(balls=()):
    """A floor that a wall divides, with a lamp on its left, and red balls by name and place."""
    gltf = Gltf()
    ground = quad((0, 0, ROWS), (COLUMNS, 0, 0), (0, 0, -ROWS))
    gltf.node("floor", mesh=gltf.mesh(ground, gltf.material((GREY,) * 3)))
    gltf.place(solid((1.25, 0, 0), (1.5, 1.2, 2), name="wall"), gltf.material((0.2, 0.7, 0.3)))
    gltf.light({"type": "point", "color": [1, 0.7, 0.4], "intensity": 2}, translation=[0.4, 1, 1])
    if balls:
        mesh = gltf.mesh(sphere((0, 0, 0), RADIUS, sides=48), gltf.material(RED))
    for name, place in dict(balls).items():
        gltf.node(name, mesh=mesh, translation=list(place))
    return gltf
