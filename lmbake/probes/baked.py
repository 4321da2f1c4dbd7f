"""A finished bake, as the core needs it to tell the light at any point."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from ..arrays import Array
from ..texels import blocks
from ..workers import Workers

if TYPE_CHECKING:
    from ..result import Result

#: How far outside a solid a buried probe is put, in metres; less in a scene under 5 m wide.
CLEARANCE = 0.05


class Baked:
    """Points are in the world's coordinates: the scene's, less `world.centre`."""

    def __init__(self, result: Result) -> None:
        stage, settings = result._stage, result.settings
        layers, self._texels = stage.lights.layers, stage.texels.handle
        self.world, self.lightmap = stage.texels.world, np.ascontiguousarray(result.lightmap)
        #: For each texel, the light that its shadow rays brought.
        self.shadowed = result._terms.shadowed
        with Workers(settings.threads) as workers:
            self.tracer = self.world.tracer(workers)
            # The backs of cards, on pages after the real ones, show what their fronts do.
            term, pixels = stage.texels.new_term(), _core.pixels(self._texels)
            term[:, :3] = self.lightmap.reshape(-1, 3).take(pixels, axis=0, mode="wrap")
            exitance = workers.call(_core.exitance, self._texels, 0)
            workers.run(_core.set_exitance, blocks(len(term)), exitance, term, None, step=2048)
        tints = layers.colors(settings.mix) if layers.names else np.ones((1, 3), np.float32)
        gain = np.float32(2**settings.exposure * settings.direct_strength)
        self.handle = _core.baked(exitance, stage.lights.handle, self.lightmap, tints * gain)
        self.width = max(float(np.ptp(self.world.positions, axis=0).max()), 1e-9)

    @cached_property
    def receivers(self) -> _core.ReceiversHandle:
        """What finds the texels near a point."""
        return _core.receivers(self._texels)

    def in_the_open(self, point: Array) -> Array:
        """The point, or if it is inside a solid the nearest open place outside of that."""
        points = np.array([point], np.float32)
        _core.escape(self.tracer, points, min(CLEARANCE, self.width / 100), np.inf, 0, 1)
        return points[0]
