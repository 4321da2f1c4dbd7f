"""Resamples the colour, light and emission of some primitives into one picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _core, images
from ..arrays import Array, distinct
from ..gltf.document import Document
from ..gltf.materials import WRAP_CODES, Slots, image_name, image_of
from ..gltf.meshes import Vertices
from ..gltf.schema import Json
from ..layout.kept import uv_areas
from ..scene import WRAPS, Material
from ..workers import Workers

NEAREST = 9728
#: The share of a picture's textured area that gets its textures' own density, if the budget allows.
SHARP_SHARE = 0.9
#: Pixels along each texel of a texture that is meant to show its texels as squares.
PIXELS_FOR_SQUARES = 4
#: The most texels of one mipmap that a pixel spans; as LM_MOST_TAPS.
MOST_TAPS = 8


class Coat(NamedTuple):
    """A texture on some triangles."""

    image: int
    size: tuple[int, int]
    wraps: tuple[int, ...]
    sharp: bool
    #: (n, 3, 2)
    uv: Array


def _coat(document: Document, vertices: Vertices, slot: Json | None) -> Coat | None:
    if not slot or (image := image_of(document, slot["index"])) is None:
        return None
    number = document.items("textures")[slot["index"]].get("sampler")
    sampler = {} if number is None else document.items("samplers")[number]
    codes = {code: WRAPS.index(name) for name, code in WRAP_CODES.items()}
    wraps = tuple(codes.get(sampler.get(key, 0), 0) for key in ("wrapS", "wrapT"))
    uv, triangles = vertices.uv(slot), vertices.triangles
    corners = np.zeros((len(triangles), 3, 2)) if uv is None else uv.take(triangles, axis=0)
    size = images.size_of(bytes(document.image(image)))
    sharp = sampler.get("magFilter") == NEAREST
    return Coat(image, size, wraps, sharp, corners.clip(-1e9, 1e9).astype(np.float32))


@dataclass(frozen=True)
class Surface:
    """The triangles of one primitive, with what one material makes of them."""

    #: (n, 3, 2): their corners in the atlas.
    uv: Array
    material: Material
    colors: Array | None
    #: The colour texture and the emission texture.
    coats: tuple[Coat | None, ...]

    @staticmethod
    def of(document: Document, primitive: Json, index: int, material: Material) -> "Surface":
        """A primitive that has its lightmap UVs, with `material` as read from `index`."""
        vertices, slots = (
            Vertices(document, primitive),
            Slots.of(document.items("materials")[index]),
        )
        uv, colors = vertices.get("TEXCOORD_1", 2), vertices.get("COLOR_0", 4, 3)
        assert uv is not None
        return Surface(
            uv.take(vertices.triangles, axis=0),
            material,
            None if colors is None else colors.take(vertices.triangles, axis=0),
            tuple(_coat(document, vertices, slot) for slot in (slots.color, slots.emission)),
        )


def wanted_side(surfaces: Sequence[Surface]) -> float:
    """The side of a picture at which nearly all of their textures keep their own density."""
    areas, texels = [], []
    for surface in surfaces:
        for coat in filter(None, surface.coats):
            areas.append(uv_areas(surface.uv))
            each = coat.size[0] * coat.size[1] * (PIXELS_FOR_SQUARES**2 if coat.sharp else 1)
            texels.append(uv_areas(coat.uv.astype(float)) * each)
    if not areas:
        return 0
    area = np.concatenate(areas)
    sides = np.sqrt(np.concatenate(texels) / np.maximum(area, 1e-20))
    order = np.argsort(sides)
    covered = np.cumsum(area[order], dtype=float)
    return float(sides[order[np.searchsorted(covered, SHARP_SHARE * covered[-1])]])


def has_edges(surfaces: Sequence[Surface]) -> bool:
    """Whether vertex colours vary, or two materials meet within a chart."""
    if any(s.colors is not None and (s.colors != s.colors[0, 0]).any() for s in surfaces):
        return True
    numbers: dict[Material, int] = {}
    owners = [numbers.setdefault(surface.material, len(numbers)) for surface in surfaces]
    if len(numbers) == 1:
        return False
    corners = np.concatenate([surface.uv for surface in surfaces]).reshape(-1, 2)
    materials = np.repeat(owners, [3 * len(surface.uv) for surface in surfaces])
    # Triangles without area all lie at the origin.
    return bool(
        ((materials != materials[_core.weld(corners.view(np.int32))]) & corners.any(1)).any()
    )


def _levels(coat: Coat, places: Array) -> Array:
    """For each triangle, the mipmap of which a pixel spans under two texels on its narrow side."""
    a, b = (places[:, k] - places[:, 0] for k in (1, 2))
    s, r = ((coat.uv[:, k] - coat.uv[:, 0]) * np.array(coat.size, float) for k in (1, 2))
    area = np.maximum(2 * uv_areas(places), 1e-12)
    spans = [np.hypot(*(s * b[:, k, None] - r * a[:, k, None]).T) / area for k in (0, 1)]
    span = np.maximum(np.minimum(*spans), np.maximum(*spans) * 2 / MOST_TAPS)
    return np.log2(span.clip(1, max(*coat.size, 1))).astype(np.int32)


def _mipmaps(
    document: Document, image: int, size: tuple[int, int], levels: set[int]
) -> dict[int, Array]:
    name, made = image_name(document, image), {}
    pixels = images.decode_texture(name, document.image(image), max(max(size) >> min(levels), 1))
    for level in sorted(levels):
        width, height = (max(side >> level, 1) for side in size)
        if pixels.shape[:2] != (height, width):
            pixels = _core.shrink(pixels, width, height)
        made[level] = pixels
    return made


def paint(
    document: Document,
    surfaces: Sequence[Surface],
    light: Array,
    side: int,
    dithered: bool,
    workers: Workers,
) -> tuple[Array, Array]:
    """An sRGB picture, with alpha if a material needs it; and its pixels in use and clipped."""
    places = np.concatenate([surface.uv for surface in surfaces]).clip(-1, 2) * np.float32(side)
    count, end = len(places), 0
    tints, glows = np.ones((count, 3, 4), np.float32), np.zeros((count, 3), np.float32)
    uvs, coats = np.zeros((count, 2, 3, 2), np.float32), np.full((count, 2), -1, np.int32)
    numbers: dict[tuple[int, int, tuple[int, ...], bool], int] = {}
    needed: dict[tuple[int, tuple[int, int]], set[int]] = {}
    for surface in surfaces:
        rows = slice(end, end := end + len(surface.uv))
        if surface.colors is not None:
            tints[rows, :, : surface.colors.shape[2]] = surface.colors.clip(0, 1)
        tints[rows, :, :3] *= surface.material.color
        glows[rows] = surface.material.emission
        for slot, coat in enumerate(surface.coats):
            if coat:
                uvs[rows, slot], levels = coat.uv, _levels(coat, places[rows])
                for level in distinct(levels).tolist():
                    key = coat.image, level, coat.wraps, coat.sharp
                    coats[rows, slot][levels == level] = numbers.setdefault(key, len(numbers))
                    needed.setdefault((coat.image, coat.size), set()).add(level)
    calls = [workers.start(_mipmaps, document, *key, levels) for key, levels in needed.items()]
    mipmaps = dict(zip((image for image, _ in needed), workers.finish(*calls), strict=True))
    textures = tuple((mipmaps[image][level], *wraps) for image, level, wraps, _ in numbers)
    sharp = np.array([key[3] for key in numbers], np.uint8)

    has_alpha = any(surface.material.alpha_mode != "opaque" for surface in surfaces)
    pixels, counts = np.zeros((side, side, 3 + has_alpha), np.uint8), np.zeros((side, 2), np.int32)
    job = _core.painting(
        places, tints, glows, uvs, coats, textures, sharp, light, dithered, pixels, counts
    )
    workers.run(_core.paint, side, job, step=64)
    return pixels, counts.sum(0, dtype=np.int64)
