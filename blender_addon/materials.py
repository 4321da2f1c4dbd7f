"""Blender's materials as lmbake's."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from bpy import types

from lmbake.errors import listed
from lmbake.scene import GREY, Material, Texture

from . import pixels, probes
from .shaders import Coords, NormalMap, Reader, Surface, Value, constant, normal_map

#: The longest side at which a normal map takes part in a bake.
NORMAL_SIDE = 2048


class Look(NamedTuple):
    """A material, and what it needs of a mesh."""

    material: Material
    coords: Coords | None = None
    emission_coords: Coords | None = None
    tint: str | None = None
    normal_coords: Coords | None = None


def _texture(
    value: Value, coords: Coords | None, shape: tuple[int, ...], alpha: np.ndarray | None = None
) -> tuple[np.ndarray, Texture | None]:
    """A value as a factor times a texture."""
    color = value.on(coords, shape).clip(0)
    if color.size == 3 and alpha is None:
        return color.ravel(), None
    peak = max(float(color.max()), 1e-20)
    rgba = np.full((*shape[:2], 4), 255, np.uint8)
    rgba[..., :3] = pixels.to_srgb(color / peak)
    if alpha is not None:
        rgba[..., 3] = alpha[..., 0].clip(0, 1) * 255 + 0.5
    return np.full(3, peak), Texture(rgba[::-1], (coords.wrap, coords.wrap))


def _look(material: types.Material, surface: Surface | None) -> Look:
    if surface is None:
        surface = Surface(
            constant(material.diffuse_color),
            roughness=constant(material.roughness),
            metallic=constant(material.metallic),
        )

    def share(value: Value) -> float:
        return float(value.mean[0].clip(0, 1))

    # A cut-out's shape matters more than where its colours are.
    alpha, glow = surface.alpha, surface.emission
    lead = alpha if alpha.coords else surface.color
    mask = alpha.pixels if alpha.coords else None
    color, texture = _texture(surface.color, lead.coords, lead.pixels.shape, mask)
    emission, emission_texture = _texture(glow, glow.coords, glow.pixels.shape)
    made = Material(
        color,
        texture=texture,
        emission=emission / max(share(alpha), 1e-3) if mask is None else emission,
        emission_texture=emission_texture,
        alpha=share(alpha) if mask is None else 1,
        alpha_mode="opaque" if alpha.pixels.min() >= 1 else "blend",
        transmission=share(surface.transmission) * (1 - share(surface.metallic)),
        double_sided=not material.use_backface_culling,
        unlit=surface.unlit,
        roughness=share(surface.roughness),
        metallic=share(surface.metallic),
        name=material.name,
    )
    return Look(made, lead.coords, glow.coords, surface.color.tint)


def _add_normal_maps(
    looks: dict[Any, Look], surfaces: dict[types.Material, Surface | None], warnings: list[str]
) -> None:
    textures: dict[NormalMap, Texture] = {}
    others = []
    for material, surface in surfaces.items():
        if not (surface and surface.normal):
            continue
        if (found := normal_map(surface.normal)) is None:
            others.append(material.name)
            continue
        wrap = found.coords.wrap
        if (key := found._replace(coords=wrap, strength=1)) not in textures:
            values = pixels.data(found.image, material, NORMAL_SIDE)[::-1]
            if found.flipped:
                values[..., 1] = 255 - values[..., 1]
            textures[key] = Texture(values, (wrap, wrap))
        look = looks[material]
        made = replace(look.material, normal_texture=textures[key], normal_scale=found.strength)
        looks[material] = look._replace(material=made, normal_coords=found.coords)
    if others:
        warnings.append(
            f"Only an image in a tangent-space Normal Map node is baked as bumps, "
            f"so these count as smooth: {listed(others)}."
        )


def read(
    materials: Iterable[types.Material | None], normal_maps: bool, warnings: list[str]
) -> dict[types.Material | None, Look]:
    """The look of each material; None is an empty slot."""
    reader, surfaces, again = Reader(), {}, []
    for material in filter(None, materials):
        count = len(reader.unknown)
        surfaces[material] = reader.read(material)
        again += [material] * (len(reader.unknown) > count)
    if again:
        reader.known = dict(zip(reader.unknown, probes.averages(list(reader.unknown)), strict=True))
        surfaces |= {material: reader.read(material) for material in again}
    plain = Material(GREY.color, double_sided=True, name=GREY.name)
    looks = {None: Look(plain)} | {each: _look(each, found) for each, found in surfaces.items()}
    if normal_maps:
        _add_normal_maps(looks, surfaces, warnings)
    return looks
