"""Whether probes and light volumes keep up with a frame, and how near to a bake volumes come."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import lmbake
from lmbake import demo
from lmbake.arrays import sphere_points
from lmbake.shapes import box, quad, sphere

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


def error_removed(objects, lamps, sky, ball, place):
    """The share of the RMS error of leaving the ball out that its volume takes away.

    First in the pixels that it changes, then in all, where the two bakes' noise counts too.
    """
    there = lmbake.Object(ball, moved(place), role="shadow")
    options = {"size": 256, "progress": False}
    with tempfile.TemporaryDirectory() as folder:
        # Through a file, so that both bakes have one layout.
        path = Path(folder, "unwrapped.glb")
        lmbake.bake(lmbake.Scene(objects, lamps, sky), rays=1, **options).save(path)
        objects = lmbake.load(path).objects
    options |= {"uv": "keep", "quality": "final", "rays": 512}
    empty, full = (
        lmbake.bake(lmbake.Scene(objects + more, lamps, sky), **options) for more in ([], [there])
    )
    relit = empty.volume(ball).apply(there.transform)
    after, before = ((each.lightmap - full.lightmap).reshape(-1, 3) for each in (relit, empty))
    return [
        f"{1 - np.linalg.norm(after[rows]) / np.linalg.norm(before[rows]):.0%}"
        for rows in (relit.pixels, slice(None))
    ]


def accuracy(ball):
    floor, inside_out = quad((-1.5, 0, 1.5), (3, 0, 0), (0, 0, -3)), box((-2, 0, -2), (2, 2.5, 2))
    room = lmbake.Mesh(inside_out.positions, inside_out.triangles[:, ::-1])
    sun = lmbake.Sun((1, -1, 0.3), 1, intensity=2)
    bulb = lmbake.PointLight((0.8, 2, 0.3), 0.1, intensity=3)
    head("A red ball on", "Error removed in reach", "In the whole atlas")
    for name, *scene in (
        ("A white floor under the sky", [floor], [], (1, 1, 1)),
        ("The same in the sun", [floor], [sun], (0.3, 0.3, 0.4)),
        ("The same under a bulb", [floor], [bulb], (0, 0, 0)),
        ("The floor of a closed white room, under a bulb", [room], [bulb], (0, 0, 0)),
    ):
        row(name, *error_removed(*scene, ball, (0, RADIUS, 0)))
    lit = demo.scene()
    removed = error_removed(lit.objects, lit.lights, lit.sky, ball, (0.8, RADIUS, 1.2))
    row("The floor of the demo room", *removed)


def main():
    normals = sphere_points(10_000)
    ball = sphere((0, 0, 0), RADIUS, lmbake.Material((0.8, 0.05, 0.05)))
    path = np.linspace((-2, RADIUS, 1.2), (2, RADIUS, 0.9), FRAMES)
    raised = path + np.array([0, 1, 0])
    head("In the room of `lmbake demo`", "Atlas", "Median ms", "Worst ms", "Worst / budget")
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
    print()
    accuracy(ball)
