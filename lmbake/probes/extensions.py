"""The probe grid and light volumes as glTF extensions: first as plain data, then in a document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..gltf import records
from ..gltf.document import Document
from ..gltf.schema import COMPONENT_TYPES, WIDTHS, Json
from .grid import ProbeGrid
from .transfer import SIDE, Transfer

GRID, VOLUME = "LMBAKE_probe_grid", "LMBAKE_light_volume"
VERSION = 1


class Extension(NamedTuple):
    """An extension's name, its JSON, and the (count, width) values of each of its accessors."""

    name: str
    fields: Json
    arrays: dict[str, Array]


def grid_extension(grid: ProbeGrid, layers: Sequence[Array] = ()) -> Extension:
    """For a scene. `layers` are the harmonics of each light layer alone."""
    fields = {
        "origin": grid.origin.tolist(),
        "spacing": grid.spacing,
        "counts": grid.counts.tolist(),
        "fade": grid.fade,
    }
    # An accessor may not be empty; no probe has the plane that this adds.
    spare = ((0, int(not len(grid.floors))), (0, 0))
    arrays = {
        "harmonics": grid.harmonics.reshape(-1, 3),
        "starts": grid.starts.astype("<u4")[:, None],
        "planes": np.pad(grid.planes, spare),
        "floors": np.pad(grid.floors[:, None], spare, constant_values=1),
    }
    if len(grid.spares):
        arrays["spares"] = grid.spares.astype("<u4")[:, None]
    if layers:
        arrays["layers"] = np.concatenate(layers).reshape(-1, 3)
    return Extension(GRID, fields, arrays)


def volume_extension(transfer: Transfer, gain: float) -> Extension:
    """For the object's node. `gain` is the exposure, as a factor, that the lightmap has."""
    used = transfer.areas > 0
    parts = [
        {
            "normal": normal.clip(-1, 1).tolist(),
            "color": albedo.tolist(),
            "emission": (emission * gain).tolist(),
        }
        for normal, albedo, emission in transfer.parts[used].astype(float).round(6)
    ]
    fields = {"scale": transfer.scale.tolist(), "center": transfer.centre.tolist()}
    fields |= {"knee": transfer.shape[1], "reach": transfer.shape[2], "side": SIDE, "parts": parts}
    factors = (transfer.factors[:, used].clip(-1, 1) * 32767).round().astype("<i2")
    return Extension(VOLUME, fields, {"transfer": factors.reshape(-1, 3)})


def _add_accessor(document: Document, values: Array) -> int:
    accessor = {
        "bufferView": document.add_view(values.tobytes()),
        "componentType": next(k for k, v in COMPONENT_TYPES.items() if values.dtype == v),
        "count": len(values),
        "type": next(k for k, v in WIDTHS.items() if v == values.shape[1]),
    }
    return document.add(
        "accessors", accessor | ({"normalized": True} if values.itemsize == 2 else {})
    )


def attach(document: Document, holders: list[Json], extension: Extension) -> None:
    """Put an extension on scenes or nodes, which share its data. It only adds to the document."""
    accessors = {key: _add_accessor(document, values) for key, values in extension.arrays.items()}
    for holder in holders:
        made = {"version": VERSION, **extension.fields, "accessors": dict(accessors)}
        holder.get("extensions", {}).pop(extension.name, None)
        records.change(holder, ["extensions", extension.name], made)
