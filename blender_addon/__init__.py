"""The lmbake add-on. It collects a scene, has a worker process bake it, and writes the result.

Nothing that runs in Blender may import `lmbake._core`: Blender loads an Embree of its own.
"""

import bpy

from . import look, operators, panels, properties, session
from .export import glTF2_post_export_callback, glTF2_pre_export_callback, glTF2ExportUserExtension

__all__ = ["glTF2ExportUserExtension", "glTF2_post_export_callback", "glTF2_pre_export_callback"]
_CLASSES = (*operators.CLASSES, *panels.CLASSES)


@bpy.app.handlers.persistent
def _before_loading(*_: object) -> None:
    session.close()


@bpy.app.handlers.persistent
def _after_loading(*_: object) -> None:
    properties.drop_leftovers()


@bpy.app.handlers.persistent
def _before_saving(*_: object) -> None:
    look.finish()


_HANDLERS = {"load_pre": _before_loading, "load_post": _after_loading, "save_pre": _before_saving}


def register() -> None:
    properties.register()
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)


def unregister() -> None:
    session.close()
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
    properties.unregister()
