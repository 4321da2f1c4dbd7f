"""What takes part in a bake, and what gets a lightmap."""

from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from .arrays import distinct
from .errors import BakeError, listed
from .lamps import AreaLight, frame
from .options import Settings
from .scene import Material, Mesh, Object, Scene
from .summary import Remarks
from .world import World, flatten

#: Sides of the polygon that stands for a round area light.
ROUND_SIDES = 12


def names_of(item: Object) -> tuple[str, ...]:
    """The names that an object answers to."""
    return item.name, item.mesh.name, *item.aliases


def matches(names: tuple[str, ...], pattern: str) -> bool:
    """Whether a pattern matches one of the names. "Wall [2]" may be meant as it stands."""
    wild = "*" in pattern or "?" in pattern or "[" in pattern
    return pattern in names or (wild and any(fnmatchcase(name, pattern) for name in names))


def matching(objects: list[Object], pattern: str, remarks: Remarks) -> list[int]:
    """The numbers of the objects that a name pattern matches."""
    found = [number for number, item in enumerate(objects) if matches(names_of(item), pattern)]
    if not found:
        remarks.warnings.append(f"No object matches the pattern {pattern!r}.")
    return found


def assign(scene: Scene, settings: Settings, remarks: Remarks) -> list[Object]:
    """The scene's objects, in order, with the roles and texel scales that name patterns give."""
    objects = list(scene.objects)
    if len(set(objects)) < len(objects):
        raise BakeError("one Object is in the scene twice; make an Object for each copy")
    for role, patterns in (
        ("shadow", settings.exclude + settings.vertex_lit),
        ("ignore", settings.ignore + settings.volume), ("lightmap", settings.include),
    ):  # fmt: skip
        for pattern in patterns:
            for number in matching(objects, pattern, remarks):
                if (objects[number].role, role) != ("ignore", "shadow"):
                    objects[number] = replace(objects[number], role=role)
    for pattern, factor in settings.texel_scale:
        for number in matching(objects, pattern, remarks):
            objects[number] = replace(objects[number], texel_scale=factor)
    if not any(len(item.mesh.triangles) for item in objects):
        raise BakeError("nothing can be baked: the scene has no triangles")
    if not any(o.role in ("auto", "lightmap") and len(o.mesh.triangles) for o in objects):
        reasons = " ".join(scene.notes) or "Every object is excluded or ignored."
        raise BakeError(f"nothing can be baked: no static mesh is left. {reasons}")
    return objects


def emitter(lamp: AreaLight) -> Object:
    """An area light as a glowing surface that lets all other light through."""
    sides = ROUND_SIDES if lamp.round else 4
    turns = -2 * np.pi * (np.arange(sides) + 0.5) / sides
    area = np.pi / 4 if lamp.round else 1
    reach = np.sqrt(2 * area / (sides * np.sin(2 * np.pi / sides)))
    corners = np.stack([lamp.width * np.cos(turns), lamp.height * np.sin(turns), 0 * turns], 1)
    glass = Material((1, 1, 1), emission=lamp.color * lamp.intensity, transmission=1)
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = frame(lamp.direction, lamp.across), lamp.position
    mesh = Mesh(reach * corners, [(0, k, k + 1) for k in range(1, sides - 1)], glass)
    return Object(mesh, transform, name=lamp.name, role="shadow")


def populate(objects: list[Object], area_lights: list[AreaLight], remarks: Remarks) -> World:
    """The world of these objects, in which those that get no lightmap are marked."""
    world = flatten(objects + [emitter(lamp) for lamp in area_lights])
    roles = np.array([item.role for item in world.objects])
    wanted = (roles != "shadow")[world.owners]
    unlit = world.by_material(lambda material: material.unlit)
    if not unlit.any():
        return replace(world, lit=wanted)
    relit = unlit & (roles == "lightmap")[world.owners]
    if unlit[wanted].all() and not relit.any():
        relit = wanted
        remarks.notes.append("All materials are unlit, so they are lightmapped instead of glowing.")
    glowing = distinct(world.owners[unlit & ~relit])
    if len(glowing):
        remarks.notes.append(
            f"Unlit, so glowing and not lightmapped: {listed(world.names(glowing))}."
        )
    return replace(
        world,
        materials=world.materials + [replace(each, unlit=False) for each in world.materials],
        material_ids=world.material_ids + relit * np.int32(len(world.materials)),
        lit=wanted & (relit | ~unlit),
    )
