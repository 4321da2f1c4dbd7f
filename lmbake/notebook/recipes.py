"""The command line and the Python call that bake a result again."""

import os
import shlex
import subprocess
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from ..options import MOST_RAYS, OPTIONS, Settings, switch
from ..result import Result
from ..scene import Scene


def options_of(result: Result) -> dict[str, Any]:
    """The options that are not at their defaults. Rays that were added count as asked for."""
    settings, usual = result.settings, Settings()
    options = {name: getattr(settings, name) for name in OPTIONS}
    if result._terms.traces > 1:
        options["rays"] = min(result._terms.mean_rays, MOST_RAYS)
    return {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in options.items()
        if isinstance(value, np.ndarray) or value != getattr(usual, name)
    }


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_text, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _flags(name: str, value: Any) -> list[str]:
    flag, option = f"--{name.replace('_', '-')}", OPTIONS[name]
    if option.kind is switch:
        return [flag]
    texts = [_text(value)]
    if option.repeated:
        texts = [v if isinstance(v, str) else f"{v[0]}={_text(v[1])}" for v in value]
    return [w for t in texts for w in ([f"{flag}={t}"] if t.startswith("-") else [flag, t])]


def _path(path: str | os.PathLike[str]) -> str:
    """A path that cannot be taken for an option."""
    path = os.fspath(path)
    return os.path.join(os.curdir, path) if path.startswith("-") else path


def _file_of(scene: Scene) -> str | None:
    """The file that a scene came from, unless objects or lamps were added or removed since."""
    source = scene.source
    if source and scene.objects == list(source.objects) and scene.lights == list(source.lamps):
        path = scene.path
        if path and path.is_relative_to(Path.cwd()):
            path = path.relative_to(Path.cwd())
        return None if path is None else _path(path)
    return None


def command(result: Result, output: str) -> str | None:
    """The command line, quoted for this system's shell; None if no file holds the scene or sky."""
    options, source = options_of(result), _file_of(result.scene)
    if source is None or isinstance(options.get("sky"), np.ndarray):
        return None
    words = ["lmbake", "bake", source, "-o", _path(output)]
    words += [word for name, value in options.items() for word in _flags(name, value)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def call(result: Result, output: str) -> str:
    """The Python call, in which `scene` is the scene, and `sky` the sky if that was an array."""
    options = options_of(result)
    if "mix" in options:
        options["mix"] = dict(options["mix"])
    # Runs of one name only: a source goes to the last pattern that it matches.
    runs = [
        (n, [p for _, p in run]) for n, run in groupby(options.get("layers", ()), itemgetter(0))
    ]
    if runs and len(dict(runs)) == len(runs):
        options["layers"] = dict(runs)
    keywords = (
        f", {name}={name if isinstance(value, np.ndarray) else repr(value)}"
        for name, value in options.items()
    )
    return f"lmbake.bake(scene{''.join(keywords)}).save({output!r})"
