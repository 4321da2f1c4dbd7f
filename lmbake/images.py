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


def _check_size(*sides: int) -> None:
    check_limit("its side", max(sides), MAX_IMAGE_SIDE)


def _bytes(data: bytes, longest: int) -> Array:
    from PIL import Image

    if media_type(data) == "image/ktx2":
        import alktx2

        _check_size(*struct.unpack_from("<II", data, 20))
        data = alktx2.decode_ktx2_to_bytes(data, format="png")[0]
    # Our own limit stands in for Pillow's, which is below it.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 2**62, MAX_IMAGE_SIDE**2)
    image: Image.Image = Image.open(
        io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "DDS")
    )
    _check_size(*image.size)
    image.draft("RGB", (2 * longest, 2 * longest))
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    pixels = np.asarray(image.convert("RGBA"))
    if max(image.size) <= longest:
        return pixels
    return _core.shrink(pixels, min(image.width, longest), min(image.height, longest))


def _floats(data: bytes) -> Array:
    kind = media_type(data)
    if kind == RADIANCE:
        size = re.search(rb"\n\r?\n-Y +(\d{1,9}) +\+X +(\d{1,9})\r?\n", data[:65536])
        if not size:
            raise ValueError("it has no size line of the form -Y height +X width")
        height, width = map(int, size.groups())
        _check_size(width, height)
        return _core.decode_rgbe(data[size.end() :], width, height)
    if kind == EXR:
        import OpenEXR

        low, high = OpenEXR.File(io.BytesIO(data), header_only=True).header()["dataWindow"]
        _check_size(*(high - low + 1))
        channels = OpenEXR.File(io.BytesIO(data)).channels()
        colored = (c.pixels for c in channels.values() if c.pixels.ndim == 3)
        pixels = next(colored, None)
        return np.stack([channels["Y"].pixels] * 3, -1) if pixels is None else pixels[..., :3]
    return to_linear(np.arange(256) / 255)[_bytes(data, 2048)[..., :3]]


def _decoded(name: str, decoder: Any, data: bytes | memoryview, *args: int) -> Array:
    if not media_type(data):
        raise BakeError(f"{name} is not an image of a kind that lmbake reads")
    try:
        return np.asarray(decoder(bytes(data), *args))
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
