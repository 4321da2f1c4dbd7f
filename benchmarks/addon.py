"""The time that the add-on spends in Blender, around the bake itself: `make bench-addon`."""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

sys.path[0] = str(Path(__file__).resolve().parents[1] / "tests/blender")
host = import_module("host")
host.install()

import bpy  # noqa: E402 - the profile must be chosen first

OBJECTS = 1000
REPEATS = 3


def grid() -> None:
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=25, y_subdivisions=10)


def torus() -> None:
    bpy.ops.mesh.primitive_torus_add(major_segments=25, minor_segments=10, major_radius=0.7)
    bpy.context.object.data.shade_smooth()


def populate(shape: Callable[[], None], shared: bool) -> None:
    """Objects of 500 triangles each, in ten materials."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    shape()
    mesh = bpy.context.object.data
    bpy.data.objects.remove(bpy.context.object)
    materials = [bpy.data.materials.new("Paint") for _ in range(10)]
    mesh.materials.append(materials[0])
    for number in range(OBJECTS):
        item = bpy.data.objects.new(f"Object {number}", mesh if shared else mesh.copy())
        item.location = 3 * (number % 32), 3 * (number // 32), 0
        item.data.materials[0] = materials[number % 10]
        bpy.context.scene.collection.objects.link(item)
    bpy.context.scene.lmbake.quality = "draft"
    bpy.context.view_layer.update()


def watch(module: ModuleType, name: str) -> list[float]:
    """The seconds of each later call of a function."""
    function, times = getattr(module, name), []

    def timed(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
        return result

    setattr(module, name, timed)
    return times


def main() -> None:
    collecting = watch(import_module(f"{host.MODULE}.operators"), "collect")
    writing = watch(import_module(f"{host.MODULE}.writing"), "write")
    rows = []
    for name, shape, shared in (
        ("flat grids", grid, False), ("smooth tori", torus, False), ("linked tori", torus, True),
    ):  # fmt: skip
        for _ in range(REPEATS):
            populate(shape, shared)
            bpy.ops.lmbake.bake()
        bpy.ops.lmbake.bake()
        *firsts, again = list(zip(collecting, writing, strict=True))[-REPEATS - 1 :]
        first = min(firsts, key=sum)
        cells = (f"{seconds:.2f}" for seconds in (*first, sum(first), sum(again)))
        rows.append(f"| {name} | {' | '.join(cells)} |")
    print(f"\nBlender {bpy.app.version_string}: seconds for {OBJECTS:,} objects of 500 triangles\n")
    print(
        "| Scene | Collect | Write | Both | Both, baking again |",
        "| --- |" + " ---: |" * 4,
        *rows,
        sep="\n",
    )


if __name__ == "__main__":
    main()
