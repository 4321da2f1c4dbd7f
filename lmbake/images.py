"""Image files to arrays and back."""

import io
import re
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from . import _core, files
from .arrays import Array, to_linear
from .errors import MAX_IMAGE_SIDE, MAX_VALUE, BakeError, check_limit

RADIANCE = "image/vnd.radiance"
EXR = "image/x-exr"
LARGEST_HALF = 65504
#: The rows of a PNG that one thread packs at a time.
STRIP_ROWS = 128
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
    PNG = 1
    JPEG = 2


def quantised(
    pixels: Array, gain: float = 1, srgb: bool = False, top: float = 1, power: float = 0
) -> Array:
    """Dithered bytes of `gain` times linear pixels, perhaps through the sRGB curve, over `top`.

    With a `power` they are RGBM, and stand for rgb times alpha to that power.
    """
    return _core.quantise(np.ascontiguousarray(pixels, np.float32), gain, srgb, top, power)


def encode(pixels: Array, form: Format, gain: float = 1) -> bytes:
    """A file of `gain` times (height, width, 3) linear pixels; in sRGB unless it is HDR."""
    if form == Format.HDR:
        return _core.encode_rgbe(np.ascontiguousarray(pixels, np.float32), gain)
    values = quantised(pixels, gain, srgb=True)
    return png(values) if form == Format.PNG else _saved(values, "JPEG", quality=90)


def _deflated(values: Array) -> tuple[Array, bytes]:
    """Rows of pixels as PNG filters them, and as deflate blocks that others may follow."""
    height, width, channels = values.shape
    flat, rows = values.reshape(height, -1), np.ones((height, 1 + width * channels), np.uint8)
    rows[:, 1 : 1 + channels] = flat[:, :channels]
    np.subtract(flat[:, channels:], flat[:, :-channels], out=rows[:, 1 + channels :])
    # Dithered light has runs but no repeats; looking for those is slower, and packs worse.
    packer = zlib.compressobj(wbits=-15, strategy=zlib.Z_RLE)
    return rows, packer.compress(rows.data) + packer.flush(zlib.Z_SYNC_FLUSH)


def png(values: Array, threads: int = 1) -> bytes:
    """A file of RGB or RGBA bytes. It needs no Pillow, which Blender lacks."""
    height, width, channels = values.shape
    strips = (values[top : top + STRIP_ROWS] for top in range(0, height, STRIP_ROWS))
    checksum, blocks = 1, []
    with ThreadPoolExecutor(threads) as pool:
        for rows, packed in pool.map(_deflated, strips):
            checksum = zlib.adler32(rows.data, checksum)
            blocks.append(packed)
    chunks = (
        b"IHDR" + struct.pack(">IIBBxxx", width, height, 8, 2 if channels == 3 else 6),
        # A zlib header, the strips, an empty last block and the checksum.
        b"".join([b"IDAT\x78\x01", *blocks, b"\x03\x00", struct.pack(">I", checksum)]),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )


def _saved(values: Array, form: str, **options: Any) -> bytes:
    from PIL import Image

    Image.fromarray(values).save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def jpeg(values: Array) -> bytes:
    """A file of RGB bytes, with full chroma so that colour stays within its chart."""
    return _saved(values, "JPEG", quality=96, subsampling=0)


def webp(values: Array) -> bytes:
    """An exact file of RGB or RGBA bytes.

    Lossy WebP halves the chroma, which carries one chart's light into the next at any quality.
    """
    return _saved(values, "WEBP", lossless=True, quality=0, method=0, exact=True)


def _basis() -> Any:
    try:
        import alktx2
    except ModuleNotFoundError:
        raise BakeError("KTX2 needs alktx2, which has no build past Python 3.14") from None
    return alktx2


def ktx2(values: Array, srgb: bool, threads: int) -> bytes:
    """A UASTC file of RGB or RGBA bytes. Colour, which is `srgb`, gets mipmaps."""
    height, width, channels = values.shape
    rgba = np.pad(values, ((0, 0), (0, 0), (0, 4 - channels)), constant_values=255)
    return _basis().encode_raw_rgba_to_ktx2(
        rgba.tobytes(), width, height, channels == 4, codec="uastc", quality=100, effort=1,
        srgb=srgb, linear=not srgb, mipmaps=srgb, zstd_supercompression_level=6, threads=threads,
    )  # fmt: skip


def exr(pixels: Array) -> bytes:
    """A half-float file of linear pixels."""
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    halves = np.ones((*pixels.shape[:2], 4), np.float16)
    halves[..., :3] = pixels.clip(0, LARGEST_HALF)
    OpenEXR.File(header, {"RGBA": halves}).write(file := io.BytesIO())
    return file.getvalue()


def media_type(data: bytes | memoryview) -> str | None:
    """What kind of image the bytes are, if any."""
    head = bytes(data[:16])
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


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
    if kind == "image/png":
        return struct.unpack_from(">II", data, 16)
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
        data = _basis().decode_ktx2_to_bytes(data, format="png")[0]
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
    return np.nan_to_num(pixels, posinf=LARGEST_HALF).clip(0, MAX_VALUE / 2)


def decode_data(name: str, data: bytes | memoryview) -> tuple[Array, Array]:
    """The RGB and the alpha that a shader would read from a linear texture, top row first."""
    if media_type(data) in (RADIANCE, EXR):
        return decode_panorama(name, data), np.ones((1, 1, 1), np.float32)
    values = decode_texture(name, data, MAX_IMAGE_SIDE) / np.float32(255)
    return values[..., :3], values[..., 3:]


def gpu_bytes(data: bytes | memoryview, mipmaps: bool) -> float:
    """The memory that an image takes as a texture."""
    width, height = size_of(bytes(data))
    # RGBE becomes half floats; Basis stays compressed.
    each = {RADIANCE: 8, EXR: 8, "image/ktx2": 1}.get(media_type(data) or "", 4)
    return width * height * each * (4 / 3 if mipmaps and each < 8 else 1)


def read_panorama(path: files.PathLike) -> Array:
    """The panorama in a file."""
    return decode_panorama(str(path), files.read(Path(path)))
