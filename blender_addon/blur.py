"""Recomposes the last bake when a blur slider moves, from the rays that its worker holds."""

from typing import Any

import bpy
from bpy import types

from lmbake.errors import BakeError

from . import atlases, nodes, preview, session

POLL_SECONDS = 0.05
#: The scene and options that the worker has yet to get, and the worker and scene in progress.
_wanted: tuple[str, dict[str, Any]] | None = None
_busy: tuple[session.Worker, str] | None = None


def is_live() -> bool:
    """Whether the sliders take effect at once."""
    return bool(session.finished and atlases.of_bake(session.finished.token))


def _replace(scene: types.Scene, answer: dict[str, Any], token: str) -> None:
    old = atlases.of_bake(token)
    if not old:
        return
    new = atlases.add(scene, answer, token)
    for image in old:
        names, twin = (image.name, image.lmbake.png.name), new[image.lmbake.number]
        image.user_remap(twin)
        atlases.remove([image])
        twin.name, twin.lmbake.png.name = names
    preview.refresh(scene)
    nodes.tidy()


def _step(wait: bool = False) -> float | None:
    global _wanted, _busy
    if _busy and _busy[0] is session.finished:
        worker, scene = _busy[0], bpy.data.scenes.get(_busy[1])
        try:
            if (answer := worker.answer(wait)) is None:
                return POLL_SECONDS
            if scene:
                _replace(scene, answer, worker.token)
        except BakeError as error:
            worker.close()
            session.finished = None
            if scene:
                scene.lmbake.report = f"The blur is unchanged: {error}. Bake again."
    _busy = None
    if _wanted and is_live():
        session.finished.start("compose", _wanted[1])
        _busy = session.finished, _wanted[0]
    _wanted = None
    return POLL_SECONDS if _busy else None


def request(scene: types.Scene, options: dict[str, Any]) -> None:
    """Have the images follow new options; in background mode, before this returns."""
    global _wanted
    _wanted = scene.name, options
    if bpy.app.background:
        while _step(wait=True):
            pass
    elif not bpy.app.timers.is_registered(_step):
        bpy.app.timers.register(_step)
