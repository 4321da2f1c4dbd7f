"""`lmbake.tune`, which can be imported without the notebook extra."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..files import PathLike
from ..preview import Camera
from ..result import Result
from .extra import needed_for

if TYPE_CHECKING:
    from .tuner import Tuner


def tune(result: Result, camera: Camera | None = None, path: PathLike | None = None) -> Tuner:
    """A notebook widget that changes a result's look with sliders, adds rays to it, and saves it.

    `camera` is the first view, and `path` the file that Save first offers. The widget's `result`
    is the result as tuned; `command` and `call` are the command line and the Python that bake it
    again. It needs `pip install "lmbake[notebook]"`.
    """
    if not isinstance(result, Result):
        raise TypeError(f"tune takes a Result, as from lmbake.bake, not {type(result).__name__}")
    with needed_for("lmbake.tune"):
        from .tuner import Tuner
    source = result.scene.path
    usual = f"{source.stem}.baked.glb" if source else "baked.glb"
    return Tuner(result, camera, os.fspath(path or usual))
