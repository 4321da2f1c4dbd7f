"""A glTF document with its bytes.

Nothing in it is ever renumbered, since an unknown extension may hold any index. What an edit
leaves unused is freed, and its place is taken by the next thing added.
"""

import base64
import json
import re
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import images
from ..arrays import Array
from ..errors import MAX_VERTICES, BakeError, check_limit
from . import schema
from .schema import COMPONENT_TYPES, DRACO, INSTANCING, LIGHTS, VARIANTS, WIDTHS, Json

JSON_CHUNK, BIN_CHUNK = b"JSON", b"BIN\0"
_CODES = {np.dtype(name): code for code, name in COMPONENT_TYPES.items()}
#: Lists whose items can be freed, each before those that it refers to.
_FREEABLE = ("materials", "textures", "images", "samplers", "accessors", "bufferViews")


def objects_in(value: Any) -> Iterator[Json]:
    """Every JSON object within a value."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item


def copied(value: Any) -> Any:
    """A deep copy of JSON."""
    return json.loads(json.dumps(value))


def pointed_at(entry: Json) -> int | None:
    """The texture that one of Needle's entries names, unless it names a file."""
    match = re.fullmatch(r"/?textures/(\d{1,9})", str(entry.get("pointer")))
    return int(match[1]) if match else None


def material_holders(primitive: Json) -> list[Json]:
    """The primitive, and each of its mappings to another material."""
    return [primitive, *primitive.get("extensions", {}).get(VARIANTS, {}).get("mappings", [])]


def _described(values: Array) -> Json:
    kind = next(kind for kind, size in WIDTHS.items() if size == values.shape[1])
    return {"componentType": _CODES[values.dtype], "count": len(values), "type": kind}


class Document:
    """The JSON of a glTF file, and the bytes of each of its buffer views."""

    def __init__(self, root: Json, views: list[bytes | memoryview]) -> None:
        self.root, self.views = root, views
        self._free: dict[str, list[int]] = {kind: [] for kind in _FREEABLE}
        self._used = {kind: self._references(kind) for kind in _FREEABLE}

    def copy(self) -> "Document":
        """A document that can be edited without changing this one."""
        twin = object.__new__(Document)
        twin.root, twin.views, twin._free = copied(self.root), list(self.views), copied(self._free)
        twin._used = {kind: set(used) for kind, used in self._used.items()}
        return twin

    def items(self, kind: str) -> list[Json]:
        """One of the top-level lists. A freed item is empty."""
        return self.root.get(kind, [])

    def primitives(self) -> Iterator[Json]:
        """The primitives of all meshes."""
        return (primitive for mesh in self.items("meshes") for primitive in mesh["primitives"])

    def _strided(self, where: str, source: Json, dtype: str, count: int, width: int) -> Array:
        view, start = source["bufferView"], source.get("byteOffset", 0)
        size = np.dtype(dtype).itemsize
        stride = self.items("bufferViews")[view].get("byteStride") or size * width
        if stride < size * width or stride > 4096:
            raise BakeError(
                f"{where} has a byteStride of {stride} for items of {size * width} bytes"
            )
        if start + (stride * (count - 1) + size * width if count else 0) > len(self.views[view]):
            raise BakeError(f"{where}, with its count of {count:,}, runs past bufferViews[{view}]")
        return np.ndarray((count, width), dtype, self.views[view], start, (stride, size))

    def read(self, index: int) -> Array:
        """An accessor's values as they are stored, one row an item."""
        accessor, where = self.items("accessors")[index], f"accessors[{index}]"
        dtype = COMPONENT_TYPES[accessor["componentType"]]
        count, width = accessor["count"], WIDTHS[accessor["type"]]
        check_limit(f"the count of {where}", count, MAX_VERTICES)
        if "bufferView" in accessor:
            values = self._strided(where, accessor, dtype, count, width)
        elif count > (1 << 20) + 64 * sum(map(len, self.views)):
            raise BakeError(f"{where} has a count of {count:,} but no bufferView")
        else:
            values = np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            kind = COMPONENT_TYPES[sparse["indices"]["componentType"]]
            rows = self._strided(where, sparse["indices"], kind, sparse["count"], 1)[:, 0]
            if rows.max(initial=0) >= max(count, not len(rows)):
                raise BakeError(f"{where} has the sparse index {rows.max()}, out of range")
            values = values.copy()
            values[rows] = self._strided(where, sparse["values"], dtype, sparse["count"], width)
        return values

    def floats(self, index: int, rows: Array | slice = slice(None)) -> Array:
        """Rows of an accessor, as the numbers that they stand for."""
        values = self.read(index)[rows]
        if values.dtype.kind == "f" or not self.items("accessors")[index].get("normalized"):
            return values.astype(np.float32, copy=False)
        return np.maximum(values.astype(np.float32) / np.float32(np.iinfo(values.dtype).max), -1)

    def add(self, kind: str, item: Json) -> int:
        """Put an item in a top-level list, and return its index."""
        items = self.root.setdefault(kind, [])
        index = self._free[kind].pop() if self._free.get(kind) else len(items)
        items[index : index + 1] = [item]
        self._used.get(kind, set()).add(index)
        return index

    def add_view(self, data: bytes | memoryview, **fields: int) -> int:
        """Add a buffer view of these bytes."""
        index = self.add("bufferViews", {"buffer": 0, "byteLength": len(data), **fields})
        self.views[index : index + 1] = [data]
        return index

    def add_instance_values(self, values: Array) -> int:
        """Add an attribute of GPU instances, from rows of float32."""
        return self.add(
            "accessors", _described(values) | {"bufferView": self.add_view(values.tobytes())}
        )

    def add_attribute(self, name: str, values: Array, like: Json | None = None) -> int:
        """Add a vertex attribute, with the name and normalisation of the accessor `like`."""
        accessor, (count, width) = _described(values), values.shape
        accessor |= {
            key: like[key] for key in ("normalized", "name", "extras") if like and key in like
        }
        if name == "POSITION" and count:
            columns = np.ascontiguousarray(values.T)
            accessor["min"], accessor["max"] = columns.min(1).tolist(), columns.max(1).tolist()
        layout = {"target": 34962}
        if spare := -width * values.itemsize % 4:
            values = np.pad(values, ((0, 0), (0, spare // values.itemsize)))
            layout["byteStride"] = values.shape[1] * values.itemsize
        return self.add(
            "accessors", accessor | {"bufferView": self.add_view(values.tobytes(), **layout)}
        )

    def add_indices(self, indices: Array) -> int:
        """Add the indices of a primitive, in the smallest type that is quick to draw."""
        values = indices.astype("<u2" if indices.max(initial=0) < 65535 else "<u4")
        view = self.add_view(values.tobytes(), target=34963)
        accessor = {"componentType": _CODES[values.dtype], "count": values.size, "type": "SCALAR"}
        return self.add("accessors", accessor | {"bufferView": view})

    def add_image(self, data: bytes, name: str) -> int:
        """Add an image file."""
        image = {
            "name": name,
            "mimeType": images.media_type(data),
            "bufferView": self.add_view(data),
        }
        return self.add("images", image)

    def add_light(self, light: Json) -> int:
        """Add a light to the list that nodes refer to."""
        lights = (
            self.root.setdefault("extensions", {}).setdefault(LIGHTS, {}).setdefault("lights", [])
        )
        lights.append(light)
        return len(lights) - 1

    def image(self, index: int) -> bytes | memoryview:
        """The file of an image."""
        return self.views[self.items("images")[index]["bufferView"]]

    def _references(self, kind: str) -> set[int]:
        """The items of a list that something refers to. It may include others."""
        found: list[Any] = []
        if kind in ("materials", "textures", "images"):
            holders = [self.root, *self.items("scenes"), *self.items("nodes")]
            extended = [(h.get("extensions"), h.get("extras")) for h in holders]
            for item in objects_in([self.items("materials"), *map(list, extended)]):
                if "pointer" in item and kind == "textures":
                    found.append(pointed_at(item))
                elif item.get("__mhc_link_type", "texture") == kind[:-1]:
                    found.append(item.get("index"))
        if kind == "materials":
            found += [h.get("material") for p in self.primitives() for h in material_holders(p)]
        elif kind in ("images", "samplers"):
            key = "source" if kind == "images" else "sampler"
            found += [item.get(key) for item in objects_in(self.items("textures"))]
        elif kind == "accessors":
            for primitive in self.primitives():
                found.append(primitive.get("indices"))
                for attributes in (primitive["attributes"], *primitive.get("targets", ())):
                    found += attributes.values()
            for node in self.items("nodes"):
                found += (
                    node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {}).values()
                )
            for holder in (*self.items("scenes"), *self.items("nodes")):
                for item in objects_in([holder.get("extensions", {}).get(n) for n in _PROBES]):
                    if isinstance(named := item.get("accessors"), dict):
                        found += named.values()
            found += [skin.get("inverseBindMatrices") for skin in self.items("skins")]
            for sampler in (
                s for each in self.items("animations") for s in each.get("samplers", ())
            ):
                found += sampler["input"], sampler["output"]
        elif kind == "bufferViews":
            packed = [p.get("extensions", {}).get(DRACO, {}) for p in self.primitives()]
            sparse = list(objects_in([each.get("sparse") for each in self.items("accessors")]))
            holders = [*self.items("accessors"), *self.items("images"), *packed, *sparse]
            found += [holder.get("bufferView") for holder in holders]
        return {
            index for index in found if type(index) is int and 0 <= index < len(self.items(kind))
        }

    def release_unused(self, *kinds: str) -> None:
        """Free what was in use and no longer is; by default in all lists but the materials."""
        for kind in kinds or _FREEABLE[1:]:
            unused = self._used[kind] - self._references(kind)
            self._used[kind] -= unused
            self._free[kind] = sorted({*self._free[kind], *unused}, reverse=True)
            for index in unused:
                self.root[kind][index] = {}

    def _close_holes(self) -> None:
        """Drop freed items from the ends of their lists, and make the others valid."""
        self.release_unused()
        for kind in _FREEABLE:
            free = self._free[kind]
            while free and free[0] == len(self.root[kind]) - 1:
                del self.root[kind][free.pop(0)]
            while free and kind == "images":
                self.add_image(images.encode(np.zeros((1, 1, 3)), images.Format.PNG), "unused")
            while free and kind == "accessors":
                self.add(kind, {"componentType": 5126, "count": 1, "type": "SCALAR"})
            while free and kind == "bufferViews":
                self.add_view(bytes(4))

    def _declare_extensions(self, ours: set[str]) -> None:
        """List those of our extensions that are in use, and no longer those that are not."""
        used: set[str] = set()
        for holder in (self.root, *self.primitives(), *(
            item for kind in ("scenes", "nodes", "materials", "textures", "bufferViews")
            for item in self.items(kind)
        )):  # fmt: skip
            if holder.get("extensions") == {}:
                del holder["extensions"]
            used.update(holder.get("extensions", ()))
        # A texture with no plain source cannot be loaded without its extension.
        bare = (each for each in self.items("textures") if "source" not in each)
        needed = {name for each in bare for name in each.get("extensions", ())} & _IMAGE_EXTENSIONS
        for key, names in (("extensionsUsed", used), ("extensionsRequired", needed)):
            added = sorted(names & ours)
            kept = [name for name in self.root.get(key, []) if name in used or name not in ours]
            self.root[key] = list(dict.fromkeys(kept + added))

    def serialise(self, binary: bool) -> list[bytes | memoryview]:
        """The parts of a self-contained file. The document cannot be used afterwards."""
        self._close_holes()
        self._declare_extensions(_OUR_EXTENSIONS)
        parts: list[bytes | memoryview] = []
        size = 0
        for view, data in zip(self.items("bufferViews"), self.views, strict=False):
            view.update(buffer=0, byteOffset=size, byteLength=len(data))
            parts += data, bytes(-len(data) % 4)
            size += len(data) + len(parts[-1])
        first = next(iter(self.items("buffers")), {})
        buffer = {key: first[key] for key in ("name", "extras") if key in first} | {
            "byteLength": size
        }
        if not binary:
            encoded = base64.b64encode(b"".join(parts)).decode()
            buffer["uri"] = f"data:application/octet-stream;base64,{encoded}"
        root = {
            key: v
            for key, v in (self.root | {"buffers": [buffer]}).items()
            if v != [] or key == "extras"
        }
        text = json.dumps(root, ensure_ascii=False, separators=(",", ":")).encode(
            errors="backslashreplace"
        )
        return glb(text, parts) if binary else [text]


def glb(text: bytes, parts: list[bytes | memoryview]) -> list[bytes | memoryview]:
    """The parts of a GLB file, from its JSON and the padded parts of its buffer."""
    text += b" " * (-len(text) % 4)
    size = sum(map(len, parts))
    check_limit("bytes in a GLB", 28 + len(text) + size, 2**32 - 1)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), JSON_CHUNK)
    return [head, text, struct.pack("<I4s", size, BIN_CHUNK), *parts]


_PROBES = ("LMBAKE_probe_grid", "LMBAKE_light_volume")
_IMAGE_EXTENSIONS = {schema.WEBP, schema.BASIS, schema.EXR}
#: Extensions that lmbake adds or removes.
_OUR_EXTENSIONS = {
    DRACO, INSTANCING, *schema.MESHOPT, LIGHTS, schema.UNLIT, schema.MOZ, schema.RGBE,
    "MOZ_hubs_components", schema.MX, schema.RGBM, schema.MX_PROBES, schema.NEEDLE,
    schema.NEEDLE_COMPONENTS, *_IMAGE_EXTENSIONS, *_PROBES, "LMBAKE_extra_maps",
    "KHR_materials_emissive_strength", "KHR_materials_transmission",
}  # fmt: skip
