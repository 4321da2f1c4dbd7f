"""Shares rays among blocks of texels, by how much their noise would show."""

import numpy as np

from . import _core
from .arrays import Array
from .options import Preset
from .texels import Texels, blocks
from .workers import Workers

#: As in csrc/budget.h.
CONVERGENCE = 1.3
#: A block with this need gets just the preset's noise.
USUAL_NEED = 0.0018
#: Rays go with this power of the need. At 0.43 the total error is least, at 0.77 all are even.
EVENNESS = 0.46
#: The factor between the numbers of gather rays that a block may get.
RAY_STEP = 1.5
#: How many texels' rays the blur pools. Shadow rays' light may change sharply in any room.
POOLED_RAYS, POOLED_PICKS = (4, 48), (8, 8)


class Budget:
    """Ray counts for texels whose light is about the sum of two terms."""

    def __init__(
        self,
        texels: Texels,
        light: tuple[Array, Array],
        room: Array,
        preset: Preset,
        workers: Workers,
    ) -> None:
        self.texels, self.light, self.room = texels, light, room
        self.preset, self.workers = preset, workers
        step = 1 + texels.count // 5000
        some = (light[0][::step, :3] + light[1][::step, :3]).mean(1)
        some = np.sort(some[some > 1e-4 * some.mean()])
        self.middle = max(float(some[len(some) // 2]), 1e-20) if len(some) else 1

    def _wanted(self, noisy: Array, tried: int, pooled: tuple[int, int]) -> Array:
        needs = np.empty(blocks(self.texels.count), np.float32)
        self.workers.run(
            _core.budget, len(needs), self.texels.handle, *self.light, noisy, self.room,
            (self.middle, tried, *pooled), needs, step=2048,
        )  # fmt: skip
        usual = (USUAL_NEED / self.preset.noise**2) ** (1 / CONVERGENCE)
        return usual * (needs / USUAL_NEED) ** EVENNESS

    def gather_rays(self, noisy: Array, tried: int) -> Array:
        """Rays for each block, from a term that had `tried` rays."""
        least, wanted = self.preset.least_rays, self._wanted(noisy, tried, POOLED_RAYS)
        # Neighbours' errors cancel only if they have the same number, so there are few to choose.
        steps = np.rint(np.log(wanted.clip(least) / least) / np.log(RAY_STEP))
        return np.rint(least * RAY_STEP**steps).clip(0, self.preset.most_rays).astype(np.int32)

    def picks(self, noisy: Array, tried: int) -> Array:
        """Shadow rays for each block; none where the `tried` ones are enough."""
        wanted = np.ceil(self._wanted(noisy, tried, POOLED_PICKS)).clip(
            0, self.preset.most_rays // 2
        )
        return np.where(wanted > 1.25 * tried, wanted, 0).astype(np.int32)
