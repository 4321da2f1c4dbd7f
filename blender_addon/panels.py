"""The Lightmap tab of the 3D viewport's sidebar."""

import textwrap
from typing import ClassVar

from bpy import types

from . import components, curve, look, session
from .options import LABELS, is_optional

#: About the width of a letter in pixels, by which the report is wrapped.
LETTER = 7


def _options(layout: types.UILayout, settings: types.PropertyGroup, *names: str) -> None:
    for name in names:
        if is_optional(name):
            row = layout.row(heading=LABELS[name], align=True)
            row.prop(settings, f"use_{name}", text="")
            if getattr(settings, f"use_{name}"):
                row.prop(settings, name, text="")
            else:
                row.label(text="Auto")
        else:
            layout.prop(settings, name)


def _light_group(layout: types.UILayout, context: types.Context, host: types.ID, text: str) -> None:
    layout.prop_search(
        host,
        "lightgroup",
        context.view_layer,
        "lightgroups",
        text=text,
        results_are_suggestions=True,
    )


class _Tab:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Lightmap"

    def column(self) -> types.UILayout:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        return self.layout.column()


class _Folded(_Tab):
    bl_parent_id = "LMBAKE_PT_main"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def say_when(self, scene: types.Scene) -> None:
        if not look.is_live(scene):
            self.layout.label(text="Applies to the next bake", icon="INFO")


class Main(_Tab, types.Panel):
    bl_idname = "LMBAKE_PT_main"
    bl_label = "Lightmaps"

    def draw(self, context: types.Context) -> None:
        # The curve editor and undo tell nobody of a change, but the panel is drawn again.
        look.follow(context.scene)
        settings, button = context.scene.lmbake, self.layout.row()
        button.scale_y = 1.6
        if worker := session.running:
            button.progress(factor=worker.share, text=f"{worker.stage.capitalize()} (Esc cancels)")
        else:
            button.operator("lmbake.bake", icon="LIGHT_SUN")
        column = self.column()
        column.prop(settings, "quality")
        column.prop(settings, "size")
        if settings.environment:
            column.prop(settings, "preview")
            lines = self.layout.box().column(align=True)
            lines.scale_y = 0.8
            width = context.region.width / context.preferences.system.ui_scale / LETTER - 6
            for sentence in settings.report.splitlines():
                for line in textwrap.wrap(sentence, max(int(width), 12)):
                    lines.label(text=line)
            self.layout.operator("lmbake.clear", icon="X")


class Object(_Folded, types.Panel):
    bl_idname = "LMBAKE_PT_object"
    bl_label = "Selected object"

    def draw(self, context: types.Context) -> None:
        column, item = self.column(), context.object
        if item and item.lmbake.is_stand_in:
            item = item.parent
        if item and (item.type == "LIGHT" or set(components.LAMPS) & set(components.of(item))):
            column.prop(item.lmbake, "lamp")
        if item and item.type not in ("LIGHT", "CAMERA"):
            column.prop(item.lmbake, "role")
            if item.lmbake.role in ("auto", "lightmap"):
                column.prop(item.lmbake, "texel_scale")
        if item and item.type != "CAMERA" and context.scene.lmbake.use_layers:
            _light_group(column, context, item, "Light group")
        if item and item.lmbake.own_mesh:
            self.layout.label(text="Clear lightmaps to edit its mesh", icon="INFO")
        self.layout.operator("lmbake.bake", text="Bake selected").selected = True


class Look(_Folded, types.Panel):
    bl_idname = "LMBAKE_PT_look"
    bl_label = "Look"

    def draw(self, context: types.Context) -> None:
        column, settings = self.column(), context.scene.lmbake
        _options(
            column, settings, "blur_direct", "blur_indirect", "direct_strength",
            "indirect_strength", "ao_strength", "shadow_contrast",
        )  # fmt: skip
        column.prop(settings, "use_curve")
        if node := curve.node_of(context.scene):
            self.layout.template_curve_mapping(node, "mapping")
        self.say_when(context.scene)


class Layers(_Folded, types.Panel):
    bl_idname = "LMBAKE_PT_layers"
    bl_label = "Light layers"

    def draw_header(self, context: types.Context) -> None:
        self.layout.prop(context.scene.lmbake, "use_layers", text="")

    def draw(self, context: types.Context) -> None:
        column, scene = self.column(), context.scene
        column.active = scene.lmbake.use_layers
        if scene.world:
            _light_group(column, context, scene.world, "World's group")
        for layer in scene.lmbake.mix:
            split = column.split(factor=0.4)
            split.alignment, split.use_property_split = "RIGHT", False
            split.label(text=layer.name)
            row = split.row(align=True)
            row.prop(layer, "strength", text="")
            row.prop(layer, "color", text="")
        if scene.lmbake.mix:
            self.say_when(scene)
        else:
            self.layout.label(text="Give lamps light groups, and bake", icon="INFO")


class NormalMaps(_Folded, types.Panel):
    bl_idname = "LMBAKE_PT_normal_maps"
    bl_label = "Normal maps"

    def draw(self, context: types.Context) -> None:
        _options(self.column(), context.scene.lmbake, "bump", "directional")


class Moving(_Folded, types.Panel):
    bl_idname = "LMBAKE_PT_moving"
    bl_label = "Moving objects"

    def draw(self, context: types.Context) -> None:
        _options(self.column(), context.scene.lmbake, "probes", "probe_spacing")
        self.say_when(context.scene)


class Export(_Folded, types.Panel):
    bl_idname = "LMBAKE_PT_export"
    bl_label = "Export"

    def draw(self, context: types.Context) -> None:
        column = self.column()
        column.prop(context.scene.lmbake, "materials")
        column.row().prop(context.scene.lmbake, "image_format", expand=True)
        self.layout.operator("export_scene.gltf", text="Export glTF", icon="EXPORT")


class Advanced(_Folded, types.Panel):
    bl_idname = "LMBAKE_PT_advanced"
    bl_label = "Advanced"

    def draw(self, context: types.Context) -> None:
        _options(
            self.column(), context.scene.lmbake, "density", "uv", "lights", "rays", "direct_rays",
            "bounces", "ao_distance", "threads", "seed",
        )  # fmt: skip


CLASSES = (Main, Object, Look, Layers, NormalMaps, Moving, Export, Advanced)
