"""Rebuilds glTF primitives with a second UV set, splitting vertices where charts meet."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, area_vectors, unit
from ..gltf.document import Document
from ..gltf.meshes import triangles_of
from ..gltf.schema import Json
from ..result import Unwrapped

_INTERPOLATED = ("POSITION", "NORMAL", "TANGENT", "TEXCOORD", "COLOR")


@dataclass(frozen=True)
class Piece:
    """The triangles of one primitive that lie in one atlas."""

    primitive: Json
    #: Their rows in the object's layout, and the primitive's triangle that each comes from.
    rows: Array
    sources: Array
    atlas: int
    #: The set to which the primitive's own second UV set moves, if a texture uses it.
    moved_to: int | None
    #: Whether the material has textures, which need the first UV set.
    textured: bool
    #: Whether the primitive has all that it needs already.
    unchanged: bool = False


@dataclass(frozen=True)
class Rebuilt:
    """A primitive's new indices and attributes, which copies of it share."""

    fields: Json
    #: For each new vertex, a corner of the piece that it is.
    corners: Array


def _values(stored: Array, name: str, vertices: Array, weights: Array | None, back: Array) -> Array:
    """An attribute for the new vertices, from their source vertices or triangles' corners."""
    if weights is None:
        values = stored.take(vertices, axis=0)
    elif name.startswith(_INTERPOLATED):
        mixed = np.einsum("nk,nkw->nw", weights, stored[vertices].astype(float))
        if name in ("NORMAL", "TANGENT"):
            length = np.linalg.norm(stored[vertices[:, 0], :3].astype(float), axis=1, keepdims=True)
            mixed[:, :3], mixed[:, 3:] = unit(mixed[:, :3]) * length, stored[vertices[:, 0], 3:]
        values = (mixed if stored.dtype.kind == "f" else mixed.round()).astype(stored.dtype)
    else:
        values = stored[np.take_along_axis(vertices, weights.argmax(1)[:, None], 1)[:, 0]]
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        values = np.nan_to_num(values, posinf=0, neginf=0)
    if name in ("NORMAL", "TANGENT") and values.dtype.kind != "u" and back.any():
        values[back] = -values[back].clip(-127 if values.itemsize == 1 else -32767)
    return values


def rebuild(before: Document, document: Document, piece: Piece, layout: Unwrapped) -> Rebuilt:
    """Add to `document` all of a piece but its lightmap UVs. Its data is read from `before`."""
    attributes = dict(piece.primitive["attributes"])
    triangles = triangles_of(before, piece.primitive).take(piece.sources, axis=0)
    back = np.repeat(layout.back[piece.rows], 3)
    keys = [
        triangles.reshape(-1, 1),
        layout.uv[piece.rows].reshape(-1, 2).view(np.int32),
        back[:, None],
    ]
    weights = None if layout.weights is None else layout.weights[piece.rows].reshape(-1, 3)
    if weights is not None:
        whole = np.take_along_axis(triangles, weights.argmax(1).reshape(-1, 3), 1).ravel()
        keys[0] = np.where(weights.max(1) == 1, whole, -1 - np.arange(len(whole)))[:, None]
    flat = None
    if "NORMAL" not in attributes:
        positions = before.floats(attributes["POSITION"], triangles.ravel()).astype(float)
        flat = unit(area_vectors(positions, np.arange(triangles.size).reshape(-1, 3)))
        flat[~flat.any(1)] = 0, 1, 0
        flat = np.repeat(flat, 3, axis=0) * np.where(back, -1, 1)[:, None]
        keys.append((flat * 1e4).round())
        attributes.pop("TANGENT", None)
    first = _core.weld(np.concatenate(keys, 1, dtype=np.int32, casting="unsafe"))
    is_first = first == np.arange(len(first))
    corners, indices = np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first].reshape(-1, 3)
    turned = back[::3]
    indices[turned] = indices[turned][:, [0, 2, 1]]

    vertices = triangles.ravel()[corners] if weights is None else triangles[corners // 3]
    origin = vertices, None if weights is None else weights[corners], back[corners]

    def copy(found: dict[str, int]) -> Json:
        accessors = before.items("accessors")
        return {
            name: document.add_attribute(name, _values(before.read(i), name, *origin), accessors[i])
            for name, i in found.items()
        }

    second = attributes.pop("TEXCOORD_1", None)
    if second is not None and piece.moved_to:
        attributes[f"TEXCOORD_{piece.moved_to}"] = second
    elif not piece.textured and attributes.get("TEXCOORD_0") == second:
        attributes.pop("TEXCOORD_0", None)  # It only stood in, as in `with_uv`.
    fields: dict[str, Any] = {
        "attributes": copy(attributes),
        "indices": document.add_indices(indices),
    }
    if flat is not None:
        fields["attributes"]["NORMAL"] = document.add_attribute(
            "NORMAL", flat[corners].astype(np.float32)
        )
    if targets := piece.primitive.get("targets"):
        fields["targets"] = [copy(target) for target in targets]
    return Rebuilt(fields, corners)


def with_uv(document: Document, rebuilt: Rebuilt, piece: Piece, layout: Unwrapped) -> Json:
    """The geometry fields of a primitive for one object."""
    uv = layout.uv[piece.rows].reshape(-1, 2).take(rebuilt.corners, axis=0)
    accessor = document.add_attribute("TEXCOORD_1", uv)
    # There may be no second set without a first.
    attributes = {"TEXCOORD_0": accessor} | rebuilt.fields["attributes"] | {"TEXCOORD_1": accessor}
    return rebuilt.fields | {"attributes": attributes}
