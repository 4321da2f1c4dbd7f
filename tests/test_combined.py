"""The combined target, as a viewer that knows only unlit materials shows it."""

import numpy as np
import pytest
from consumer import bilinear, to_linear
from numpy.testing import assert_allclose
from props import Gltf, counts, floor, image_file, sun, sunlit_floor

import lmbake
from lmbake import Material, Mesh, PointLight, Texture

#: Points of each triangle, its corners among them.
WEIGHTS = np.concatenate([np.eye(3), np.random.default_rng(0).dirichlet((1, 1, 1), 200)])
RAMP = np.stack(np.broadcast_arrays(*np.ogrid[100:250:32j, 90:200:32j], 128), -1).astype(np.uint8)
#: One step of an sRGB byte is at most this much light.
STEP = 0.009


@pytest.fixture
def combined(baked):
    def run(scene, *lights, **options):
        return baked(scene, *lights, **{"size": 32, "bounces": 0, "target": "combined"} | options)

    return run


def shown(file, weights=WEIGHTS, number=0):
    """Points of a surface, and their colours."""
    surface = file.surfaces[number]
    return (weights @ surface.corners).reshape(-1, 3), file.colour(surface, weights).reshape(-1, 4)


def side(file):
    return len(
        file.texture(file.surfaces[0].material["pbrMetallicRoughness"]["baseColorTexture"]["index"])
    )


def tiled(pixels, repeats, **material):
    quad = floor().mesh
    paint = Material((1, 1, 1), texture=Texture(pixels), **material)
    return Mesh(
        quad.positions, quad.triangles, paint, uv=(quad.positions[:, ::2] + 2) / 4 * repeats
    )


@pytest.mark.parametrize("encoding", ["png", "jpeg", "webp", "ktx2"])
def test_it_shows_colour_times_light_plus_emission(combined, gltf_errors, encoding):
    quad = floor().mesh
    paint = Material((0.9, 1, 0.7), texture=Texture(RAMP, ("clamp", "clamp")), emission=(0, 0, 0.2))
    uv, tints = (quad.positions[:, ::2] + 2) / 4, 0.8 + quad.positions / 10
    mesh = Mesh(quad.positions, quad.triangles, paint, uv=uv, colors=tints)
    options = {"encoding": encoding}
    first = combined([mesh], PointLight((1, 5, 0), intensity=70), **options)
    second = combined(first.path, **options)
    assert counts(second) == counts(first)
    for file in (first, second):
        points, colours = shown(file)
        light = 70 * 5 / np.linalg.norm(points - (1, 5, 0), axis=1, keepdims=True) ** 3 / np.pi
        albedo = bilinear(to_linear(RAMP / 255), (points[:, ::2] + 2) / 4) * paint.color
        expected = albedo * (0.8 + points / 10) * light + paint.emission
        assert_allclose(
            colours[:, :3],
            expected,
            rtol=0.02 if encoding in ("png", "webp") else 0.04,
            atol=STEP / 2,
        )
        assert not {"MOZ_lightmap", "KHR_lights_punctual"} & {*file.json["extensionsUsed"]}
        assert not gltf_errors(file.path)


def test_a_tiled_texture_keeps_its_own_density(combined):
    file = combined([tiled(RAMP, 8)], sun(intensity=np.pi))
    assert side(file) == 256
    points, colours = shown(file)
    uv = (points[:, ::2] + 2) * 2 % 1
    inner = (np.abs(uv - 0.5) < 0.4).all(1)
    assert_allclose(colours[inner, :3], bilinear(to_linear(RAMP / 255), uv[inner]), atol=STEP)


@pytest.mark.parametrize("repeats", [(7, 7), (23.3, 23.3), (41, 2.6), (500, 500)])
def test_a_pattern_finer_than_the_budget_becomes_its_mean(combined, repeats):
    checks = np.indices((64, 64, 3))[:2].sum(0).astype(np.uint8) % 2 * 255
    file = combined([tiled(checks, repeats)], sun(intensity=np.pi), texture_size=128)
    assert side(file) == 128
    assert any("--texture-size" in note for note in file.summary.notes)
    assert_allclose(shown(file)[1][:, :3], 0.5, atol=0.04)


def test_a_texture_transform_and_square_texels_count(combined, tmp_path):
    gltf = Gltf()
    texture = gltf.texture(image_file([[(255, 0, 0), (0, 255, 0)]]))
    gltf.json["textures"][0]["sampler"] = gltf.add("samplers", {"magFilter": 9728})
    moved = {"KHR_texture_transform": {"scale": [0, 0], "offset": [1.55, 0]}}
    gltf.place(
        floor(), gltf.material(pbr={"baseColorTexture": {"index": texture, "extensions": moved}})
    )
    file = combined(gltf.write(tmp_path / "in.gltf"), sky=1)
    assert_allclose(shown(file)[1] - (0, 0.8, 0, 1), 0, atol=STEP)


def test_two_materials_in_one_chart_meet_sharply(combined):
    quad = floor().mesh
    paints = [Material((1, 0, 0)), Material((0, 1, 0))]
    file = combined([Mesh(quad.positions, quad.triangles, paints, material_ids=[0, 1])], sky=0.5)
    # About a third of a lightmap texel from the edges.
    assert_allclose(shown(file, 0.015 + 0.955 * WEIGHTS)[1] - (0.5, 0, 0, 1), 0, atol=STEP)
    assert side(combined([floor()], sky=0.5)) == 32


def test_a_cut_out_keeps_its_alpha_even_as_jpeg(combined):
    pixels = np.full((8, 8, 4), 255, np.uint8)
    pixels[:, 4:, 3] = 0
    file = combined([tiled(pixels, 1, alpha_mode="mask", alpha=0.8)], sky=0.5, encoding="jpeg")
    points, colours = shown(file)
    clear = np.abs(np.abs(points[:, 0]) - 1) < 0.6
    assert_allclose(colours[clear, 3], 0.8 * (points[clear, 0] < 0))
    assert file.surfaces[0].material["alphaMode"] == "MASK"
    assert any("is a PNG" in note for note in file.summary.notes)


def test_each_variant_has_its_own_colour(combined, tmp_path, gltf_errors):
    gltf = sunlit_floor()
    mappings = [{"material": gltf.material((0, 0, 1)), "variants": [0]}]
    gltf.json["meshes"][0]["primitives"][0]["extensions"] = {
        "KHR_materials_variants": {"mappings": mappings}
    }
    gltf.json["extensions"]["KHR_materials_variants"] = {"variants": [{"name": "blue"}]}
    file = combined(gltf.write(tmp_path / "in.gltf"), exposure=1)
    assert_allclose(shown(file)[1][:, :3], 1.6 / np.pi, atol=STEP)
    file.surfaces[0].material = file.json["materials"][1]
    assert_allclose(shown(file)[1] - (0, 0, 2 / np.pi, 1), 0, atol=STEP)
    assert not gltf_errors(file.path)


def test_glass_stays_and_what_is_lost_is_said(combined):
    glass = floor(1, 1, Material(transmission=1, name="Pane"))
    file = combined([floor(), glass], sun(mode="indirect"), sky=2, texture_size=16)
    assert [surface.unlit for surface in file.surfaces] == [True, False]
    for words in ("'Pane'", "brighter than white", "stay live", "--size 16"):
        assert words in str(file.summary)
    assert "Glass" in str(combined([glass], sky=1).summary)


def test_several_atlases_on_any_threads(tmp_path):
    objects = [tiled(RAMP, 4), floor(x=5)]
    for threads in (1, 2):
        result = lmbake.bake(lmbake.Scene(objects), size=64, density=12, threads=threads, rays=1)
        result.save(tmp_path / f"{threads}.glb", target="combined")
    assert result.summary.atlases == 2
    assert (tmp_path / "1.glb").read_bytes() == (tmp_path / "2.glb").read_bytes()
