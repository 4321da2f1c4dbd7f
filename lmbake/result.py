"""What a bake gives."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from . import files, images
from .arrays import Array
from .compose import Composer
from .layout.kept import median_texel, uv_areas
from .layout.plan import Layout
from .lighting import Lighting, Lights
from .notebook.methods import NotebookMethods
from .options import MOST_RAYS, Settings
from .preview import Camera, View, developed
from .probes.methods import ProbeMethods
from .progress import shown
from .scene import Scene
from .summary import Remarks, Summary
from .terms import Terms
from .texels import Texels
from .tracing import trace
from .workers import Progress, Workers
from .world import World


@dataclass(frozen=True, eq=False)
class Stage:
    """All of a bake that more rays or another blur do not change."""

    scene: Scene
    #: For each of the scene's objects its number in the world, or -1.
    in_world: list[int]
    world: World
    layout: Layout
    texels: Texels
    lighting: Lighting
    lights: Lights
    remarks: Remarks


@dataclass(frozen=True)
class Unwrapped:
    """One object's place in the atlases, triangle by triangle.

    These are the mesh's own triangles in order, unless some were cut or given a back.
    """

    #: (n, 3, 2): the corners' UVs, with the origin top left.
    uv: Array
    #: (n,): each triangle's atlas, or -1 if it has no lightmap.
    atlas: Array
    #: (n,): the mesh's triangle that it comes from, and whether it shows that one's back.
    source: Array
    back: Array
    #: (n, 3, 3): the corners as weights of the source's corners; None if none was cut.
    weights: Array | None
    #: Copies of a mesh that have the same `block` have the same (uv - offset) / scale.
    #: It is -1 for an object that is laid out on its own.
    block: int
    scale: Array
    offset: Array


class Result(ProbeMethods, NotebookMethods):
    """A baked scene. Its maps are float32 irradiance / pi, with the first row at v = 0."""

    def __init__(
        self,
        stage: Stage,
        terms: Terms,
        settings: Settings,
        workers: Workers,
        composer: Composer | None = None,
    ) -> None:
        self._stage, self._terms = stage, terms
        self._composer = composer or Composer(
            stage.texels, terms, stage.lights.layers, settings, {}
        )
        direct, indirect, directional = self._composer.light(workers)
        self.scene = stage.scene
        self.settings = settings
        #: (atlases, height, width, 3): light straight from lamps, emitters and the sky.
        self.direct = direct
        #: The same for light that has bounced.
        self.indirect = indirect
        #: Their sum, which is what gets saved.
        self.lightmap = direct + indirect
        #: (3, atlases, height, width, 3): a map for each vector of Half-Life 2's tangent-space
        #: basis, if baked with `directional`. Their mean is the lightmap without `bump`.
        self.directional = directional
        # Results that are composed from this one may share them.
        direct.flags.writeable = indirect.flags.writeable = False
        self._seconds = workers.seconds
        self._saved = Remarks()

    @cached_property
    def ao(self) -> Array:
        """(atlases, height, width): ambient occlusion, 1 in the open and 0 where closed in."""
        with Workers(self.settings.threads) as workers:
            return self._composer.occlusion(workers).copy()

    @cached_property
    def noise(self) -> Array:
        """(atlases, height, width): an estimate of each texel's standard error, in irradiance / pi.

        It counts the noise that the blur has left, not the detail that it has taken, nor curves.
        """
        with Workers(self.settings.threads) as workers:
            return self._composer.noise(workers)

    @cached_property
    def layers(self) -> dict[str, Array]:
        """Each light layer by name, as (atlases, height, width, 3); none for a plain bake.

        They have all settings applied but `mix`, `bump` and the curves, without which they add up
        to `lightmap`.
        """
        with Workers(self.settings.threads) as workers:
            names = enumerate(self.layer_colors)
            return {name: self._composer.layer(number, workers) for number, name in names}

    @property
    def layer_colors(self) -> dict[str, tuple[float, ...]]:
        """The RGB factor that `mix` gives each light layer, by name."""
        given = dict(self.settings.mix)
        return {name: given.get(name, (1.0, 1.0, 1.0)) for name in self._stage.lights.layers.names}

    @property
    def sky(self) -> Array:
        """(height, width, 3): the radiance of the sky that was baked, with exposure and mix."""
        return self._lighting.sky * np.float32(2**self.settings.exposure)

    @property
    def _lighting(self) -> Lighting:
        return self._stage.lighting.mixed(self._stage.lights.layers, self.settings.mix)

    @property
    def size(self) -> int:
        """The side of an atlas in texels."""
        return self._stage.layout.size

    @property
    def keeps_uv(self) -> bool:
        """Whether the layout is the one that the scene came with."""
        return self._stage.layout.unchanged

    @property
    def lamp_factor(self) -> float:
        """What the scene's glTF lamps were multiplied by, for their units."""
        return self._stage.lighting.factor

    def unwrapped(self, index: int) -> Unwrapped | None:
        """The layout of `scene.objects[index]`, or None if it has no lightmap."""
        world, layout, number = self._stage.world, self._stage.layout, self._stage.in_world[index]
        if number < 0:
            return None
        own = slice(world.starts[number], world.starts[number + 1])
        if layout.pages[own].max() < 0:
            return None
        weights = None if world.cuts is None else world.cuts[own]
        if weights is not None and (weights == np.eye(3)).all():
            weights = None
        return Unwrapped(
            layout.uv[own], layout.pages[own], world.sources[own], world.backs[own], weights,
            int(layout.blocks[number]), layout.scales[number], layout.offsets[number],
        )  # fmt: skip

    def densities(self) -> list[tuple[str, float]]:
        """The name and the texels per metre of each lightmapped object."""
        world, layout = self._stage.world, self._stage.layout
        lit = layout.pages >= 0
        texels, areas = (world.per_object(a * lit) for a in (uv_areas(layout.uv), world.areas))
        chosen = np.flatnonzero(areas)
        values = layout.size * np.sqrt(texels[chosen] / areas[chosen])
        return list(zip(world.names(chosen), values.tolist(), strict=True))

    @property
    def summary(self) -> Summary:
        """Time by stage, atlas use, texel density, and all that the bake and `save` assumed."""
        world, layout, remarks = self._stage.world, self._stage.layout, self._stage.remarks
        lit = layout.pages >= 0
        texels = uv_areas(layout.uv)[lit]
        dark = (
            [] if self.lightmap.any() else ["No light reaches any surface; the lightmap is black."]
        )
        return Summary(
            notes=remarks.notes + self._saved.notes,
            warnings=remarks.warnings + dark + self._saved.warnings,
            objects=int((world.per_object(lit) > 0).sum()),
            triangles=int(lit.sum()),
            atlases=layout.atlases,
            size=layout.size,
            coverage=float(texels.sum(dtype=float)) / layout.atlases,
            density=layout.size / median_texel(texels, world.areas[lit]),
            rays=self._terms.mean_rays,
            seconds=dict(self._seconds),
        )

    def __repr__(self) -> str:
        return str(self.summary)

    def compose(self, **options: Any) -> Result:
        """A new result with another look. It traces nothing, and redoes only what has changed.

        The options are `blur_direct` and `blur_indirect` in texels, `direct_strength`,
        `indirect_strength`, `ao_strength`, `exposure` in stops, `shadow_contrast`, `curve`
        and `mix`.
        """
        settings = self.settings.changed(("compose",), options)
        with Workers(settings.threads) as workers:
            workers.seconds = {k: v for k, v in self._seconds.items() if k not in _AFTER_TRACING}
            composer = self._composer.changed(settings)
            return Result(self._stage, self._terms, settings, workers, composer)

    def refine(self, rays: int | None = None, *, progress: Progress | bool | None = None) -> Result:
        """A new result with `rays` more gather rays for each texel; by default, twice as many.

        Shadow rays are added too: in proportion if the bake had `direct_rays`, or else as its
        quality asks.
        """
        stage = self._stage
        rays = min(self._terms.mean_rays, MOST_RAYS) if rays is None else rays
        extra = replace(self.settings, rays=rays)
        if fixed := extra.direct_rays:
            first = self.settings.rays or self._terms.mean_rays
            extra = replace(extra, direct_rays=min(-(-fixed * rays // first), MOST_RAYS))
        with shown(progress) as report, Workers(extra.threads, report) as workers:
            workers.seconds = {k: v for k, v in self._seconds.items() if k not in _AFTER_TRACING}
            terms = trace(stage.texels, stage.lights, extra, self._terms.traces, workers)
            return Result(stage, self._terms.plus(terms, bool(fixed)), self.settings, workers)

    def preview(self, camera: Camera | None = None, width: int = 960, height: int = 600) -> Array:
        """The baked scene as (height, width, 3) linear radiance; by default, from a good place."""
        with Workers(self.settings.threads) as workers:
            view = self._view(workers)
            return view.picture(camera or view.cameras()[0], width, height)

    def cameras(self) -> list[Camera]:
        """A few views that show the scene well, the best first."""
        with Workers(self.settings.threads) as workers:
            return self._view(workers).cameras()

    def environment(self, height: int = 64) -> Array:
        """A panorama of the baked scene and its lamps from where people would stand."""
        with Workers(self.settings.threads) as workers:
            return self._view(workers).environment(height)

    def _view(self, workers: Workers) -> View:
        stage, gain = self._stage, 2**self.settings.exposure
        layers, mix = stage.lights.layers, self.settings.mix
        glows = layers.colors(mix)[layers.triangles] if mix else None
        return View(stage.texels, self.lightmap, self._lighting, gain, workers, glows)

    def save(self, path: files.PathLike, **options: Any) -> None:
        """Write the scene with its lightmap as `.glb` or `.gltf`.

        The options are `target`, `encoding`, `texture_size` and `materials`. The path may be that
        of the input. If anything fails, a file that is there stays whole.
        """
        from .targets.saving import baked_document

        path = files.check_output(path, ".glb", ".gltf")
        settings, remarks = self.settings.changed(("save",), options), Remarks()
        with Workers(settings.threads) as workers:
            with workers.stage("encode"):
                document = baked_document(self, settings, workers, remarks)
            with workers.stage("write"):
                files.write(path, document.serialise(binary=path.suffix.lower() == ".glb"))
        self._saved, self._seconds = remarks, self._seconds | workers.seconds

    def save_maps(self, folder: files.PathLike) -> None:
        """Write `lightmap`, `direct`, `indirect` and `ao` into a folder, as `.hdr` and sRGB PNG.

        A light layer is `layer_NAME`, and `directional` has its three maps from top to bottom.
        With several atlases the names end in `_0`, `_1` and so on.
        """
        maps = {"lightmap": self.lightmap, "direct": self.direct, "indirect": self.indirect}
        maps["ao"] = np.broadcast_to(self.ao[..., None], self.lightmap.shape)
        maps |= {f"layer_{name}": atlases for name, atlases in self.layers.items()}
        if self.directional is not None:
            maps["directional"] = np.concatenate(self.directional, axis=1)

        def write(name: str, pixels: Array, form: images.Format) -> None:
            files.write(Path(folder, f"{name}.{form.name.lower()}"), [images.encode(pixels, form)])

        with Workers(self.settings.threads) as workers:
            calls = [
                workers.start(write, f"{name}_{i}" if len(atlases) > 1 else name, pixels, form)
                for name, atlases in maps.items()
                for i, pixels in enumerate(atlases)
                for form in (images.Format.PNG, images.Format.HDR)
            ]
            workers.finish(*calls)

    def save_preview(self, path: files.PathLike, camera: Camera | None = None) -> None:
        """Write `preview` as a `.png` or `.jpg`, exposed and tone-mapped for looking at."""
        path = files.check_output(path, ".png", ".jpg", ".jpeg")
        form = images.Format.PNG if path.suffix.lower() == ".png" else images.Format.JPEG
        files.write(path, [images.encode(developed(self.preview(camera)), form)])


_AFTER_TRACING = ("blur", "compose", "encode", "write")
