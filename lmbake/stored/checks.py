"""Checks that the parts of a stored result fit together. Scenes and settings check themselves."""

from typing import Any

import numpy as np

from ..arrays import Array, shaped
from ..errors import MAX_ATLAS_SIDE, MAX_TEXELS, MAX_VALUE, BakeError, check_limit
from ..gltf.reader import Source
from ..lamps import Lamp, PointLight, Sun
from ..layout.plan import Layout
from ..lighting import Lighting
from ..options import Settings
from ..scene import Material, Object, Scene, panorama
from ..summary import Remarks
from ..terms import LIGHT, Terms
from ..world import TRIANGLE_FIELDS, VERTEX_FIELDS, World

_KINDS = {
    "scene": Scene, "world": World, "layout": Layout, "lighting": Lighting, "remarks": Remarks,
    "settings": Settings, "terms": Terms, "in_world": list, "seconds": dict, "pixels": np.ndarray,
}  # fmt: skip
_MOST_FLOAT = float(np.finfo(np.float32).max)


def _need(holds: Any, what: str) -> None:
    if not holds:
        raise BakeError(f"its {what} is not as it should be")


def _all(items: Any, *kinds: type) -> bool:
    return all(isinstance(item, kinds) for item in items)


def _within(
    name: str, array: Any, shape: tuple[int | None, ...], kinds: str, low: float, high: float
) -> None:
    _need(isinstance(array, np.ndarray), name)
    shaped(name, array, shape, kinds)
    _need(not array.size or low <= array.min() <= array.max() <= high, name)


def _check_world(world: World) -> None:
    vertices, count = len(world.positions), len(world.triangles)
    _need(_all(world.objects, Object) and _all(world.materials, Material), "world")
    for names, length in ((VERTEX_FIELDS, vertices), (TRIANGLE_FIELDS, count)):
        for name in names:
            _need(getattr(world, name) is None or len(getattr(world, name)) == length, name)
    _within("centre", world.centre, (3,), "f", -1e300, 1e300)
    _within("positions", world.positions, (vertices, 3), "f", -MAX_VALUE, MAX_VALUE)
    _within("triangles", world.triangles, (count, 3), "i", 0, vertices - 1)
    _within("material_ids", world.material_ids, (count,), "i", 0, len(world.materials) - 1)
    _within("owners", world.owners, (count,), "i", 0, len(world.objects) - 1)
    _need((np.diff(world.owners) >= 0).all() and np.diff(world.starts).all(), "order of triangles")
    sizes = np.array([len(item.mesh.triangles) for item in world.objects])
    _within("sources", world.sources, (count,), "i", 0, int(sizes.max()))
    _need((world.sources < sizes[world.owners]).all(), "sources")
    for name in ("turned", "backs", "lit"):
        _within(name, getattr(world, name), (count,), "b", 0, 1)
    if world.cuts is not None:
        _within("cuts", world.cuts, (count, 3, 3), "f", -1, 2)


def _check_layout(layout: Layout, world: World) -> None:
    count, objects = len(world.triangles), len(world.objects)
    _need(type(layout.size) is int and layout.size > 0, "atlas size")
    check_limit("the side of an atlas", layout.size, MAX_ATLAS_SIDE)
    _within("layout", layout.uv, (count, 3, 2), "f", -MAX_VALUE, MAX_VALUE)
    _within("list of atlases", layout.pages, (count,), "i", -1, MAX_TEXELS)
    check_limit("texels", layout.atlases * layout.size**2, MAX_TEXELS)
    _within("blocks", layout.blocks, (objects,), "i", -1, MAX_VALUE)
    for name in ("scales", "offsets"):
        _within(name, getattr(layout, name), (objects, 2), "f", -MAX_VALUE, MAX_VALUE)


def _check_pixels(pixels: Array) -> None:
    _within("pixels", pixels, (None,), "i", 0, 2 * MAX_TEXELS)
    _need(len(pixels) and (np.diff(pixels) > 0).all(), "order of pixels")


def check_terms(terms: Terms, count: int, layers: int) -> None:
    """Raise BakeError unless these are the terms of so many texels and light layers."""
    shapes: dict[str, tuple[int, ...]] = {"unoccluded": (1,), "rays": (), "room": ()}
    shapes |= dict.fromkeys(LIGHT, (4,))
    shapes |= {f"{name}_layers": (layers, 4) for name in LIGHT if layers}
    for name, array in vars(terms).items():
        if name in shapes or (name != "traces" and array is not None):
            shape = count, *shapes.get(name, np.shape(array)[1:])
            _within(f"term {name!r}", array, shape, "f", -_MOST_FLOAT, _MOST_FLOAT)
    _need(terms.rays.min() >= 1 and type(terms.traces) is int and terms.traces > 0, "ray count")


def _indices(values: Any, items: Any, *others: Any) -> bool:
    return all(v in others or (type(v) is int and 0 <= v < len(items)) for v in values)


def _check_source(source: Source) -> None:
    items = source.document.items
    places = [node for node, _ in (*source.objects.values(), *source.lamps.values())]
    _need(_indices([*places, *source.shown], items("nodes")), "list of glTF nodes")
    _need(_indices([source.scene], items("scenes"), -1), "glTF scene")
    _need(_indices(source.materials, items("materials"), None), "list of glTF materials")
    _need(_all(source.materials.values(), Material), "list of glTF materials")
    _need(_all(source.lamps, Lamp) and _all((k for _, k in source.lamps.values()), str), "lamps")
    for item, (node, instance) in source.objects.items():
        primitives = items("meshes")[items("nodes")[node]["mesh"]]["primitives"]
        _need(instance is None or type(instance) is int, "list of glTF instances")
        for index, triangles in source.parts.get(item.mesh, ()):
            _need(_indices([index], primitives), "list of glTF primitives")
            _within("glTF triangles", triangles, (None,), "i", 0, len(item.mesh.triangles) - 1)


def check(content: dict[str, Any]) -> None:
    """Raise BakeError, naming the part, unless the content of a file can make a stage."""
    for name, kind in _KINDS.items():
        _need(isinstance(content.get(name), kind), name)
    scene, world, lighting = content["scene"], content["world"], content["lighting"]
    _check_world(world)
    _check_layout(content["layout"], world)
    _check_pixels(content["pixels"])
    if scene.source is not None:
        _check_source(scene.source)
    _need(len(content["in_world"]) == len(scene.objects), "list of objects")
    _need(_indices(content["in_world"], world.objects, -1), "list of objects")
    _need(_all(lighting.lamps, Sun, PointLight) and _all([lighting.factor], int, float), "lighting")
    panorama(lighting.sky)
    remarks, seconds = content["remarks"], content["seconds"]
    _need(_all(scene.notes + remarks.notes + remarks.warnings, str), "list of notes")
    _need(_all(seconds, str) and _all(seconds.values(), int, float), "list of times")
