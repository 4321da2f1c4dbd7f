import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from props import floor, line, placed, solid, sun, terrain

import lmbake
from lmbake import BakeError, Mesh, Object
from lmbake.shapes import box, lathe, quad, sphere

QUICK = {"rays": 1, "bounces": 0, "sky": 1}
CELLS = np.array([(face % 3, face // 3) for face in range(6)])[:, None]
#: A valid layout of `box`.
BOX_UV = ((CELLS + 0.1 + 0.8 * np.array([(0, 0), (1, 0), (0, 1), (1, 1)])) / (3, 2)).reshape(-1, 2)


def box_with(uv):
    mesh = box((0, 0, 0), (1, 1, 1))
    return Mesh(mesh.positions, mesh.triangles, normals=mesh.normals, lightmap_uv=uv)


def depth(uv, samples):
    """How many triangles cover each point of a grid over the atlas."""
    count = np.zeros((samples, samples), int)
    for corners in uv.astype(float) * samples - (0.3137, 0.6271):
        low, high = np.ceil(corners.min(0)).astype(int), np.floor(corners.max(0)).astype(int) + 1
        y, x = np.mgrid[low[1] : high[1], low[0] : high[0]]
        edges = np.roll(corners, -1, 0) - corners
        sides = np.array(
            [e[0] * (y - c[1]) - e[1] * (x - c[0]) for c, e in zip(corners, edges, strict=True)]
        )
        count[y, x] += (sides > 1e-6).all(0) | (sides < -1e-6).all(0)
    return count


def assert_sound(result):
    layouts = [each for i in range(len(result.scene.objects)) if (each := result.unwrapped(i))]
    uv, atlas = (
        np.concatenate([getattr(each, name) for each in layouts]) for name in ("uv", "atlas")
    )
    assert uv.min() >= 0
    assert uv.max() <= 1
    assert np.isfinite(result.lightmap).all()
    for page in range(len(result.lightmap)):
        assert depth(uv[atlas == page], 2 * result.size).max() <= 1


@pytest.mark.slow
@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32), vertices=st.integers(3, 40), triangles=st.integers(1, 60),
    snap=st.booleans(), stretch=st.tuples(*[st.sampled_from([1e-4, 1, 1, 50])] * 3),
    copies=st.integers(1, 3),
)  # fmt: skip
def test_any_soup_is_laid_out_without_overlap(seed, vertices, triangles, snap, stretch, copies):
    random = np.random.default_rng(seed)
    positions = random.integers(0, 3, (vertices, 3)) if snap else random.normal(size=(vertices, 3))
    soup = Mesh(positions * stretch, random.integers(0, vertices, (triangles, 3)))
    objects = [Object(soup, placed((i, 0, 0), random.uniform(-2, 2))) for i in range(copies)]
    assert_sound(lmbake.bake(lmbake.Scene([*objects, floor(0.5)]), size=64, rays=2, sky=1))


def test_a_spiral_ramp_does_not_overlap_itself():
    turns, radii = np.linspace(0, 6 * np.pi, 90)[:, None], np.array([1, 2])
    points = np.stack(
        np.broadcast_arrays(radii * np.cos(turns), turns / 20, -radii * np.sin(turns)), -1
    )
    ramp = Mesh(points.reshape(-1, 3), lmbake.shapes.grid_triangles(90, 2))
    assert_sound(lmbake.bake(lmbake.Scene([ramp]), **QUICK))


@pytest.mark.slow
def test_a_dense_sphere_has_few_charts_and_even_light(baked):
    ball = sphere((0, 0, 0), 1, sides=280)
    file = baked([ball], sky=1)
    assert_sound(file.result)
    assert_allclose(file.everywhere(steps=1)[2], np.pi, rtol=0.01)
    assert file.surfaces[0].indices.max() < 1.1 * len(ball.positions)


def test_a_terrain_is_one_chart(baked):
    file = baked([terrain(60)], **QUICK)
    assert file.surfaces[0].indices.max() + 1 == 60 * 60
    assert file.summary.coverage > 0.9


def test_the_default_size_is_nearest_to_20_texels_a_metre():
    for half, size in ((0.1, 256), (10, 512), (22, 1024)):
        assert lmbake.bake(lmbake.Scene([floor(half)]), **QUICK).size == size


def test_copies_share_a_block(baked):
    mesh = lathe((0, 0, 0), [(0.3, 0), (0.5, 0.5), (0.1, 1)], sides=12)
    copies = [Object(mesh, placed((2 * i, 0, 0), 1 + i / 20, 40 * i)) for i in range(12)]
    file = baked(copies, **QUICK)
    assert_sound(file.result)
    layouts = [file.result.unwrapped(i) for i in range(12)]
    assert {each.block for each in layouts} == {0}
    for each in layouts:
        assert_allclose(
            (each.uv - each.offset) / each.scale,
            (layouts[0].uv - layouts[0].offset) / layouts[0].scale,
            atol=1e-5,
        )
    assert len({surface.primitive["attributes"]["POSITION"] for surface in file.surfaces}) == 1
    densities = [value for _, value in file.result.densities()]
    assert max(densities) < 1.1 * min(densities)


def test_density_takes_as_many_atlases_as_it_needs(baked, gltf_errors):
    copies = [
        Object(mesh, placed((x, 1, 0))) for mesh in [box((0, 0, 0), (3, 3, 3))] for x in (-4, 1)
    ]
    file = baked([floor(6), *copies], sun(), bounces=0, density=20, size=128)
    assert len(file.result.lightmap) > 4
    assert_sound(file.result)
    assert_allclose([value for _, value in file.result.densities()], 20, rtol=0.03)
    assert len(file.json["materials"]) == len(file.result.lightmap)
    points = line((-5.9, 0, 1.03), (5.9, 0, 1.03), 60)
    assert_allclose(
        file.irradiance(points)[:, 0], np.abs(np.abs(points[:, 0]) - 2.5) > 1.5, atol=0.01
    )
    assert not gltf_errors(file.path)
    again = baked(file.path, bounces=0, density=20, size=128)
    assert len(again.json["materials"]) == len(file.json["materials"])
    assert len(again.json["images"]) == len(file.json["images"])


def test_too_many_texels_are_refused_with_their_number():
    with pytest.raises(BakeError, match="10,000,000,000 texels"):
        lmbake.bake(lmbake.Scene([floor(500)]), density=100)


def test_more_pieces_than_one_atlas_holds(baked):
    pieces = [quad((i % 20, 0, i // 20), (0.5, 0, 0), (0, 0, -0.5)) for i in range(200)]
    file = baked(pieces, size=32, **QUICK)
    assert_sound(file.result)
    assert any("too many pieces" in warning for warning in file.summary.warnings)
    assert_allclose(file.everywhere()[2], np.pi, rtol=0.01)


def test_a_huge_ground_does_not_starve_what_stands_on_it(baked, gltf_errors):
    file = baked([floor(1000), solid((-1, 0, -1), (1, 2, 1))], sun((1, -1, 0)), bounces=0)
    assert dict(file.result.densities())["box"] > 15
    light = file.irradiance([(x, 0, 0) for x in (-900, -1.1, 1.1, 2.9, 3.1, 30)])[:, 0]
    assert_allclose(light / 0.5**0.5, [1, 1, 0, 0, 1, 1], atol=0.01)
    ground = file.named("floor")[0]
    assert_allclose(ground.area_vectors.sum(0), (0, 4e6, 0), rtol=1e-6)
    uv = file.accessor(ground.primitive["attributes"]["TEXCOORD_0"])[ground.indices]
    assert_allclose(uv, ground.corners[..., ::2] / (2000, -2000) + 0.5, atol=1e-6)
    assert not gltf_errors(file.path)


def test_texel_scale(baked):
    scene = [floor(1, name=name, x=3 * i) for i, name in enumerate("abc")]
    scene[1].texel_scale = 0.5
    found = dict(baked(scene, texel_scale={"c": 2}, **QUICK).result.densities())
    assert_allclose([found["b"] / found["a"], found["c"] / found["a"]], [0.5, 2], rtol=0.03)


def test_a_valid_layout_is_kept_unless_a_new_one_is_asked_for(baked):
    mesh = box_with(BOX_UV)
    assert_array_equal(baked([mesh], **QUICK).surfaces[0].uv, mesh.lightmap_uv[mesh.triangles])
    assert not baked([mesh], uv="new", **QUICK).result.keeps_uv


def test_layouts_of_single_objects_are_placed(baked):
    objects = [Object(box_with(BOX_UV), placed((3 * i, 0, 0), 1 + i / 2)) for i in range(3)]
    result = baked([*objects, floor(1, -1)], **QUICK).result
    assert_sound(result)
    for i in range(3):
        before, after = BOX_UV[objects[i].mesh.triangles], result.unwrapped(i).uv
        assert_allclose(
            *((uv - uv.min((0, 1))) / np.ptp(uv, axis=(0, 1)) for uv in (before, after)), atol=1e-5
        )


@pytest.mark.parametrize(
    "uv",
    [
        pytest.param(
            np.where(np.arange(24)[:, None] // 4 % 3 == 1, BOX_UV, BOX_UV * (1, 0)),
            id="sides without area",
        ),
        pytest.param(np.tile(BOX_UV[:4], (6, 1)), id="overlap"),
        pytest.param(BOX_UV * 3, id="tiled"),
        pytest.param((BOX_UV * (3, 2)).round() / (3, 2), id="no padding"),
        pytest.param(BOX_UV * 0, id="all zero"),
    ],
)
def test_an_invalid_layout_is_replaced(baked, uv):
    _, normals, light = baked([box_with(uv)], sun()).everywhere()
    assert_allclose(light[:, 0], normals[:, 1] > 0.5, atol=0.01)
    if uv.any():
        assert baked([box_with(uv)], sun(), uv="keep").summary.warnings
    else:
        with pytest.raises(BakeError, match="covers no texel"):
            baked([box_with(uv)], sun(), uv="keep")


def test_keep_names_an_object_without_a_second_set():
    with pytest.raises(BakeError, match="'floor'"):
        lmbake.bake(lmbake.Scene([box_with(BOX_UV), floor()]), uv="keep")
