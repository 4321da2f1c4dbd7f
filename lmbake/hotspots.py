"""Whether a scene has hot spots, as in csrc/hotspots.h, and where they begin."""

from __future__ import annotations

import numpy as np

from . import _core
from .arrays import Array

#: They are at least this many times as bright as the mean texel, and at most this share of them.
CONTRAST, MOST_TEXELS = 10, 0.01
#: With less of the light than this, they are not worth their shadow rays.
LEAST_LIGHT = 0.025
SURVEYED = 50_000


def ceilings(exitance: _core.ExitanceHandle, texels: int) -> Array | None:
    """For the whole light and each layer, the exitance above which shadow rays should find it."""
    levels = _core.exitance_levels(exitance, texels // SURVEYED | 1)
    means, rank = levels.mean(0, dtype=float), -1 - int(MOST_TEXELS * len(levels))
    tops = np.maximum(CONTRAST * means, np.partition(levels, rank, axis=0)[rank])
    hot = (levels - tops).clip(0).mean(0) > LEAST_LIGHT * means
    return np.where(hot, tops, np.inf).astype(np.float32) if hot.any() else None
