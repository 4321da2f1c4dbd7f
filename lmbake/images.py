"""Image files to arrays and back."""

import io
import re
import struct
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from . import _core, files
from .arrays import Array
from .errors import MAX_IMAGE_SIDE, MAX_VALUE, BakeError, check_limit

RADIANCE = "image/vnd.radiance"
EXR = "image/x-exr"
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"RIFF....WEBP",
    "image/ktx2": rb"\xabKTX 20\xbb",
    "image/avif": rb"....ftypavi[fs]",
    "image/gif": rb"GIF8[79]a",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/vnd-ms.dds": rb"DDS \x7c\0\0\0",
    "image/basis": rb"sB\x13\0",
    RADIANCE: rb"#\?(RADIANCE|RGBE)",
    EXR: rb"v/1\x01",
}


class Format(IntEnum):
    """What `encode` can write."""

    HDR = 0
    LINEAR_PNG = 1
    PNG = 2
    JPEG = 3


def encode(pixels: Array, form: Format, gain: float = 1) -> bytes:
    """A file of `gain` times (height, width, 3) linear pixels."""
    return _core.encode(np.ascontiguousarray(pixels, np.float32), gain, form)


def media_type(data: bytes | memoryview) -> str | None:
    """What kind of image the bytes are, if any."""
    head = bytes(data[:16])
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


def to_linear(srgb: Any) -> Array:
    """Linear values of sRGB ones from 0 to 1."""
    srgb = np.asarray(srgb, float)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _opened(data: bytes) -> Any:
    from PIL import Image

    # Our own limit stands in for Pillow's, which is below it.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 2**62, MAX_IMAGE_SIDE**2)
    return Image.open(
        io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "DDS")
    )


def _radiance_size(data: bytes) -> re.Match[bytes]:
    size = re.search(rb"\n\r?\n-Y +(\d{1,9}) +\+X +(\d{1,9})\r?\n", data[:65536])
    if not size:
        raise ValueError("it has no size line of the form -Y height +X width")
    return size


def _size(data: bytes) -> tuple[int, int]:
    kind = media_type(data)
    if kind == RADIANCE:
        size = _radiance_size(data)
        return int(size[2]), int(size[1])
    if kind == EXR:
        import OpenEXR

        low, high = OpenEXR.File(io.BytesIO(data), header_only=True).header()["dataWindow"]
        return tuple((high - low + 1).tolist())
    return struct.unpack_from("<II", data, 20) if kind == "image/ktx2" else _opened(data).size


def size_of(data: bytes) -> tuple[int, int]:
    """The width and height of an image; zero if it cannot be read."""
    try:
        return _size(data)
    except (OSError, ValueError, struct.error):
        return 0, 0


def _bytes(data: bytes, longest: int) -> Array:
    if media_type(data) == "image/ktx2":
        import alktx2

        data = alktx2.decode_ktx2_to_bytes(data, format="png")[0]
    image = _opened(data)
    image.draft("RGB", (2 * longest, 2 * longest))
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it.
        image = image.point(lambda value: value / 257)
    pixels = np.asarray(image.convert("RGBA"))
    if max(image.size) <= longest:
        return pixels
    return _core.shrink(pixels, min(image.width, longest), min(image.height, longest))


def _floats(data: bytes) -> Array:
    kind = media_type(data)
    if kind == RADIANCE:
        return _core.decode_rgbe(data[_radiance_size(data).end() :], *_size(data))
    if kind == EXR:
        import OpenEXR

        channels = OpenEXR.File(io.BytesIO(data)).channels()
        pixels = next((c.pixels for c in channels.values() if c.pixels.ndim == 3), None)
        return np.stack([channels["Y"].pixels] * 3, -1) if pixels is None else pixels[..., :3]
    return to_linear(np.arange(256) / 255)[_bytes(data, 2048)[..., :3]]


def _decoded(name: str, decoder: Any, data: bytes | memoryview, *args: int) -> Array:
    if not media_type(data):
        raise BakeError(f"{name} is not an image of a kind that lmbake reads")
    try:
        check_limit("its side", max(_size(data := bytes(data))), MAX_IMAGE_SIDE)
        return np.asarray(decoder(data, *args))
    except MemoryError:
        raise
    except Exception as error:  # Each decoder has exceptions of its own.
        reason = re.sub(r" <_io.*>", "", str(error))
        raise BakeError(f"cannot read {name}: {reason}") from None


def decode_texture(name: str, data: bytes | memoryview, longest: int) -> Array:
    """RGBA bytes, averaged down to at most `longest` pixels a side."""
    return _decoded(name, _bytes, data, longest)


def decode_panorama(name: str, data: bytes | memoryview) -> Array:
    """Linear RGB floats. Negative and NaN pixels, which filtered panoramas have, become 0."""
    pixels = _decoded(name, _floats, data).astype(np.float32, copy=False)
    return np.nan_to_num(pixels, posinf=65504).clip(0, MAX_VALUE / 2)


def read_panorama(path: files.PathLike) -> Array:
    """The panorama in a file."""
    return decode_panorama(str(path), files.read(Path(path)))
