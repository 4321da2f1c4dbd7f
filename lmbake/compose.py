"""From traced terms to finished atlases."""

from dataclasses import dataclass

import numpy as np

from . import _core
from .arrays import Array
from .blur import blur, passes_for
from .options import Settings
from .texels import Texels
from .tracing import Terms
from .workers import Workers


@dataclass(frozen=True)
class Maps:
    """Atlases of shape (atlases, size, size, 3)."""

    direct: Array
    indirect: Array


def _occlusion(texels: Texels, terms: Terms, settings: Settings, workers: Workers) -> Array:
    term = np.repeat(terms.unoccluded, 4, axis=1)
    term[:, 3] *= (1 - term[:, 3]) / terms.rays**1.5
    return blur(texels, terms.room, [term], passes_for(settings.blur_indirect), workers)[0]


def _atlases(texels: Texels, values: Array, shown: Array | None, channels: int) -> Array:
    values = values if shown is None else values.take(shown, axis=0)
    return _core.compose(texels.seams, values, channels)[: texels.atlases]


def _shown(texels: Texels, *terms: Array) -> Array | None:
    """For each texel the one that it shows: on a card, that of the brighter side."""
    if not texels.has_cards:
        return None
    return _core.sides(texels.handle, sum(terms[1:], terms[0]), texels.atlases)


def light_maps(texels: Texels, terms: Terms, settings: Settings, workers: Workers) -> Maps:
    """Blur each term by its own amount, then pad the charts and stitch the seams."""
    with workers.stage("blur"):
        # The two parts of direct light stay apart, so that the sky's noise is no licence to blur
        # the sun's shadows.
        parts = [terms.shadowed, terms.found, terms.bounced]
        radii = settings.blur_direct, settings.blur_direct, settings.blur_indirect
        for radius in dict.fromkeys(radii):
            alike = [i for i in range(3) if radii[i] == radius]
            blurred = blur(
                texels, terms.room, [parts[i] for i in alike], passes_for(radius), workers
            )
            for i, term in zip(alike, blurred, strict=True):
                parts[i] = term
        direct, indirect = parts[0] + parts[1], parts[2]
        if settings.ao_strength:
            closed = 1 - _occlusion(texels, terms, settings, workers)[:, :1]
            indirect = indirect * (1 - np.float32(settings.ao_strength) * closed)
    with workers.stage("compose"):
        shown = _shown(texels, direct, indirect)
        calls = (workers.start(_atlases, texels, term, shown, 3) for term in (direct, indirect))
        maps = workers.finish(*calls)
        for image in maps if settings.exposure else ():
            image *= np.float32(2**settings.exposure)
    return Maps(*maps)


def occlusion_map(texels: Texels, terms: Terms, settings: Settings, workers: Workers) -> Array:
    """Atlases of shape (atlases, size, size): 1 in the open, 0 where all is closed in."""
    shown = _shown(texels, terms.shadowed, terms.found, terms.bounced)
    values = _occlusion(texels, terms, settings, workers)
    return workers.call(_atlases, texels, values, shown, 1)[..., 0].clip(0, 1)
