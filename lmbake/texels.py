"""The texels of a laid-out world, with their neighbours and seams."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import _core
from .arrays import Array
from .errors import BakeError
from .layout.plan import Layout
from .sides import is_card
from .workers import Workers
from .world import World


def blocks(count: int) -> int:
    """How many blocks kernels divide this many texels into."""
    return -(-count // _core.LANES)


@dataclass(frozen=True, eq=False)
class Texels:
    """The core's texels. The backs of cards have texels too, on pages after the real ones."""

    #: The world with those backs added.
    world: World
    handle: _core.TexelsHandle
    seams: _core.SeamsHandle
    count: int
    links: Array
    atlases: int
    has_cards: bool

    def new_term(self) -> Array:
        """Room for a light term."""
        return np.empty((self.count, 4), np.float32)

    def sources(self, shown: Array | None) -> Array:
        """(atlases, size, size): the texel whose light each pixel has, or -1."""
        sources = _core.sources(self.handle)[: self.atlases]
        return sources if shown is None else np.where(sources < 0, sources, shown[sources])


def with_card_backs(world: World, layout: Layout) -> tuple[World, Array, Array]:
    """The world that is traced, and its triangles' places in pixels and their pages."""
    uv, pages = layout.uv, np.where(world.areas > 0, layout.pages, -1).astype(np.int32)
    cards = (pages >= 0) & world.by_material(is_card)
    if cards.any():
        world, rows, new = world.with_backs(cards)
        uv, pages = uv[rows], (pages[rows] + new * layout.atlases).astype(np.int32)
    return world, world.wind(uv * np.float32(layout.size)), pages


def make_texels(world: World, layout: Layout, workers: Workers) -> Texels:
    """Find each texel's place in the world, its neighbours on the surface, and the seams."""
    world, places, pages = with_card_backs(world, layout)
    page_count = max(int(pages.max()) + 1, layout.atlases)
    tracer = world.tracer(workers)
    handle, count = workers.call(_core.texels, tracer, places, pages, layout.size, page_count)
    if not count:
        raise BakeError("nothing can be baked: the second UV set covers no texel")
    workers.run(_core.place, blocks(count), handle, step=16)
    links = np.empty((count, 4), np.uint32)
    workers.run(_core.link, blocks(count), handle, links, step=64)
    seams = workers.call(_core.seams, handle)
    workers.run(_core.find_seams, len(pages), seams, step=16)
    _core.finish_seams(seams)
    return Texels(world, handle, seams, count, links, layout.atlases, page_count > layout.atlases)
