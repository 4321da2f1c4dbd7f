"""Probes, vertex light and the probe grid, against closed forms."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from props import BLACK, DOWN, UP, ceiling, floor, placed, room, solid, sun

import lmbake
from lmbake import AreaLight, BakeError, Material, Mesh, Object, PointLight, Scene, panoramas
from lmbake.arrays import sphere_points, unit
from lmbake.shapes import quad, sphere

NORMALS = np.concatenate([sphere_points(500), np.eye(3), -np.eye(3)])
SKY, GROUND = np.array([0.6, 0.8, 1.2]), np.array([0.8, 0.3, 0.1])


def bake(objects, *lights, **options):
    return lmbake.bake(Scene(objects, lights), **{"size": 64} | options)


@pytest.fixture(scope="module")
def plain():
    """A coloured floor, wide enough to reach the horizon, under a uniform sky."""
    return bake([floor(500, material=Material(GROUND))], sky=SKY)


def over_the_floor(normals, share_of_sky):
    return SKY * (GROUND + (1 - GROUND) * share_of_sky(normals[:, 1:2]))


@pytest.mark.parametrize("weighting", ["cosine", "even"])
@pytest.mark.parametrize("side", [8, 13, 32])
def test_under_a_uniform_sky_every_normal_gets_the_sky(weighting, side):
    probe = bake([floor(0.1)], sky=SKY).probe((3, 50, -2), side=side, weighting=weighting)
    assert probe.view.shape == (6, side, side, 3)
    np.testing.assert_allclose(probe.view / SKY, 1, rtol=1e-5)
    np.testing.assert_allclose(probe.blurred / SKY, 1, rtol=0.01)
    np.testing.assert_allclose(probe.light(NORMALS) / SKY, 1, rtol=0.01)


@pytest.mark.parametrize(
    ("weighting", "share"),
    [("cosine", lambda y: (1 + y) / 2), ("even", lambda y: 1 - np.arccos(y) / np.pi)],
)
def test_over_a_coloured_floor_a_normal_gets_the_mix(plain, weighting, share):
    # The even mean comes to a point straight up and down, which a cube's pixels round off.
    normals = NORMALS[np.abs(NORMALS[:, 1]) < (0.98 if weighting == "even" else 2)]
    light = plain.probe((1, 1, 2), weighting=weighting).light(normals)
    np.testing.assert_allclose(light, over_the_floor(normals, share), rtol=0.03)


def test_the_cube_is_laid_out_as_in_opengl():
    result = bake([floor(0.01)], sky=(1 + panoramas.directions(256)) / 2)
    seen = 2 * result.probe((0, 99, 0), side=8).view - 1
    a, b = np.array([7, 8]) / np.linalg.norm([7, 7, 8])
    first = [(b, a, a), (-b, a, -a), (-a, b, -a), (-a, -b, a), (-a, a, b), (a, a, -b)]
    along = [(b, a, -a), (-b, a, a), (a, b, -a), (a, -b, a), (a, a, b), (-a, a, -b)]
    np.testing.assert_allclose(seen[:, 0, 0], first, atol=0.02)
    np.testing.assert_allclose(seen[:, 0, -1], along, atol=0.02)


def test_light_keeps_the_shape_of_the_normals_and_ignores_their_length(plain):
    probe = plain.probe((0, 1, 0))
    assert probe.light(UP).shape == (3,)
    assert probe.light(np.zeros((0, 3))).shape == (0, 3)
    stacked = probe.light(7 * NORMALS.reshape(2, -1, 3))
    np.testing.assert_allclose(stacked.reshape(-1, 3), probe.light(NORMALS), rtol=1e-5)


def test_lamps_are_left_to_the_object_unless_asked_for():
    result = bake([floor(material=BLACK)], PointLight((1, 3, 0.5), intensity=8))
    assert not result.probe((0, 1, 0)).blurred.any()
    way = np.array([1, 2, 0.5])
    wanted = 8 / np.pi * (NORMALS @ way).clip(0) / np.linalg.norm(way) ** 3
    found = result.probe((0, 1, 0), lamps=True).light(NORMALS)[:, 0]
    np.testing.assert_allclose(found, wanted, atol=0.03 * wanted.max())


@pytest.mark.parametrize("mode", ["baked", "indirect"])
def test_a_sunlit_floor_bounces_whether_or_not_the_sun_stays_live(mode):
    result = bake([floor(500)], sun(intensity=np.pi), lights=mode)
    probe = result.probe((0, 1, 0), lamps=True)
    np.testing.assert_allclose(probe.light(DOWN), 0.8, rtol=0.02)
    np.testing.assert_allclose(probe.light(UP), mode == "baked", atol=0.02)


def test_a_surface_without_a_lightmap_bounces_its_own_light():
    wide = floor(500, material=Material(GROUND), name="wide")
    result = bake([wide, floor(0.1, y=-1)], sun(intensity=np.pi), exclude="wide")
    np.testing.assert_allclose(result.probe((0, 1, 0)).light(DOWN), GROUND, rtol=0.02)


def test_an_emitter_smaller_than_a_pixel_does_not_flicker():
    result = bake([floor(material=BLACK)], AreaLight((0, 4, 0), DOWN, 0.02, 0.02, intensity=1e4))
    for x in np.linspace(0, 1, 9):
        wanted = 1e4 * 0.02**2 * 9 / (np.pi * (9 + x**2) ** 2)
        np.testing.assert_allclose(result.probe((x, 1, 0)).light(UP), wanted, rtol=0.03)


@pytest.mark.parametrize("half", [0.3, 1, 4])
def test_an_emitter_counts_once_at_any_size(half):
    lamp = ceiling(half, 2, Material((0, 0, 0), emission=(1, 1, 1)))
    slope = half / np.hypot(half, 1)
    found = bake([floor(material=BLACK), lamp]).probe((0, 1, 0)).light(UP)
    np.testing.assert_allclose(found, 4 / np.pi * slope * np.arctan(slope), rtol=0.03)


def test_a_sun_in_a_panorama_keeps_its_energy():
    sky = np.full((128, 256, 3), 0.1)
    sky[30, 77] = 1e4
    result = bake([floor(material=BLACK)], sky=sky)
    wanted = np.median(result.lightmap[result.lightmap > 0])
    np.testing.assert_allclose(result.probe((0, 1, 0)).light(UP), wanted, rtol=0.03)


def test_probes_follow_exposure_and_the_mix_of_layers():
    result = bake([floor(500)], sun(intensity=np.pi), sky=(1, 1, 1), layers={"sun": "sun"})
    mixed = result.compose(exposure=1, mix={"sun": (1, 0, 0), "rest": (0, 0.5, 0)})
    found = mixed.probe((0, 1, 0), lamps=True).light([UP, DOWN])
    np.testing.assert_allclose(found, [(2, 1, 0), (1.6, 0.8, 0)], atol=0.03)


def test_an_emitter_whose_layer_is_off_gives_no_light():
    lamp = ceiling(1, 2, Material((0, 0, 0), emission=(1, 1, 1)))
    result = bake([floor(), lamp], sky=(0, 0, 0), layers={"panel": "ceiling"})
    assert result.probe((0, 1, 0)).light(UP).min() > 0.5
    off = result.compose(mix={"panel": 0})
    assert not off.probe((0, 1, 0)).view.any()
    assert not off.environment(8).any()


@pytest.mark.parametrize("bottom", [0, -0.5])
def test_a_probe_inside_a_wall_is_taken_just_outside_of_it(bottom):
    result = bake([floor(5), solid((-0.5, bottom, -3), (0.5, 3, 3))], sky=SKY)
    # The second is nearest to the wall's underside, which is no way out.
    for height in (1, 0.1):
        probe = result.probe((0.3, height, 0))
        assert probe.moved
        assert probe.position[0] == pytest.approx(0.55, abs=1e-3)
        outside = result.probe(probe.position)
        assert not outside.moved
        np.testing.assert_allclose(probe.blurred, outside.blurred, rtol=1e-3)


def test_a_probe_outside_the_scene_stays_there_and_sees_the_sky():
    result = bake([room()], PointLight((0, 2, 0), intensity=100), sky=SKY)
    beside = result.probe((2.1, 1, 0), lamps=True)
    assert not beside.moved
    np.testing.assert_allclose(beside.light((1, 0, 0)), SKY, rtol=0.01)
    assert (beside.blurred < 1.01 * SKY).all()
    np.testing.assert_allclose(result.probe((1e11, 0, -1e11)).blurred / SKY, 1, rtol=0.01)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda r: r.probe((0, np.nan, 0)), "position holds NaN"),
        (lambda r: r.probe((0, 1)), "position must have shape"),
        (lambda r: r.probe(UP, side=4), "side must be"),
        (lambda r: r.probe(UP, side=8.5), "side must be"),
        (lambda r: r.probe(UP, weighting="box"), "weighting must be"),
        (lambda r: r.probe(UP).light([UP, (0, 0, 0)]), "length zero"),
        (lambda r: r.probe(UP).light([UP, (0, 1)]), "different lengths"),
        (lambda r: r.probe(UP).light(1), "must have shape"),
        (lambda r: r.vertex_light("chair"), "0 objects named"),
        (lambda r: r.probe_grid(0), "probe_spacing must be"),
        (lambda r: r.probe_grid(0.01), "the limit is"),
    ],
)
def test_bad_arguments_are_named(plain, call, words):
    with pytest.raises(BakeError, match=words):
        call(plain)


def test_vertex_light_has_the_sky_the_floor_and_the_lamps(plain):
    ball = sphere((0, 0, 0), 0.5, sides=12)
    mirrored = Object(ball, placed((0, 1, 0), scale=-1))
    used = np.unique(ball.triangles)
    wanted = over_the_floor(-ball.normals[used], lambda y: (1 + y) / 2)
    np.testing.assert_allclose(plain.vertex_light(mirrored)[used], wanted, rtol=0.03)
    sunlit = bake([floor(material=BLACK)], sun(intensity=np.pi))
    found = sunlit.vertex_light(Object(ball, placed((0, 1, 0))))[used, 0]
    np.testing.assert_allclose(found, ball.normals[used, 1].clip(0), atol=1e-4)


def test_vertices_that_touch_or_pierce_the_floor_are_not_black():
    objects = [solid((-9, -1, -9), (9, 0, 9), BLACK), solid((0, -0.1, 0), (1, 1, 1), name="crate")]
    result = bake(objects, sky=(1, 1, 1), vertex_lit="crate")
    sideways = objects[1].mesh.normals[:, 1] == 0
    assert (result.vertex_light("crate")[sideways] > 0.4).all()


def test_the_grid_gives_the_mix_over_a_floor_and_nothing_from_under_it(plain):
    grid = bake(
        [floor(500, material=Material(GROUND)), floor(3, 0.01, Material(GROUND))], sky=SKY
    ).probe_grid()
    wanted = over_the_floor(NORMALS, lambda y: (1 + y) / 2)
    for place in ((3.5, 0.05, 4), (-1, 1, 3)):
        np.testing.assert_allclose(grid.light(place, NORMALS), wanted, rtol=0.03)


def test_the_grid_follows_probes_through_a_room():
    red = Object(quad((-1.99, 0, 2), (0, 0, -4), (0, 3, 0), Material((0.8, 0.1, 0.1))))
    result = bake([room(), red], AreaLight((0, 2.95, 0), DOWN, 2, 2, intensity=3))
    grid = result.probe_grid(0.5)
    for place in np.random.default_rng(0).uniform((-1.7, 0.3, -1.7), (1.7, 2, 1.7), (8, 3)):
        wanted = result.probe(place).light(NORMALS)
        # Two bands of harmonics are up to a tenth off for light from one side.
        assert np.abs(grid.light(place, NORMALS) - wanted).max() < 0.1 * wanted.max()


@pytest.mark.slow
@settings(max_examples=10, phases=[Phase.generate])
@given(
    turn=st.sampled_from([0, 17, 45]),
    wall=st.sampled_from([0, 0.02, 0.3]),
    x=st.sampled_from([0, 0.13, 0.5, -0.41]),
    spacing=st.sampled_from([0.5, 0.77, 1]),
)
def test_no_light_comes_through_a_wall(turn, wall, x, spacing):
    """A dark room, with a table in it, beside a bright one and under a bright sky."""
    objects = [room((-3, 0, -2), (x, 3, 2)), room((x + wall, 0, -2), (3, 3, 2))]
    objects += [solid((1, 0.7, -1), (2, 0.75, 1)), solid((1, 0, 0), (1.1, 0.7, 0.1))]
    turned = placed(turn=turn)
    lamp = PointLight(turned[:3, :3] @ (-1.5, 2, 0), intensity=10)
    result = bake([Object(o.mesh, turned) for o in objects], lamp, sky=(1, 1, 1), quality="draft")
    grid, random = result.probe_grid(spacing), np.random.default_rng(1)
    # A good share of them lie 2 cm from a wall, or in a corner.
    low, high = np.array([(x + wall + 0.02, 0.02, -1.98), (2.98, 2.98, 1.98)])
    dark = random.uniform(low - 0.7, high + 0.7, (3000, 3)).clip(low, high)
    bright = np.column_stack([np.full(len(dark), x - 0.02), dark[:, 1:]])
    dark, bright = (grid.harmonics_at(p @ turned[:3, :3].T)[:, 0, 0] for p in (dark, bright))
    assert dark.max() < 0.005 * np.median(bright)
    assert bright.min() > 0.5 * np.median(bright)


def test_probes_are_moved_out_of_solids():
    low, high = np.array([(-0.7, 0, -0.7), (0.6, 2, 0.6)])
    grid = bake([room(), solid(low, high)], PointLight((1.5, 2.5, 1.5))).probe_grid(0.5)
    inside = ((grid.positions > low) & (grid.positions < high)).all(1)
    # Those too deep to move count for nothing.
    assert 0 < inside.sum() < 8
    assert not grid.harmonics[inside].any()
    assert (grid.light(np.linspace((-0.72, 0.1, -0.7), (-0.72, 2, 0.6)), (-1, 0, 0)) > 0.01).all()


@pytest.mark.slow
def test_a_wide_ground_does_not_thin_out_the_grid():
    grid = bake([floor(1000), solid((0, 0, 0), (8, 3, 8))], sky=SKY).probe_grid()
    assert grid.spacing == 1
    assert (grid.origin < 0).all()
    assert (grid.origin + grid.counts - 1 > (8, 3, 8)).all()


def test_a_scene_far_from_the_origin_gives_the_same_light():
    far = np.array([4e6, 1e3, -7e6])
    near, moved = (
        bake([Object(room().mesh, placed(at))], PointLight(at + np.array([1, 2, 0])))
        for at in (0 * far, far)
    )
    np.testing.assert_allclose(moved.probe(far + UP).blurred, near.probe(UP).blurred, rtol=1e-3)
    found, wanted = moved.probe_grid().light(far + UP, UP), near.probe_grid().light(UP, UP)
    np.testing.assert_allclose(found, wanted, rtol=1e-3)


def test_vertex_light_of_unused_vertices_and_empty_meshes_is_zero(plain):
    mesh = Mesh([(0, 1, 0), (0, 1, 1), (1, 1, 0), (5, 5, 5)], [(0, 1, 2)])
    np.testing.assert_allclose(plain.vertex_light(mesh), [SKY, SKY, SKY, 0 * SKY], rtol=0.01)
    assert not plain.vertex_light(Mesh(mesh.positions, np.zeros((0, 3), int))).any()


def test_the_first_camera_looks_at_the_furniture():
    furniture = [solid((x, 0, 1.2), (x + 0.3, 0.8, 1.5)) for x in (-1, -0.4, 0.2, 0.8)]
    camera = bake([room(), *furniture], PointLight((0, 2, 0))).cameras()[0]
    ahead, toward = (unit((point - camera.eye)[::2]) for point in (camera.target, (0, 0, 1.35)))
    # The picture is 85 degrees wide.
    assert ahead @ toward > np.cos(np.radians(42))
