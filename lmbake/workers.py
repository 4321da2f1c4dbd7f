"""The thread pool that runs kernels, with progress, timing and cancelling in one place."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, Self, TypeVar

T = TypeVar("T")
#: Called with the stage's name and the share of it that is done.
Progress = Callable[[str, float], None]
#: How long one call of a kernel should take: brief enough to cancel, long beside its overhead.
SLICE_SECONDS = 0.02
REPORT_SECONDS = 0.1


def core_count() -> int:
    """The cores that this process may use."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


class Workers:
    """Runs C calls. Long ones go off the main thread, which so stays free to take Ctrl-C."""

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        self.threads = threads or core_count()
        #: Seconds by stage.
        self.seconds: dict[str, float] = {}
        self._progress = progress
        self._stage = ""
        self._pool = ThreadPoolExecutor(self.threads)
        self._aside: list[Future[object]] = []
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Count the time inside towards a stage, and report progress under its name."""
        self._stage, start = name, time.perf_counter()
        self._report(0)
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start

    def start(self, function: Callable[..., T], *args: Any) -> Future[T]:
        """Begin a call; `finish` gives its result."""
        return self._pool.submit(function, *args)

    def finish(self, *calls: Future[T], share: Callable[[], float] = lambda: 0) -> list[T]:
        """Wait for calls and return their results."""
        while True:
            done, waiting = wait(calls, REPORT_SECONDS, FIRST_EXCEPTION)
            if not waiting or any(call.exception() for call in done):
                return [call.result() for call in calls]
            self._report(share())

    def aside(self, function: Callable[[], object]) -> None:
        """Begin a call that nothing needs before `join`."""
        self._aside.append(self.start(function))

    def join(self) -> None:
        """Wait for the calls that were set aside."""
        self.finish(*self._aside)

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """Make one call that cannot be divided."""
        return self.finish(self.start(function, *args))[0]

    def run(self, kernel: Callable[..., None], count: int, *args: Any, step: int = 1) -> None:
        """Call `kernel(*args, begin, end)` on ranges that make up `count` items.

        `step` is how many items are surely quick. The results do not depend on the ranges.
        """
        lock, taken = threading.Lock(), 0

        def work(report: bool = False) -> None:
            nonlocal taken
            size, due = step, time.perf_counter() + REPORT_SECONDS
            while not self._stopped:
                with lock:
                    fair = max(step, (count - taken) // (2 * self.threads))
                    begin, taken = taken, min(count, taken + min(size, fair))
                    end = taken
                if begin == end:
                    return
                start = time.perf_counter()
                kernel(*args, begin, end)
                now = time.perf_counter()
                growth = SLICE_SECONDS / max(now - start, SLICE_SECONDS / 4)
                size = max(step, int((end - begin) * growth))
                if report and now > due:
                    due = now + REPORT_SECONDS
                    self._report(taken / count)

        if count <= step:
            kernel(*args, 0, count)
            return
        # This thread is one of the workers: its slices are brief, and waking another is slow.
        calls = [self.start(work) for _ in range(min(self.threads, -(-count // step)) - 1)]
        work(report=True)
        self.finish(*(call for call in calls if not call.cancel()), share=lambda: 1)

    def _report(self, share: float) -> None:
        if self._progress:
            self._progress(self._stage, share)
