"""What the .blend file stores, as `lmbake` on scenes, objects, materials and images."""

from typing import Any

import bpy
from bpy import props, types

from lmbake.options import OPTIONS, TEXEL_SCALE, Option, Settings, switch

from . import curve, look, preview
from .options import LABELS, is_look, is_optional

#: Where the slider of an automatic option stands when it is first ticked.
_FIRST = {
    "density": 20, "rays": 64, "direct_rays": 32, "bounces": 4, "threads": 4,
    "blur_direct": 1, "blur_indirect": 4, "probe_spacing": 1,
}  # fmt: skip
_SIZES = [str(2**n) for n in range(7, int(OPTIONS["size"].high).bit_length())]
_LARGEST_INT = 2**31 - 1
#: Where dragging ends, for options whose range goes far beyond its use.
_SOFT_MAX = {"direct_strength": 4, "indirect_strength": 4, "shadow_contrast": 2, "ao_strength": 1}


def _property(option: Option, label: str, default: Any, **more: Any) -> Any:
    more |= {"name": label, "description": option.help, "default": default, "options": set()}
    if option.choices:
        return props.EnumProperty(items=[(c, c.capitalize(), "") for c in option.choices], **more)
    if option.kind is switch:
        return props.BoolProperty(**more)
    if option.kind is int:
        return props.IntProperty(min=option.low, max=min(option.high, _LARGEST_INT), **more)
    return props.FloatProperty(min=option.low, max=option.high, **more)


def _changed_look(self: Any, _: types.Context) -> None:
    curve.prepare(self.id_data)
    look.follow(self.id_data)


def _option_properties() -> dict[str, Any]:
    found = {}
    for name, label in LABELS.items():
        more = {"update": _changed_look} if is_look(name) else {}
        slider = {"soft_max": _SOFT_MAX[name], "subtype": "FACTOR"} if name in _SOFT_MAX else {}
        first = _FIRST.get(name, getattr(Settings, name))
        found[name] = _property(OPTIONS[name], label, first, **more, **slider)
        if is_optional(name):
            found[f"use_{name}"] = props.BoolProperty(
                name=label, description="Set this instead of leaving it automatic", **more
            )
    return found


class Layer(types.PropertyGroup):
    color: props.FloatVectorProperty(
        name="Colour", description=OPTIONS["mix"].help, subtype="COLOR", default=(1, 1, 1),
        min=0, max=1, options=set(), update=_changed_look,
    )  # fmt: skip
    strength: props.FloatProperty(
        name="Strength", description=OPTIONS["mix"].help, default=1, min=0, max=1e6, soft_max=10,
        options=set(), update=_changed_look,
    )  # fmt: skip


class SceneSettings(types.PropertyGroup):
    size: props.EnumProperty(
        name="Size",
        description=OPTIONS["size"].help,
        items=[(size, size.capitalize(), "") for size in ("auto", *_SIZES)],
    )
    image_format: props.EnumProperty(
        name="Image",
        description="The one image that the Hubs add-on writes for a lightmap",
        items=[
            ("hdr", "HDR", "The full range of light, for uploading straight to Hubs"),
            ("png", "PNG", "Eight bits, which Spoke needs"),
        ],
        update=lambda self, _: preview.refresh(self.id_data),
    )
    preview: props.BoolProperty(
        name="Preview",
        description="Show the baked light in Material Preview and EEVEE",
        default=True,
        update=lambda self, context: preview.toggled(self.id_data, context),
    )
    use_curve: props.BoolProperty(
        name="Curve",
        description="A tone curve for the lightmap. Light above 1 is scaled as 1 is",
        options=set(),
        update=_changed_look,
    )
    curve: props.PointerProperty(type=types.NodeTree)
    use_layers: props.BoolProperty(
        name="Light layers",
        description="Bake each light group as a layer, whose colour and strength can then change",
        options=set(),
    )
    mix: props.CollectionProperty(type=Layer)
    #: What the last bake had to say, one sentence a line.
    report: props.StringProperty()
    environment: props.PointerProperty(type=types.Image)


SceneSettings.__annotations__.update(_option_properties())


class ObjectSettings(types.PropertyGroup):
    role: props.EnumProperty(
        name="Object",
        items=[
            ("auto", "Auto", "Lightmapped, unless it moves, is hidden or is unlit"),
            ("lightmap", "Lightmapped", "Lightmapped even if it moves or is unlit"),
            ("shadow", "Shadows only", "Blocks and bounces light, but gets no lightmap"),
            ("ignore", "Ignored", "Left out of the bake"),
            # Files hold an item's number, so new ones go last.
            ("vertex_lit", "Vertex-lit", OPTIONS["vertex_lit"].help),
            ("volume", "Light volume", OPTIONS["volume"].help),
        ],
    )
    texel_scale: _property(TEXEL_SCALE, "Texel scale", 1.0)
    lamp: props.EnumProperty(
        name="Lamp",
        items=[
            ("baked", "Baked", "All its light is baked, and it leaves the export"),
            ("indirect", "Bounces only", "It stays live, and its bounces are baked"),
            ("live", "Live", "Left out of the bake"),
        ],
    )
    #: The rest is the record of a bake; see changes.py.
    record: props.StringProperty()
    own_mesh: props.PointerProperty(type=types.Mesh)
    is_stand_in: props.BoolProperty()


class MaterialRecord(types.PropertyGroup):
    atlas: props.PointerProperty(type=types.Image)
    vertex_lit: props.BoolProperty()
    is_copy: props.BoolProperty()
    original: props.PointerProperty(type=types.Material)
    matte: props.BoolProperty()
    unlit: props.BoolProperty()
    #: Glass and metal show next to nothing of a lightmap.
    shiny: props.BoolProperty()
    #: For the preview of a material whose colour is out of reach in a node group.
    color: props.FloatVectorProperty(size=3)


class ImageRecord(types.PropertyGroup):
    token: props.StringProperty()
    number: props.IntProperty()
    #: The light that 1 stands for.
    scale: props.FloatProperty()
    png: props.PointerProperty(type=types.Image)
    #: What else the export gets, as lmbake.targets.kept packs it: an atlas has its layers and
    #: directional maps, and the environment the probes and volumes.
    extras: props.StringProperty(subtype="BYTE_STRING")
    #: On the environment; see look.py.
    look: props.StringProperty()
    lacks_extras: props.BoolProperty()


_GROUPS = {
    types.Scene: SceneSettings,
    types.Object: ObjectSettings,
    types.Material: MaterialRecord,
    types.Image: ImageRecord,
}


def drop_leftovers() -> None:
    """Blender 5 copies an older file's records to custom properties, which keep images in use."""
    if bpy.data.version < (5, 0) <= bpy.app.version:
        for block in (*bpy.data.scenes, *bpy.data.objects, *bpy.data.materials, *bpy.data.images):
            if not block.library:
                block.pop("lmbake", None)


def register() -> None:
    bpy.utils.register_class(Layer)
    for host, group in _GROUPS.items():
        bpy.utils.register_class(group)
        host.lmbake = props.PointerProperty(type=group)


def unregister() -> None:
    for host, group in _GROUPS.items():
        del host.lmbake
        bpy.utils.unregister_class(group)
    bpy.utils.unregister_class(Layer)
