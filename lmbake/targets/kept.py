"""What a .blend file keeps of a bake, beside its lightmaps, for exports that come much later.

Each piece is an .npz file of arrays, one of which is JSON that refers to the others.
"""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array
from ..errors import BakeError, listed
from ..gltf.schema import Json
from ..options import Settings
from ..probes import extensions, reflections
from ..probes.transfer import make_transfer, scale_of
from ..result import Result
from ..scene import Mesh, Object
from ..summary import Remarks
from ..workers import Workers
from . import extra_maps, hubs

VERSION = 1


def packed(content: Json) -> bytes:
    """JSON that may hold bytes and arrays, as a file; no bytes at all if it is empty."""
    arrays: dict[str, Any] = {}

    def link(value: bytes | Array) -> Json:
        name, is_file = str(len(arrays)), isinstance(value, bytes)
        arrays[name] = np.frombuffer(value, np.uint8) if is_file else value
        return {"$bytes" if is_file else "$array": name}

    text = json.dumps(content, default=link).encode()
    np.savez(file := io.BytesIO(), version=VERSION, json=np.frombuffer(text, np.uint8), **arrays)
    return file.getvalue() if content else b""


def unpacked(data: bytes) -> Json:
    """What `packed` was given, with lists for tuples."""

    def linked(item: Json) -> Any:
        if "$bytes" in item:
            return arrays[item["$bytes"]].tobytes()
        return arrays[item["$array"]] if "$array" in item else item

    if not data:
        return {}
    try:
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        if arrays["version"] <= VERSION:
            return dict(json.loads(arrays["json"].tobytes(), object_hook=linked))
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
        raise BakeError("the bake in this file is damaged; bake again") from None
    raise BakeError("a newer lmbake baked this file; upgrade, or bake again")


def of_atlases(result: Result, workers: Workers, remarks: Remarks) -> list[bytes]:
    """The light layers and directional maps of each atlas."""
    if not (maps := extra_maps.of_result(result, result.settings, remarks)):
        return [b""] * len(result.lightmap)

    shared = {"colors": maps.colors, "means": maps.means}

    def of_atlas(number: int) -> bytes:
        images = [maps.layers[name][number] for name in maps.colors]
        images += maps.directional[number : number + 1]
        files = workers.finish(*(workers.start(hubs.lightmap_files, each) for each in images))
        layers = dict(zip(maps.colors, files, strict=False))
        directional = files[-1] if maps.directional else None
        return packed(shared | {"layers": layers, "directional": directional})

    return [of_atlas(number) for number in range(len(result.lightmap))]


def volumes_of(objects: Sequence[Object], workers: Workers, remarks: Remarks) -> list[Any]:
    """Light volumes, each with the names of the objects that share it."""
    copies: dict[object, list[Object]] = {}
    for item in objects:
        scale = scale_of(item)
        key = None if scale is None else (item.mesh, *(f"{factor:.4g}" for factor in scale))
        copies.setdefault(key, []).append(item)
    if flat := [item.name for item in copies.pop(None, ())]:
        remarks.warnings.append(f"No light volume for objects without area: {listed(flat)}.")
    return [
        ([o.name for o in alike], extensions.volume_extension(make_transfer(alike[0], workers), 1))
        for alike in copies.values()
    ]


def of_scene(
    result: Result, settings: Settings, volumes: list[Any], workers: Workers, remarks: Remarks
) -> bytes:
    """The probes that `settings` ask for, and the volumes with the grid that lights them."""
    if not (settings.probes or volumes):
        return b""
    try:
        grid = extensions.grid_extension(result.probe_grid(settings.probe_spacing))
    except BakeError as error:  # The lightmaps are not to be lost over a spacing.
        remarks.warnings.append(f"Probes and volumes are left out: {error}.")
        return b""
    rooms = reflections.render_reflections(result, workers, remarks) if settings.probes else []
    return packed({"grid": grid, "volumes": volumes, "reflections": rooms})


def corner_light(result: Result, item: Object) -> Array:
    """The light at the vertices of an object whose mesh has normals, and a vertex for each corner.

    Corners that agree are lit as one, so that a smooth surface stays smooth.
    """
    mesh = item.mesh
    assert mesh.normals is not None
    keys = np.hstack([mesh.positions, mesh.normals]) + np.float32(0)  # No -0.
    firsts = _core.weld(keys.view(np.int32))
    welded = Mesh(mesh.positions, firsts[mesh.triangles], normals=mesh.normals)
    return result.vertex_light(replace(item, mesh=welded)).take(firsts, axis=0)
