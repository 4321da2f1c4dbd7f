"""Keeps the last bake in step with the sliders, from the rays that its worker holds.

The lightmaps come first. What only the export needs follows once the sliders rest. The environment
image notes the look that the file has, so that this also holds after an undo.
"""

import json
from typing import Any

import bpy
from bpy import types

from lmbake.errors import BakeError

from . import atlases, nodes, preview, session, vertices
from .options import look_of, options_of

POLL_SECONDS = 0.05


def is_live(scene: types.Scene) -> bool:
    """Whether the sliders take effect at once."""
    worker, image = session.finished, scene.lmbake.environment
    return bool(worker and image and image.lmbake.token == worker.token)


def _wanted(scene: types.Scene) -> dict[str, Any]:
    return look_of(options_of(scene, session.finished.layers))


def _next_job(scene: types.Scene) -> tuple[Any, ...] | None:
    record, wanted = scene.lmbake.environment.lmbake, _wanted(scene)
    if record.look != json.dumps(wanted):
        return "compose", wanted
    return ("extras", wanted) if record.lacks_extras else None


def note(scene: types.Scene, look: dict[str, Any], lacks_extras: bool) -> None:
    record = scene.lmbake.environment.lmbake
    record.look, record.lacks_extras = json.dumps(look), lacks_extras


def _replace(scene: types.Scene, answer: dict[str, Any], token: str) -> None:
    old = atlases.of_bake(token)
    new = atlases.add(scene, answer, token)
    for image in old:
        names, twin = (image.name, image.lmbake.png.name), new[image.lmbake.number]
        image.user_remap(twin)
        atlases.remove([image])
        twin.name, twin.lmbake.png.name = names
    preview.refresh(scene)
    nodes.tidy()


def _take(scene: types.Scene, worker: session.Worker, answer: dict[str, Any]) -> None:
    job, look = worker.job
    if job == "compose":
        _replace(scene, answer, worker.token)
    else:
        atlases.keep_extras(scene, answer, worker.token)
        vertices.repaint(scene, answer["corner_light"], worker)
        report = scene.lmbake.report.splitlines()
        report = [line for line in report if line not in worker.warnings] + answer["warnings"]
        scene.lmbake.report, worker.warnings = "\n".join(report), answer["warnings"]
    note(scene, look, lacks_extras=job == "compose")


def _step(wait: bool = False) -> float | None:
    if not (worker := session.finished):
        return None
    scene = next((scene for scene in bpy.data.scenes if is_live(scene)), None)
    if worker.job:
        try:
            if (answer := worker.answer(wait)) is None:
                return POLL_SECONDS
            if scene:
                _take(scene, worker, answer)
        except BakeError as error:
            worker.close()
            session.finished = None
            if scene:
                scene.lmbake.report = f"The look is not applied: {error}. Bake again."
        worker.job = None
    worker.job = _next_job(scene) if scene and is_live(scene) else None
    if worker.job:
        worker.start(*worker.job)
    return POLL_SECONDS if worker.job else None


def finish() -> None:
    """Bring the last bake in step before this returns."""
    while _step(wait=True):
        pass


def follow(scene: types.Scene) -> None:
    """Have the last bake follow the scene's settings; in background mode, before this returns."""
    if bpy.app.background:
        finish()
    elif is_live(scene) and _next_job(scene) and not bpy.app.timers.is_registered(_step):
        bpy.app.timers.register(_step)
