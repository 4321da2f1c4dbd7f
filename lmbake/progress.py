"""Shows a bake's progress: as a bar in a terminal or notebook, as plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .workers import Progress

#: A bake that is over sooner shows nothing, and so never pays for importing tqdm.
QUIET_SECONDS = 0.5
LOG_SECONDS = 2.0


@contextmanager
def shown(progress: Progress | bool | None) -> Iterator[Progress | None]:
    """The callback for a `progress` argument. None shows a bar only where someone is watching."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress) or not (watched if progress is None else progress):
        yield progress if callable(progress) else None
        return
    due = time.monotonic() + (QUIET_SECONDS if watched else LOG_SECONDS)
    bar: Any = None

    def update(stage: str, share: float) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if not watched:
            due = time.monotonic() + LOG_SECONDS
            print(f"{stage} {share:.0%}", file=sys.stderr, flush=True)
            return
        if bar is None:
            from tqdm.auto import tqdm

            bar = tqdm(
                total=1, leave=False, bar_format="{desc:8}{percentage:3.0f}%|{bar}|{elapsed}"
            )
        bar.n = share
        bar.set_description_str(stage)

    try:
        yield update
    finally:
        if bar is not None:
            bar.close()
