"""Sorts the sources of light into the layers that are baked apart."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .arrays import Array, distinct
from .lamps import Lamp, Sun
from .roles import matches, names_of
from .values import REST
from .world import World


@dataclass(frozen=True, eq=False)
class Layers:
    """The layers' names, none for a plain bake, and the number of each source's layer."""

    names: tuple[str, ...] = ()
    lamps: list[int] = field(default_factory=list)
    sky: int = 0
    triangles: Array | None = None
    #: The patterns that match no source.
    unmatched: tuple[str, ...] = ()

    def colors(self, mix: tuple[tuple[str, tuple[float, ...]], ...]) -> Array:
        """(layers, 3): what each is multiplied by."""
        given = dict(mix)
        return np.array([given.get(name, (1, 1, 1)) for name in self.names], np.float32)


def sort_sources(
    patterns: tuple[tuple[str, str], ...], lamps: list[Lamp], sky: Array, world: World
) -> Layers:
    """Give each source to the last layer that has a pattern for it, or else to the rest."""
    if not patterns:
        return Layers(lamps=[0] * len(lamps))
    glows, count = world.by_material(lambda material: material.glows), len(world.materials)
    keys = world.owners[glows].astype(np.int64) * count + world.material_ids[glows]
    emitters = distinct(keys)
    sources = [
        *((lamp.name, "sun") if isinstance(lamp, Sun) else (lamp.name,) for lamp in lamps),
        *(
            (*names_of(world.objects[key // count]), world.materials[key % count].name)
            for key in emitters.tolist()
        ),
        *([("sky",)] if sky.any() else []),
    ]
    chosen, unmatched = [REST] * len(sources), []
    for name, pattern in patterns:
        found = [number for number, names in enumerate(sources) if matches(names, pattern)]
        unmatched += [] if found else [pattern]
        for number in found:
            chosen[number] = name
    names = tuple(dict.fromkeys([name for name, _ in patterns] + chosen))
    numbers = [names.index(name) for name in chosen]
    triangles = np.zeros(len(glows), np.int32)
    triangles[glows] = np.take(numbers, len(lamps) + np.searchsorted(emitters, keys))
    sky_layer = numbers[-1] if sky.any() else 0
    return Layers(names, numbers[: len(lamps)], sky_layer, triangles, tuple(unmatched))
