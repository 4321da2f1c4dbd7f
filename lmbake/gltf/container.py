"""Opens a .glb or .gltf file with its buffers and images."""

import base64
import binascii
import json
import re
import struct
from pathlib import Path
from urllib.parse import unquote

from .. import files, images
from ..errors import BakeError
from . import compression
from .document import BIN_CHUNK, JSON_CHUNK, Document
from .schema import MESHOPT, Json, check_document


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """The JSON of a GLB, and its binary chunk if it has one."""
    if len(data) < 20:
        raise BakeError(f"it is cut off after {len(data)} bytes")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise BakeError(f"it is GLB version {version}, and only version 2 can be read")
    if length > len(data):
        raise BakeError(f"it is cut off: it has {len(data):,} of its {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    at = 12
    while at + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, at)
        if at + 8 + size > len(data):
            raise BakeError(f"it is cut off: a chunk of {size:,} bytes runs past its end")
        if kind in chunks:
            break
        chunks[kind], at = memoryview(data)[at + 8 : at + 8 + size], at + 8 + size
    if JSON_CHUNK not in chunks:
        raise BakeError("it has no JSON chunk")
    return bytes(chunks[JSON_CHUNK]).rstrip(b"\0"), chunks.get(BIN_CHUNK)


def _fetch(uri: str, folder: Path, what: str, may_climb: bool) -> bytes:
    """The bytes that a URI stands for. It never reaches the network."""
    if uri[:5].lower() == "data:":
        try:
            return base64.b64decode(unquote(uri.partition(",")[2]) + "==")
        except (binascii.Error, ValueError):
            raise BakeError(f"{what} has a data URI that is not base64") from None
    name = unquote(uri).replace("\\", "/")
    if re.match(r"[a-z][a-z0-9+.-]+:|//", name, re.I) or "\0" in name:
        raise BakeError(f"{what} is at {uri!r}; lmbake reads only files beside the scene")
    path = folder / name
    try:
        inside = path.resolve().is_relative_to(folder.resolve())
    except (OSError, RuntimeError, ValueError):
        raise BakeError(f"{what} is at {uri!r}, which is not a path that can be followed") from None
    if not inside and (not may_climb or Path(name).is_absolute()):
        raise BakeError(f"{what} is at {uri!r}, outside the scene's folder; move it in there")
    try:
        return files.read(path)
    except BakeError as error:
        raise BakeError(f"{what}: {error}") from None


def _views(root: Json, chunk: memoryview | None, folder: Path) -> list[bytes | memoryview]:
    buffers: dict[int, memoryview] = {}

    def span(number: int, view: Json) -> memoryview:
        index, start = view["buffer"], view.get("byteOffset", 0)
        if index not in buffers:
            buffer, what = root["buffers"][index], f"buffers[{index}]"
            data = _fetch(buffer["uri"], folder, what, False) if "uri" in buffer else chunk
            if data is None:
                raise BakeError(f"{what} is missing: it has no uri, and there is no binary chunk")
            wanted = buffer["byteLength"]
            if len(data) < wanted:
                raise BakeError(f"{what} is cut off: it has {len(data):,} of its {wanted:,} bytes")
            buffers[index] = memoryview(data)[:wanted]
        if start + view["byteLength"] > len(buffers[index]):
            raise BakeError(f"bufferViews[{number}] runs past the end of buffers[{index}]")
        return buffers[index][start : start + view["byteLength"]]

    views: list[bytes | memoryview] = []
    for number, view in enumerate(root.get("bufferViews", [])):
        extensions = view.get("extensions", {})
        packed = next((extensions.pop(name) for name in MESHOPT if name in extensions), None)
        data = span(number, packed or view)
        views.append(compression.unpack_view(number, data, packed) if packed else data)
    return views


def open_file(path: Path, data: bytes) -> Document:
    """A checked document that holds all of its data, uncompressed."""
    text, chunk = _chunks(data) if data[:4] == b"glTF" else (data, None)
    try:
        root = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BakeError(f"it is not a glTF file, or it is damaged: {error}") from None
    document = Document(check_document(root), _views(root, chunk, path.parent))
    for number, image in enumerate(root.get("images", [])):
        if "uri" in image:
            pixels = _fetch(uri := image.pop("uri"), path.parent, f"images[{number}]", True)
            if not (kind := images.media_type(pixels)):
                raise BakeError(f"images[{number}], at {uri[:80]!r}, is not an image")
            image.update(bufferView=document.add_view(pixels), mimeType=kind)
        elif "bufferView" not in image:
            raise BakeError(f"images[{number}] has neither a uri nor a bufferView")
    compression.unpack_draco(document)
    return document
