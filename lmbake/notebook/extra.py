"""The packages that only notebooks need."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needed_for(what: str) -> Iterator[None]:
    """Say what to install if an import inside fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{what} needs {error.name}; install it with: pip install "lmbake[notebook]"',
            name=error.name,
        ) from None
