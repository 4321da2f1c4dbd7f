"""Equirectangular images: +Y is the first row, and u = atan2(z, x) / 2 pi + 0.5."""

import numpy as np

from .arrays import Array


def directions(height: int, width: int | None = None) -> Array:
    """The unit direction of each pixel of a panorama; by default, twice as wide as high."""
    width = width or 2 * height
    down = (np.arange(height)[:, None] + 0.5) * np.pi / height
    around = (np.arange(width) + 0.5) * 2 * np.pi / width - np.pi
    parts = np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)
    return np.stack(np.broadcast_arrays(*parts), -1).astype(np.float32)


def shrunk(panorama: Array, height: int, width: int | None = None) -> Array:
    """A panorama averaged down to at most `height` rows, so that a small sun keeps its energy."""
    for axis, size in enumerate((height, width or 2 * height)):
        if panorama.shape[axis] > size:
            edges = np.arange(size + 1) * panorama.shape[axis] // size
            counts = np.diff(edges).astype(np.float32).reshape(-1, *[1] * (2 - axis))
            panorama = np.add.reduceat(panorama, edges[:-1], axis) / counts
    return panorama
