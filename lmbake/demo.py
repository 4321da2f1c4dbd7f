"""The scene of `lmbake demo`: a sitting room with the sun in its window."""

from collections.abc import Iterator

import numpy as np

from .lamps import PointLight, Sun
from .preview import Camera
from .scene import Material, Mesh, Object, Scene, Texture
from .shapes import box, lathe, quad, sphere

CAMERA = Camera(eye=(2.0, 1.35, 2.25), target=(-0.55, 0.95, -1.3), fov=52)
OPTIONS = {"size": 1024}

PLASTER = Material((0.82, 0.8, 0.76), name="plaster")
PAINT = Material((0.16, 0.33, 0.36), name="paint")
WHITE = Material((0.88, 0.88, 0.86), name="white")
WOOD = Material((0.42, 0.24, 0.11), name="wood")
IRON = Material((0.04, 0.04, 0.045), name="iron")
LINEN = Material((0.72, 0.66, 0.56), name="linen")
OCHRE = Material((0.8, 0.45, 0.08), name="ochre")
RUST = Material((0.55, 0.13, 0.07), name="rust")
LEAF = Material((0.1, 0.28, 0.07), name="leaf")
Parts = Iterator[tuple[str, Mesh]]


def _boards() -> Material:
    random, (y, x) = np.random.default_rng(1), np.mgrid[:512, :512]
    board = y // 16
    along = x + random.integers(0, 512, 32)[board]
    tone = random.uniform(0.88, 1.06, (32, 6))[board, along // 192] + random.normal(
        0, 0.012, (512, 1)
    )
    tone[(y % 16 == 0) | (along % 192 == 0)] *= 0.86
    pixels = (tone[..., None] * (200, 164, 122)).astype(np.uint8)
    return Material((1, 1, 1), texture=Texture(pixels), name="boards")


def _room() -> Parts:
    yield "floor", quad((-2.7, 0, 2.6), (5.3, 0, 0), (0, 0, -5.2), _boards())
    yield "ceiling", quad((-2.7, 2.7, -2.6), (5.3, 0, 0), (0, 0, 5.2), PLASTER)
    yield "back wall", quad((-2.7, 0, -2.5), (5.3, 0, 0), (0, 2.7, 0), PAINT)
    yield "side wall", quad((2.5, 0, -2.6), (0, 0, 5.2), (0, 2.7, 0), PLASTER)
    yield "front wall", quad((2.6, 0, 2.5), (-5.3, 0, 0), (0, 2.7, 0), PLASTER)
    for bottom, top, first, last in (
        (0, 2.7, -2.6, -1.5), (0, 2.7, 1.3, 2.6), (0, 0.55, -1.5, 1.3), (2.35, 2.7, -1.5, 1.3),
    ):  # fmt: skip
        yield "window wall", box((-2.7, bottom, first), (-2.5, top, last), PLASTER)
    for z in np.linspace(-1.475, 1.275, 5):
        yield "window bar", box((-2.65, 0.55, z - 0.025), (-2.59, 2.35, z + 0.025), WHITE)
    for y in (0.6, 1.75, 2.325):
        yield "window bar", box((-2.645, y - 0.025, -1.5), (-2.595, y + 0.025, 1.3), WHITE)
    yield "sill", box((-2.6, 0.54, -1.56), (-2.42, 0.58, 1.36), WHITE)
    yield "skirting", box((-2.5, 0, -2.5), (2.5, 0.1, -2.48), WHITE)
    for x, width, color in ((-0.55, 0.6, OCHRE), (0.25, 0.85, RUST)):
        yield "frame", box((x, 1.3, -2.5), (x + width, 2.05, -2.465), WHITE)
        yield "print", box((x + 0.11, 1.42, -2.47), (x + width - 0.11, 1.93, -2.46), color)


def _seating() -> Parts:
    yield "rug", box((-1.25, 0, -1.3), (1.45, 0.015, 0.7), Material((0.7, 0.69, 0.66), name="wool"))
    yield "sofa", box((-0.9, 0.13, -2.35), (1.4, 0.32, -1.5), LINEN, 0.03)
    yield "sofa back", box((-0.9, 0.2, -2.42), (1.4, 0.85, -2.2), LINEN, 0.07)
    for x in (-1.05, 1.35):
        yield "sofa arm", box((x, 0.13, -2.42), (x + 0.2, 0.63, -1.48), LINEN, 0.06)
        for z in (-2.33, -1.57):
            yield "sofa leg", lathe((x + 0.1, 0, z), [(0.018, 0), (0.03, 0.14)], WOOD, 12)
    for x, cushion, color in ((-0.85, -0.78, OCHRE), (0.25, 0.8, RUST)):
        yield "seat", box((x, 0.31, -2.22), (x + 1.1, 0.47, -1.45), LINEN, 0.06)
        yield "cushion", box((cushion, 0.46, -2.2), (cushion + 0.47, 0.88, -2.03), color, 0.08)
    top = [(0, 0.38), (0.48, 0.38), (0.48, 0.38), (0.5, 0.42), (0.5, 0.42), (0, 0.42)]
    yield "table", lathe((0.2, 0, -0.45), top, WOOD, 48)
    for turn in (0.5, 2.6, 4.7):
        foot = 0.2 + 0.36 * np.cos(turn), 0, -0.45 + 0.36 * np.sin(turn)
        yield "table leg", lathe(foot, [(0.014, 0), (0.024, 0.39)], IRON, 12)
    vase = [(0.04, 0), (0.075, 0.05), (0.08, 0.11), (0.05, 0.18), (0.025, 0.22), (0.03, 0.28)]
    yield "vase", lathe((0.1, 0.42, -0.55), [*vase, (0.03, 0.28), (0, 0.27)], WHITE)
    yield "book", box((0.25, 0.42, -0.42), (0.5, 0.45, -0.24), PAINT)
    yield "pouffe", box((-1.25, 0, 0.1), (-0.7, 0.38, 0.65), OCHRE, 0.11)


def _corners() -> Parts:
    random = np.random.default_rng(4)
    for x in (-2.3, -1.38):
        yield "bookcase", box((x, 0, -2.48), (x + 0.03, 1.93, -2.16), WHITE)
    for y in np.linspace(0.06, 1.9, 6):
        yield "shelf", box((-2.27, y, -2.48), (-1.38, y + 0.03, -2.17), WHITE)
        x = -2.26 + random.uniform(0, 0.35) * random.integers(2)
        for _ in range(random.integers(6, 12) if y < 1.8 else 0):
            width, height, depth = random.uniform((0.03, 0.2, 0.2), (0.055, 0.3, 0.25))
            color = (OCHRE, RUST, PAINT, LINEN, IRON)[random.integers(5)]
            yield "book", box((x, y + 0.03, -2.46), (x + width, y + height, -2.46 + depth), color)
            x += width
    stand = [(0.15, 0), (0.15, 0.02), (0.15, 0.02), (0.012, 0.03), (0.012, 0.03), (0.012, 1.3)]
    yield "lamp stand", lathe((1.9, 0, -2.1), stand, IRON, 24)
    paper = Material((0.9, 0.85, 0.75), emission=(0.8, 0.55, 0.28), double_sided=True, name="paper")
    yield "lampshade", lathe((1.9, 1.3, -2.1), [(0.23, 0), (0.16, 0.32)], paper)
    yield "pot", lathe((-2.05, 0, -1.45), [(0.12, 0), (0.17, 0.34), (0.17, 0.34), (0, 0.33)], RUST)
    yield "trunk", lathe((-2.05, 0.3, -1.45), [(0.015, 0), (0.012, 0.5)], WOOD, 8)
    yield "crown", sphere((-2.05, 0.95, -1.45), 0.23, LEAF)


def scene() -> Scene:
    """Build the room."""
    parts = (*_room(), *_seating(), *_corners())
    lights = [
        Sun((0.8, -0.47, -0.24), 0.8, color=(1, 0.9, 0.74), intensity=9, name="sun"),
        PointLight((1.9, 1.47, -2.1), 0.03, color=(1, 0.7, 0.4), intensity=1.1, name="bulb"),
    ]
    return Scene([Object(mesh, name=name) for name, mesh in parts], lights, sky=(2.0, 2.3, 2.9))
