"""Hooks of Blender's glTF exporter. A worker finishes the file, with or without Hubs' add-on."""

from typing import Any

import bpy
from bpy import types

from lmbake.errors import BakeError
from lmbake.summary import Remarks

from . import atlases, changes, components, edits, lamps, look, nodes, preview, session
from .collect import rendered_objects
from .geometry import LIGHT

_UNEDITED, _ONLY_OUR_ATTRIBUTE = "lmbake_unedited", "lmbake_only_our_attribute"


def _lamps(scene: types.Scene) -> tuple[list[types.Object], list[types.Object]]:
    """The objects whose lamps stay in the export, and those whose lamps leave it."""
    shown = rendered_objects(bpy.context.view_layer)
    live, baked = [], []
    for item in bpy.data.objects:
        found = components.of(item)
        if item.type != "LIGHT" and not any(name in found for name in components.LAMPS):
            continue
        mode = lamps.mode_of(item)
        stays = (mode != "baked" or scene.lmbake.lights != "baked") and not item.hide_render
        if not stays or getattr(item.data, "type", "") == "AREA":
            baked.append(item)
        elif item in shown:
            live.append(item)
    return live, baked


def glTF2_pre_export_callback(settings: dict[str, Any]) -> None:  # noqa: N802 - the exporter's name
    scene = bpy.context.scene
    if not (materials := nodes.lightmapped(scene)):
        return
    look.finish()
    preview.refresh(scene, shown=False)
    if any(material.lmbake.vertex_lit for material in materials):
        settings[_ONLY_OUR_ATTRIBUTE] = not settings["gltf_attributes"]
        settings["gltf_attributes"] = True
    # The exporter drops duplicate faces from the meshes themselves: that is not an edit.
    settings[_UNEDITED] = [mesh for mesh in bpy.data.meshes if edits.is_unedited(mesh)]
    if any(item.type == "LIGHT" for item in _lamps(scene)[0]):
        # The lightmap is in Cycles' units, and so must be the lamps that it leaves out.
        settings["gltf_lights"], settings["gltf_lighting_mode"] = True, "COMPAT"


def glTF2_post_export_callback(settings: dict[str, Any]) -> None:  # noqa: N802 - as above
    scene, log = bpy.context.scene, settings["log"]
    if not nodes.lightmapped(scene):
        return
    preview.refresh(scene)
    for mesh in settings[_UNEDITED]:
        edits.seal(mesh)

    # Despite its name, this runs before the file is written, and no hook runs later. What does is
    # the exporter's one request for the messages of this export's own log.
    def messages() -> list[tuple[str, str]]:
        del log.messages
        try:
            remarks = _finish(scene, settings["gltf_filepath"])
            ours = [("INFO", note) for note in remarks.notes]
            ours += [("WARNING", warning) for warning in remarks.warnings]
        except (BakeError, OSError) as error:
            ours = [("ERROR", f"The export lacks its lightmaps: {error}")]
        return [*log.messages(), *ours]

    log.messages = messages


def _finish(scene: types.Scene, path: str) -> Remarks:
    materials = [material for material in nodes.lightmapped(scene) if material.lmbake.atlas]
    images = list({material.lmbake.atlas: None for material in sorted(materials, key=str)})
    live, baked = _lamps(scene)
    environment = scene.lmbake.environment
    plan = {
        "atlases": [atlases.files_of(image) for image in images],
        "lightmaps": {m.name: (images.index(m.lmbake.atlas), m.lmbake.matte) for m in materials},
        "environment": environment and atlases.files_of(environment),
        "atlas_extras": [image.lmbake.extras for image in images],
        "scene_extras": environment.lmbake.extras if environment else b"",
        "light_attribute": LIGHT,
        "baked_lamps": {item.name for item in baked},
        "live": bool(live),
        "materials": scene.lmbake.materials,
        "exposure": scene.view_settings.exposure,
    }
    worker = session.Worker()
    try:
        worker.start("finish_export", path, plan)
        return worker.answer()
    finally:
        worker.close()


class glTF2ExportUserExtension:  # noqa: N801 - as above
    """What the exporter calls as it goes."""

    def gather_attribute_keep(self, attribute: Any, settings: dict[str, Any]) -> None:
        if settings.get(_ONLY_OUR_ATTRIBUTE):
            attribute.keep = attribute.attr_name == LIGHT

    def gather_node_hook(self, node: Any, item: Any, _: dict[str, Any]) -> None:
        """Leaves out the shape of an object for which stand-ins are exported."""
        if isinstance(item, types.Object) and changes.record_of(item.original).get("replaced"):
            node.mesh = None
