"""Blender's end of the worker process."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

import lmbake
from lmbake.errors import BakeError

#: These would lead the worker to Blender's own Embree and TBB.
_LIBRARY_PATHS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class Worker:
    """A process that does one job of worker.py at a time."""

    def __init__(self) -> None:
        folders = [str(Path(module.__file__).parents[1]) for module in (lmbake, np)]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self.process = subprocess.Popen(
            [sys.executable, "-I", str(Path(__file__).with_name("worker.py")), *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={key: value for key, value in os.environ.items() if key not in _LIBRARY_PATHS},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.stage, self.share = "starting", 0.0
        #: Marks the images that its bake made.
        self.token = os.urandom(8).hex()
        #: What look.py needs of its bake: the layers' names, the warnings that its look gave, the
        #: corners of rebuilt vertex-lit meshes, and the job in progress.
        self.layers: list[str] = []
        self.warnings: list[str] = []
        self.corners: dict[int, np.ndarray] = {}
        self.job: tuple[Any, ...] | None = None
        self._answers: queue.Queue[tuple[str, Any]] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), self.process.stdout:
            while True:
                kind, *content = pickle.load(self.process.stdout)
                if kind == "progress":
                    self.stage, self.share = content
                else:
                    self._answers.put((kind, content[0]))
        self._answers.put(("died", None))

    def _send(self, request: tuple[str, tuple[Any, ...]]) -> None:
        # If the process is gone, the listener says so.
        with contextlib.suppress(OSError, ValueError):
            pickle.dump(request, self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()

    def start(self, job: str, *arguments: Any) -> None:
        """Begin a job; `answer` gives its result."""
        threading.Thread(target=self._send, args=((job, arguments),), daemon=True).start()

    def answer(self, wait: bool = True) -> Any:
        """The job's result, or None if it has none yet. Raises BakeError if it failed."""
        try:
            kind, content = self._answers.get(wait)
        except queue.Empty:
            return None
        if kind == "died":
            status = self.process.wait()
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            how = f"signal {-status}" if status < 0 else f"status {status}"
            raise BakeError(f"the worker process died with {how}: {last or 'is memory short?'}")
        if kind == "error":
            raise BakeError(content)
        return content

    def close(self) -> None:
        """End the process at once."""
        self.process.kill()
        self.process.wait()
        self._log.close()
        with contextlib.suppress(OSError):
            self.process.stdin.close()


#: The worker of the bake in progress, and the one that holds the rays of the last bake.
running: Worker | None = None
finished: Worker | None = None


def close() -> None:
    """End all workers."""
    global running, finished
    for worker in filter(None, (running, finished)):
        worker.close()
    running = finished = None
