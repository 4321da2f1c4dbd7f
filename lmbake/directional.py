"""Directional maps, and normal maps baked into the flat lightmap. See csrc/directional.h."""

from __future__ import annotations

import numpy as np

from . import _core
from .arrays import Array
from .blur import Pass, blur
from .layout.kept import uv_areas
from .scene import Texture
from .tangents import corner_frames, corner_uv
from .terms import Terms
from .texels import Texels
from .workers import Workers

#: Which way light comes from changes slowly, so these need not heed its edges.
SHADOWED_PASSES = [Pass(0)]
GATHERED_PASSES = [Pass(0), Pass(1, least_room=4), Pass(2, least_room=16)]
#: A normal map is averaged down until about this many of its pixels lie along a texel.
PIXELS_A_TEXEL = 3


def blurred_leans(texels: Texels, terms: Terms, workers: Workers) -> list[tuple[Array, Array]]:
    """For each colour channel, the leans of shadow rays and of gather rays."""

    def blurred(leans: Array | None, passes: list[Pass]) -> list[Array]:
        assert leans is not None
        channels = workers.finish(*(workers.start(leans[:, k].copy) for k in range(3)))
        return blur(texels, terms.room, channels, passes, workers)

    shadowed = blurred(terms.shadowed_leans, SHADOWED_PASSES)
    return list(zip(shadowed, blurred(terms.gathered_leans, GATHERED_PASSES), strict=True))


def texel_frames(texels: Texels, workers: Workers) -> Array:
    """(texels, 2, 3): unit tangents and bitangents."""
    corners = texels.world.wind(corner_frames(texels.world))
    frames = np.empty((texels.count, 2, 3), np.float32)
    workers.run(_core.texel_frames, texels.count, texels.handle, corners, frames, step=16384)
    return frames


def _reduced(texture: Texture, uv_width: float) -> tuple[Array, int, int]:
    """A normal map averaged down for texels of this width. Its values are linear, not sRGB."""
    pixels: Array = texture.pixels
    factor = max(int(uv_width * np.sqrt(pixels[..., 0].size) / PIXELS_A_TEXEL), 1)
    for axis in (0, 1) if factor > 1 else ():
        # Evenly, also where the side is no multiple of the factor, or the tiles would slip.
        edges = np.linspace(
            0, pixels.shape[axis], max(pixels.shape[axis] // factor, 1) + 1, dtype=int
        )
        sums = np.add.reduceat(pixels, edges[:-1], axis, np.float32)
        pixels = sums / np.diff(edges).reshape((-1, 1, 1)[: 3 - axis])
    return Texture(pixels.round().astype(np.uint8), texture.wrap)._for_core()


def bump_weights(texels: Texels, workers: Workers) -> Array:
    """(texels, 3): how much of each directional map a shader would take, by the normal maps."""
    world, uv = texels.world, corner_uv(texels.world)
    maps: dict[tuple[Texture, float], int] = {}
    numbers = np.array(
        [
            maps.setdefault((m.normal_texture, m.normal_scale), len(maps))
            if m.normal_texture
            else -1
            for m in world.materials
        ],
        np.int32,
    )[world.material_ids]
    areas = uv_areas(uv), world.areas
    uv_area, area = (np.bincount(numbers + 1, a * world.lit, len(maps) + 1) for a in areas)
    widths = np.sqrt(uv_area / area.clip(1e-30) * area.sum() / texels.count)[1:]
    calls = (workers.start(_reduced, t, width) for (t, _), width in zip(maps, widths, strict=True))
    reduced, scales = tuple(workers.finish(*calls)), np.array([s for _, s in maps], np.float32)
    weights = np.empty((texels.count, 3), np.float32)
    workers.run(
        _core.bump_weights, texels.count, texels.handle, world.wind(uv), numbers, reduced, scales,
        weights, step=4096,
    )  # fmt: skip
    return weights


def shares(
    texels: Texels,
    leans: list[tuple[Array, Array]],
    frames: Array,
    light: tuple[Array, float, Array],
    shown: Array | None,
    workers: Workers,
) -> Array:
    """(3, atlases, size, size, 3): the directional maps divided by the lightmap.

    `light` is the term of shadow rays, what it is multiplied by, and the atlases of all light.
    """

    def stitched(channel: int) -> Array:
        slopes = np.empty((texels.count, 3), np.float32)
        _core.slopes(texels.handle, leans[channel], channel, *light, shown, slopes, 0, texels.count)
        return _core.compose(texels.seams, slopes, 3)[: texels.atlases].reshape(-1, 3)

    images = tuple(workers.finish(*(workers.start(stitched, channel) for channel in range(3))))
    sources = texels.sources(shown).reshape(-1)
    made = np.empty((3, len(sources), 3), np.float32)
    workers.run(_core.directional_shares, len(sources), images, sources, frames, made, step=65536)
    return made.reshape(3, *light[2].shape)
