"""Whether probes and light volumes keep up with a frame, in the room of `lmbake demo`."""

from functools import partial

import numpy as np

import lmbake
from lmbake import demo
from lmbake.arrays import sphere_points
from lmbake.shapes import sphere

from .common import REPEATS, fastest, head, row

FRAMES, RADIUS = 40, 0.2
#: Milliseconds.
BUDGETS = {"probe": 4, "volume": 10}


def frames(function, places):
    """The median and the worst of the milliseconds along a path, and the last result."""
    # Each frame's best of some walks, so that none finds its own data left in the caches.
    walks = [[fastest(partial(function, place), 1) for place in places] for _ in range(REPEATS)]
    times = 1000 * np.min([[seconds for seconds, _ in walk] for walk in walks], axis=0)
    return float(np.median(times)), float(times.max()), walks[0][len(places) // 2][1]


def moved(place):
    matrix = np.eye(4)
    matrix[:3, 3] = place
    return matrix


def main():
    normals = sphere_points(10_000)
    ball = sphere((0, 0, 0), RADIUS, lmbake.Material((0.8, 0.05, 0.05)))
    path = np.linspace((-2, RADIUS, 1.2), (2, RADIUS, 0.9), FRAMES)
    raised = path + np.array([0, 1, 0])
    head("Task", "Atlas", "Median ms", "Worst ms", "Worst / budget")
    for size in (512, 1024):
        result = lmbake.bake(demo.scene(), size=size, quality="draft", progress=False)
        median, worst, _ = frames(lambda p, r=result: r.probe(p).light(normals), raised)
        row("New view, blur, 10,000 normals", size, median, worst, worst / BUDGETS["probe"])
        seconds, volume = fastest(lambda r=result: r.volume(ball), 1)
        median, worst, relit = frames(lambda p, v=volume: v.apply(moved(p)), path)
        task = f"Apply a volume to about {round(len(relit.pixels), -3):,} pixels"
        row(task, size, median, worst, worst / BUDGETS["volume"])
    row("Make the ball's volume", size, 1000 * seconds, "", "")
    seconds, grid = fastest(result.probe_grid, 1)
    row(f"Make a grid of {len(grid.positions):,} probes", size, 1000 * seconds, "", "")
