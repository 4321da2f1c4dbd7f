"""The file of a stored result: a zip of JSON, arrays and glTF. docs/stored.md describes it."""

import inspect
import io
import json
import math
import os
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..arrays import Array
from ..errors import BakeError, check_limit
from ..gltf import container
from ..gltf.document import Document
from ..gltf.reader import Source
from ..lamps import AreaLight, PointLight, SpotLight, Sun
from ..layout.plan import Layout
from ..lighting import Lighting
from ..options import Settings
from ..scene import EncodedTexture, Material, Mesh, Object, Scene, Texture
from ..summary import Remarks
from ..terms import Terms
from ..world import World

FORMAT, VERSION = "lmbake result", 1
INDEX = "result.json"
MOST_INDEX_BYTES = 1 << 30
#: Arrays of no more numbers than this are written into the JSON.
MOST_INLINE = 16
#: A record holds the arguments of one of these. Their names are part of the format, so a new
#: argument needs a default, and a renamed one a new version that still reads the old name.
CLASSES: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        Texture, EncodedTexture, Material, Mesh, Object, Sun, PointLight, SpotLight, AreaLight,
        Scene, Source, Settings, World, Layout, Lighting, Remarks, Terms,
    )
}  # fmt: skip
#: Arguments that are kept under another name.
_ATTRIBUTES: dict[tuple[type, str], str] = {(Mesh, "material"): "materials"}
NEWER = "it was stored by a newer lmbake; upgrade to open it"


class RefusedError(BakeError):
    """A file that is not damaged, but that this release does not open."""


@cache
def _arguments(kind: type) -> tuple[str, ...]:
    return tuple(inspect.signature(kind).parameters)


class _Writer:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self.file = file
        self.records: list[Any] = []
        #: By id(): a thing, which so stays alive, and what stands for it.
        self._written: dict[int, tuple[Any, Any]] = {}

    def value(self, given: Any) -> Any:
        if isinstance(given, np.generic):
            return given.item()
        if given is None or isinstance(given, str | int | float):
            return given
        if isinstance(given, list):
            return [self.value(each) for each in given]
        if isinstance(given, tuple):
            return {"tuple": self.value(list(given))}
        if isinstance(given, dict):
            return {"dict": [self.value(list(item)) for item in given.items()]}
        if isinstance(given, os.PathLike):
            return {"path": Path(given).as_posix()}
        if id(given) not in self._written:
            self._written[id(given)] = given, self._thing(given)
        return self._written[id(given)][1]

    def _member(self, suffix: str) -> tuple[str, Any]:
        name = f"{len(self.file.filelist)}.{suffix}"
        return name, self.file.open(zipfile.ZipInfo(name), "w", force_zip64=True)

    def _thing(self, given: Any) -> Any:
        if isinstance(given, np.ndarray):
            if given.size <= MOST_INLINE:
                return {"numbers": [given.dtype.name, given.shape, given.ravel().tolist()]}
            name, member = self._member("npy")
            with member:
                np.lib.format.write_array(member, np.ascontiguousarray(given), (1, 0), False)
            return {"array": name}
        if isinstance(given, bytes | memoryview):
            name, member = self._member("bin")
            with member:
                member.write(given)
            return {"bytes": name}
        if isinstance(given, Document):
            name, member = self._member("glb")
            with member:
                member.writelines(given.copy().serialise(binary=True))
            return {"gltf": name}
        kind = next((each for each in type(given).__mro__ if each in CLASSES.values()), None)
        if kind is None:
            raise TypeError(f"a {type(given).__name__} cannot be stored")
        # A scene has more to it than its arguments.
        names = vars(Scene()) if kind is Scene else _arguments(kind)
        fields = {n: self.value(getattr(given, _ATTRIBUTES.get((kind, n), n))) for n in names}
        self.records.append({"class": kind.__name__, "fields": fields})
        return {"record": len(self.records) - 1}


def pack(content: dict[str, Any]) -> memoryview:
    """The bytes of a file that holds these values."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        writer = _Writer(file)
        values = {name: writer.value(value) for name, value in content.items()}
        index = {"format": FORMAT, "version": VERSION, "writer": f"lmbake {__version__}"}
        text = json.dumps(index | {"content": values, "records": writer.records})
        check_limit("bytes of JSON in a stored result", len(text), MOST_INDEX_BYTES)
        file.writestr(zipfile.ZipInfo(INDEX), text)
    return data.getbuffer()


def _plain(array: Array) -> Array:
    if array.dtype.kind not in "biuf":
        raise BakeError(f"an array holds {array.dtype}, not numbers")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


class _Reader:
    def __init__(self, file: zipfile.ZipFile, path: Path) -> None:
        self.file, self.path = file, path
        self.records: dict[int, Any] = {}
        self._members: dict[tuple[str, str], Any] = {}

    def value(self, given: Any) -> Any:
        if isinstance(given, list):
            return [self.value(each) for each in given]
        if not isinstance(given, dict):
            return given
        ((kind, inner),) = given.items()
        match kind:
            case "tuple" | "dict":
                return (tuple if kind == "tuple" else dict)(self.value(inner))
            case "path":
                return Path(inner)
            case "numbers":
                dtype = _plain(np.empty(0, str(inner[0]))).dtype
                return np.array(inner[2], dtype).reshape(inner[1])
            case "record":
                return self.records[inner]
            case "array" | "gltf" | "bytes":
                if (kind, inner) not in self._members:
                    read = {"array": self._array, "gltf": self._gltf, "bytes": self.file.read}
                    self._members[kind, inner] = read[kind](inner)
                return self._members[kind, inner]
        raise RefusedError(NEWER)

    def _array(self, name: str) -> Array:
        data = self.file.read(name)
        np.lib.format.read_magic(head := io.BytesIO(data))
        # Not np.load, which would set aside as much memory as the header asks for.
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(head)
        if by_column or math.prod(shape) * dtype.itemsize != len(data) - head.tell():
            raise BakeError(f"{name} does not hold the {shape} numbers that it should")
        return _plain(np.frombuffer(data, dtype, offset=head.tell())).reshape(shape).copy()

    def _gltf(self, name: str) -> Document:
        # Its folder is the stored file itself, in which no URI finds anything.
        return container.open_file(self.path / "scene.glb", self.file.read(name))

    def add(self, record: Any) -> None:
        kind = CLASSES.get(record["class"])
        known = () if kind is None else vars(Scene()) if kind is Scene else _arguments(kind)
        if kind is None or record["fields"].keys() - known:
            raise RefusedError(NEWER)
        fields = {name: self.value(value) for name, value in record["fields"].items()}
        made = kind(**{name: fields.pop(name) for name in _arguments(kind) if name in fields})
        vars(made).update(fields)
        self.records[len(self.records)] = made


def unpack(path: Path) -> dict[str, Any]:
    """The values in a file. Damage raises whatever it first runs into."""
    with path.open("rb") as opened:
        if opened.read(2) != b"PK":
            raise RefusedError("it is not a stored result, as Result.store writes them")
        file = zipfile.ZipFile(opened)
        members = file.infolist()
        if INDEX not in file.namelist():
            raise RefusedError(f"it is not a stored result: it has no {INDEX}")
        check_limit(f"bytes in {INDEX}", file.getinfo(INDEX).file_size, MOST_INDEX_BYTES)
        # Nothing is unpacked or overlaps, so memory grows only as the file does.
        if file.getinfo(INDEX).compress_type:
            raise RefusedError("it has been zipped again with compression, which is not read")
        index = json.loads(file.read(INDEX))
        if index["format"] != FORMAT:
            raise RefusedError("it is not a stored result, as Result.store writes them")
        if index["version"] > VERSION:
            raise RefusedError(f"{NEWER} (its format is {index['version']}; this reads {VERSION})")
        claimed = sum(member.file_size for member in members)
        if claimed > path.stat().st_size or any(member.compress_type for member in members):
            raise BakeError(
                f"its parts are compressed, or claim more than it has: {claimed:,} bytes"
            )
        reader = _Reader(file, path)
        for record in index["records"]:
            reader.add(record)
        return {name: reader.value(value) for name, value in index["content"].items()}
