"""How time and memory grow with threads, lamps, alpha masks, triangles, objects and texels."""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import lmbake
from lmbake import demo
from lmbake.shapes import box
from tests.props import ceiling, floor, placed, room, solid, terrain

from .common import SHARED, command, display_error, fastest, head, row
from .equal_error import CASES

ZDM2 = SHARED / "scenes/zdm2/zdm2.glb"
TRACING = ("direct", "bounce")


def seconds(scene, **options):
    return fastest(lambda: lmbake.bake(scene, **options), 3)[0]


def tracing_seconds(scene, **options):
    times = (lmbake.bake(scene, **options).summary.seconds for _ in range(3))
    return min(sum(each[stage] for stage in TRACING) for each in times)


def threads():
    scene = lmbake.load(ZDM2)
    one, two = (
        fastest(lambda n=n: lmbake.bake(scene, size=1024, rays=64, threads=n), 1)[0] for n in (1, 2)
    )
    row("Speed of two threads beside one: zdm2, 64 rays", one / two, "at least 1.8")


def overhead(folder):
    words = "bake", ZDM2, "-o", Path(folder, "out.glb"), "--size", 1024, "--rays", 24
    whole = fastest(lambda: command(*words), 3)[0]
    tracing = tracing_seconds(lmbake.load(ZDM2), size=1024, rays=24)
    row("All else beside tracing: zdm2, 24 rays", whole / tracing - 1, "under 1")


def presets(folder):
    scene = lmbake.load(SHARED / "bench/rooms.glb")
    draft, standard = (tracing_seconds(scene, size=1024, quality=q) for q in ("draft", "standard"))
    row("Tracing speed of draft beside standard: rooms at 1024", standard / draft, "at least 3")
    for case in CASES:
        choices = ("--quality", "final"), (), ("--seed", 1, "--quality", "final", "--rays", 2048)
        final, standard, converged = (case.bake(folder, *each, repeats=1)[1] for each in choices)
        own = display_error(final, converged) / display_error(standard, converged)
        figures = f"{own:.2f}; {case.error(final) / case.error(standard):.2f}"
        row(
            f"Error of final beside standard, from 2048 rays; from Cycles: {case.name}",
            figures,
            0.5,
        )


def timed_error(scene):
    """The seconds of a standard bake, and its error beside one with very many rays."""
    took, result = fastest(lambda: lmbake.bake(scene, size=512), 3)
    truth = lmbake.bake(scene, size=512, quality="final", rays=512, direct_rays=256, seed=1)
    lit = truth.lightmap.min(-1) > 0
    return took, display_error(result.lightmap[lit], truth.lightmap[lit])


def many_lights():
    random = np.random.default_rng(0)
    hall = [room((-8, 0, -8), (8, 4, 8))]
    hall += [solid((x, 0, z), (x + 1, 2, z + 1)) for x in range(-6, 7, 3) for z in range(-6, 7, 3)]
    places = random.uniform((-7, 2.5, -7), (7, 3.5, 7), (1000, 3))
    panel = terrain(225, 0.3)
    glow = lmbake.Material(emission=(5, 5, 5))
    panel = lmbake.Mesh(panel.positions / 8 + (0, 3.5, 0), panel.triangles[:, ::-1], glow)
    one, its_error = timed_error(lmbake.Scene(hall, [lmbake.PointLight((0, 3.5, 0))]))
    for name, scene in (
        ("1,000 lamps", lmbake.Scene(hall, map(lmbake.PointLight, places))),
        ("100,000 emissive triangles", lmbake.Scene([*hall, lmbake.Object(panel, role="shadow")])),
    ):
        took, error = timed_error(scene)
        figures = f"{took / one:.2f} and {error / its_error:.2f}"
        row(f"Time and error of {name} beside one lamp", figures, "under 3 at 1")


def extras():
    scene = demo.scene()
    places = np.linspace((-2, 2, 0), (2, 2, 0), 7)
    scene.lights += [lmbake.PointLight(p, name=f"Bulb {i}") for i, p in enumerate(places)]
    layers = {f"bulb{i}": f"Bulb {i}" for i in range(len(places))}
    level = lmbake.load(ZDM2)
    plain = {each: seconds(each, size=1024) for each in (scene, level)}
    for name, each, options, most in (
        ("directional maps: the demo room", scene, {"directional": True}, 1.4),
        ("eight layers: the demo room", scene, {"layers": layers}, 2),
        ("directional maps: zdm2", level, {"directional": True}, 1.4),
    ):
        row(f"Time with {name}", seconds(each, size=1024, **options) / plain[each], f"under {most}")


def foliage():
    random, card = np.random.default_rng(0), ceiling(0.25, 0).mesh
    turns = np.linalg.qr(random.normal(size=(3000, 3, 3)))[0]
    corners = card.positions @ turns + random.uniform((-5, 1, -5), (5, 3, 5), (3000, 1, 3))
    triangles = (card.triangles + 4 * np.arange(3000)[:, None, None]).reshape(-1, 3)
    pixels = np.full((64, 64, 4), 128, np.uint8)
    pixels[..., 3] = 255 * (np.hypot(*np.mgrid[-1:1:64j, -1:1:64j]) < 0.8)
    times, uv = [], np.tile(card.uv, (3000, 1))
    for mode in ("mask", "opaque"):
        leaf = lmbake.Material(texture=lmbake.Texture(pixels), alpha_mode=mode, double_sided=True)
        leaves = lmbake.Mesh(corners.reshape(-1, 3), triangles, leaf, uv=uv)
        scene = lmbake.Scene([floor(6), lmbake.Object(leaves, role="shadow")])
        times.append(tracing_seconds(scene, size=128, rays=32))
    row("Time of masked foliage beside opaque, for each ray", times[0] / times[1], "under 2")


def _bake_alone(side, boxes, options):
    crate, across = box((0, 0, 0), (0.1, 0.1, 0.1)), int(boxes**0.5) + 1
    crates = [
        lmbake.Object(crate, placed((i % across / 5, 1.2, i // across / 5))) for i in range(boxes)
    ]
    start = time.perf_counter()
    lmbake.bake(lmbake.Scene([terrain(side), *crates]), **options)
    took = time.perf_counter() - start
    return np.array([took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9])


def alone(side, boxes, **options):
    """The seconds and the peak gigabytes of a terrain with boxes on it, in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_bake_alone, side, boxes, options).result()


def growth():
    for name, more, fewer in (
        ("triangles", alone(708, 0, size=512), alone(224, 0, size=512)),
        ("objects", alone(30, 10_000, size=1024), alone(30, 1000, size=1024)),
        ("texels", alone(100, 100, size=1620), alone(100, 100, size=512)),
    ):
        figures = "{:.1f} and {:.1f}".format(*more / fewer)
        row(f"Time and memory of ten times the {name}", figures, "at most 12 and 10")
    row("Gigabytes for a million triangles at 4096", alone(708, 0, size=4096)[1], "under 2.5")


def main():
    head("What", "Measured", "Target")
    # First, since a new process starts with the peak memory of the one that it came from.
    growth()
    with tempfile.TemporaryDirectory() as folder:
        threads()
        overhead(folder)
        presets(folder)
    many_lights()
    extras()
    foliage()
