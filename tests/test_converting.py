"""`lmbake convert`, on our files and on others'."""

from itertools import product

import numpy as np
import pytest
from consumer import File
from numpy.testing import assert_allclose
from props import SHARED, Gltf, counts, floor, image_file, needs_shared, sunlit_floor, tiles

import lmbake
from lmbake.cli import main

TARGETS = {"hubs": "MOZ_lightmap", "mx": "MX_lightmap", "needle": "NEEDLE_lightmaps"}
POINTS = [(x, 0, 0) for x in (-2, 0, 2)]


def converted(path, target, **options):
    lmbake.convert(path, output := path.with_suffix(f".{target}.glb"), target=target, **options)
    return File(output)


@pytest.mark.parametrize(("first", "second"), list(product(TARGETS, repeat=2)))
def test_the_light_moves_and_can_be_baked_again(baked, tmp_path, gltf_errors, first, second):
    source, options = tiles().write(tmp_path / "in.gltf"), {"size": 16, "density": 8, "bounces": 0}
    given, direct = (baked(source, target=target, **options) for target in (first, second))
    file = converted(given.path, second)
    assert_allclose(file.irradiance(POINTS)[:, 0], [1, 0, 1], atol=0.015)
    kinds = {
        *TARGETS.values(),
        "KHR_lights_punctual",
        "KHR_materials_unlit",
        "MX_reflection_probes",
    }
    assert kinds & {*file.json["extensionsUsed"]} == kinds & {*direct.json["extensionsUsed"]}
    assert sum(image["name"] != "unused" for image in file.json["images"]) == len(
        direct.json["images"]
    )
    assert not gltf_errors(file.path)
    # The sun is still on record.
    assert_allclose(baked(file.path, **options).irradiance(POINTS)[:, 0], [1, 0, 1], atol=0.01)
    assert counts(converted(file.path, second)) == counts(file)


@pytest.mark.parametrize(
    ("target", "encoding"), [("hubs", "webp"), ("mx", "ktx2"), ("needle", "exr"), ("needle", "png")]
)
def test_every_kind_of_image_is_read_the_right_way_up(baked, target, encoding):
    lamp = lmbake.PointLight((1, 3, -1), intensity=9)
    given = baked([floor()], lamp, size=32, target=target, encoding=encoding)
    assert_allclose(
        converted(given.path, "hubs").everywhere()[2], given.everywhere()[2], rtol=0.012
    )


def test_a_live_lamp_stays_as_the_bake_left_it(baked, tmp_path):
    given = baked(
        sunlit_floor().write(tmp_path / "in.gltf"), lights="indirect", exposure=1, target="mx"
    )
    file = converted(given.path, "hubs")
    assert file.json["extensions"]["KHR_lights_punctual"]["lights"][0]["intensity"] == 2
    assert not file.surfaces[0].unlit


def test_the_environment_goes_along(baked):
    file = baked(lmbake.Scene([floor()], sky=(1, 2, 3)), size=16)
    for target in ("mx", "needle"):
        file = converted(file.path, target)
    assert_allclose(file.needle_texture(2)[[-1, 0], 0, :3], [(1, 2, 3), (0.8, 1.6, 2.4)], rtol=0.03)


def foreign(intensities=(2, 6), data=None):
    gltf = Gltf()
    texture = gltf.texture(data or image_file([[(51, 51, 51)] * 3, [(204, 102, 0)] * 3]))
    for x, intensity in enumerate(intensities):
        link = {"index": texture, "texCoord": {"type": "Fixed"}, "intensity": intensity}
        item, material = floor(1, x=3 * x), gltf.material(extensions={"MOZ_lightmap": link})
        gltf.node("floor", mesh=gltf.mesh(item, material, TEXCOORD_1=item.mesh.uv))
    return gltf


@pytest.mark.parametrize("target", TARGETS)
def test_another_bakers_intensities_are_kept_apart(tmp_path, gltf_errors, target):
    given = File(foreign().write(tmp_path / "in.gltf"))
    file = converted(given.path, target)
    assert_allclose(
        file.everywhere(steps=1)[2], given.everywhere(steps=1)[2], rtol=0.012, atol=0.02
    )
    assert not gltf_errors(file.path)


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["light", "material"])
def test_third_rooms_own_files(tmp_path, gltf_errors, name, target):
    given = File(SHARED / f"scenes/thirdroom-mx-lightmap/{name}-example.glb")
    lmbake.convert(given.path, tmp_path / "out.glb", target=target)
    file = File(tmp_path / "out.glb")
    before, after = (each.everywhere(steps=20) for each in (given, file))
    assert_allclose(after[0], before[0], atol=1e-4)
    errors = np.abs(after[2] - before[2]).max(1) / (before[2].max(1) + 0.02 * before[2].mean())
    # Targets differ between texels of unlike light, since RGBM is filtered before it is decoded.
    assert np.median(errors) < 0.005
    assert np.quantile(errors, 0.9) < 0.02
    for key in ("KHR_lights_punctual", "OMI_collider"):
        assert file.json["extensions"][key] == given.json["extensions"][key]
    assert not gltf_errors(file.path)


def test_the_command(tmp_path, capsys):
    path = foreign().write(tmp_path / "in.gltf")
    assert main(["convert", str(path), "--target", "mx", "--encoding", "png"]) == 0
    assert "on the GPU" in capsys.readouterr().out
    assert "MX_lightmap" in File(tmp_path / "in.mx.glb").json["extensionsUsed"]


def broken_node(lightmap):
    gltf = foreign()
    gltf.json["nodes"][0]["extensions"] = {"MX_lightmap": lightmap}
    return gltf


@pytest.mark.parametrize(
    ("gltf", "words", "reason"),
    [
        (sunlit_floor(), [], "holds no MOZ_lightmap"),
        (foreign(), ["--encoding", "hdr"], "it reads rgbm, png"),
        (foreign((1,), image_file(np.zeros((9, 9, 3)))[:40]), [], "cannot read images[0]"),
        (foreign(), ["--encoding", "ktx2"], "multiples of 4"),
        (foreign((1e200,)), [], "intensity"),
        (broken_node({"lightMapTexture": {"index": 9}}), [], "out of range"),
        (broken_node({"lightMapTexture": {"index": 0}, "scale": [1e99, 1]}), [], "scale"),
    ],
)
def test_a_failure_says_why_and_leaves_the_file(tmp_path, capsys, gltf, words, reason):
    before = (path := gltf.write(tmp_path / "in.gltf")).read_bytes()
    assert main(["convert", str(path), "-o", str(path), "--target", "mx", *words]) == 1
    assert reason in capsys.readouterr().err
    assert path.read_bytes() == before
