"""What a `Result` offers in a notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ..files import PathLike

if TYPE_CHECKING:
    from ..result import Result


class NotebookMethods:
    """The part of `Result` that displays and stores it."""

    def store(self, path: PathLike) -> None:
        """Write one `.lmbake` file, from which `lmbake.restore` makes this result again.

        It holds the scene and the light as traced, so the result can still be composed, refined
        and saved. If anything fails, a file that is there stays whole.
        """
        from ..stored.writing import store

        store(cast("Result", self), path)

    def _repr_html_(self) -> str:
        from .display import result_html

        return result_html(cast("Result", self))
