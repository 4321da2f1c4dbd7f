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
def _before_saving(*_: object) -> None:
    look.finish()


def register() -> None:
    properties.register()
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.app.handlers.load_pre.append(_before_loading)
    bpy.app.handlers.save_pre.append(_before_saving)


def unregister() -> None:
    session.close()
    bpy.app.handlers.load_pre.remove(_before_loading)
    bpy.app.handlers.save_pre.remove(_before_saving)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
    properties.unregister()
