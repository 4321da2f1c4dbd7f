"""What the .blend file stores, as `lmbake` on scenes, objects, materials and images."""

from typing import Any

import bpy
from bpy import props, types

from lmbake.options import OPTIONS, TEXEL_SCALE, Option, Settings

from . import blur, preview

LABELS = {
    "quality": "Quality", "density": "Density", "uv": "UVs", "rays": "Rays",
    "direct_rays": "Shadow rays", "bounces": "Bounces", "lights": "Lamps",
    "materials": "Materials", "threads": "Threads", "seed": "Seed",
    "blur_direct": "Direct", "blur_indirect": "Indirect", "ao_strength": "Occlusion",
    "ao_distance": "Occlusion reach",
}  # fmt: skip
#: Where the slider of an automatic option stands when it is first ticked.
_FIRST = {
    "density": 20, "rays": 64, "direct_rays": 32, "bounces": 4, "threads": 4,
    "blur_direct": 1, "blur_indirect": 4,
}  # fmt: skip
_SIZES = [str(2**n) for n in range(7, int(OPTIONS["size"].high).bit_length())]
_LARGEST_INT = 2**31 - 1


def is_optional(name: str) -> bool:
    """Whether an option is automatic unless `use_<name>` is set."""
    return getattr(Settings, name) is None


def options_of(scene: types.Scene, step: str | None = None) -> dict[str, Any]:
    """The scene's settings as options of `lmbake.bake`; all, or those of one step."""
    own = scene.lmbake
    found = {
        name: getattr(own, name) if getattr(own, f"use_{name}", True) else None for name in LABELS
    }
    found["size"] = None if own.size == "auto" else int(own.size)
    for name, value in found.items():
        if isinstance(value, float):  # Single precision may fall just outside the range.
            found[name] = min(max(value, OPTIONS[name].low), OPTIONS[name].high)
    return {name: value for name, value in found.items() if step in (None, OPTIONS[name].step)}


def _property(option: Option, label: str, default: Any, **more: Any) -> Any:
    more |= {"name": label, "description": option.help, "default": default, "options": set()}
    if option.choices:
        return props.EnumProperty(items=[(c, c.capitalize(), "") for c in option.choices], **more)
    if option.kind is int:
        return props.IntProperty(min=option.low, max=min(option.high, _LARGEST_INT), **more)
    return props.FloatProperty(min=option.low, max=option.high, **more)


def _changed_blur(self: Any, _: types.Context) -> None:
    blur.request(self.id_data, options_of(self.id_data, "compose"))


def _option_properties() -> dict[str, Any]:
    found = {}
    for name, label in LABELS.items():
        option = OPTIONS[name]
        more = {"update": _changed_blur} if option.step == "compose" else {}
        found[name] = _property(option, label, _FIRST.get(name, getattr(Settings, name)), **more)
        if is_optional(name):
            found[f"use_{name}"] = props.BoolProperty(
                name=label, description="Set this instead of leaving it automatic", **more
            )
    return found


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


_GROUPS = {
    types.Scene: SceneSettings,
    types.Object: ObjectSettings,
    types.Material: MaterialRecord,
    types.Image: ImageRecord,
}


def register() -> None:
    for host, group in _GROUPS.items():
        bpy.utils.register_class(group)
        host.lmbake = props.PointerProperty(type=group)


def unregister() -> None:
    for host, group in _GROUPS.items():
        del host.lmbake
        bpy.utils.unregister_class(group)
