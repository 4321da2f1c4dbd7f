"""From traced terms to finished atlases. What other settings leave the same is made only once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from . import _core, curves, directional
from .arrays import Array
from .blur import Pass, blur, passes_for
from .layers import Layers
from .options import Settings
from .terms import LIGHT, Terms
from .texels import Texels
from .workers import Workers

T = TypeVar("T")
#: For each part's name: the settings that it was made with, and the part.
Parts = dict[str, tuple[Any, Any]]


class Composer:
    """Makes the atlases of some terms for one choice of settings."""

    def __init__(
        self, texels: Texels, terms: Terms, layers: Layers, settings: Settings, made: Parts
    ) -> None:
        self.texels, self.terms, self.layers = texels, terms, layers
        self.settings, self._made = settings, dict(made)

    def changed(self, settings: Settings) -> Composer:
        """One for other settings, which starts from the parts that this one has."""
        return Composer(self.texels, self.terms, self.layers, settings, self._made)

    def _part(self, name: str, key: Any, make: Callable[[], T]) -> T:
        if name not in self._made or self._made[name][0] != key:
            self._made[name] = key, make()
        return self._made[name][1]

    def _shown(self, workers: Workers) -> Array | None:
        """For each texel the one that it shows: on a card, that of the brighter side."""
        texels, terms = self.texels, self.terms

        def choose() -> Array:
            light = [terms.shadowed + terms.found + terms.bounced]
            light = blur(texels, terms.room, light, [Pass(0), Pass(0), Pass(1)], workers)
            return _core.sides(texels.handle, light[0], texels.atlases)

        return self._part("shown", (), choose) if texels.has_cards else None

    def atlases(self, values: list[Array], channels: int, workers: Workers) -> list[Array]:
        """Padded and stitched atlases of the first `channels` of each array's texels."""
        texels, shown = self.texels, self._shown(workers)

        def make(each: Array) -> Array:
            each = each if shown is None else each.take(shown, axis=0)
            return _core.compose(texels.seams, each, channels)[: texels.atlases]

        return workers.finish(*(workers.start(make, each) for each in values))

    def _term(self, name: str, workers: Workers) -> Array:
        """One of the terms in LIGHT, with its layers mixed."""
        total = getattr(self.terms, name)
        if not self.settings.mix:
            return total
        layers, mixed = getattr(self.terms, name + "_layers"), self.texels.new_term()
        colors = self.layers.colors(self.settings.mix)
        workers.run(_core.mix, len(total), total, layers, colors, mixed, step=16384)
        return mixed

    def blurred(self, terms: dict[str, Array], workers: Workers) -> dict[str, Array]:
        """Terms by their names in LIGHT, each blurred by its own amount."""
        settings = self.settings
        done: dict[str, Array] = {}
        radii = {
            name: settings.blur_indirect if name == "bounced" else settings.blur_direct
            for name in terms
        }
        for radius in dict.fromkeys(radii.values()):
            alike = [name for name in terms if radii[name] == radius]
            given = [terms[name] for name in alike]
            made = blur(self.texels, self.terms.room, given, passes_for(radius), workers)
            done |= dict(zip(alike, made, strict=True))
        return done

    def _plain(self, workers: Workers) -> tuple[Array, Array]:
        """The direct and the indirect light, at a strength of 1."""
        settings, made = self.settings, self._made
        keys = {
            "direct": (settings.blur_direct, settings.mix),
            "indirect": (settings.blur_indirect, settings.mix),
        }
        # The two parts of direct light stay apart, so that the sky's noise is no licence to blur
        # the sun's shadows.
        sources = {"direct": ["shadowed", "found"], "indirect": ["bounced"]}
        stale = [name for name in keys if name not in made or made[name][0] != keys[name]]
        with workers.stage("blur"):
            given = {term: self._term(term, workers) for name in stale for term in sources[name]}
            terms = self.blurred(given, workers)
            if "found" in terms and self.terms.shadowed_leans is not None:
                made["shadowed"] = keys["direct"], terms["shadowed"]
            if "found" in terms:
                terms["shadowed"] = terms["shadowed"] + terms.pop("found")
        with workers.stage("compose"):
            images = self.atlases([terms[sources[name][0]] for name in stale], 3, workers)
        made |= {name: (keys[name], image) for name, image in zip(stale, images, strict=True)}
        return made["direct"][1], made["indirect"][1]

    def occlusion(self, workers: Workers) -> Array:
        """(atlases, size, size): 1 in the open, 0 where all is closed in."""
        terms, radius = self.terms, self.settings.blur_indirect

        def make() -> Array:
            term = np.repeat(terms.unoccluded, 4, axis=1)
            term[:, 3] *= (1 - term[:, 3]) / terms.rays**1.5
            values = blur(self.texels, terms.room, [term], passes_for(radius), workers)
            return self.atlases(values, 1, workers)[0][..., 0].clip(0, 1)

        return self._part("occlusion", radius, make)

    def _graded(self, direct: Array, indirect: Array, workers: Workers) -> tuple[Array, Array]:
        """The two with their strengths, ambient occlusion and exposure."""
        settings = self.settings
        gain = 2**settings.exposure
        strength: Any = gain * settings.indirect_strength
        if settings.ao_strength:
            closed = 1 - self.occlusion(workers)[..., None]
            strength = strength * (1 - settings.ao_strength * closed)
        return _scaled(direct, gain * settings.direct_strength), _scaled(indirect, strength)

    def _shares(self, total: Array, workers: Workers) -> Array:
        """(3, atlases, size, size, 3): the directional maps divided by their mean."""
        texels, settings = self.texels, self.settings
        leans = self._part(
            "leans", (), lambda: directional.blurred_leans(texels, self.terms, workers)
        )
        frames = self._part("frames", (), lambda: directional.texel_frames(texels, workers))
        light = self._made["shadowed"][1], 2**settings.exposure * settings.direct_strength, total
        return directional.shares(texels, leans, frames, light, self._shown(workers), workers)

    def _bumped(self, shares: Array, workers: Workers) -> Array:
        """The factor by which the normal maps change each pixel."""

        def make() -> Array:
            weights = directional.bump_weights(self.texels, workers)
            return weights.take(self.texels.sources(self._shown(workers)), axis=0)

        weights = self._part("bumps", (), make)
        return sum(weights[..., i, None] * shares[i] for i in range(3))  # type: ignore[return-value]

    def light(self, workers: Workers) -> tuple[Array, Array, Array | None]:
        """Direct and indirect light, and the directional maps if any, with all settings applied."""
        settings, plain, maps = self.settings, self._plain(workers), None
        with workers.stage("compose"):
            direct, indirect = self._graded(*plain, workers)
            leans = settings.directional or settings.bump
            shares = self._shares(direct + indirect, workers) if leans else None
            if settings.shadow_contrast or settings.curve:
                factors = _curved(direct + indirect, settings, workers)
                direct, indirect = direct * factors, indirect * factors
            if shares is not None and settings.directional:
                maps = shares * (direct + indirect)
            if shares is not None and settings.bump:
                factors = self._bumped(shares, workers)
                direct, indirect = direct * factors, indirect * factors
        return direct, indirect, maps

    def layer(self, number: int, workers: Workers) -> Array:
        """(atlases, size, size, 3): one layer's light, without `mix`, `bump` and curves."""
        given = {name: getattr(self.terms, name + "_layers")[:, number].copy() for name in LIGHT}
        terms = self.blurred(given, workers)
        plain = self.atlases([terms["shadowed"] + terms["found"], terms["bounced"]], 3, workers)
        direct, indirect = self._graded(plain[0], plain[1], workers)
        return direct + indirect

    def noise(self, workers: Workers) -> Array:
        """(atlases, size, size): the standard error of the light, before any curve."""
        settings = self.settings
        terms = self.blurred({name: self._term(name, workers) for name in LIGHT}, workers)
        direct = terms["shadowed"][:, 3:] + terms["found"][:, 3:]
        variance = direct * _noise_weight(settings.blur_direct, settings.direct_strength)
        bounced = terms["bounced"][:, 3:]
        variance += bounced * _noise_weight(settings.blur_indirect, settings.indirect_strength)
        return self.atlases([np.sqrt(variance) * 2**settings.exposure], 1, workers)[0][..., 0]


def _noise_weight(radius: float | None, strength: float) -> float:
    # Fitted to the spread between seeds. Tallies overrate the error of stratified rays, and the
    # adaptive blur underrates what it leaves, so as to grow choosier with each pass.
    return strength**2 * (2.5 if radius is None else 0.5)


def _scaled(image: Array, factor: Any) -> Array:
    return image if np.all(factor == 1) else image * np.asarray(factor, np.float32)


def _curved(light: Array, settings: Settings, workers: Workers) -> Array:
    """The factor by which the curves change each pixel."""
    factors = np.empty(light.size // 3, np.float32)
    table = curves.factors(settings, light)
    workers.run(_core.curve, len(factors), table, light.reshape(-1, 3), factors, step=65536)
    return factors.reshape(*light.shape[:-1], 1)
