"""What the saved file holds, and baking it again."""

import numpy as np
import pytest
from consumer import File
from numpy.testing import assert_allclose, assert_array_equal
from props import Gltf, counts, floor, image_file, room, solid, sun, sunlit_floor

import lmbake
from lmbake import AreaLight, Material, Object, PointLight, SpotLight, Texture

HUBS, UNLIT = "MOZ_hubs_components", "KHR_materials_unlit"
GREY_PNG = image_file(np.full((2, 2, 3), 128))


def test_the_extension_and_its_two_images(baked, gltf_errors):
    file = baked([floor()], PointLight((0, 1, 0), intensity=30))
    surface = file.surfaces[0]
    assert set(surface.lightmap) == {"index", "texCoord", "intensity"}
    assert surface.lightmap["texCoord"] == 1
    sampler = file.json["samplers"][file.json["textures"][surface.lightmap["index"]]["sampler"]]
    assert sampler == {"magFilter": 9729, "minFilter": 9729, "wrapS": 33071, "wrapT": 33071}
    exact, step = file.result.lightmap[0], surface.lightmap["intensity"] / 255
    assert_allclose(file.atlas(surface), exact, rtol=0.008)
    assert_allclose(file.atlas(surface, png=True), exact, atol=1.01 * step, rtol=0.01)
    assert abs((file.atlas(surface, png=True) - exact).mean()) < 0.02 * step
    assert "extensionsRequired" not in file.json
    assert not gltf_errors(file.path)


@pytest.mark.parametrize(
    ("material", "options", "unlit"),
    [
        ({}, {}, True), ({"roughness": 0.3}, {}, False), ({"metallic": 1}, {}, False),
        ({"emission": (0.1, 0, 0)}, {}, False), ({"transmission": 0.5}, {}, False),
        ({}, {"materials": "lit"}, False), ({"metallic": 1}, {"materials": "unlit"}, True),
    ],
)  # fmt: skip
def test_matte_materials_become_unlit(baked, material, options, unlit):
    file = baked([floor(material=Material(name="Oak", **material))], sun(), **options)
    assert (UNLIT in file.surfaces[0].material["extensions"]) == unlit
    assert any("'Oak'" in note for note in file.summary.notes) != unlit
    assert_allclose(file.irradiance((0, 0, 0)), 1, rtol=0.01)


def test_a_roughness_texture_counts(baked, tmp_path):
    gltf = Gltf()
    for x, pixel in ((0, (0, 255, 0)), (5, (0, 30, 0))):
        pbr = {
            "metallicFactor": 1,
            "metallicRoughnessTexture": {"index": gltf.texture(image_file([[pixel]]))},
        }
        gltf.place(floor(x=x), gltf.material(pbr=pbr))
    file = baked(gltf.write(tmp_path / "in.gltf"))
    assert [UNLIT in surface.material["extensions"] for surface in file.surfaces] == [True, False]


def test_baked_lamps_leave_and_indirect_ones_stay(baked):
    scene = lmbake.Scene([room()], [PointLight((0, 2, 0))])
    whole, indirect = baked(scene), baked(scene, lights="indirect")
    assert "KHR_lights_punctual" not in whole.json["extensionsUsed"]
    assert "KHR_lights_punctual" in indirect.json["nodes"][-1]["extensions"]
    assert UNLIT not in indirect.json["extensionsUsed"]
    assert not indirect.result.direct.any()
    assert_allclose(indirect.irradiance((0, 0, 0)), whole.irradiance((0, 0, 0)) - 0.25, rtol=0.02)


def test_avatars_get_the_rooms_light(baked):
    file = baked([room(material=Material((0.5, 0, 0), emission=(1, 1, 0)))], size=64)
    link = file.json["scenes"][0]["extensions"][HUBS]["environment-settings"]["envMapTexture"]
    assert link["__mhc_link_type"] == "texture"
    assert_allclose(file.texture(link["index"]).mean((0, 1)), (2, 1, 0), rtol=0.02)


def test_the_environment_holds_the_sun(baked):
    panorama = baked(
        [floor(material=Material((0, 0, 0)))], sun((-1, -1, 0), intensity=2)
    ).result.environment()
    areas = np.sin((np.arange(64) + 0.5) * np.pi / 64)[:, None] * (np.pi / 64) ** 2
    assert (panorama[..., 0] * areas).sum() == pytest.approx(2, rel=0.02)
    assert_allclose(np.unravel_index(panorama[..., 0].argmax(), (64, 128)), (15.5, 63.5), atol=0.5)


def test_occlusion_leaves_and_a_used_second_set_moves(baked, tmp_path, gltf_errors):
    gltf, mesh = Gltf(), floor().mesh
    texture = gltf.texture(GREY_PNG)
    material = gltf.material(
        occlusionTexture={"index": texture},
        pbr={"baseColorTexture": {"index": texture, "texCoord": 1}},
    )
    gltf.node("floor", mesh=gltf.mesh(mesh, material, TEXCOORD_1=mesh.uv * 5))
    file = baked(gltf.write(tmp_path / "in.gltf"))
    for each in (file, baked(file.path), baked(file.path, uv="new")):
        surface = each.surfaces[0]
        assert "occlusionTexture" not in surface.material
        assert surface.material["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"] == 2
        attributes = surface.primitive["attributes"]
        assert_array_equal(
            each.accessor(attributes["TEXCOORD_2"]), 5 * each.accessor(attributes["TEXCOORD_0"])
        )
        assert "TEXCOORD_3" not in attributes
        assert each.image(0) == GREY_PNG
        assert not gltf_errors(each.path)


def test_missing_normals_are_written_flat(baked):
    file = baked([floor()], sun())
    assert_array_equal(
        file.accessor(file.surfaces[0].primitive["attributes"]["NORMAL"]), [(0, 1, 0)] * 4
    )


def test_a_shared_material_stays_one_and_an_animated_object_keeps_the_original(
    baked, tmp_path, gltf_errors
):
    gltf = sunlit_floor()
    mesh = gltf.mesh(floor(0.5, 1), 0)
    gltf.node("still", mesh=mesh, translation=[1, 0, 0])
    gltf.animate(
        gltf.node(
            "parent", children=[gltf.node("moving", mesh=mesh, translation=[-1, 0, 0], top=False)]
        )
    )
    file = baked(gltf.write(tmp_path / "in.gltf"), bounces=0)
    assert file.named("still")[0].material is file.named("floor")[0].material
    assert file.named("moving")[0].material == gltf.json["materials"][0]
    assert file.named("moving")[0].primitive == gltf.json["meshes"][mesh]["primitives"][0]
    assert_allclose(file.irradiance([(-1, 0, 0), (1, 0, 0)])[:, 0], [1, 0], atol=0.01)
    assert counts(baked(file.path)) == counts(file)
    assert not gltf_errors(file.path)


def test_names_extras_and_unknown_extensions_survive(baked, tmp_path):
    gltf = sunlit_floor()
    unknown = {"ACME_thing": {"accessor": gltf.accessor([7, 8]), "text": "\ud800"}}
    for name in ("Bézier", "床"):
        gltf.place(floor(0.2, 1, name=name), extras=["any", 1], extensions=unknown)
    gltf.json["materials"][0] |= {"extras": "a note", "extensions": unknown}
    file = baked(gltf.write(tmp_path / "in.gltf"))
    assert file.json["nodes"][2:] == gltf.json["nodes"][2:]
    assert file.accessor(unknown["ACME_thing"]["accessor"]).ravel().tolist() == [7, 8]
    assert lmbake.load(file.path).source.document.root["materials"][0] == gltf.json["materials"][0]


@pytest.mark.parametrize("options", [{}, {"uv": "new"}])
def test_baking_the_output_gives_the_same_light_and_adds_nothing(baked, gltf_errors, options):
    checks = Texture(np.array([[(255, 0, 0), (0, 255, 0)]], np.uint8), ("clamp", "mirror"))
    shear = np.eye(4) + np.eye(4, k=1) * (0, 0.5, 0, 0)
    objects = [
        floor(material=Material(texture=checks)),
        Object(solid((0, 0, 0), (0.5, 1, 0.5)).mesh, shear),
    ]
    lights = [
        sun((1, -2, 0), angle=5), PointLight((-1, 1, 1), 0.1, 9, color=(2, 1, 0)),
        SpotLight((1, 1, -1), direction=(0, -1, 0.2)), AreaLight((0, 2, 0), (0.2, -1, 0), 0.5, 1),
    ]  # fmt: skip
    first = baked(lmbake.Scene(objects, lights, sky=(0.1, 0.2, 0.3)))
    second = baked(first.path, **options)
    third = baked(second.path, **options)
    assert counts(third) == counts(second) == counts(first)
    assert (
        third.surfaces[1].primitive["attributes"].keys()
        == first.surfaces[1].primitive["attributes"].keys()
    )
    points = [(x, 0, z) for x in (-1.5, -0.5, 1.6) for z in (-1, 1)]
    assert_allclose(third.irradiance(points), first.irradiance(points), rtol=0.02)
    assert not gltf_errors(first.path)
    assert not gltf_errors(third.path)


def test_an_object_left_out_of_a_second_bake_is_as_it_was(baked, tmp_path):
    gltf = sunlit_floor()
    gltf.place(
        floor(1, 1, name="roof"), gltf.material(occlusionTexture={"index": gltf.texture(GREY_PNG)})
    )
    first = baked(gltf.write(tmp_path / "in.gltf"))
    assert baked(first.path, exclude="roof").named("roof")[0].material == gltf.json["materials"][1]


def test_a_file_from_a_newer_lmbake_is_refused(tmp_path):
    gltf = sunlit_floor()
    gltf.json["materials"][0]["extras"] = {"lmbake": {"version": 99}}
    with pytest.raises(lmbake.BakeError, match="newer lmbake"):
        lmbake.load(gltf.write(tmp_path / "in.gltf"))


def test_gltf_output_may_replace_the_input(tmp_path, gltf_errors):
    path = sunlit_floor().write(tmp_path / "in.gltf")
    lmbake.bake(lmbake.load(path)).save(path)
    assert_allclose(File(path).irradiance((0, 0, 0)), 1, rtol=0.01)
    assert [each.name for each in tmp_path.iterdir()] == ["in.gltf"]
    assert not gltf_errors(path)


def test_objects_and_lamps_can_be_added_to_a_loaded_scene(baked, tmp_path):
    scene = lmbake.load(sunlit_floor().write(tmp_path / "in.gltf"))
    scene.objects.append(floor(0.5, 1, name="roof"))
    scene.lights.append(sun(intensity=2))
    file = baked(scene, bounces=0)
    assert_allclose(file.irradiance([(0, 1, 0), (0, 0, 0)])[:, 0], [3, 0], atol=0.02)


def test_gpu_instances_become_nodes(baked, tmp_path, gltf_errors):
    gltf = sunlit_floor()
    attributes = {
        "TRANSLATION": gltf.accessor([(-1, 1, 0), (1, -1, 0)]),
        "SCALE": gltf.accessor([(1, 1, 1), (2, 1, 2)]),
    }
    gltf.place(
        floor(0.25, name="tile"), extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    )
    file = baked(gltf.write(tmp_path / "in.gltf"), bounces=0)
    assert "EXT_mesh_gpu_instancing" not in file.json["extensionsUsed"]
    assert_allclose(
        file.irradiance([(-1, 1, 0), (1.4, -1, 0), (-1, 0, 0)])[:, 0], [1, 0, 0], atol=0.01
    )
    assert not gltf_errors(file.path)


@pytest.mark.parametrize("option", ["directional", "bump"])
def test_a_normal_map_stays_lit_only_with_directional_maps(baked, option):
    bumps = Material(normal_texture=Texture(np.full((2, 2, 3), (150, 128, 250), np.uint8)))
    file = baked([floor(material=bumps), floor(x=5)], sun(), size=32, **{option: True})
    assert [surface.unlit for surface in file.surfaces] == [option == "bump", True]


def test_a_normal_map_made_in_python_is_written(baked, gltf_errors):
    quad, pixels = floor().mesh, np.full((2, 2, 3), (150, 128, 250), np.uint8)
    paint = Material(normal_texture=Texture(pixels), normal_scale=0.5)
    frame = {"normals": [(0, 1, 0)] * 4, "tangents": [(0, 0, 2, -1)] * 4, "normal_uv": 3 * quad.uv}
    file = baked([lmbake.Mesh(quad.positions, quad.triangles, paint, **frame)], sun(), size=16)
    read = lmbake.load(file.path).objects[0].mesh
    assert (read.materials[0].normal_scale, read.normal_uv.max()) == (0.5, 3)
    assert_array_equal(read.materials[0].normal_texture.pixels[..., :3], pixels)
    assert_array_equal(read.tangents, [(0, 0, 1, -1)] * 4)
    assert not gltf_errors(file.path)
