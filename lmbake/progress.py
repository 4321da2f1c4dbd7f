"""Shows a bake's progress: as a bar in a terminal or notebook, as plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .workers import Progress

#: A bake that is over sooner shows nothing, and so never pays for importing tqdm.
QUIET_SECONDS = 0.5
LOG_SECONDS = 2.0


@contextmanager
def _terminal_bar() -> Iterator[Progress]:
    from tqdm import tqdm

    form = "{desc:8}{percentage:3.0f}%|{bar}|{elapsed}"
    with tqdm(total=1.0, leave=False, bar_format=form) as bar:

        def update(stage: str, share: float) -> None:
            bar.n = share
            bar.set_description_str(stage)

        yield update


@contextmanager
def _notebook_bar() -> Iterator[Progress]:
    # Not tqdm's, which needs ipywidgets and leaves a dead widget in the saved notebook.
    from html import escape

    from IPython.display import display

    output = display({}, raw=True, display_id=True)  # type: ignore[no-untyped-call]

    def update(stage: str, share: float) -> None:
        words = f"{stage} {share:.0%}"
        html = f'<progress value="{share:.3f}"></progress> {escape(words)}'
        output.update({"text/html": html, "text/plain": words}, raw=True)

    try:
        yield update
    finally:
        output.update({"text/plain": ""}, raw=True)


def _log(stage: str, share: float) -> None:
    print(f"{stage} {share:.0%}", file=sys.stderr, flush=True)


@contextmanager
def shown(progress: Progress | bool | None) -> Iterator[Progress | None]:
    """The callback for a `progress` argument. None shows a bar only where someone is watching."""
    # A Jupyter kernel puts a stream of its own in the place of standard error.
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    watched = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress) or not (watched if progress is None else progress):
        yield progress if callable(progress) else None
        return
    due = time.monotonic() + (QUIET_SECONDS if watched else LOG_SECONDS)
    show: Progress | None = None if watched else _log

    def update(stage: str, share: float) -> None:
        nonlocal show, due
        if time.monotonic() >= due:
            due = time.monotonic() + (0 if watched else LOG_SECONDS)
            show = show or bars.enter_context(_notebook_bar() if in_notebook else _terminal_bar())
            show(stage, share)

    with ExitStack() as bars:
        yield update
