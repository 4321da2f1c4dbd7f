"""Direct light, then all bounces on a coarse level, then one gather at full detail.

The coarse level also tells how noisy each place is, and so how many rays it gets. Surfaces that
are too small and bright for the gather are found by shadow rays.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from . import _core, hotspots
from .arrays import Array
from .blur import Pass, blur
from .budget import Budget
from .lighting import Lights
from .options import PRESETS, Settings
from .terms import Terms
from .texels import Texels, blocks
from .workers import Workers

#: Texels in a cell of the coarse level, at least; and the most cells that open surfaces make.
CELL_TEXELS = 16
MOST_CELLS = 25_000
#: The share of the light that bounces "until stable" may leave out.
STABLE = 1e-3
MOST_BOUNCES = 1000
#: Picks of emitters that show how many more are needed.
TRIAL_PICKS = 4
#: Picks for each gather ray, by which the two ways of finding an emitter are weighed.
PICK_RATIO = 0.5
#: What the variance of hot spots' picks is multiplied by, since rare hits understate it.
HOT_NOISE = 4


class _Term(NamedTuple):
    """A term, and if the bake has them its layers and leans, as the kernels write them."""

    total: Array
    layers: Array | None
    leans: Array | None

    def plus(self, other: _Term) -> _Term:
        sums: Any = (None if a is None else a + b for a, b in zip(self, other, strict=True))
        return _Term(*sums)


class _Coarse(NamedTuple):
    """What the coarse level tells of each texel."""

    #: The term that gather rays bring it.
    light: Array
    room: Array
    cells: Array
    #: For each cell, (layers, 3): the share of that light which each layer has.
    shares: Array | None


def _shares(layers: Array) -> Array:
    """Each layer's share of a cell's light. A black cell's go by the whole scene's."""
    layers = layers + (1e-6 * layers.mean(0, dtype=float)).astype(np.float32)
    return layers / layers.sum(1, keepdims=True).clip(1e-37)


def _solve(
    cache: _core.CacheHandle, found: Array, bounced: Array, bounces: int, workers: Workers
) -> Array:
    """The cells' light after fewer than `bounces` bounces, other than that of shadow rays."""
    total, latest = found.copy(), found
    for order in range(1, bounces):
        earlier, latest = latest, np.empty_like(found)
        workers.run(_core.bounce_cache, blocks(len(found)), cache, earlier, latest, step=128)
        if order == 1:
            latest += bounced
        total += latest
        # Cell by cell, so that a dim room beside a sunlit yard is not cut short.
        if order > 1 and (latest <= STABLE * total).mean() > 0.99:
            break
    return total


class _Trace:
    def __init__(
        self, texels: Texels, lights: Lights, settings: Settings, seed: int, workers: Workers
    ) -> None:
        self.texels, self.lights, self.settings = texels, lights, settings
        self.seed, self.workers = seed, workers
        self.blocks, self.preset = blocks(texels.count), PRESETS[settings.quality]
        self.bounces = MOST_BOUNCES if settings.bounces is None else settings.bounces
        self.layers, self.leans = len(lights.layers.names), settings.directional or settings.bump
        self.exitance = workers.call(_core.exitance, texels.handle, self.layers)
        self.coarse_rays = max(self.preset.coarse_rays, min(settings.rays or 0, 256))

    def each_block(self, rays: int) -> Array:
        return np.full(self.blocks, rays, np.int32)

    def new_term(self, leans: bool) -> _Term:
        count = self.texels.count
        return _Term(
            self.texels.new_term(),
            np.empty((count, self.layers, 4), np.float32) if self.layers else None,
            np.empty((count, 3, 4), np.float32) if leans and self.leans else None,
        )

    def direct(
        self,
        lights: _core.LightsHandle,
        rays: int | Array,
        with_live: bool,
        term: _Term | None = None,
    ) -> _Term:
        """The key lamps' light for a number of rays; the rest's for a number for each block."""
        term = term or self.new_term(leans=True)
        sampling = PICK_RATIO, with_live, self.seed
        self.workers.run(
            _core.direct, self.blocks, self.texels.handle, lights, sampling, rays, term
        )
        return term

    def pick_enough(
        self, lights: _core.LightsHandle, picked: _Term, tried: int, budget: Budget
    ) -> Array:
        """Redo a term of `tried` picks where it is too noisy. Returns each block's picks."""
        spread = blur(self.texels, budget.room, [picked.total], [Pass(1)], self.workers)[0]
        more = budget.picks(spread, tried)
        self.direct(lights, more, True, picked)
        return np.maximum(more, tried)

    def take_hotspots(self, budget: Budget) -> _Term | None:
        """Take any hot spots out of the exitance, and return the light that they give."""
        levels = hotspots.ceilings(self.exitance, self.texels.count) if self.bounces else None
        if levels is None:
            return None
        lights = self.workers.call(_core.hotspots, self.exitance, levels)
        # A shade hides most of them, so a few picks may all miss.
        tried = max(self.preset.lamp_rays // 3, (self.settings.rays or 0) // 8, 2)
        picked = self.direct(lights, self.each_block(tried), True)
        self.pick_enough(lights, picked, tried, budget)
        picked.total[:, 3] *= HOT_NOISE
        if picked.layers is not None:
            picked.layers[..., 3] *= HOT_NOISE
        return picked

    def gathering(self, bounces: int) -> tuple[int, float, float, int]:
        return bounces, PICK_RATIO, self.settings.ao_distance, self.seed

    def set_exitance(self, direct: _Term, light: Array | None, *split: Array | None) -> None:
        """Let gather rays read the light of shadow rays, plus the coarse `light` if any."""
        run = self.workers.run
        run(_core.set_exitance, self.blocks, self.exitance, direct.total, light, step=2048)
        if self.layers:
            given = direct.layers, light, *split
            run(_core.set_exitance_layers, self.blocks, self.exitance, *given, step=256)

    def coarse(self, direct: _Term) -> _Coarse:
        texels, workers = self.texels, self.workers
        size = max(CELL_TEXELS, texels.count // MOST_CELLS)
        cache, count, cells = workers.call(
            _core.cache, texels.handle, texels.links, size, self.coarse_rays
        )
        total, layers = (tuple(np.empty((2, count, n, 3), np.float32)) for n in (1, self.layers))
        room, variance = np.empty((2, count), np.float32)
        gathering = self.gathering(max(self.bounces - 1, min(self.bounces, 1)))
        self.set_exitance(direct, None, None, None)
        workers.run(
            _core.trace_cache, blocks(count), cache, self.exitance, self.lights.handle, gathering,
            total, layers, room,
        )  # fmt: skip
        light = _solve(cache, total[0], total[1], self.bounces, workers)[:, 0]
        workers.run(_core.cache_noise, blocks(count), cache, light, variance, step=128)
        shares = None
        if self.layers:
            shares = _shares(_solve(cache, layers[0], layers[1], self.bounces, workers))
        room, spread = room.take(cells), np.column_stack([light, variance]).take(cells, axis=0)
        level = round(np.log2(size) / 2)
        near, wide = ([Pass(level + step, least_room=2 ** (level + 2))] for step in (-1, 1))
        spread = blur(texels, room, [spread], near, workers)[0]
        # Few rays may miss a small window in many cells running, and so see no noise there.
        spread[:, 3] = blur(texels, room, [spread], wide, workers)[0][:, 3]
        return _Coarse(spread, room, cells, shares)

    def gather(self, coarse: _Coarse, rays: Array) -> tuple[_Term, _Term, Array]:
        workers = self.workers
        found, bounced = self.new_term(leans=False), self.new_term(leans=True)
        unoccluded = np.empty(self.texels.count, np.float32)
        workers.run(
            _core.bounce, self.blocks, self.exitance, self.lights.handle,
            self.gathering(self.bounces), rays, coarse.light, found, bounced, unoccluded,
        )  # fmt: skip
        return found, bounced, unoccluded[:, None]


def trace(
    texels: Texels, lights: Lights, settings: Settings, earlier: int, workers: Workers
) -> Terms:
    """Trace all light, with other rays than a number of `earlier` traces had."""
    seed = (settings.seed * 0x9E3779 % 0xFFFFFD * 256 + earlier) % 2**32
    job = _Trace(texels, lights, settings, seed, workers)
    lamp_rays = settings.direct_rays or job.preset.lamp_rays
    tried = settings.direct_rays or min(TRIAL_PICKS, lamp_rays)
    sources, picks = lights.handle, job.each_block(tried)
    with workers.stage("direct"):
        direct = lamps = job.direct(sources, lamp_rays, True)
        if lights.has_picks:
            direct = lamps.plus(picked := job.direct(sources, picks, True))
    with workers.stage("bounce"):
        coarse = job.coarse(direct)
        room = coarse.room
        budget = Budget(texels, (direct.total, coarse.light), room, job.preset, workers)
    with workers.stage("direct"):
        if lights.has_picks and not settings.direct_rays:
            picks = job.pick_enough(sources, picked, tried, budget)
            direct = lamps.plus(picked)
        shadowed = direct
        if lights.has_live:
            shadowed = job.direct(sources, lamp_rays, False)
            if lights.has_picks:
                shadowed = shadowed.plus(job.direct(sources, picks, False))
    with workers.stage("bounce"):
        if settings.rays:
            rays = job.each_block(settings.rays)
        else:
            rays = budget.gather_rays(coarse.light, job.coarse_rays)
        job.set_exitance(direct, coarse.light, coarse.cells, coarse.shares)
        hot = job.take_hotspots(budget)
        found, bounced, unoccluded = job.gather(coarse, rays)
        bounced = bounced.plus(hot) if hot else bounced
    return Terms(
        shadowed.total, found.total, bounced.total, unoccluded,
        np.repeat(rays.astype(np.float32), _core.LANES)[: texels.count], room, 1,
        shadowed.layers, found.layers, bounced.layers, shadowed.leans, bounced.leans,
    )  # fmt: skip
