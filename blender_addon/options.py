"""A scene's settings as lmbake's options."""

from collections.abc import Collection
from typing import Any

from bpy import types

from lmbake.options import OPTIONS, Settings

from . import curve

#: The options that are properties of the same names.
LABELS = {
    "quality": "Quality", "density": "Density", "uv": "UVs", "rays": "Rays",
    "direct_rays": "Shadow rays", "bounces": "Bounces", "lights": "Lamps",
    "materials": "Materials", "threads": "Threads", "seed": "Seed",
    "blur_direct": "Direct blur", "blur_indirect": "Indirect blur", "ao_strength": "Occlusion",
    "ao_distance": "Occlusion reach", "direct_strength": "Direct light",
    "indirect_strength": "Indirect light", "shadow_contrast": "Contrast",
    "bump": "Bake into lightmap", "directional": "Directional maps", "probes": "Probes",
    "probe_spacing": "Spacing",
}  # fmt: skip


def is_optional(name: str) -> bool:
    """Whether an option is automatic unless `use_<name>` is set."""
    return getattr(Settings, name) is None


def is_look(name: str) -> bool:
    """Whether an option changes the last bake."""
    return OPTIONS[name].step == "compose" or name in ("probes", "probe_spacing")


def options_of(scene: types.Scene, layers: Collection[str]) -> dict[str, Any]:
    """The options of `lmbake.bake`, for a bake that has layers of these names."""
    own = scene.lmbake
    found = {
        name: getattr(own, name) if getattr(own, f"use_{name}", True) else None for name in LABELS
    }
    found["size"] = None if own.size == "auto" else int(own.size)
    for name, value in found.items():
        if isinstance(value, float):  # Single precision may fall just outside the range.
            found[name] = min(max(value, OPTIONS[name].low), OPTIONS[name].high)
    mix = {row.name: [c * row.strength for c in row.color] for row in own.mix if row.name in layers}
    found["mix"] = {name: color for name, color in mix.items() if color != [1, 1, 1]}
    return found | {"curve": curve.points(scene)}


def look_of(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if is_look(name)}
