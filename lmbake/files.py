"""Reading and writing whole files, so that a failure loses nothing."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from .errors import BakeError

PathLike = str | os.PathLike[str]


def read(path: Path) -> bytes:
    """The bytes of an ordinary file; never those of a device or a pipe, which may not end."""
    try:
        if path.is_file():
            return path.read_bytes()
        problem = "it is not a file" if path.exists() else "there is no such file"
    except OSError as error:
        problem = error.strerror or str(error)
    raise BakeError(f"cannot read {path}: {problem}")


def check_output(path: PathLike, *suffixes: str) -> Path:
    """Refuse a path that cannot take a file of one of these kinds."""
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise BakeError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    if path.exists() and not path.is_file():
        raise BakeError(f"cannot write {path}: it is not a file")
    return path


def write(path: Path, parts: Iterable[bytes | memoryview]) -> None:
    """Replace a file in one step, so that it is always either the old one or the new."""
    real = Path(os.path.realpath(path))
    partial = real.with_name(f".lmbake-{os.urandom(6).hex()}.tmp")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
            if real.exists():
                shutil.copymode(real, partial)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
