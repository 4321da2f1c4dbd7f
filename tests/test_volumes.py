"""Light-contribution volumes, against closed forms and full bakes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from props import BLACK, floor, placed, room, solid, sun

import lmbake
from lmbake import BakeError, Camera, Material, Mesh, Object, PointLight, Scene
from lmbake.shapes import box, sphere

RED = Material((0.8, 0.05, 0.05))
BALL = sphere((0, 0, 0), 0.25, RED, 16)


def bake(objects, *lights, **options):
    return lmbake.bake(Scene(objects, lights), **{"size": 128} | options)


def on_floor(result, lightmap, points):
    """The lightmap at (x, z) points of the first object, which is a quad."""
    mesh = result.scene.objects[0].mesh
    corners = np.column_stack([mesh.positions[mesh.triangles[0]][:, ::2], np.ones(3)])
    to_uv = np.linalg.solve(corners, result.unwrapped(0).uv[0])
    x, y = ((np.array(points) @ to_uv[:2] + to_uv[2]) * result.size).astype(int).T
    return lightmap[0, y, x]


@pytest.fixture(scope="module")
def yard():
    result = bake([floor(1.5)], sun((1, -1, 0), intensity=2), sky=(0.5, 0.5, 0.5))
    return result, result.volume(BALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mesh", "lights", "sky"),
    [
        (BALL, [], 1),
        (BALL, [sun((1, -1, 0.3), intensity=2, angle=1)], 0.3),
        (BALL, [PointLight((1, 1.5, 0), 0.15, intensity=9)], 0.1),
        (box((-0.3, -0.2, -0.1), (0.3, 0.2, 0.1), RED), [sun((1, -1, 0.3), intensity=2)], 0.3),
    ],
    ids=["sky", "sun", "lamp", "box"],
)
def test_it_removes_most_of_the_error_of_leaving_the_object_out(mesh, lights, sky):
    empty = bake([floor(1.5)], *lights, sky=(sky,) * 3)
    volume = empty.volume(mesh)
    for transform in (placed((0.1, 0.25, 0), turn=30), placed((-0.4, 0.5, 0.3), -1.2, 100)):
        there = Object(mesh, transform, role="shadow")
        full = bake([floor(1.5), there], *lights, sky=(sky,) * 3).lightmap
        error = np.linalg.norm(volume.apply(transform).lightmap - full)
        assert error < 0.3 * np.linalg.norm(empty.lightmap - full)


@pytest.mark.parametrize("glow", [0, 3])
def test_a_ball_swaps_its_form_factor_of_sky_for_its_own_light(glow):
    result = bake([floor(2, material=BLACK)], sky=(1, 1, 1))
    ball = sphere((0, 0, 0), 0.25, Material((0, 0, 0), emission=(glow,) * 3))
    relit = result.volume(ball).apply(placed((0, 0.75, 0)))
    x = np.linspace(0, 1, 9)
    factor = 0.25**2 * 0.75 / (0.75**2 + x**2) ** 1.5
    found = on_floor(result, relit.lightmap, np.column_stack([x, 0 * x]))[:, 0]
    # The grid's points are half a radius apart or more, and the light falls off between them.
    np.testing.assert_allclose(found - 1, (glow - 1) * factor, rtol=0.12)


def test_the_glow_follows_the_light_on_each_part_and_turns_with_the_object():
    white = box((-0.25, -0.25, -0.25), (0.25, 0.25, 0.25))
    faces = np.repeat([1, 0, 0, 2, 0, 0], 2)
    colors = [BLACK, RED, Material((0.05, 0.05, 0.8))]
    cube = Mesh(white.positions, white.triangles, colors, material_ids=faces)
    result = bake([floor(2, material=BLACK)], sun((1, -0.3, 0), intensity=3))
    volume = result.volume(cube)
    for turn, channel in ((0, 0), (180, 2)):
        change = volume.apply(placed((0, 0.6, 0), turn=turn)).lightmap - result.lightmap
        sunny, shady = on_floor(result, change, [(-0.6, 0), (0.6, 0)])
        assert sunny[channel] > 0.02
        assert sunny[channel] > 10 * max(sunny[2 - channel], abs(shady).max())


def test_the_shadow_lies_away_from_the_sun_and_takes_only_the_sun(yard):
    result, volume = yard
    lightmap = volume.apply(placed((0, 1, 0))).lightmap
    shaded, lit = on_floor(result, lightmap, [(1, 0), (-1, 0)])
    np.testing.assert_allclose(shaded, 0.5, atol=0.02)
    np.testing.assert_allclose(lit, 0.5 + 2 * 0.5**0.5 / np.pi, atol=0.02)


def test_no_second_shadow_falls_where_the_sun_is_already_blocked():
    objects = [floor(2), solid((0.6, 0, -1), (0.65, 0.5, 1), BLACK)]
    result = bake(objects, sun((1, -1, 0), intensity=9), sky=(0.5, 0.5, 0.5))
    change = result.volume(BALL).apply(placed((0, 0.9, 0))).lightmap - result.lightmap
    assert np.abs(on_floor(result, change, [(0.9, 0)])).max() < 0.1


def test_no_glow_comes_through_a_wall():
    objects = [floor(2), solid((0, 0, -2), (0.05, 2, 2))]
    result = bake(objects, PointLight((-1, 1.5, 0), intensity=9))
    change = result.volume(BALL).apply(placed((-0.4, 0.25, 0))).lightmap - result.lightmap
    assert np.abs(on_floor(result, change, [(-0.8, 0)])).max() > 0.01
    behind = np.random.default_rng(0).uniform((0.15, -1), (1, 1), (200, 2))
    assert not on_floor(result, change, behind).any()


def test_padding_changes_with_its_texels():
    result = bake([floor(0.5)], sky=(1, 1, 1))
    relit = result.volume(BALL).apply(placed((0, 0.5, 0)))
    assert sorted(relit.pixels) == np.flatnonzero(result.lightmap[..., 1]).tolist()
    assert (relit.light[:, 1] < 0.99).all()


@settings(max_examples=25)
@given(
    move=st.tuples(*[st.floats(-3, 3) | st.sampled_from([0, 1e9])] * 3),
    scale=st.sampled_from([1, -1, 1e-4, 1e4]),
    turn=st.floats(0, 360),
)
def test_any_placing_gives_sound_light_and_leaves_the_result_alone(yard, move, scale, turn):
    result, volume = yard
    before = result.lightmap.copy()
    relit = volume.apply(placed(move, scale, turn))
    assert len(set(relit.pixels)) == len(relit.pixels) == len(relit.light)
    assert ((relit.light >= 0) & (relit.light < 2 * before.max())).all()
    assert (result.lightmap == before).all()


def test_an_object_keeps_the_stretch_that_it_has_in_the_scene():
    stretched = placed((0, 0.5, 0)) @ np.diag([2, 1, 0.5, 1])
    cube = Object(box((0, 0, 0), (0.3, 0.3, 0.3), RED), stretched, name="cube")
    result = bake([floor(), cube], sky=(1, 1, 1), volume="cube")
    alike = result.volume(box((0, 0, 0), (0.6, 0.3, 0.15), RED)).apply(placed((0, 0.5, 0)))
    np.testing.assert_allclose(
        result.volume("cube").apply(stretched).lightmap, alike.lightmap, atol=0.01
    )


def test_the_preview_shows_the_object_in_front_of_what_is_behind_it(yard):
    result, volume = yard
    camera = Camera((-1, 1, 0), (0, 0, 0), 40)
    above, below = (volume.apply(placed((0, y, 0))).preview(camera, 9, 9) for y in (0, -0.3))
    assert above[4, 4, 0] > 10 * above[4, 4, 1] > 0
    np.testing.assert_allclose(below, result.preview(camera, 9, 9), rtol=0.05)


def test_what_cannot_have_a_volume_is_refused(yard):
    result, volume = yard
    with pytest.raises(BakeError, match="'floor' is baked in"):
        result.volume("floor")
    with pytest.raises(BakeError, match="no area"):
        result.volume(Mesh(np.zeros((3, 3)), [(0, 1, 2)]))
    for matrix in (np.diag([1, 2, 1, 1]), np.zeros((4, 4))):
        with pytest.raises(BakeError, match="must not stretch"):
            volume.apply(matrix)
    with pytest.raises(BakeError, match="transform must have shape"):
        volume.apply((0, 1, 0))


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_threads():
    results = [bake([room()], PointLight((0, 2, 0)), threads=n, size=32) for n in (1, 3)]
    first, second = (r.volume(BALL).apply(placed((0, 0.3, 0))).light for r in results)
    assert first.tobytes() == second.tobytes()
    assert len({r.probe_grid().harmonics.tobytes() for r in results}) == 1
