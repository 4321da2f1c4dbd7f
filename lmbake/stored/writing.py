"""Stores a result."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from .. import _core, files
from ..arrays import Array
from ..result import Result
from ..terms import Terms
from .archive import pack

SUFFIX = ".lmbake"
#: The parts of a stage that live in the core, and are made again from the others.
REBUILT = ("texels", "lights")


def reordered(terms: Terms, rows: Array) -> Terms:
    """The terms of these texels."""
    arrays: dict[str, Any] = {k: v for k, v in vars(terms).items() if isinstance(v, np.ndarray)}
    return replace(terms, **{name: array.take(rows, axis=0) for name, array in arrays.items()})


def store(result: Result, path: files.PathLike) -> None:
    """Write all that `restore` needs. Terms go by pixel, as the order of texels may change."""
    path, stage = files.check_output(path, SUFFIX), result._stage
    pixels = _core.pixels(stage.texels.handle)
    order = np.argsort(pixels)
    content = {f.name: getattr(stage, f.name) for f in fields(stage) if f.name not in REBUILT}
    content |= {"settings": result.settings, "seconds": result._seconds}
    content |= {"pixels": pixels[order], "terms": reordered(result._terms, order)}
    files.write(path, [pack(content)])
