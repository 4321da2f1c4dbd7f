"""Whatever goes wrong is named, and leaves the scene as it was."""

import io
import time

import bpy
import numpy as np
import pytest
from stage import RGBE, addon, bake, light_at, node, paint, place, plane, principled, state, sun


def refused(message, **options):
    before = state()
    with pytest.raises(RuntimeError, match=f"Not baked: .*{message}"):
        bpy.ops.lmbake.bake(**options)
    assert state() == before
    assert addon("session").running is None


def link_a_roof(folder):
    roof = plane("Roof", 3, (0, 0, 1), paint("Black", (0, 0, 0)))
    bpy.data.libraries.write(str(folder / "kit.blend"), {roof})
    bpy.data.objects.remove(roof)
    with bpy.data.libraries.load(str(folder / "kit.blend"), link=True) as (_, wanted):
        wanted.objects = ["Roof"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    return wanted.objects[0]


def test_an_empty_scene():
    refused("renders no mesh")


def test_an_empty_selection():
    plane("Floor").select_set(False)
    refused("nothing is selected", selected=True)


@pytest.mark.parametrize("through", [None, "Invert"])
def test_a_missing_texture(tmp_path, through):
    lost = bpy.data.images.new("Bricks", 1, 1)
    lost.source, lost.filepath = "FILE", str(tmp_path / "bricks.png")
    socket = principled(plane("Wall", material=paint("Paint")).active_material).inputs[0]
    node(node(socket, through).inputs["Color"] if through else socket, "TexImage", image=lost)
    refused("'Bricks' of 'Paint' is missing.*bricks.png")


def test_a_mesh_with_no_room_for_a_layer():
    floor = plane("Floor")
    for _ in range(7):
        floor.data.uv_layers.new()
    refused("'Floor' has no room for another UV map")


def test_only_linked_objects(tmp_path):
    link_a_roof(tmp_path)
    refused("Linked from a library.*'Roof'")


def test_a_linked_object_casts_shadows_and_a_linked_mesh_is_baked(export, tmp_path):
    roof = link_a_roof(tmp_path)
    place("Local", roof.data, (5, 0, 0))
    plane("Floor")
    sun()
    before = state()

    bake()

    assert (
        "Linked from a library, so only casting shadows: 'Roof'" in bpy.context.scene.lmbake.report
    )
    np.testing.assert_allclose(light_at(export(), (0, 0, 0), (5, 0, 0))[:, 0], [0, 1], atol=RGBE)
    bpy.ops.lmbake.clear()
    assert state() == before


def test_a_bake_that_the_core_refuses_keeps_the_earlier_one():
    plane("Floor").modifiers.new("Array", "ARRAY")
    bake()
    settings = bpy.context.scene.lmbake
    settings.use_density, settings.density = True, 1e6
    refused("limit")


def test_a_worker_that_dies_keeps_the_earlier_bake(monkeypatch):
    plane("Floor").modifiers.new("Array", "ARRAY")
    bake()
    monkeypatch.setattr(addon("session").Worker, "start", lambda self, *_: self.process.kill())
    refused("the worker process died with signal 9")


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_a_scene_that_changes_during_the_bake_is_not_written(monkeypatch, change):
    floor, worker = plane("Floor"), addon("session").Worker
    answer = worker.answer

    def meddle(self, wait):
        floor.data.flip_normals() if change == "edited" else bpy.data.objects.remove(floor)
        return answer(self, wait)

    monkeypatch.setattr(worker, "answer", meddle)
    with pytest.raises(RuntimeError, match=f"'Floor' was {change} during the bake"):
        bpy.ops.lmbake.bake()
    assert not bpy.data.images


@pytest.mark.parametrize("reason", ["damaged", "newer"])
def test_kept_data_that_cannot_be_read_is_named_at_export(tmp_path, reason):
    plane("Floor")
    bake()
    np.savez(file := io.BytesIO(), version=99)
    data = file.getvalue()
    bpy.context.scene.lmbake.environment.lmbake.extras = data if reason == "newer" else data[:50]

    with pytest.raises(RuntimeError, match=f"{reason}.*bake again"):
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))


def test_a_busy_worker_ends_within_a_second():
    plane("Floor")
    worker = addon("session").Worker()
    scene = addon("collect").collect(bpy.context, selected=False).scene
    worker.start("bake", scene, {"size": 1024, "rays": 60000})
    while worker.stage != "bounce":
        assert worker.answer(wait=False) is None
        time.sleep(0.01)

    start = time.perf_counter()
    worker.close()

    assert time.perf_counter() - start < 1
    assert worker.process.poll() is not None
