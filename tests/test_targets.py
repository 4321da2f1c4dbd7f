"""Each target and encoding that keeps the light apart, as an independent reader decodes it."""

import io
import re

import numpy as np
import pytest
from consumer import File, third_room_rgbm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from props import Gltf, counts, floor, placed, room, solid, sun, sunlit_floor, tiles

import lmbake
from lmbake import Material, Mesh, Object, PointLight, images
from lmbake.cli import main
from lmbake.targets import encodings

READS = {
    "hubs": "hdr png jpeg webp ktx2",
    "mx": "rgbm png jpeg ktx2",
    "needle": "rgbm png webp exr ktx2",
    "combined": "png jpeg webp ktx2",
}
PAIRS = [(t, e) for t in ("hubs", "mx", "needle") for e in READS[t].split()]
BY_NODE = pytest.mark.parametrize("target", ["mx", "needle"])
INSTANCING = "EXT_mesh_gpu_instancing"
LAMP = np.array([-1, 3, 0.5])
#: On the three tiles of `lamplit`.
POINTS = np.array([(x + dx, 0, z) for x in (-2, 0, 2) for dx in (-0.4, 0.3) for z in (-0.5, 0.6)])


def lamp_light(points):
    arms = LAMP - points
    return 20 * arms[:, 1:2] / np.linalg.norm(arms, axis=1, keepdims=True) ** 3 * (1, 0.8, 0.5)


@pytest.fixture(scope="module")
def lamplit():
    tile = floor(0.8).mesh
    objects = [Object(tile, placed((x, 0, 0), turn=45 * x), name="tile") for x in (-2, 0, 2)]
    lamp = PointLight(LAMP, intensity=20, color=(1, 0.8, 0.5))
    return lmbake.bake(lmbake.Scene(objects, [lamp], sky=(0, 0, 0)), size=64, bounces=0)


@pytest.mark.parametrize(("target", "encoding"), PAIRS)
def test_the_light_is_the_lamps(lamplit, tmp_path, gltf_errors, target, encoding):
    lamplit.save(path := tmp_path / "out.glb", target=target, encoding=encoding)
    file, lossy = File(path), encoding in ("jpeg", "ktx2")
    assert_allclose(file.irradiance(POINTS), lamp_light(POINTS), rtol=0.04 if lossy else 0.02)
    assert not gltf_errors(path)
    needed = {"webp": "EXT_texture_webp", "ktx2": "KHR_texture_basisu", "exr": "EXT_texture_exr"}
    wanted = {needed.get(encoding), needed["exr"] if target == "needle" else None} - {None}
    assert set(file.json.get("extensionsRequired", ())) == wanted
    assert "KHR_lights_punctual" not in file.json["extensionsUsed"]


@pytest.mark.parametrize(("target", "encoding"), PAIRS)
def test_baking_the_output_adds_nothing(lamplit, baked, tmp_path, target, encoding):
    options = {"target": target, "encoding": encoding}
    lamplit.save(path := tmp_path / "out.glb", **options)
    again = baked(path, size=64, bounces=0, **options)
    assert counts(again) == counts(File(path))
    assert again.result.keeps_uv
    assert_allclose(again.result.lightmap.sum(), lamplit.lightmap.sum(), rtol=0.01)
    assert_allclose(again.irradiance(POINTS), File(path).irradiance(POINTS), rtol=0.02)


@pytest.mark.parametrize("first", READS)
@pytest.mark.parametrize("second", ["hubs", "mx", "needle"])
def test_a_second_bake_leaves_nothing_of_the_first(
    lamplit, baked, tmp_path, gltf_errors, first, second
):
    lamplit.save(tmp_path / "first.glb", target=first, encoding="png")
    lamplit.save(tmp_path / "direct.glb", target=second)
    again, direct = (
        baked(tmp_path / "first.glb", size=64, target=second),
        File(tmp_path / "direct.glb"),
    )
    assert set(again.json["extensionsUsed"]) == set(direct.json["extensionsUsed"])
    assert len(again.json["images"]) == len(direct.json["images"])
    assert_allclose(again.irradiance(POINTS), lamp_light(POINTS), rtol=0.02)
    assert not gltf_errors(again.path)


@pytest.mark.parametrize("target", READS)
def test_other_encodings_are_refused_before_the_bake(lamplit, tmp_path, capsys, target):
    for encoding in {"hdr", "png", "jpeg", "webp", "rgbm", "exr", "ktx2"} - set(
        READS[target].split()
    ):
        assert main(["bake", "absent.glb", "--target", target, "--encoding", encoding]) == 1
        assert f"it reads {READS[target].replace(' ', ', ')}\n" in capsys.readouterr().err
        with pytest.raises(lmbake.BakeError, match=f"cannot read {encoding}"):
            lamplit.save(tmp_path / "out.glb", target=target, encoding=encoding)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--target mx --materials unlit", "needs lit"),
        ("--encoding ktx2 --size 50", "multiples of 4"),
    ],
)
def test_settings_that_cannot_work_are_refused(capsys, words, reason):
    assert main(["bake", "absent.glb", *words.split()]) == 1
    assert reason in capsys.readouterr().err


@pytest.mark.parametrize(("encoding", "each"), [("hdr", 8), ("png", 4), ("ktx2", 1)])
def test_the_summary_gives_the_costs(baked, encoding, each):
    file = baked([floor()], PointLight((0, 0.3, 0)), size=256, bounces=0, encoding=encoding)
    stored, memory, clipped = re.search(
        rf"as {encoding}: (\S+) MB in the file, (\S+) MB on the GPU; (\S+)", str(file.summary)
    ).groups()
    own = [i for i, image in enumerate(file.json["images"]) if image["name"].startswith("lightmap")]
    assert float(stored) == pytest.approx(sum(len(file.image(i)) for i in own) / 2**20, abs=0.006)
    assert float(memory) == pytest.approx(each / 16, abs=0.006)
    assert clipped == "nothing" if encoding == "hdr" else 0.05 < float(clipped[:-1]) < 0.11


def test_light_beyond_needles_range_is_warned_of(baked):
    clipped, whole = (
        baked([floor()], sun(intensity=500), size=16, target="needle", encoding=e)
        for e in ("rgbm", "exr")
    )
    assert "100% of the lightmap is too bright" in clipped.summary.warnings[0]
    assert not whole.summary.warnings
    assert_allclose(whole.irradiance((0, 0, 0)), 500, rtol=0.005)


@settings(max_examples=25)
@given(st.floats(-4, 4), st.integers(0, 99), st.sampled_from(["mx", "needle"]))
def test_rgbm_holds_a_wide_range_at_any_level(decades, seed, target):
    top = 10 ** (decades if target == "mx" else decades / 8 + 1)
    light = np.float32(top * 10 ** np.random.default_rng(seed).uniform(-1.5, 0, (8, 8, 1))).repeat(
        3, 2
    )
    plan = encodings.plan(light, target, "rgbm")
    texels = np.asarray(Image.open(io.BytesIO(plan.files[0]()))) / 255
    read = encodings.decoded(target, texels[..., :3], texels[..., 3:]) * plan.intensity
    assert_allclose(read, light, rtol=0.012)


@settings(max_examples=15)
@given(st.integers(1, 300), st.integers(1, 9), st.sampled_from([3, 4]), st.integers(1, 3))
def test_a_png_is_exact_on_any_threads(height, width, channels, threads):
    values = np.random.default_rng(height).integers(0, 256, (height, width, channels), np.uint8)
    assert_array_equal(Image.open(io.BytesIO(images.png(values, threads))), values)
    assert images.png(values, threads) == images.png(values)


@BY_NODE
def test_copies_stay_one_mesh_through_any_bake(lamplit, baked, tmp_path, target):
    lamplit.save(path := tmp_path / "out.glb", target=target)
    for file in (
        File(path),
        *(baked(path, size=64, target=target, uv=uv) for uv in ("keep", "new")),
    ):
        assert len(file.json["meshes"]) == len(file.json["materials"]) == 1
        assert_allclose(file.irradiance(POINTS), lamp_light(POINTS), rtol=0.02)


@pytest.mark.parametrize("options", [{"size": 64}, {"size": 16, "density": 8}])
def test_gpu_instances_stay_for_mx(baked, tmp_path, gltf_errors, options):
    options = options | {"bounces": 0, "target": "mx"}
    first = baked(tiles().write(tmp_path / "in.gltf"), **options)
    second = baked(first.path, **options)
    assert (first.summary.atlases > 1) == ("density" in options)
    assert counts(second) == counts(first)
    for file in (first, second):
        assert len({surface.mesh for surface in file.named("tile")}) == 1
        assert (
            sum(INSTANCING in n.get("extensions", {}) for n in file.json["nodes"])
            <= file.summary.atlases
        )
        light = file.irradiance([(x, 0, 0) for x in (-2, 0, 2)], name="tile")
        assert_allclose(light[:, 0], [1, 0, 1], atol=0.01)
        assert not gltf_errors(file.path)


@BY_NODE
def test_a_node_is_divided_between_atlases_and_what_has_no_lightmap(baked, gltf_errors, target):
    cube = solid((0, 0, 0), (1, 1, 1)).mesh
    paints = [Material(), Material((0, 0, 0), unlit=True)]
    sides = cube.positions[cube.triangles][..., 0].min(1) == 1
    mesh = Mesh(cube.positions, cube.triangles, paints, material_ids=sides.astype(int))
    options = {"size": 16, "density": 8, "target": target}
    file = baked([mesh], sun((0, -2, -1), intensity=5**0.5), **options)
    assert file.summary.atlases > 1
    assert sum(len(surface.indices) for surface in file.surfaces) == 12
    assert [len(surface.indices) for surface in file.surfaces if not surface.lightmap] == [2]
    light = file.irradiance(
        [(0.5, 1, 0.5), (0.5, 0.5, 1), (0, 0.5, 0.5)], [(0, 1, 0), (0, 0, 1), (-1, 0, 0)]
    )
    assert_allclose(light[:, 0], [2, 1, 0], atol=0.02)
    assert counts(baked(file.path, **options)) == counts(file)
    assert not gltf_errors(file.path)


@BY_NODE
def test_an_unlit_scene_gets_lit_materials(baked, target):
    file = baked([floor(material=Material(unlit=True))], sun(), size=16, target=target)
    assert not file.surfaces[0].unlit
    assert_allclose(file.irradiance((0, 0, 0)), 1, rtol=0.01)


@BY_NODE
def test_a_material_shared_with_a_moving_object_stays_as_it_is(baked, tmp_path, target):
    gltf = sunlit_floor()
    gltf.animate(gltf.place(floor(0.5, 1, name="moving"), 0))
    file = baked(gltf.write(tmp_path / "in.gltf"), size=16, target=target)
    assert file.json["materials"] == gltf.json["materials"]
    assert not file.named("moving")[0].lightmap


def test_third_rooms_avatars_get_the_rooms_light(baked):
    file = baked([room(material=Material((0.5, 0, 0), emission=(1, 1, 0)))], size=64, target="mx")
    assert file.json["scenes"][0]["extensions"]["MX_reflection_probes"] == {"reflectionProbe": 0}
    (probe,) = file.json["extensions"]["MX_reflection_probes"]["reflectionProbes"]
    index = probe["reflectionProbeTexture"]["index"]
    assert file.json["textures"][index]["extensions"] == {"MX_texture_rgbm": {}}
    assert_allclose(third_room_rgbm(file.texture(index)).mean((0, 1)), (2, 1, 0), rtol=0.02)


def test_needle_gets_the_sky_and_a_reflection(baked):
    sky = np.zeros((8, 16, 3))
    sky[:4] = 1, 2, 3
    file = baked(lmbake.Scene([floor()], sky=sky), size=16, target="needle", exposure=1)
    # The reader turns an EXR as for UVs, so a panorama's top is its last row.
    assert_allclose(file.needle_texture(1)[::-1, :, :3], 2 * sky)
    assert_allclose(file.needle_texture(2)[[-1, 0], 0, :3], [(2, 4, 6), (1.6, 3.2, 4.8)], rtol=0.02)


def test_needles_own_renderer_and_sky_stay_and_its_lightmap_goes(baked, tmp_path, gltf_errors):
    gltf = Gltf()
    old, sky = (gltf.texture(images.png(np.full((2, 2, 3), v, np.uint8))) for v in (7, 9))
    own = [{"name": "Spin"}, {"name": "MeshRenderer", "receiveShadows": True, "lightmapIndex": 0}]
    gltf.place(floor(), extensions={"NEEDLE_components": {"builtin_components": own}})
    entries = [
        {"pointer": f"textures/{i}", "type": kind, "index": 0} for kind, i in enumerate((old, sky))
    ]
    gltf.json["extensions"] = {"NEEDLE_lightmaps": {"textures": entries}}
    file = baked(gltf.write(tmp_path / "in.gltf"), size=16, sky=1, target="needle")
    spin, renderer = file.json["nodes"][0]["extensions"]["NEEDLE_components"]["builtin_components"]
    assert (spin, renderer["receiveShadows"]) == (own[0], True)
    assert_allclose(file.irradiance((0, 0, 0)), np.pi, rtol=0.01)
    assert entries[1] in file.json["extensions"]["NEEDLE_lightmaps"]["textures"]
    assert len(file.json["images"]) == 3
    assert not gltf_errors(file.path)


@pytest.mark.parametrize("target", READS)
def test_probes_and_vertex_light_go_with_every_target(baked, tmp_path, gltf_errors, target):
    gltf = tiles()
    gltf.place(floor(3, -1), 0)
    options = {"size": 32, "target": target, "probes": True, "vertex_lit": "tile", "bounces": 0}
    file = baked(gltf.write(tmp_path / "in.gltf"), **options)
    assert "LMBAKE_probe_grid" in file.json["extensionsUsed"]
    reds = [
        file.accessor(s.primitive["attributes"]["COLOR_0"])[:, 0].mean() for s in file.named("tile")
    ]
    assert_allclose(reds, [0.8 / np.pi, 0, 0.8 / np.pi], atol=0.003)
    assert counts(baked(file.path, **options)) == counts(file)
    assert not gltf_errors(file.path)
