"""A bake, stage by stage."""

from copy import copy
from typing import Any

import numpy as np

from . import domes, lighting, roles, sides
from .errors import listed
from .lamps import AreaLight, Sun
from .layout.plan import lay_out
from .options import Settings
from .progress import shown
from .result import Result, Stage
from .scene import Scene
from .summary import Remarks
from .texels import make_texels
from .tracing import trace
from .workers import Progress, Workers


def _set_stage(scene: Scene, settings: Settings, workers: Workers) -> Stage:
    # The result goes on describing the scene as it was, whatever is added to it later.
    scene = copy(scene)
    scene.objects, scene.lights = list(scene.objects), list(scene.lights)
    remarks = Remarks(list(scene.notes))
    with workers.stage("scene"):
        assigned = roles.assign(scene, settings, remarks)
        sky = lighting.given_sky(scene, settings)
        objects = [item for item in assigned if item.role != "ignore" and len(item.mesh.triangles)]
        if found := domes.find(objects, workers):
            objects = [item for item in objects if item not in found]
            behind = lighting.BLACK if sky is None else sky
            sky = domes.render(found, objects, behind, workers)
            remarks.notes.append(f"Baked as the sky: {listed([item.name for item in found])}.")
        baked = [lamp for lamp in scene.lights if lamp.mode != "live"]
        world = roles.populate(objects, [p for p in baked if isinstance(p, AreaLight)], remarks)
        lit_by = lighting.arrange(scene, settings, sky, world, workers, remarks)
        places = [p.position for p in scene.lights if not isinstance(p, Sun)]  # type: ignore[attr-defined]
        lamps = np.array(places).reshape(-1, 3) - world.centre
        if settings.uv != "keep":
            world = sides.split_rooms(world, lamps, workers, remarks)
        world, buried = sides.turn_buried(world, workers, weigh=settings.uv != "keep")
        sides.warn_inside_out(world, lamps, remarks)
    with workers.stage("layout"):
        world, layout = lay_out(world, buried, lamps, settings, workers, remarks)
    with workers.stage("texels"):
        texels = make_texels(world, layout, workers)
        lights = lit_by.for_core(texels.world, workers)
        workers.join()
    remarks.warnings += [f"No light matches the pattern {p!r}." for p in lights.layers.unmatched]
    numbers = {item: number for number, item in enumerate(objects)}
    in_world = [numbers.get(item, -1) for item in assigned]
    return Stage(scene, in_world, world, layout, texels, lit_by, lights, remarks)


def bake(scene: Scene, *, progress: Progress | bool | None = None, **options: Any) -> Result:
    """Unwrap a scene and bake its light.

    `options` are those of `lmbake bake`, with underscores: `size=1024, rays=64, sky=(1, 1, 1)`.
    `progress` is a function of the stage's name and the share of it that is done, or says whether
    to show a bar; by default terminals and notebooks get one. Raises `BakeError` for bad input.
    """
    if not isinstance(scene, Scene):
        raise TypeError(f"bake takes a Scene, as from lmbake.load, not {type(scene).__name__}")
    settings = Settings().changed(("bake", "compose", "save"), options)
    with shown(progress) as report, Workers(settings.threads, report) as workers:
        stage = _set_stage(scene, settings, workers)
        terms = trace(stage.texels, stage.lights, settings, 0, workers)
        return Result(stage, terms, settings, workers)
