"""Draco and meshopt geometry, which is unpacked on loading."""

import numpy as np

from ..errors import MAX_VERTICES, BakeError, check_limit
from .document import Document
from .schema import COMPONENT_TYPES, DRACO, WIDTHS, Json


def unpack_view(number: int, data: memoryview, packed: Json) -> bytes:
    """The bytes of a buffer view that meshopt compressed."""
    import meshopt

    count, stride, mode = packed["count"], packed["byteStride"], packed["mode"]
    kind = packed.get("filter", "NONE")
    check_limit(f"items in bufferViews[{number}]", count, MAX_VERTICES)
    strides = {"OCTAHEDRAL": (4, 8), "QUATERNION": (8,), "COLOR": (4, 8)}.get(
        kind, range(4, 257, 4)
    )
    # The decoder asserts these, and no stream shrinks a thousandfold.
    sound = stride in (strides if mode == "ATTRIBUTES" else (2, 4)) and count * stride < 1024 * len(
        data
    )
    try:
        if (
            not sound
            or (mode == "TRIANGLES" and count % 3)
            or (mode != "ATTRIBUTES" and kind != "NONE")
        ):
            raise ValueError("its count or stride is wrong")
        return bytes(meshopt.decode_gltf_buffer(bytes(data), count, stride, mode, kind).tobytes())
    except Exception as error:  # The binding has no exception of its own.
        raise BakeError(f"bufferViews[{number}] is damaged meshopt data: {error}") from None


def unpack_draco(document: Document) -> None:
    """Give the accessors of each Draco primitive their data, and drop the extension."""
    for number, mesh in enumerate(document.items("meshes")):
        for primitive in mesh["primitives"]:
            if packed := primitive.get("extensions", {}).pop(DRACO, None):
                try:
                    _unpack_primitive(document, primitive, packed)
                except Exception as error:  # DracoPy has several, and lets others through.
                    raise BakeError(f"meshes[{number}] is damaged Draco data: {error}") from None


def _unpack_primitive(document: Document, primitive: Json, packed: Json) -> None:
    import DracoPy

    decoded = DracoPy.decode(bytes(document.views[packed["bufferView"]]))
    for name, unique_id in packed["attributes"].items():
        accessor = document.items("accessors")[primitive["attributes"][name]]
        values = np.asarray(decoded.get_attribute_by_unique_id(unique_id)["data"])
        values = values.astype(COMPONENT_TYPES[accessor["componentType"]])
        values = values.reshape(-1, WIDTHS[accessor["type"]])
        primitive["attributes"][name] = document.add_attribute(name, values, accessor)
    if hasattr(decoded, "faces"):
        primitive["indices"], primitive["mode"] = document.add_indices(np.asarray(decoded.faces)), 4
