"""What tracing gives: the light at each texel, before any blur."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import budget
from .arrays import Array

#: The terms that add up to a texel's light.
LIGHT = ("shadowed", "found", "bounced")


@dataclass(frozen=True)
class Terms:
    """Arrays with a row for each texel. A term has four columns: RGB, and its variance."""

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
    #: With layers, (texels, layers, 4): the terms that add up to each of the first three.
    shadowed_layers: Array | None = None
    found_layers: Array | None = None
    bounced_layers: Array | None = None
    #: For directional maps, (texels, 3, 4): which way the light of shadow rays, and all other
    #: light, comes from, as in csrc/lean.h.
    shadowed_leans: Array | None = None
    gathered_leans: Array | None = None

    @property
    def mean_rays(self) -> int:
        """Gather rays for the average texel."""
        return round(float(self.rays.mean()))

    def __add__(self, other: Terms) -> Terms:
        # One large stratified set is worth more than its rays in small ones.
        weights = self.rays**budget.CONVERGENCE, other.rays**budget.CONVERGENCE
        share = (weights[1] / (weights[0] + weights[1]))[:, None]
        plain = 1 - share, share
        # Variances go with the square of the weight.
        of_terms = [np.hstack([w, w, w, w * w]) for w in plain]

        def mean(name: str, weights: Any) -> Any:
            first, second = getattr(self, name), getattr(other, name)
            if first is None:
                return None
            own, new = (w if first.ndim == 2 else w[:, None] for w in weights)
            return first * own + second * new

        terms = [name + suffix for name in LIGHT for suffix in ("", "_layers")]
        return Terms(
            rays=self.rays + other.rays,
            room=self.room,
            traces=self.traces + other.traces,
            **{name: mean(name, of_terms) for name in terms},
            **{n: mean(n, plain) for n in ("unoccluded", "shadowed_leans", "gathered_leans")},
        )
