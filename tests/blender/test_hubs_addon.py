"""With the real Hubs add-on. LMBAKE_HUBS_ADDON is the folder that holds io_hubs_addon."""

import math
import os
import sys
from importlib import import_module

import addon_utils
import bpy
import numpy as np
import pytest
from stage import RGBE, SHARED, bake, light_at, needs_shared, paint, place, plane, state, sun

FOLDER = os.environ.get("LMBAKE_HUBS_ADDON")
pytestmark = pytest.mark.skipif(not FOLDER, reason="LMBAKE_HUBS_ADDON is not set")
needs_its_lightmaps = pytest.mark.xfail(
    bpy.app.version >= (5, 3),
    reason="the Hubs add-on cannot export a lightmap in this Blender, so lmbake writes it",
    raises=AssertionError,
)


@pytest.fixture(scope="module", autouse=True)
def _hubs_addon() -> None:
    sys.path.append(FOLDER)
    assert addon_utils.enable("io_hubs_addon", default_set=True)


def component(item, name, **values):
    import_module("io_hubs_addon.components.utils").add_component(item, name)
    for key, value in values.items():
        setattr(getattr(item, f"hubs_component_{name.replace('-', '_')}"), key, value)
    return item


def components_in(file):
    holders = (node.get("extensions", {}) for node in file.json["nodes"])
    return {name for holder in holders for name in holder.get("MOZ_hubs_components", {})}


@needs_its_lightmaps
@pytest.mark.parametrize("image_format", ["hdr", "png"])
def test_its_own_node_carries_the_lightmap(export, image_format):
    tree = plane("Floor", material=paint("Matte")).active_material.node_tree
    plane("Glossy", location=(4, 0, 0), material=paint("Glossy", Roughness=0.1))
    sun().data.energy *= 3
    before = state()

    bake()
    bpy.context.scene.lmbake.image_format = image_format
    file = export()

    (node,) = (node for node in tree.nodes if node.bl_idname == "moz_lightmap.node")
    texture = node.inputs["Lightmap"].links[0].from_node
    assert node.intensity == pytest.approx(3 * math.pi, rel=RGBE)
    assert texture.image.packed_file
    assert texture.image.file_format == image_format.upper()
    assert texture.inputs[0].links[0].from_node.uv_map == "lmbake"
    for surface in file.surfaces:
        written = file.json["textures"][surface.lightmap["index"]]
        assert ("source" in written, "extensions" in written) == (
            image_format == "png",
            image_format == "hdr",
        )
        assert surface.lightmap["texCoord"] == 1
        row, column = (surface.uv.mean((0, 1))[::-1] * 128).astype(int)
        texel = file.atlas(surface, png=image_format == "png")[row, column]
        np.testing.assert_allclose(texel[:3], 3, rtol=RGBE)
    # Blender 5.2 leaves unused copies behind when it exports any material with the Hubs node.
    bpy.data.batch_remove([material for material in bpy.data.materials if not material.users])
    bpy.ops.lmbake.clear()
    assert state() == before


@pytest.mark.parametrize("image_format", ["hdr", "png"])
def test_directional_maps_and_probes_go_with_its_textures(export, image_format):
    plane("Floor", material=paint("Matte"))
    plane("Glossy", location=(4, 0, 0), material=paint("Glossy", Roughness=0.1))
    sun()
    settings = bpy.context.scene.lmbake
    settings.directional, settings.probes, settings.image_format = True, True, image_format

    bake()
    file = export()

    atlases = file.json["extensions"]["LMBAKE_extra_maps"]["atlases"]
    assert {a["lightmap"]["index"] for a in atlases} == {s.lightmap["index"] for s in file.surfaces}
    assert len({atlas["directional"]["index"] for atlas in atlases}) == 1
    assert "LMBAKE_probe_grid" in file.json["scenes"][0]["extensions"]


def test_an_export_as_jpeg_keeps_a_lightmap_that_loads(export):
    plane("Floor")
    sun()

    bake()

    np.testing.assert_allclose(
        light_at(export(export_image_format="JPEG"), (0, 0, 0)), 1, rtol=RGBE
    )


def test_light_components_are_baked_and_leave_the_export(export):
    plane("Floor")
    down = {"rotation_euler": (math.pi / 2, 0, 0)}
    component(place("Sun", None, **down), "directional-light", intensity=1)
    component(place("Bulb", None, (0, 0, 2)), "point-light", intensity=8)
    component(place("Spot", None, (0, 0, 2), **down), "spot-light", intensity=16)
    component(place("Ambient", None), "ambient-light", intensity=8)

    bake()
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, 0)) * math.pi, 1 + 2 + 4 + 8, rtol=RGBE)
    assert not components_in(file)


@pytest.mark.parametrize(
    ("name", "values"), [("visible", {"visible": False}), ("nav-mesh", {}), ("billboard", {})]
)
def test_hidden_and_dynamic_objects_are_left_out(export, name, values):
    plane("Floor")
    component(plane("Cover", 3, (0, 0, 1)), name, **values)
    sun()

    bake()
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, 0)), 1, rtol=RGBE)
    assert not file.named("Cover")[0].lightmap
    assert name in components_in(file)


@needs_shared
@needs_its_lightmaps
def test_an_artists_own_lightmap_is_replaced_and_comes_back(export):
    bpy.ops.wm.open_mainfile(filepath=str(SHARED / "scenes/hubs-moz-lightmap/lightmap.blend"))
    before = state()

    bake()
    file = export()

    names = {image["name"] for image in file.json["images"]}
    assert "lightmap_0_hdr" in names
    assert all(surface.lightmap["texCoord"] == 1 for surface in file.surfaces)
    bpy.ops.lmbake.clear()
    assert state() == before
