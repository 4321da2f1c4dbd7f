"""Image files as glTF textures, and what they cost."""

from collections.abc import Sequence

from .. import images
from ..arrays import Array
from ..gltf.document import Document
from ..gltf.materials import WRAP_CODES
from ..gltf.schema import BASIS, EXR, RGBE, WEBP, Json

LINEAR, TRILINEAR = 9729, 9987
#: The extension that names an image of each kind that glTF itself lacks.
_EXTENSIONS = {images.RADIANCE: RGBE, "image/webp": WEBP, "image/ktx2": BASIS, images.EXR: EXR}


def file_of(values: Array, encoding: str, threads: int, srgb: bool = False) -> bytes:
    """RGB or RGBA bytes as a file in one of the 8-bit encodings, whatever the threads."""
    if encoding == "ktx2":
        return images.ktx2(values, srgb, threads)
    if encoding == "webp":
        return images.webp(values)
    return images.jpeg(values) if encoding == "jpeg" else images.png(values, threads)


def add_sampler(document: Document, wrap: str, mipmaps: bool = False) -> int:
    """A smooth sampler that clamps v, and wraps u as given."""
    sampler = {
        "magFilter": LINEAR,
        "minFilter": TRILINEAR if mipmaps else LINEAR,
        "wrapS": WRAP_CODES[wrap],
        "wrapT": WRAP_CODES["clamp"],
    }
    samplers = document.items("samplers")
    return samplers.index(sampler) if sampler in samplers else document.add("samplers", sampler)


def add_texture(
    document: Document,
    name: str,
    files: Sequence[bytes],
    wrap: str = "clamp",
    mipmaps: bool = False,
) -> int:
    """A texture of one picture, which may be given in more than one format."""
    texture: Json = {"name": name, "sampler": add_sampler(document, wrap, mipmaps)}
    for data in files:
        extension = _EXTENSIONS.get(images.media_type(data) or "")
        holder = texture
        if extension:
            holder = texture.setdefault("extensions", {}).setdefault(extension, {})
        holder["source"] = document.add_image(data, name + " (RGBE)" * (extension == RGBE))
    return document.add("textures", texture)


def megabytes(count: float) -> str:
    """A number of bytes, for the user."""
    return f"{count / 2**20:,.{1 if count > 2**20 else 2}f} MB"


def costs(
    what: str, files: Sequence[Sequence[bytes]], clipped: float, mipmaps: bool = False
) -> str:
    """A sentence on textures, of each of which a consumer loads the last file."""
    stored = sum(len(data) for each in files for data in each)
    memory = sum(images.gpu_bytes(each[-1], mipmaps) for each in files)
    share = f"{max(100 * clipped, 0.01):.3g}% of texels are" if clipped else "nothing is"
    return (
        f"{what}: {megabytes(stored)} in the file, {megabytes(memory)} on the GPU; {share} clipped."
    )
