"""Opens a stored result."""

import struct
import zipfile
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from .. import _core, files
from ..arrays import Array
from ..errors import BakeError
from ..result import Result, Stage
from ..texels import Texels, make_texels
from ..workers import Workers
from .archive import NEWER, RefusedError, unpack
from .checks import check, check_terms
from .writing import reordered

#: Another release may find a few more texels along the edges of charts; more than this share
#: means that the light is not that of the layout.
MOST_MISSING = 0.5
#: How many texels away a missing texel looks for light on its own surface.
REACH = 4
#: What damage may run into on the way, in zipfile, json, NumPy or our own constructors.
_DAMAGE = (
    zipfile.BadZipFile, struct.error, TokenError, SyntaxError, EOFError, OSError, ValueError,
    TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError,
)  # fmt: skip


def _rows(stored: Array, texels: Texels) -> Array:
    """For each texel, the row of the stored pixel that it is, or else of one beside it."""
    pixels = _core.pixels(texels.handle)
    rows = np.searchsorted(stored, pixels).clip(0, len(stored) - 1)
    known = stored[rows] == pixels
    if known.mean() < 1 - MOST_MISSING:
        raise BakeError("its light does not fit its layout")
    for direction in [0, 1, 2, 3] * REACH:
        missing = np.flatnonzero(~known)
        beside = texels.links[missing, direction] // 4
        missing, beside = missing[known[beside]], beside[known[beside]]
        rows[missing], known[missing] = rows[beside], True
    return rows


def _result(content: dict[str, Any]) -> Result:
    check(content)
    settings, seconds = content.pop("settings"), content.pop("seconds")
    pixels, terms = content.pop("pixels"), content.pop("terms")
    if content.keys() - {item.name for item in fields(Stage)}:
        raise RefusedError(NEWER)
    with Workers(settings.threads) as workers:
        texels = make_texels(content["world"], content["layout"], workers)
        lights = content["lighting"].for_core(texels.world, workers)
        check_terms(terms, len(pixels), len(lights.layers.names))
        stage = Stage(**content, texels=texels, lights=lights)
        result = Result(stage, reordered(terms, _rows(pixels, texels)), settings, workers)
    result._seconds = seconds
    return result


def restore(path: files.PathLike) -> Result:
    """Open a file that `Result.store` wrote, to go on composing, refining and saving.

    The scene's own files are not needed. Raises `BakeError`, naming the cause, if the file is
    damaged or was stored by a newer lmbake.
    """
    path = Path(path)
    if not path.is_file():
        files.read(path)
    try:
        return _result(unpack(path))
    except (RefusedError, PermissionError) as error:
        raise BakeError(f"cannot open {path}: {error}") from None
    except _DAMAGE as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise BakeError(f"cannot open {path}: it is damaged: {reason}") from None
