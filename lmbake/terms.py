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

    def plus(self, other: Terms, in_proportion: bool) -> Terms:
        """The mean. Shadow rays are `in_proportion` to gather rays, or alike in all traces."""
        # One large stratified set is worth more than its rays in small ones.
        own, new = self.rays**budget.CONVERGENCE, other.rays**budget.CONVERGENCE
        gathered = new / (own + new)
        even = np.full_like(gathered, other.traces / (self.traces + other.traces))
        shadowed = gathered if in_proportion else even

        def mean(name: str) -> Any:
            first, second = getattr(self, name), getattr(other, name)
            if first is None:
                return None
            share = shadowed if name.startswith("shadowed") else gathered
            share = share.reshape(-1, *[1] * (first.ndim - 1))
            mixed = first + (second - first) * share
            if name.removesuffix("_layers") in LIGHT:
                # Variances go with the square of the weight.
                mixed[..., 3:] = first[..., 3:] * (1 - share) ** 2 + second[..., 3:] * share**2
            return mixed

        summed = {
            "rays": self.rays + other.rays,
            "room": self.room,
            "traces": self.traces + other.traces,
        }
        return Terms(**summed, **{name: mean(name) for name in vars(self) if name not in summed})  # type: ignore[arg-type]
