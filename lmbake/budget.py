"""Shares rays among blocks of texels, so that the noise that is left is about even."""

from typing import Any

import numpy as np

from . import _core
from .arrays import Array
from .options import Preset

#: Stratified rays lower the variance with about this power of their number.
CONVERGENCE = 1.3
#: The factor between the numbers of gather rays that a block may get.
RAY_STEP = 1.5
#: Noise shows less in the dark: it is measured against the light plus this share of the median.
DARKNESS = 0.25
#: The blur pools one texel's rays for each square texel of room, within these bounds.
LEAST_POOLED, MOST_POOLED = 3, 48
#: The same for shadow rays, whose light may change sharply however much room there is.
POOLED_PICKS = 8


def levels(*terms: Array) -> Array:
    """What noise is measured against at each texel, given all of its light."""
    light: Any = sum(term[:, 0] + term[:, 1] + term[:, 2] for term in terms) / np.float32(3)
    some = light[:: 1 + len(light) // 5000]
    some = np.sort(some[some > 1e-4 * some.mean()])
    return light + np.float32(DARKNESS * some[len(some) // 2] if len(some) else 1)


def _share(variance: Array, level: Array, tried: int, pooled: Array | int, noise: float) -> Array:
    wanted = (
        (np.sqrt(variance) / (level * np.float32(noise))) ** np.float32(2 / CONVERGENCE)
        * tried
        / pooled
    )
    wanted = np.pad(wanted, (0, -len(wanted) % _core.LANES), "edge")
    return np.ceil(
        np.nan_to_num(
            wanted.reshape(-1, _core.LANES) @ np.full(_core.LANES, 1 / _core.LANES, np.float32)
        )
    )


def gather_rays(variance: Array, level: Array, room: Array, tried: int, preset: Preset) -> Array:
    """Rays for each block, from each texel's variance with `tried` rays."""
    pooled = (room**2).clip(LEAST_POOLED, MOST_POOLED)
    wanted = _share(variance, level, tried, pooled, preset.noise)
    # Neighbours' errors cancel only if they have the same number, so there are few to choose from.
    steps = np.rint(np.log(wanted.clip(preset.least_rays) / preset.least_rays) / np.log(RAY_STEP))
    return np.rint(preset.least_rays * RAY_STEP**steps).clip(0, preset.most_rays).astype(np.int32)


def picks(variance: Array, level: Array, tried: int, preset: Preset) -> Array:
    """Shadow rays for each block; none where the `tried` ones are enough."""
    wanted = _share(variance, level, tried, POOLED_PICKS, preset.noise)
    return np.where(wanted > 1.25 * tried, wanted.clip(0, preset.most_rays // 2), 0).astype(
        np.int32
    )
