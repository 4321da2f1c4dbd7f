"""The Bake button beside the Python API and the command on the same content: addon.py [SCENE...]

Those two load Blender's export of the scene, bake and save it, in a process of their own.
"""

import os
import shutil
import subprocess
import sys
import tempfile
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
import numpy as np  # noqa: E402

stage = import_module("stage")
REPEATS = 2
API = """import sys, lmbake
scene, *sky = sys.argv[1:]
lmbake.bake(lmbake.load(scene), size=1024, sky=next(iter(sky), None)).save(scene + ".glb")"""
COMMAND = "import lmbake.cli; lmbake.cli.run()"


def scatter(count: int, make: Callable[[int], Any]) -> None:
    side = int(count**0.5)
    for number in range(count):
        stage.place(
            f"Object {number}", make(number), (3 * (number % side), 3 * (number // side), 1)
        )
    stage.plane("Floor", 3 * side + 3, (1.5 * side, 1.5 * side, 0))
    stage.sun()


def taken_mesh() -> Any:
    mesh = bpy.context.object.data
    bpy.data.objects.remove(bpy.context.object)
    mesh.materials.append(stage.paint("Paint"))
    return mesh


def torus() -> Any:
    """Of 500 triangles."""
    bpy.ops.mesh.primitive_torus_add(major_segments=25, minor_segments=10, major_radius=0.7)
    bpy.context.object.data.shade_smooth()
    return taken_mesh()


def tiny(_: Path) -> None:
    """A cube on a floor"""
    bpy.ops.mesh.primitive_cube_add()
    mesh = taken_mesh()
    scatter(1, lambda _: mesh)


def objects(_: Path) -> None:
    """5,000 cubes in 100 materials"""
    bpy.ops.mesh.primitive_cube_add()
    mesh, paints = taken_mesh(), [stage.paint("Paint") for _ in range(100)]

    def make(number: int) -> Any:
        copy = mesh.copy()
        copy.materials[0] = paints[number % len(paints)]
        return copy

    scatter(5000, make)


def tori(_: Path) -> None:
    """1,000 tori of 500 triangles"""
    mesh = torus()
    scatter(1000, lambda _: mesh.copy())


def terrain(_: Path) -> None:
    """One mesh of a million triangles"""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=707, y_subdivisions=707, size=100)
    mesh = bpy.context.object.data
    points = stage.addon("geometry").read(mesh.vertices, "co", 3)
    points[:, 2] = 2 * np.sin(points[:, 0] / 3) * np.cos(points[:, 1] / 4)
    mesh.vertices.foreach_set("co", points.ravel())
    mesh.shade_smooth()
    stage.sun()


def textures(folder: Path) -> None:
    """Nine textures of 4096²"""
    from PIL import Image

    noise = np.random.default_rng(0).integers(0, 256, (512, 512, 3), np.uint8)
    Image.fromarray(noise).resize((4096, 4096)).save(folder / "texture.jpg")
    mesh = torus()

    def make(number: int) -> Any:
        path = shutil.copy(folder / "texture.jpg", folder / f"{number}.jpg")
        copy = mesh.copy()
        copy.materials[0] = stage.paint("Paint")
        color = stage.principled(copy.materials[0]).inputs[0]
        stage.node(color, "TexImage", image=bpy.data.images.load(str(path)))
        return copy

    scatter(9, make)


def instances(_: Path) -> None:
    """3,000 collection instances of 80 triangles"""
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=2)
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(bpy.data.objects.new("Rock", taken_mesh()))
    scatter(3000, lambda _: None)
    for item in bpy.context.scene.objects:
        if item.type == "EMPTY":
            item.instance_type, item.instance_collection = "COLLECTION", kit


def scattered(_: Path) -> None:
    """3,000 cubes from geometry nodes"""
    points = bpy.data.meshes.new("Points")
    points.from_pydata([(3 * (n % 55), 3 * (n // 55), 0) for n in range(3000)], [], [])
    stage.instance_on(points, "GeometryNodeMeshCube")
    stage.sun()


def panorama(folder: Path) -> None:
    """A 4096 by 2048 panorama with a hard sun"""
    tiny(folder)
    bpy.data.objects.remove(bpy.data.objects["Sun"])
    pixels = np.full((2048, 4096, 4), 0.3, np.float32)
    pixels[1500:1504, 1000:1004, :3] = 50_000
    picture = stage.image(folder, pixels, "hdr")
    stage.node(stage.background().inputs[0], "TexEnvironment", image=picture)


SCENES = (tiny, objects, tori, terrain, textures, instances, scattered, panorama)


def timed(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def watch(module: ModuleType, name: str) -> list[float]:
    """The seconds of each later call of a function."""
    function, times = getattr(module, name), []

    def watched(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
        return result

    setattr(module, name, watched)
    return times


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As the add-on's worker has it.
    collecting = watch(stage.addon("operators"), "collect")
    writing = watch(stage.addon("writing"), "write")
    rows = []
    for build in (each for each in SCENES if each.__name__ in sys.argv[1:] or not sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            blend, glb = f"{folder}/scene.blend", f"{folder}/scene.glb"
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            build(Path(folder))
            bpy.context.scene.lmbake.size = "1024"
            bpy.ops.wm.save_as_mainfile(filepath=blend, compress=False)
            bpy.ops.export_scene.gltf(
                filepath=glb, export_lights=True, export_apply=True, export_gn_mesh=True
            )
            sky = list(Path(folder).glob("*.hdr"))
            words = "bake", glb, "-q", "--size=1024", *(f"--sky={each}" for each in sky)
            api, command = (
                min(timed(subprocess.check_call, each) for _ in range(REPEATS))
                for each in (stage.python(API, glb, *sky), stage.python(COMMAND, *words))
            )
            runs = []
            for _ in range(REPEATS):
                bpy.ops.wm.open_mainfile(filepath=blend)
                runs.append((timed(stage.bake), collecting[-1], writing[-1]))
            button, *parts = min(runs)
            values = command, api, button, button / api, *parts, timed(stage.bake)
            cells = (f"{value:.2f}" for value in values)
        rows.append(f"| {build.__doc__} | {' | '.join(cells)} |")
    print(
        f"\nBlender {bpy.app.version_string}: seconds at 1024² and standard quality\n",
        "| Scene | Command | API | Button | Ratio | Collecting | Writing | Button again |",
        "| --- |" + " ---: |" * 7,
        *rows,
        sep="\n",
    )


if __name__ == "__main__":
    main()
