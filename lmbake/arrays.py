"""Checks of users' arrays, and array idioms that several stages share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import MAX_VALUE, BakeError

Array = NDArray[Any]


def shaped(name: str, value: ArrayLike, shape: tuple[int | None, ...], kinds: str = "fiu") -> Array:
    """`value` as an array of numbers of this shape, in which None is any length."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise BakeError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in kinds:
        wanted = "numbers" if "f" in kinds else "integers"
        raise BakeError(f"{name} must hold {wanted}, not {array.dtype}")
    if array.ndim != len(shape) or any(
        n not in (None, m) for n, m in zip(shape, array.shape, strict=True)
    ):
        raise BakeError(f"{name} must have shape {shape}, not {array.shape}".replace("None", "n"))
    return array


def finite(
    name: str,
    value: ArrayLike,
    shape: tuple[int | None, ...],
    low: float = -MAX_VALUE,
    high: float = MAX_VALUE,
    dtype: type = np.float32,
) -> Array:
    """A private copy of numbers that all lie from `low` to `high`."""
    array = shaped(name, value, shape)
    for end in (array.min(), array.max()) if array.size else ():
        if not low <= end <= high:
            found = "NaN" if np.isnan(end) else f"{end:g}"
            raise BakeError(f"{name} holds {found}, which is not from {low:g} to {high:g}")
    return np.array(array, dtype, order="C")


def indices(name: str, value: ArrayLike, shape: tuple[int | None, ...], count: int) -> Array:
    """A private int32 copy of indices into `count` things."""
    array = shaped(name, value, shape, "iu")
    for end in (array.min(), array.max()) if array.size else ():
        if not 0 <= end < count:
            raise BakeError(f"{name} holds the index {end}, out of range for {count:,} items")
    return np.array(array, np.int32, order="C")


def unit(vectors: Array) -> Array:
    """Vectors along the last axis, scaled to length 1; zero stays zero."""
    size = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.divide(vectors, size, out=np.zeros_like(vectors), where=size > 0)


def area_vectors(positions: Array, triangles: Array) -> Array:
    """Each triangle's normal, as long as its area."""
    vectors = np.empty((len(triangles), 3), positions.dtype)
    # A part at a time stays in the processor's cache.
    for begin in range(0, len(triangles), 8192):
        part = slice(begin, begin + 8192)
        first, second, third = positions.take(triangles[part].T, axis=0)
        vectors[part] = np.cross(second - first, third - first) / 2
    return vectors


def runs(starts: Array, counts: Array) -> Array:
    """The ranges of `counts` numbers from each of `starts`, one after another."""
    ends = np.cumsum(counts)
    return np.repeat(starts - (ends - counts), counts) + np.arange(int(counts.sum()))


def starts_of(sorted_ids: Array, count: int) -> Array:
    """Where each of `count` ids begins in a sorted array, and where the last one ends."""
    return np.searchsorted(sorted_ids, np.arange(count + 1)).astype(np.int32)


def sphere_points(count: int) -> Array:
    """Unit vectors spread evenly over the sphere."""
    steps = np.arange(count) + 0.5
    height, turn = 1 - 2 * steps / count, steps * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    return np.stack([ring * np.cos(turn), height, ring * np.sin(turn)], 1).astype(np.float32)


def distinct(numbers: Array) -> Array:
    """The different whole numbers, in order. np.unique would import all of numpy.ma to do that."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=numbers[:1] - 1) > 0]


def to_linear(srgb: Any, dtype: type = float) -> Array:
    """Linear values of sRGB ones from 0 up."""
    srgb = np.asarray(srgb, dtype)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Any) -> Array:
    """sRGB values of linear ones from 0 up."""
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
