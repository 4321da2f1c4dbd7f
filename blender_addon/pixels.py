"""Blender images as arrays."""

import numpy as np
from bpy import types

from lmbake.errors import BakeError

_STEPS = np.arange(256, dtype=np.float32) / 255
_DECODED = np.where(_STEPS <= 0.04045, _STEPS / 12.92, ((_STEPS + 0.055) / 1.055) ** 2.4)


def from_srgb(values: np.ndarray) -> np.ndarray:
    """Linear values of eight-bit sRGB ones from 0 to 1."""
    return _DECODED[(np.asarray(values) * 255 + 0.5).astype(np.uint8)]


def to_srgb(values: np.ndarray) -> np.ndarray:
    """The sRGB bytes of linear values."""
    values = values.clip(0, 1)
    curved = np.where(values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)
    return (curved * 255 + 0.5).astype(np.uint8)


def check(image: types.Image, user: types.ID) -> None:
    """Refuse an image whose file is missing or unreadable."""
    if not image.size[0]:
        raise BakeError(
            f"the texture {image.name!r} of {user.name!r} is missing or unreadable "
            f"({image.filepath}); try File > External Data > Find Missing Files"
        )


def linear(image: types.Image, user: types.ID, longest: int | None = None) -> np.ndarray:
    """Linear RGBA, bottom row first, thinned out to at most `longest` pixels a side."""
    check(image, user)
    width, height = image.size
    values = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    if longest:
        for axis, size in enumerate((height, width)):
            if size > longest:
                values = values.take((2 * np.arange(longest) + 1) * size // (2 * longest), axis)
    result = np.ones((*values.shape[:2], 4), np.float32)
    result[..., : max(3, image.channels)] = values
    if not image.is_float and image.colorspace_settings.name == "sRGB":
        result[..., :3] = from_srgb(result[..., :3])
    return np.nan_to_num(result, copy=False, posinf=65504).clip(0, None)
