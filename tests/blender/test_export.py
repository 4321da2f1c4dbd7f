"""From the button to the values in the exported file, without the Hubs add-on."""

import json
import math
from pathlib import Path

import bpy
import numpy as np
import pytest
from stage import RGBE, bake, lamp, light_at, paint, plane, sun

HUBS, LIGHTS, UNLIT = "MOZ_hubs_components", "KHR_lights_punctual", "KHR_materials_unlit"


def environment(file):
    return file.json["scenes"][0]["extensions"][HUBS]["environment-settings"]


def test_an_unsaved_scene_bakes_with_defaults_and_exports_its_light(export):
    bpy.context.scene.lmbake.size = "auto"
    plane("Floor", 8)
    bpy.ops.mesh.primitive_cube_add(size=1, location=(2, 0, 0.5))
    sun()

    bake()
    file = export(export_lights=True)

    assert not bpy.data.filepath
    np.testing.assert_allclose(light_at(file, (-3, 3, 0), (2, 0, 1)), 1, rtol=RGBE)
    assert all(surface.lightmap["texCoord"] == 1 for surface in file.surfaces)
    assert LIGHTS not in file.json["extensionsUsed"]
    assert environment(file)["envMapTexture"]["__mhc_link_type"] == "texture"
    floor = file.named("Floor")[0]
    # Eight bits end at the intensity, which leaves out the brightest thousandth.
    hdr, top = file.atlas(floor), floor.lightmap["intensity"]
    assert (hdr > top * (1 + RGBE)).mean() <= 0.001
    np.testing.assert_allclose(file.atlas(floor, png=True), hdr.clip(0, top), atol=0.03)


def test_matte_materials_leave_unlit_and_glossy_ones_lit(export):
    plane("Matte", material=paint("Matte", (0.5, 0.25, 0.125)))
    plane("Glossy", location=(3, 0, 0), material=paint("Glossy", Roughness=0.1))
    sun()

    bake()
    file = export()

    matte, glossy = (file.named(name)[0] for name in ("Matte", "Glossy"))
    assert UNLIT in matte.material["extensions"]
    assert UNLIT not in glossy.material["extensions"]
    assert glossy.lightmap["intensity"] == pytest.approx(math.pi * matte.lightmap["intensity"])
    assert matte.material["pbrMetallicRoughness"]["baseColorFactor"] == [0.5, 0.25, 0.125, 1]
    assert "emissiveFactor" not in matte.material, "the preview must stay out of the export"


@pytest.mark.parametrize("mode", ["indirect", "live"])
def test_a_lamp_that_stays_is_exported_in_the_lightmaps_units(export, mode):
    plane("Floor")
    sun()
    lamp("POINT", 40 * math.pi).lmbake.lamp = mode

    bake()
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, 0)), 1, rtol=RGBE)
    (holder,) = (node for node in file.json["nodes"] if LIGHTS in node.get("extensions", {}))
    light = file.json["extensions"][LIGHTS]["lights"][holder["extensions"][LIGHTS]["light"]]
    assert (light["type"], light["intensity"]) == ("point", pytest.approx(10))
    assert UNLIT not in file.surfaces[0].material["extensions"]


def test_exposure_is_carried_over(export):
    plane("Floor")
    sun()
    bpy.context.scene.view_settings.exposure = -2

    bake()

    assert environment(export(export_extras=True))["toneMappingExposure"] == 0.25


def test_a_separate_gltf_gets_the_lightmap_too(tmp_path):
    plane("Floor")
    bake()

    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.gltf"), export_format="GLTF_SEPARATE")

    root = json.loads((tmp_path / "a.gltf").read_text())
    texture = root["textures"][root["materials"][0]["extensions"]["MOZ_lightmap"]["index"]]
    source = texture["extensions"]["MOZ_texture_rgbe"]["source"]
    assert root["images"][source]["uri"].startswith("data:image/vnd.radiance")
    assert root["buffers"][0]["uri"] == "a.bin"


def test_a_bake_and_its_settings_survive_saving(export, tmp_path):
    plane("Floor").modifiers.new("Array", "ARRAY")
    sun()
    bpy.context.scene.lmbake.quality = "draft"
    bake()

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))

    assert bpy.context.scene.lmbake.quality == "draft"
    np.testing.assert_allclose(light_at(export(), (2, 0, 0)), 1, rtol=RGBE)
    bpy.ops.lmbake.clear()
    assert bpy.data.objects["Floor"].data.name == "Floor"


def test_a_file_from_the_first_release_and_blender_4_2_goes_on(export):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("baked-0.1.0.blend")))

    settings = bpy.context.scene.lmbake
    assert (settings.size, settings.quality, settings.blur_direct) == ("128", "final", 2)
    assert bpy.data.objects["Roof"].lmbake.role == "shadow"
    np.testing.assert_allclose(light_at(export(), (11, 0, 0)), 1, rtol=RGBE)
    bake()
    bpy.ops.lmbake.clear()
    assert (sorted(bpy.data.meshes.keys()), len(bpy.data.images)) == (["Floor", "I", "Roof"], 0)


def test_choices_keep_the_numbers_that_files_hold():
    holders = bpy.context.scene.lmbake, plane("Floor").lmbake
    properties = {each.identifier: each for h in holders for each in h.bl_rna.properties}
    stored = {
        "quality": "draft standard final", "uv": "auto keep new", "lights": "baked indirect",
        "materials": "auto lit unlit", "image_format": "hdr png", "size": "auto 128 256 512",
        "role": "auto lightmap shadow ignore vertex_lit volume", "lamp": "baked indirect live",
    }  # fmt: skip

    for name, choices in stored.items():
        numbers = [properties[name].enum_items[choice].value for choice in choices.split()]
        assert numbers == list(range(len(numbers))), name


def test_a_mesh_added_after_the_bake_is_named_at_export(export, capfd):
    material = plane("Floor", material=paint("Paint")).active_material
    bake()
    plane("Late", material=material)

    export()

    assert "no lightmap UVs: 'Late'" in capfd.readouterr().out
