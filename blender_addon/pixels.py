"""Blender images as arrays."""

import numpy as np
from bpy import types

from lmbake import arrays
from lmbake.errors import BakeError
from lmbake.panoramas import shrunk

_DECODED = arrays.to_linear(np.arange(256) / 255, np.float32)


def from_srgb(values: np.ndarray) -> np.ndarray:
    """Linear values of eight-bit sRGB ones from 0 to 1."""
    return _DECODED[(np.asarray(values) * 255 + 0.5).astype(np.uint8)]


def to_srgb(values: np.ndarray) -> np.ndarray:
    """The sRGB bytes of linear values."""
    return (arrays.to_srgb(values.clip(0, 1)) * 255 + 0.5).astype(np.uint8)


def check(image: types.Image, user: types.ID) -> None:
    """Refuse an image whose file is missing or unreadable."""
    if not image.size[0]:
        raise BakeError(
            f"the texture {image.name!r} of {user.name!r} is missing or unreadable "
            f"({image.filepath}); try File > External Data > Find Missing Files"
        )


def _read(image: types.Image, user: types.ID, room: np.ndarray | None = None) -> np.ndarray:
    check(image, user)
    width, height = image.size
    count = height * width * image.channels
    values = np.empty(count, np.float32) if room is None else room[:count]
    image.pixels.foreach_get(values)
    return values.reshape(height, width, -1)


class Thinner:
    """Reads textures one after another into the same memory, which is slow to come by."""

    def __init__(self, longest: int) -> None:
        self.longest, self._room = longest, np.empty(0, np.float32)

    def linear(self, image: types.Image, user: types.ID) -> np.ndarray:
        """As `linear`, thinned out to at most `longest` pixels a side."""
        if (count := image.size[0] * image.size[1] * image.channels) > len(self._room):
            self._room = np.empty(count, np.float32)
        values = _read(image, user, self._room)
        for axis, size in enumerate(values.shape[:2]):
            kept = min(size, self.longest)
            values = values.take((2 * np.arange(kept) + 1) * size // (2 * kept), axis)
        return _decoded(values, image)


def linear(image: types.Image, user: types.ID) -> np.ndarray:
    """Linear RGBA, bottom row first."""
    return _decoded(_read(image, user), image)


def _decoded(values: np.ndarray, image: types.Image) -> np.ndarray:
    if image.channels < 4:
        values, given = np.ones((*values.shape[:2], 4), np.float32), values
        values[..., :3] = given
    if image.is_float:
        np.fmax(values, 0, out=values)  # NaN becomes 0.
        values[np.isinf(values)] = 65504
    elif image.colorspace_settings.name == "sRGB":
        values[..., :3] = from_srgb(values[..., :3])
    return values


def data(image: types.Image, user: types.ID, longest: int) -> np.ndarray:
    """RGB bytes as they are stored, bottom row first, averaged down to `longest` pixels a side."""
    values = shrunk(_read(image, user), longest, longest)[..., :3]
    values = np.fmin(np.fmax(values, 0), 1) * 255 + 0.5
    return np.broadcast_to(values, (*values.shape[:2], 3)).astype(np.uint8)
