"""Light-contribution volumes: a moving object's glow and shadow on the lightmap around it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, finite
from ..errors import BakeError
from ..preview import Camera
from ..workers import Workers
from .probe import in_world
from .transfer import Transfer

if TYPE_CHECKING:
    from ..result import Result

#: The side of the view that lights the object's parts.
SIDE = 24


class Volume:
    """What one object does to a baked scene's lightmap, wherever it is put."""

    def __init__(self, result: Result, transfer: Transfer) -> None:
        self._result, self._transfer = result, transfer
        self._baked, self._receivers = result._baked, result._baked.receivers

    @property
    def reach(self) -> float:
        """How far from the object's middle the light changes, in metres."""
        return self._transfer.shape[2]

    def apply(self, transform: ArrayLike) -> Relit:
        """The lightmap with the object at a 4 x 4 `transform`, which replaces its own.

        It may move, turn, mirror and evenly scale the object, but not stretch it.
        """
        matrix = finite("transform", transform, (4, 4), dtype=float)
        baked, kept = self._baked, self._transfer
        axes = (matrix[:3, :3] / kept.scale).T
        size = float(np.linalg.norm(axes) / np.sqrt(3))
        if not size > 1e-9 or np.abs(axes @ axes.T / size**2 - np.eye(3)).max() > 0.02:
            raise BakeError("transform must not stretch, shear or flatten the object of a volume")
        centre = in_world(baked, matrix[:3, 3] + kept.centre @ axes)
        placing = np.array([centre, *axes / size], np.float32)
        around = _core.probe_view(baked.handle, baked.in_the_open(centre), SIDE, False)
        volume = kept.shape, kept.factors, kept.silhouettes, kept.parts, kept.areas
        changed = _core.apply_volume(
            baked.handle, self._receivers, baked.shadowed, volume, placing, size, *around
        )
        return Relit(*changed, self, placing, size)

    def __repr__(self) -> str:
        return f"<Volume of {self._transfer.world.objects[0].name!r}, reaching {self.reach:.3g} m>"


@dataclass(frozen=True, eq=False, repr=False)
class Relit:
    """The part of a lightmap that a moving object changes."""

    #: (n,): rows of `lightmap.reshape(-1, 3)`, padding included.
    pixels: Array
    #: (n, 3): their light with the object there.
    light: Array
    _volume: Volume
    _placing: Array
    _size: float

    @cached_property
    def lightmap(self) -> Array:
        """A copy of the whole lightmap, with those pixels changed."""
        lightmap = self._volume._baked.lightmap.copy()
        lightmap.reshape(-1, 3)[self.pixels] = self.light
        return lightmap

    def preview(self, camera: Camera | None = None, width: int = 960, height: int = 600) -> Array:
        """As `Result.preview`, with this lightmap, and with the object lit by a probe."""
        result, world = self._volume._result, self._volume._transfer.world
        centre, axes = self._placing[0], self._placing[1:]
        probe = result.probe(centre + self._volume._baked.world.centre, lamps=True)
        with Workers(result.settings.threads) as workers:
            view = replace(result._view(workers), lightmap=self.lightmap)

            def draw(eye: Array, rays: Array, radiance: Array) -> None:
                start, along = axes @ (eye - centre) / self._size, rays @ axes.T
                hits, distances = world.cast(workers, start, along)
                shown = hits >= 0
                beyond = view.texels.world.cast(workers, eye, rays[shown])[1]
                # A viewer does not draw the backs of walls.
                shown[shown] = (beyond < 0) | (np.abs(distances[shown]) * self._size < beyond)
                points = (start + along[shown] * np.abs(distances[shown, None])).astype(np.float32)
                found = _core.finishes(world.tracer(workers), hits[shown], points)
                radiance[shown] = found[:, 2] + found[:, 1] * probe.light(found[:, 0] @ axes)

            return view.picture(camera or view.cameras()[0], width, height, draw)

    def __repr__(self) -> str:
        return f"<Relit: {len(self.pixels):,} pixels>"
