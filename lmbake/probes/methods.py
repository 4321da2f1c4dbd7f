"""What a `Result` offers for moving objects. A plain bake imports none of the rest."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import BakeError
from ..options import Settings
from ..scene import Mesh, Object, Scene
from ..workers import Workers

if TYPE_CHECKING:
    from ..result import Result
    from .baked import Baked
    from .grid import ProbeGrid
    from .probe import Probe
    from .volume import Volume


class ProbeMethods:
    """The part of `Result` that lights moving objects."""

    scene: Scene
    settings: Settings

    @cached_property
    def _baked(self) -> Baked:
        from .baked import Baked

        return Baked(cast("Result", self))

    def _object(self, item: Object | Mesh | str) -> Object:
        if isinstance(item, Object | Mesh):
            return Object(item) if isinstance(item, Mesh) else item
        if not isinstance(item, str):
            raise TypeError(f"expected an Object, a Mesh or a name, not {type(item).__name__}")
        found = [each for each in self.scene.objects if each.name == item]
        if len(found) != 1:
            raise BakeError(f"the scene has {len(found)} objects named {item!r}, not one")
        return found[0]

    def probe(
        self, position: ArrayLike, *, side: int = 32, weighting: str = "cosine", lamps: bool = False
    ) -> Probe:
        """The light at a point: a cube view of `side` pixels a face, and its blur.

        It holds sky, emitters and bounces, to be added to an object's light from lamps; with
        `lamps` it holds the baked lamps too. A `weighting` of "even" blurs without the cosine. From
        inside a solid, the view is taken just outside of that.
        """
        from .probe import Probe

        return Probe(self._baked, position, side, weighting, lamps)

    def vertex_light(self, item: Object | Mesh | str) -> Array:
        """(vertices, 3): all the light at an object's vertices, each from a view of its own.

        The object, given as such or by name, shades itself if it was part of the bake.
        """
        from .vertices import vertex_light

        with Workers(self.settings.threads) as workers:
            return vertex_light(self._baked, self._object(item), workers)

    def probe_grid(self, spacing: float | None = None) -> ProbeGrid:
        """The grid of probes that `save` stores with `probes=True`."""
        from .placing import make_grid

        settings = (
            replace(self.settings, probe_spacing=spacing) if spacing is not None else self.settings
        )
        with Workers(settings.threads) as workers:
            return make_grid(self._baked, settings.probe_spacing, workers)

    def volume(self, item: Object | Mesh | str) -> Volume:
        """Precompute the glow and shadow of an object that is not in the bake, to move it about."""
        from .transfer import make_transfer
        from .volume import Volume

        result, item = cast("Result", self), self._object(item)
        if (
            item in self.scene.objects
            and result._stage.in_world[self.scene.objects.index(item)] >= 0
        ):
            raise BakeError(
                f"object {item.name!r} is baked in; to move it, bake with volume={item.name!r}"
            )
        with Workers(self.settings.threads) as workers:
            return Volume(result, make_transfer(item, workers))
