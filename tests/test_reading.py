"""glTF and Hubs files, as people save them."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from props import Gltf, ceiling, floor, image_file, line, sunlit_floor

import lmbake
from lmbake import images

HUBS = "MOZ_hubs_components"
#: Turns +Z, along which Hubs' lights shine, straight down.
PLUS_Z_DOWN = [0.5**0.5, 0, 0, 0.5**0.5]
POINTS = line((0, 0, 0), (1.8, 0, 0), 10)
DISTANCES = np.linalg.norm(POINTS - (0, 2, 0), axis=1)


@pytest.fixture
def light_of(baked, tmp_path):
    def run(gltf, **options):
        file = baked(gltf.write(tmp_path / "in.gltf"), bounces=0, **options)
        return file.irradiance(POINTS, name="floor"), file

    return run


def bare_floor():
    gltf = Gltf()
    gltf.place(floor(), gltf.material())
    return gltf


def smoothstep(t):
    return t.clip(0, 1) ** 2 * (3 - 2 * t.clip(0, 1))


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("directional-light", {"intensity": 2, "color": "#BCBCBC"}, 2 * 0.503),
        ("point-light", {"intensity": 4}, 8 / DISTANCES**3),
        (
            "point-light",
            {"decay": 1, "range": 3},
            2 / DISTANCES**2 * (1 - (DISTANCES / 3) ** 4) ** 2,
        ),
        (
            "spot-light",
            {"intensity": 4},
            8 / DISTANCES**3 * smoothstep((2 / DISTANCES - 0.5**0.5) / (1 - 0.5**0.5)),
        ),
        ("ambient-light", {"intensity": 0.7, "color": "#fff"}, 0.7),
        ("hemisphere-light", {"skyColor": "#bcbcbc", "groundColor": "#ffffff"}, 0.503),
    ],
)
def test_hubs_lights(light_of, baked, name, fields, expected):
    gltf = bare_floor()
    gltf.node(
        "lamp", {name: fields, "audio": {"src": "a"}}, translation=[0, 2, 0], rotation=PLUS_Z_DOWN
    )
    light, file = light_of(gltf)
    assert_allclose(light[:, 0], expected, atol=0.012)
    assert file.json["nodes"][1]["extensions"] == {HUBS: {"audio": {"src": "a"}}}
    assert_array_equal(baked(file.path, bounces=0).result.lightmap, file.result.lightmap)


def test_old_hubs_lamps_do_not_decay(light_of):
    gltf = bare_floor()
    gltf.node("lamp", {"point-light": {}}, translation=[0, 2, 0])
    gltf.json["extensions"][HUBS]["version"] = 3
    assert_allclose(light_of(gltf)[0][:, 0], 2 / DISTANCES, rtol=0.01)


def test_the_environment_map_is_the_sky_and_stays(light_of):
    gltf = bare_floor()
    texture = gltf.texture(
        images.encode(np.full((8, 16, 3), 2.0), images.Format.HDR), "image/vnd.radiance"
    )
    gltf.json["textures"][texture] = {
        "extensions": {"MOZ_texture_rgbe": gltf.json["textures"][texture]}
    }
    settings = {
        "environment-settings": {"envMapTexture": {"__mhc_link_type": "texture", "index": texture}}
    }
    gltf.json["scenes"][0]["extensions"] = {HUBS: settings}
    light, file = light_of(gltf)
    assert_allclose(light, 2 * np.pi, rtol=0.01)
    assert file.json["scenes"] == gltf.json["scenes"]


@pytest.mark.parametrize(
    "hubs",
    [
        {"nav-mesh": {}},
        {"visible": False},
        {"visible": {"visible": False}},
        {"billboard": {}},
        {"spawner": {}},
    ],
)
def test_hidden_and_dynamic_meshes_cast_no_shadow(light_of, hubs):
    gltf = sunlit_floor()
    gltf.node("parent", hubs, children=[gltf.place(floor(2, 0.01, name="nav"), 0, top=False)])
    light, file = light_of(gltf)
    assert_allclose(light, 1, atol=0.01)
    assert not file.named("nav")[0].lightmap


def test_an_animated_lamp_stays_live(light_of):
    gltf = sunlit_floor()
    gltf.animate(lamp := gltf.light({"type": "point", "intensity": 9}, translation=[0, 1, 0]))
    light, file = light_of(gltf)
    assert_allclose(light, 1, atol=0.01)
    assert file.json["nodes"][lamp] == gltf.json["nodes"][lamp]
    assert "KHR_materials_unlit" not in file.json["extensionsUsed"]


def test_extras_set_roles_and_lamp_sizes(tmp_path):
    gltf = sunlit_floor()
    gltf.json["nodes"][1]["extras"] = {"lmbake_angle": 5}
    child = gltf.place(floor(name="child"), top=False, extras={"lmbake_texel_scale": 2})
    gltf.node("parent", children=[child], extras={"lmbake_role": "shadow"})
    scene = lmbake.load(gltf.write(tmp_path / "in.gltf"))
    assert [(each.role, each.texel_scale) for each in scene.objects] == [("auto", 1), ("shadow", 2)]
    assert scene.lights[0].angle == 5


@pytest.mark.parametrize("factor", [1, 683])
@pytest.mark.parametrize(
    ("kind", "intensity", "expected"),
    [("directional", 3, 3), ("point", 1000 / 4 / np.pi, 1000 / 16 / np.pi), ("spot", 0.8, 0.2)],
)
def test_either_of_blenders_exports_is_as_bright_as_blender(
    light_of, factor, kind, intensity, expected
):
    gltf = bare_floor()
    gltf.json["asset"]["generator"] = "Khronos glTF Blender I/O v4.3.47"
    gltf.light({"type": kind, "intensity": intensity * factor, "spot": {}}, translation=[0, 2, 0])
    light, file = light_of(gltf)
    assert light[0, 0] == pytest.approx(expected, rel=0.02)
    assert any("--light-units" in note for note in file.summary.notes)
    assert light_of(gltf, light_units="gltf")[0][0, 0] == pytest.approx(expected * factor, rel=0.02)


def test_texture_transform_and_wrap(light_of):
    gltf = sunlit_floor()
    slot = {"index": gltf.texture(image_file([[(0, 0, 0, 0)], [(0, 0, 0, 255)]]))}
    # The texture's v becomes 0.5 - 2u, so it is solid where u is from 0 to 1/4, or from 1/2 to 3/4.
    slot["extensions"] = {
        "KHR_texture_transform": {"rotation": np.pi / 2, "scale": [2, 1], "offset": [0, 1]}
    }
    gltf.place(
        floor(2, 1, name="blind"), gltf.material(pbr={"baseColorTexture": slot}, alphaMode="MASK")
    )
    assert_allclose(light_of(gltf)[0][[1, 4, 6, 9], 0], [0, 0, 1, 1], atol=0.01)


def test_a_lightmap_from_elsewhere_is_replaced(light_of):
    gltf = sunlit_floor()
    old = image_file(np.full((4, 4, 3), 9))
    lightmap = {"index": gltf.texture(old), "texCoord": {"type": "Fixed", "value": "LightmapUV"}}
    gltf.json["materials"][0]["extensions"] = {"MOZ_lightmap": lightmap, "KHR_materials_unlit": {}}
    gltf.place(
        ceiling(0.1, -1),
        gltf.material(),
        extensions={"MX_lightmap": {"lightMapTexture": {"index": 0}}},
    )
    light, file = light_of(gltf)
    assert_allclose(light, 1, atol=0.01)
    assert old not in file.data
    assert "MX_lightmap" not in file.json["extensionsUsed"]


@pytest.mark.parametrize(
    ("name", "uri", "saved"),
    [
        ("a.gltf", "my%20data/b%C3%A9.bin", lambda text: b"\xef\xbb\xbf" + text.encode()),
        ("A.GLTF", "my data\\bé.bin", lambda text: text.replace("\n", "\r\n").encode()),
        ("a.gltf", "./my data%2Fbé.bin", lambda text: text.encode("utf-16")),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(baked, tmp_path, name, uri, saved):
    gltf = sunlit_floor()
    document = gltf.finished()
    document["buffers"][0]["uri"] = uri
    document["nodes"][0]["skin"] = None
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data" / "bé.bin").write_bytes(gltf.data)
    (tmp_path / name).write_bytes(saved(json.dumps(document, indent=1, ensure_ascii=False)))
    assert (
        baked(tmp_path / name).path.read_bytes()
        == baked(gltf.write(tmp_path / "clean.gltf")).path.read_bytes()
    )


@pytest.mark.parametrize("form", ["hdr", "exr", "flat hdr"])
def test_panorama_files(baked, tmp_path, form):
    sky = (
        np.random.default_rng(0)
        .uniform(1, 2, (4, 4 if form == "flat hdr" else 16, 3))
        .astype(np.float32)
    )
    path = tmp_path / f"sky.{form[-3:]}"
    if form == "exr":
        import OpenEXR

        OpenEXR.File({}, {"RGB": sky}).write(str(path))
    else:
        path.write_bytes(images.encode(sky, images.Format.HDR))
    assert_allclose(
        baked([floor()], sky=path).result.lightmap,
        baked([floor()], sky=sky).result.lightmap,
        rtol=0.01,
    )
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(lmbake.BakeError, match=path.name):
        baked([floor()], sky=path)


def test_large_and_16_bit_textures_keep_their_brightness(tmp_path):
    stripes = np.indices((1024, 1024, 3))[0] % 2 * 255
    assert_array_equal(images.decode_texture("", image_file(stripes), 64)[..., :3], 188)
    Image.fromarray(np.full((2, 2), 100 * 257, np.uint16)).save(tmp_path / "grey.png")
    assert_array_equal(
        images.decode_texture("", (tmp_path / "grey.png").read_bytes(), 64)[..., :3], 100
    )


def test_whole_numbers_may_have_a_point(tmp_path):
    path = sunlit_floor().write(tmp_path / "scene.gltf")
    clean = lmbake.load(path).objects[0].mesh
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    np.testing.assert_array_equal(lmbake.load(path).objects[0].mesh.positions, clean.positions)
