"""Direct light, then all bounces on a coarse level, then one gather at full detail.

The coarse level also tells how noisy each place is, and so how many rays it gets.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import _core, budget
from .arrays import Array
from .blur import Pass, blur
from .lighting import Lights
from .options import PRESETS, Settings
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


@dataclass(frozen=True)
class Terms:
    """The light at each texel, not blurred."""

    #: Direct light that shadow rays bring, and that gather rays find.
    shadowed: Array
    found: Array
    bounced: Array
    #: The share of gather rays that meet nothing near, in one column.
    unoccluded: Array
    #: How many gather rays it had, and how many texels away what they meet is.
    rays: Array
    room: Array
    #: How many traces were added up; each takes its own random numbers.
    traces: int = 1

    @property
    def mean_rays(self) -> int:
        """Gather rays for the average texel."""
        return round(float(self.rays.mean()))

    def __add__(self, other: Terms) -> Terms:
        # One large stratified set is worth more than its rays in small ones.
        weights = self.rays**budget.CONVERGENCE, other.rays**budget.CONVERGENCE
        share = weights[1] / (weights[0] + weights[1])
        # Variances, in the last column, go with the square of the weight.
        own, new = (np.stack([w, w, w, w * w], 1) for w in (1 - share, share))
        return Terms(
            self.shadowed * own + other.shadowed * new,
            self.found * own + other.found * new,
            self.bounced * own + other.bounced * new,
            self.unoccluded * own[:, :1] + other.unoccluded * new[:, :1],
            self.rays + other.rays,
            self.room,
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


class _Trace:
    def __init__(
        self, texels: Texels, lights: Lights, settings: Settings, seed: int, workers: Workers
    ) -> None:
        self.texels, self.lights, self.settings = texels, lights, settings
        self.seed, self.workers = seed, workers
        self.blocks, self.preset = blocks(texels.count), PRESETS[settings.quality]
        self.bounces = MOST_BOUNCES if settings.bounces is None else settings.bounces
        self.coarse_rays = max(self.preset.coarse_rays, min(settings.rays or 0, 256))

    def each_block(self, rays: int) -> Array:
        return np.full(self.blocks, rays, np.int32)

    def direct(self, rays: int | Array, with_live: bool, term: Array | None = None) -> Array:
        """The key lamps' light for a number of rays; the rest's for a number for each block."""
        term = self.texels.new_term() if term is None else term
        sampling = PICK_RATIO, with_live, self.seed
        self.workers.run(
            _core.direct, self.blocks, self.texels.handle, self.lights.handle, sampling, rays, term
        )
        return term

    def gathering(self, bounces: int) -> tuple[int, float, float, int]:
        return bounces, PICK_RATIO, self.settings.ao_distance, self.seed

    def coarse(self, direct: Array) -> tuple[Array, Array]:
        """For each texel: the light that gather rays bring it, with its variance; and its room."""
        texels, workers = self.texels, self.workers
        size = max(CELL_TEXELS, texels.count // MOST_CELLS)
        cache, count, cells = workers.call(
            _core.cache, texels.handle, texels.links, size, self.coarse_rays
        )
        found, bounced = np.empty((2, count, 3), np.float32)
        room, variance = np.empty((2, count), np.float32)
        gathering = self.gathering(max(self.bounces - 1, min(self.bounces, 1)))
        workers.run(
            _core.trace_cache,
            blocks(count),
            cache,
            self.lights.handle,
            gathering,
            direct,
            found,
            bounced,
            room,
        )
        light = _solve(cache, found, bounced, self.bounces, workers)
        workers.run(_core.cache_noise, blocks(count), cache, light, variance, step=128)
        room, spread = room.take(cells), np.column_stack([light, variance]).take(cells, axis=0)
        level = round(np.log2(size) / 2)
        near, wide = (
            [Pass(level - 1, least_room=2 ** (level + 2))],
            [Pass(level + 1, least_room=2 ** (level + 2))],
        )
        spread = blur(texels, room, [spread], near, workers)[0]
        # Few rays may miss a small window in many cells running, and so see no noise there.
        spread[:, 3] = blur(texels, room, [spread], wide, workers)[0][:, 3]
        return spread, room

    def gather(self, direct: Array, coarse: Array, rays: Array) -> tuple[Array, Array, Array]:
        workers, count = self.workers, self.texels.count
        exitance = workers.call(_core.exitance, self.texels.handle)
        workers.run(_core.set_exitance, self.blocks, exitance, direct, coarse, step=2048)
        outputs = self.texels.new_term(), self.texels.new_term(), np.empty(count, np.float32)
        workers.run(
            _core.bounce,
            self.blocks,
            exitance,
            self.lights.handle,
            self.gathering(self.bounces),
            rays,
            coarse,
            *outputs,
        )
        return outputs[0], outputs[1], outputs[2][:, None]


def trace(texels: Texels, lights: Lights, settings: Settings, seed: int, workers: Workers) -> Terms:
    """Trace all light."""
    job = _Trace(texels, lights, settings, seed, workers)
    lamp_rays = settings.direct_rays or job.preset.lamp_rays
    picks = job.each_block(settings.direct_rays or TRIAL_PICKS)
    with workers.stage("direct"):
        direct = lamps = job.direct(lamp_rays, True)
        if lights.has_picks:
            direct = lamps + (picked := job.direct(picks, True))
    with workers.stage("bounce"):
        coarse, room = job.coarse(direct)
        level = budget.levels(direct, coarse)
    with workers.stage("direct"):
        if lights.has_picks and not settings.direct_rays:
            spread = blur(texels, room, [picked], [Pass(1)], workers)[0]
            more = budget.picks(spread[:, 3], level, TRIAL_PICKS, job.preset)
            direct, picks = lamps + job.direct(more, True, picked), np.maximum(more, picks)
        shadowed = direct
        if lights.has_live:
            shadowed = job.direct(lamp_rays, False) + (
                job.direct(picks, False) if lights.has_picks else 0
            )
    with workers.stage("bounce"):
        if settings.rays:
            rays = job.each_block(settings.rays)
        else:
            rays = budget.gather_rays(coarse[:, 3], level, room, job.coarse_rays, job.preset)
        gathered = job.gather(direct, coarse, rays)
    return Terms(
        shadowed, *gathered, np.repeat(rays.astype(np.float32), _core.LANES)[: texels.count], room
    )
