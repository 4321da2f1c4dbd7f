"""Probes, light volumes and vertex-lit objects, through to the export."""

import base64
import json

import bpy
import numpy as np
import pytest
from stage import (
    RGBE,
    bake,
    light_at,
    node,
    paint,
    place,
    plane,
    principled,
    state,
    sun,
)

GRID, VOLUME, HUBS = "LMBAKE_probe_grid", "LMBAKE_light_volume", "MOZ_hubs_components"


def reopen(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "a.blend"))


def test_probes_follow_the_panel_and_are_kept_in_the_file(export, tmp_path):
    bpy.ops.mesh.primitive_cube_add(size=4)
    room = bpy.context.object.data
    room.flip_normals()
    room.materials.append(
        paint("Glow", (0, 0, 0), Emission_Color=(0.25, 0.5, 1, 1), Emission_Strength=1)
    )
    bake()
    assert GRID not in export().json["extensionsUsed"]

    settings = bpy.context.scene.lmbake
    settings.use_probe_spacing, settings.probe_spacing, settings.probes = True, 2, True
    reopen(tmp_path)
    file = export()

    grid = file.json["scenes"][0]["extensions"][GRID]
    assert (grid["spacing"], GRID in file.json["extensionsUsed"]) == (2, True)
    mean = file.accessor(grid["accessors"]["harmonics"])[::9] * 0.282095
    np.testing.assert_allclose(mean.max(0), [0.25, 0.5, 1], rtol=0.03)
    assert any(
        "reflection-probe" in n.get("extensions", {}).get(HUBS, {}) for n in file.json["nodes"]
    )


def test_a_volume_is_in_its_nodes_axes_and_its_object_casts_no_baked_shadow(export, tmp_path):
    plane("Floor", 4)
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 0.25))
    box = bpy.context.object
    for vertex in box.data.vertices:
        vertex.co.z += 1
    box.scale, box.lmbake.role = (1, 0.5, 0.25), "volume"
    box.data.materials.append(paint("Red", (0.8, 0.1, 0.1)))
    box.keyframe_insert("location")
    sun()

    bake()
    reopen(tmp_path)
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, 0)), 1, rtol=RGBE)
    (holder,) = (each for each in file.json["nodes"] if VOLUME in each.get("extensions", {}))
    volume = holder["extensions"][VOLUME]
    assert (holder["name"], volume["scale"]) == ("Cube", holder["scale"])
    np.testing.assert_allclose(volume["center"], (0, 0.25, 0), atol=1e-6)
    np.testing.assert_allclose(volume["parts"][0]["color"], (0.8, 0.1, 0.1), atol=0.01)
    assert file.accessor(volume["accessors"]["transfer"]).any()
    assert GRID in file.json["scenes"][0]["extensions"]


def shown_colors(file, name):
    (surface,) = file.named(name)
    assert surface.unlit
    assert not surface.lightmap
    assert not any(key.startswith("_LMBAKE_LIGHT") for key in surface.primitive["attributes"])
    factor = surface.material["pbrMetallicRoughness"].get("baseColorFactor", [1] * 4)
    return (file.accessor(surface.primitive["attributes"]["COLOR_0"]) * factor)[:, :3]


def test_vertex_lit_objects_get_their_own_light_and_follow_the_look(export):
    shared = paint("Shared", (0.5, 0.5, 0.5))
    plane("Floor", location=(0, 9, 0), material=shared)
    own, copied = plane("Own", material=shared), plane("Copied", 2, (3, 0, 0), shared)
    shaded = place("Shaded", copied.data, (8, 0, 0))
    plane("Roof", 3, (8, 0, 1), paint("Black", (0, 0, 0))).lmbake.role = "shadow"
    tinted = plane("Tinted", 2, (0, 3, 0), paint("Tinted"))
    tinted.data.color_attributes.new("Tint", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", [0.25, 0.25, 0.5, 1] * 4
    )
    node(principled(tinted.active_material).inputs[0], "VertexColor", layer_name="Tint")
    own.data.attributes.new("_private", "FLOAT", "POINT")
    for item in (own, copied, shaded, tinted):
        item.lmbake.role = "vertex_lit"
    sun().data.color = 1, 0.5, 0.25
    before = state()

    bake()
    bake()
    file = export()

    expected = {"Own": (0.5, 0.25, 0.125), "Copied": (0.5, 0.25, 0.125), "Shaded": (0, 0, 0)}
    for name, color in (expected | {"Tinted": (0.25, 0.125, 0.125)}).items():
        np.testing.assert_allclose(shown_colors(file, name), [color] * 4, atol=0.01)
    assert "_PRIVATE" not in file.named("Own")[0].primitive["attributes"]
    np.testing.assert_allclose(light_at(file, (0, 9, 0))[0], (1, 0.5, 0.25), rtol=2 * RGBE)

    bpy.context.scene.lmbake.direct_strength = 0.5
    file = export()
    for name, color in expected.items():
        np.testing.assert_allclose(2 * shown_colors(file, name), [color] * 4, atol=0.01)

    bpy.ops.lmbake.clear()
    assert state() == before
    assert "_LMBAKE_LIGHT" not in own.data.attributes


def test_a_separate_gltf_gets_vertex_colours(tmp_path):
    plane("Floor", location=(0, 9, 0))
    plane("Prop", material=paint("Paint", (0.5, 0.5, 0.5))).lmbake.role = "vertex_lit"
    sun()
    bake()

    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a b.gltf"), export_format="GLTF_SEPARATE")

    root = json.loads((tmp_path / "a b.gltf").read_text())
    (primitive,) = next(mesh for mesh in root["meshes"] if "Prop" in mesh["name"])["primitives"]
    view = root["bufferViews"][root["accessors"][primitive["attributes"]["COLOR_0"]]["bufferView"]]
    data = base64.b64decode(root["buffers"][view["buffer"]]["uri"].partition(",")[2])
    assert np.frombuffer(data, "<u2")[0] / 65535 == pytest.approx(0.5, abs=0.01)
