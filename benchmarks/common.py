"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
#: A Python that has the packages of peers.txt.
PEERS = os.environ.get("LMBAKE_PEERS", str(ROOT / ".venv-peers/bin/python"))
REPEATS = 5


def fastest(function, repeats=REPEATS):
    """The seconds of the quickest of some calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def command(*words):
    """Run lmbake as a process of its own, with compiled Python files as after an install."""
    environment = {
        key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"
    }
    subprocess.run(
        [sys.executable, "-m", "lmbake", *map(str, words), "--quiet"], check=True, env=environment
    )


def peer(script, *words, timeout=None):
    """The output of a script that runs among the peers."""
    return subprocess.run(
        [PEERS, "-P", script, *map(str, words)],
        check=True,
        capture_output=True,
        text=True,
        timeout=timeout,
    ).stdout


def head(*titles):
    row(*titles)
    row("---", *["---:"] * (len(titles) - 1))


def row(*cells):
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def display_error(light, truth):
    """The RMS difference of two (n, 3) arrays in 8-bit display levels."""
    middle = 3.5 * np.median(truth.mean(1))
    ours, right = (255 * (each / (each + middle)) ** (1 / 2.2) for each in (light, truth))
    return float(np.sqrt(((ours - right) ** 2).mean(dtype=float)))
