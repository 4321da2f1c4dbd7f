"""Direct light, then all bounces on a coarse level, then one gather at full detail."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import _core
from .arrays import Array
from .blur import FULL, blur
from .options import Settings
from .texels import Texels, blocks
from .workers import Workers

#: Texels in a cell of the coarse level, at least; and the most cells that a bake should have.
CELL_TEXELS = 16
MOST_CELLS = 50_000
#: The share of the light that bounces "until stable" may leave out.
STABLE = 1e-3
MOST_BOUNCES = 1000


@dataclass(frozen=True)
class Terms:
    """The light at each texel, not blurred, from some number of rays."""

    #: Direct light that shadow rays bring, and that gather rays find.
    shadowed: Array
    found: Array
    bounced: Array
    #: The share of gather rays that meet nothing near, in one column.
    unoccluded: Array
    rays: int
    #: How many traces were added up; each takes its own random numbers.
    traces: int = 1

    def __add__(self, other: "Terms") -> "Terms":
        share = other.rays / (self.rays + other.rays)
        # Variances, in the last column, go with the square of the weight.
        own, new = (np.array([w, w, w, w * w], np.float32) for w in (1 - share, share))
        return Terms(
            self.shadowed * own + other.shadowed * new,
            self.found * own + other.found * new,
            self.bounced * own + other.bounced * new,
            self.unoccluded * own[0] + other.unoccluded * new[0],
            self.rays + other.rays,
            self.traces + other.traces,
        )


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


def _exitance(
    texels: Texels,
    lights: _core.LightsHandle,
    direct: Array,
    gather: tuple[int, int, float, float, int],
    workers: Workers,
) -> Array:
    """The light that leaves each texel, which is what gather rays read."""
    rays, bounces, ratio, distance, seed = gather
    size = max(CELL_TEXELS, texels.count // MOST_CELLS)
    rays = min(max(rays, 16), 256)
    cache, count, cells = workers.call(_core.cache, texels.handle, texels.links, size, rays)
    found, bounced = np.empty((2, count, 3), np.float32)
    coarse = rays, bounces - 1, ratio, distance, seed
    workers.run(_core.trace_cache, blocks(count), cache, lights, coarse, direct, found, bounced)
    light = np.zeros((count, 4), np.float32)
    light[:, :3] = _solve(cache, found, bounced, bounces, workers)
    spread = blur(texels, light.take(cells, axis=0), [(1, FULL, 0)], workers)
    exitance = texels.new_term()
    workers.run(
        _core.exitance, blocks(texels.count), texels.handle, direct, spread, exitance, step=2048
    )
    return exitance


def trace(
    texels: Texels,
    lights: _core.LightsHandle,
    has_live: bool,
    settings: Settings,
    seed: int,
    workers: Workers,
) -> Terms:
    """Trace all light. `has_live` says whether some lamps are baked only for their bounces."""
    rays, direct_rays = settings.ray_counts
    picks, count = -(-direct_rays // 2), blocks(texels.count)
    bounces = MOST_BOUNCES if settings.bounces is None else settings.bounces
    gather = rays, bounces, picks / rays, settings.ao_distance, seed

    def direct(with_live: bool) -> Array:
        term = texels.new_term()
        sampling = direct_rays, picks, picks / rays, with_live, seed
        workers.run(_core.direct, count, texels.handle, lights, sampling, term)
        return term

    with workers.stage("direct"):
        shadowed = direct(False)
        reflected = direct(True) if has_live and bounces else shadowed
    with workers.stage("bounce"):
        exitance = _exitance(texels, lights, reflected, gather, workers) if bounces else shadowed
        found, bounced = texels.new_term(), texels.new_term()
        unoccluded = np.empty(texels.count, np.float32)
        workers.run(
            _core.bounce, count, texels.handle, lights, gather, exitance, found, bounced, unoccluded
        )
    return Terms(shadowed, found, bounced, unoccluded[:, None], rays)
