"""A scene for browsers: tiles seen from above, whose every pixel has a closed form."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from props import Gltf, floor, image_file

import lmbake

#: The picture shows x from 0 to COLUMNS, rightwards, and z from 0 to ROWS, downwards.
COLUMNS, ROWS, PIXELS_A_METRE = 4, 3, 32
WIDTH, HEIGHT = COLUMNS * PIXELS_A_METRE, ROWS * PIXELS_A_METRE
HALF = 0.45
#: They differ in colour and are off centre, so a flipped or swapped lightmap shows.
LAMPS = (((0.3, 2.6, 0.1), (1.0, 0.7, 0.4), 15.0), ((3.9, 2.4, 2.2), (0.3, 0.6, 1.0), 11.0))
SKY = 0.3
MATTE, GLOSSY = (0.8, 0.65, 0.7), (0.6, 0.8, 0.7)
QUARTERS = np.array([[(235, 200, 200), (200, 235, 200)], [(200, 200, 235), (230, 230, 210)]])
#: Several atlases, so that copies of a mesh lie in different ones.
OPTIONS = {"size": 64, "density": 24, "sky": (SKY,) * 3, "exclude": ["unbaked"], "bounces": 0}

#: The column and row of each kind of tile.
TILES = {
    "copies": [(0, 0), (1, 0), (3, 2)],
    "instances": [(2, 0), (0, 1), (2, 2)],
    "glossy": [(3, 0), (1, 2)],
    "textured": [(1, 1)],
    "pair": [(2, 1), (3, 1)],
    "unbaked": [(0, 2)],
}


def _centre(column, row):
    return [column + 0.5, 0, row + 0.5]


def yard():
    gltf, tile = Gltf(), floor(HALF)
    matte = gltf.material(MATTE, name="matte")
    glossy = gltf.material(GLOSSY, {"roughnessFactor": 0.3}, name="glossy")
    picture = gltf.texture(image_file(QUARTERS.repeat(16, 0).repeat(16, 1)))
    textured = gltf.material((1, 1, 1), {"baseColorTexture": {"index": picture}}, name="textured")
    plain, shiny = gltf.mesh(tile, matte), gltf.mesh(tile, glossy)

    poses = ({}, {"rotation": [0, 0.5**0.5, 0, 0.5**0.5]}, {"scale": [-1, 1, 1]})
    for place, pose in zip(TILES["copies"], poses, strict=True):
        gltf.node("copy", mesh=plain, translation=_centre(*place), **pose)
    moves = {"TRANSLATION": gltf.accessor([_centre(*place) for place in TILES["instances"]])}
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": moves}}
    gltf.node("instances", mesh=plain, extensions=instancing)
    for place in TILES["glossy"]:
        gltf.node("glossy", mesh=shiny, translation=_centre(*place))
    uv = tile.mesh.positions[:, ::2] / (2 * HALF) + 0.5
    # A child that must not take its parent's lightmap.
    offset = np.subtract(_centre(*TILES["unbaked"][0]), _centre(*TILES["textured"][0]))
    child = gltf.node("unbaked", mesh=plain, translation=offset.tolist(), top=False)
    mesh = gltf.mesh(tile, textured, TEXCOORD_0=uv)
    gltf.node("textured", mesh=mesh, translation=_centre(*TILES["textured"][0]), children=[child])
    second = gltf.json["meshes"][gltf.mesh(floor(HALF, x=1), glossy)]
    second["primitives"].insert(0, gltf.json["meshes"][plain]["primitives"][0])
    gltf.node("pair", mesh=len(gltf.json["meshes"]) - 1, translation=_centre(*TILES["pair"][0]))
    for position, color, intensity in LAMPS:
        light = {"type": "point", "color": list(color), "intensity": intensity}
        gltf.light(light, translation=list(position))
    return gltf


@cache
def result():
    with TemporaryDirectory() as folder:
        return lmbake.bake(lmbake.load(yard().write(Path(folder, "yard.gltf"))), **OPTIONS)


def save(path, **options):
    result().save(path, **options)
    return path


def ambient():
    """Irradiance / pi on a tile from the bake's environment map, which shows the lamps too."""
    rows = result().environment().mean(1)
    angles = (np.arange(len(rows)) + 0.5) * np.pi / len(rows)
    return np.average(rows, 0, np.sin(2 * angles).clip(0))


Z, X = (np.mgrid[:HEIGHT, :WIDTH] + 0.5) / PIXELS_A_METRE


def inside(*places):
    """The pixels on these tiles, but for those near an edge or where the texture changes."""
    found = np.zeros(X.shape, bool)
    for place in places:
        x, _, z = _centre(*place)
        away = np.abs([X - x, Z - z])
        found |= (away.max(0) < HALF - 0.08) & (away.min(0) > 0.1 * (place in TILES["textured"]))
    return found


UNBAKED = inside(*TILES["unbaked"])
BAKED = inside(*(place for places in TILES.values() for place in places)) & ~UNBAKED
#: What stays lit in Hubs.
SHINY = inside(*TILES["glossy"], TILES["pair"][1])


def linear(srgb):
    return np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def _albedo():
    colors = np.where(SHINY[..., None], GLOSSY, MATTE)
    quarters = linear(QUARTERS[(Z % 1 > 0.5).astype(int), (X % 1 > 0.5).astype(int)] / 255)
    return np.where(inside(*TILES["textured"])[..., None], quarters, colors)


def _light():
    total = np.full((HEIGHT, WIDTH, 3), SKY)
    for (x, y, z), color, intensity in LAMPS:
        distance = np.sqrt((X - x) ** 2 + y**2 + (Z - z) ** 2)
        total += (intensity * y / distance**3 / np.pi)[..., None] * color
    return total


#: Of each pixel; the light is irradiance / pi.
ALBEDO, LIGHT = _albedo(), _light()


def error(picture, expected=ALBEDO * LIGHT, where=BAKED):
    """The largest relative error of any channel of any pixel."""
    return float(np.abs(picture[where] / expected[where] - 1).max())
