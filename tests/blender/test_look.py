"""The look and the light layers change the last bake without tracing."""

import math

import bpy
import numpy as np
import pytest
from stage import RGBE, addon, background, bake, lamp, light_at, paint, plane, state, sun

EXTRA = "LMBAKE_extra_maps"


def roofed_floor():
    plane("Floor", 8)
    plane("Roof", 3, (0, 0, 1), paint("Black", (0, 0, 0))).lmbake.role = "shadow"
    sun()


def test_a_blur_slider_changes_the_images_without_a_new_bake(export):
    roofed_floor()
    bake()
    worker, count = addon("session").finished, len(bpy.data.images)
    assert light_at(export(), (1.3, 0, 0)).max() < RGBE

    settings = bpy.context.scene.lmbake
    settings.use_blur_direct, settings.blur_direct = True, 12

    assert 0.05 < light_at(export(), (1.3, 0, 0)).max() < 0.5
    assert (addon("session").finished, len(bpy.data.images)) == (worker, count)


def test_strengths_contrast_and_the_curve(export):
    plane("Floor", 8)
    plane("Roof", 3, (0, 0, 1), paint("White", (1, 1, 1))).lmbake.role = "shadow"
    sun().data.energy /= 2
    settings = bpy.context.scene.lmbake
    settings.indirect_strength = 0
    bake()
    worker = addon("session").finished

    def lit_and_shaded():
        return light_at(export(), (3.8, 3.8, 0), (1.2, 0, 0))[:, 0]

    np.testing.assert_allclose(lit_and_shaded(), [0.5, 0], atol=RGBE / 2)
    settings.indirect_strength = 1
    lit, shaded = lit_and_shaded()
    assert shaded > 0.01
    settings.direct_strength, settings.indirect_strength = 3, 3
    np.testing.assert_allclose(lit_and_shaded(), [3 * lit, 3 * shaded], rtol=2 * RGBE)
    settings.direct_strength = settings.indirect_strength = settings.shadow_contrast = 1
    depth = shaded / lit
    np.testing.assert_allclose(lit_and_shaded(), [lit, shaded * depth * (2 - depth)], rtol=0.08)

    settings.shadow_contrast, settings.use_curve = 0, True
    mapping = addon("curve").node_of(bpy.context.scene).mapping
    mapping.curves[0].points.new(0.5, 0.25)
    mapping.update()
    drawn = [mapping.evaluate(mapping.curves[0], x) for x in (lit, shaded)]
    assert drawn[0] == pytest.approx(0.25, abs=0.01)
    np.testing.assert_allclose(lit_and_shaded(), drawn, rtol=3 * RGBE)
    assert addon("session").finished is worker


def test_the_sliders_of_another_scene_leave_the_bake_alone():
    plane("Floor")
    bake()
    other = bpy.data.scenes.new("Other")
    before = state()

    other.lmbake.direct_strength = 2

    assert state() == before


def layer_at(file, name, point):
    found, floor = file.json["extensions"][EXTRA], file.named("Floor")[0]
    (atlas,) = (a for a in found["atlases"] if a["lightmap"]["index"] == floor.lightmap["index"])
    link = atlas["layers"][[layer["name"] for layer in found["layers"]].index(name)]
    flat = dict(floor.lightmap)
    floor.lightmap.update(link)
    value = light_at(file, point, name="Floor")[0]
    floor.lightmap.update(flat)
    return value


def test_light_groups_are_layers_that_mix_and_are_exported(export, tmp_path):
    plane("Floor")
    sun().lightgroup = "day"
    background().inputs["Color"].default_value = 0.5, 0.5, 0.5, 1
    bpy.context.scene.world.lightgroup = "day"
    # Its name, as a pattern, would match every sun.
    bulb = lamp("POINT", 32 * math.pi**2)
    bulb.name, bulb.lightgroup = "sun", "night"
    lamp("POINT", 64 * math.pi**2)
    glow = plane("Glow", 1, (50, 0, -1), paint("Glow", Emission_Strength=1))
    glow.lightgroup = "sign"
    settings = bpy.context.scene.lmbake
    settings.use_layers = True

    bake()
    assert [layer.name for layer in settings.mix] == ["day", "night", "rest", "sign"]
    assert "matches" not in settings.report
    np.testing.assert_allclose(light_at(export(), (0, 0, 0)), 1.5 + 2 + 4, rtol=RGBE)
    settings.mix["rest"].strength, settings.mix["night"].color = 0, (1, 0.5, 0)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, 0))[0], [3.5, 2.5, 1.5], rtol=2 * RGBE)
    assert EXTRA in file.json["extensionsUsed"]
    assert file.json["extensions"][EXTRA]["layers"][1]["color"] == [1, 0.5, 0]
    for name, value in {"day": 1.5, "night": 2, "rest": 4}.items():
        np.testing.assert_allclose(layer_at(file, name, (0, 0, 0)), value, rtol=RGBE)


def test_a_spacing_that_is_refused_costs_only_the_probes(export):
    plane("Floor", 100)
    sun()
    settings = bpy.context.scene.lmbake
    settings.use_probe_spacing, settings.probe_spacing, settings.probes = True, 0.001, True
    bake()
    assert "Probes and volumes are left out" in settings.report

    settings.probes, settings.direct_strength = False, 2

    assert "left out" not in settings.report
    np.testing.assert_allclose(light_at(export(), (0, 0, 0)), 2, rtol=RGBE)


def test_a_worker_that_has_died_leaves_the_look_as_it_is(export):
    plane("Floor")
    sun()
    bake()
    addon("session").finished.process.kill()

    bpy.context.scene.lmbake.direct_strength = 2

    assert "The look is not applied" in bpy.context.scene.lmbake.report
    np.testing.assert_allclose(light_at(export(), (0, 0, 0)), 1, rtol=RGBE)
