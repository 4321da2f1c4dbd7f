"""Leaks, fringes and seams, as bilinear filtering shows them at default settings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from props import BLACK, TWO_SIDED, UP, floor, line, placed, room, solid, sun

from lmbake import Material, Mesh, Object, PointLight, Texture
from lmbake.shapes import box, lathe, quad, sphere


def test_a_sealed_room_is_black(baked):
    file = baked([room(), solid((-2.1, -0.1, -2.1), (2.1, 3.1, 2.1))], sun((4, -3, 4)), sky=1)
    assert not file.everywhere("room")[2].any()
    assert file.everywhere("box")[2].min() > 3


def test_a_sealed_room_of_two_sided_planes_is_black(baked):
    shell = room().mesh
    planes = [Mesh(shell.positions, shell.triangles[i : i + 2], TWO_SIDED) for i in range(0, 12, 2)]
    assert not baked(planes, sun((4, -3, 4)), sky=1).everywhere()[2].any()


@pytest.mark.parametrize("turn", [0, 17])
@pytest.mark.parametrize(("thickness", "spared"), [(2, 0), (0.3, 1)])
def test_a_wall_on_a_shared_floor_lets_nothing_through(baked, thickness, spared, turn):
    texel, move = 0.1, placed((0.033, 0, 0), turn=turn)
    half = thickness * texel / 2
    wall = Object(box((-half, -0.5, -3), (half, 3.5, 3)), move, name="wall")
    file = baked(
        [room((-4, 0, -2), (4, 3, 2)), wall],
        PointLight((-2, 1.5, 0), intensity=10),
        density=1 / texel,
    )

    def along(x):
        return file.irradiance(line((x, 0, -1.5), (x, 0, 1.5), 99) @ move[:3, :3].T + move[:3, 3])[
            :, 0
        ]

    lit = along(-half - 2.5 * texel)
    for away in (0.01, 0.5, 1, 3, 15):
        assert along(half + (spared + away) * texel).max() < 0.002 * lit.mean()
    foot, near = (along(-half - (spared + away) * texel) / lit for away in (0.01, 0.25))
    # A texel inside a slanted wall is read from both sides, and has to be dark for the dark one.
    assert (foot.min() if turn == 0 else min(foot.mean(), near.min())) > 0.85


def test_a_strong_blur_stays_on_its_surface(baked):
    file = baked([floor(x=6), room()], sun(), blur_direct=20, blur_indirect=20, bounces=0)
    assert_allclose(file.everywhere("floor")[2], 1, atol=0.01)
    assert not file.everywhere("room")[2].any()


@pytest.mark.parametrize("material", [None, TWO_SIDED])
@pytest.mark.parametrize("depth", [0.3, 0])
def test_no_dark_outline_round_a_sunken_crate(baked, material, depth):
    move = placed((0.013, 0, 0.02), turn=25)
    crate = Object(box((-0.5, -depth, -0.5), (0.5, 1, 0.5), material), move)
    file = baked([floor(material=material), crate], sun(), bounces=0, size=128)
    edge = line((0.503, 0, -0.5), (0.503, 0, 0.5), 200)
    for quarter in range(4):
        points = edge @ placed(turn=25 + 90 * quarter)[:3, :3].T + move[:3, 3]
        assert_allclose(file.irradiance(points, name="floor"), 1, atol=0.02)


def test_a_frame_sunk_into_a_hollow_house_is_lit(baked):
    house = solid((-2, -0.5, -2), (2, 3, 2), name="house")
    frame = solid((-0.5, 1, 1.93), (0.5, 1.1, 2.03), name="frame")
    file = baked([floor(4), house, frame], sky=1, density=10)
    below = file.irradiance(line((-0.45, 1, 2.02), (0.45, 1, 2.02)), (0, -1, 0), "frame")
    assert below.min() > 0.5


def test_no_dark_outline_round_a_low_mound(baked):
    mound = Object(sphere((0, -1.8, 0), 2, BLACK, 96), name="mound")
    file = baked([floor(), mound], sun(), bounces=0, size=128)
    turns = np.linspace(0, 2 * np.pi, 300)
    rim = 0.875 * np.stack([np.cos(turns), 0 * turns, np.sin(turns)], 1)
    assert_allclose(file.irradiance(rim, name="floor"), 1, atol=0.02)


def test_a_chart_at_an_angle_is_lit_up_to_its_edge(baked):
    mesh = floor().mesh
    uv = (mesh.uv - 0.5) @ placed(turn=30)[:3:2, :3:2] * 0.6 + 0.5
    file = baked([Mesh(mesh.positions, mesh.triangles, lightmap_uv=uv)], sky=1, uv="keep", size=64)
    assert_allclose(file.everywhere(steps=100)[2], np.pi, rtol=0.01)


def test_separate_tiles_show_no_seams(baked):
    tiles = [
        Object(quad((x, 0, z + 1), (1, 0, 0), (0, 0, -1)), name=f"{x},{z}")
        for x in range(-2, 2)
        for z in range(-2, 2)
    ]
    file = baked([*tiles, solid((-0.7, 0.3, -0.6), (0.8, 1, 0.5))], sky=1, quality="draft")
    for x in range(-1, 2):
        for z in range(-2, 2):
            edge = line((x, 0, z), (x, 0, z + 1))
            assert_allclose(
                *(file.irradiance(edge, name=f"{k},{z}") for k in (x - 1, x)), rtol=0.01
            )
            assert_allclose(
                *(file.irradiance(edge[:, ::-1], name=f"{z},{k}") for k in (x - 1, x)), rtol=0.01
            )


def test_a_spheres_charts_agree_at_their_seams(baked):
    points, _, light = baked(
        [sphere((0, 0, 0), 1)], sun((1, -1, 0.3), intensity=3), sky=0.5
    ).everywhere(steps=4)
    _, same = np.unique(points.round(5) + 0, axis=0, return_inverse=True)
    low, high = np.full(same.max() + 1, np.inf), np.zeros(same.max() + 1)
    np.minimum.at(low, same.ravel(), light[:, 0])
    np.maximum.at(high, same.ravel(), light[:, 0])
    assert (high / low).max() < 1.01


def test_creases_stay_sharp(baked):
    _, normals, light = baked([solid((0, 0, 0), (1, 1, 1))], sun()).everywhere()
    assert_allclose(light[:, 0], normals[:, 1] > 0.5, atol=0.005)


def test_padding_changes_no_covered_texel(baked):
    mesh = floor().mesh
    roof = Object(quad((-3, 1, 3), (3, 0, 0), (0, 0, -6)), role="shadow")
    whole = Mesh(mesh.positions, mesh.triangles, lightmap_uv=mesh.uv)
    padded = Mesh(mesh.positions, mesh.triangles, lightmap_uv=mesh.uv / 2 + 0.25)
    first = baked([whole, roof], sun(), uv="keep", size=32, bounces=0).result.lightmap[0]
    second = baked([padded, roof], sun(), uv="keep", size=64, bounces=0).result.lightmap[0]
    assert_allclose(second[16:48, 16:48], first, atol=1e-6)
    assert_allclose(second[16:48, 48], first[:, -1])


def test_a_coarse_smooth_cylinder_has_no_terminator_steps(baked):
    toward = np.array([np.cos(0.2), 0, np.sin(0.2)])
    file = baked([lathe((0, 0, 0), [(1, 0), (1, 2)], sides=12)], sun(-toward), bounces=0)
    points, _, light = file.everywhere(steps=30)
    normals = points * (1, 0, 1) / np.linalg.norm(points[:, ::2], axis=1, keepdims=True)
    assert_allclose(light[:, 0], (normals @ toward).clip(0), atol=0.05)


@pytest.mark.parametrize("quality", ["draft", "standard", "final"])
def test_shadows_through_sheer_materials(baked, quality):
    halves = Texture(np.array([[(9, 9, 9, 0), (9, 9, 9, 255)]], np.uint8))
    sheets = [
        floor(0.5, 1, Material(texture=halves, alpha_mode="mask"), "mask", -1.2),
        floor(0.5, 1, Material(alpha=0.25, alpha_mode="blend"), "blend"),
        floor(0.5, 1, Material((0.9, 0.5, 0.2), transmission=1), "glass", 1.2),
    ]
    file = baked([floor(), *sheets], sun(), bounces=0, quality=quality, size=128)
    light = file.irradiance([(x, 0, 0.1) for x in (-1.45, -0.95, 0, 1.2)])
    assert_allclose(light, [(1, 1, 1), (0, 0, 0), (0.75,) * 3, (0.9, 0.5, 0.2)], atol=0.01)


def test_sky_through_glass(baked):
    pane = floor(100, 0.1, Material((0.9, 0.5, 0.2), transmission=1))
    pane.role = "shadow"
    assert_allclose(
        baked([floor(), pane], sky=1).irradiance((0, 0, 0), UP)[0] / np.pi,
        (0.9, 0.5, 0.2),
        rtol=0.02,
    )


def test_zero_area_triangles(baked):
    mesh = floor().mesh
    degenerate = np.random.default_rng(0).integers(0, 4, (100, 3))
    degenerate[:, 2] = degenerate[:, 1]
    file = baked([Mesh(mesh.positions, np.concatenate([degenerate, mesh.triangles]))], sky=1)
    assert np.isfinite(file.surfaces[0].uv).all()
    assert np.isfinite(file.result.lightmap).all()
    assert len(file.surfaces[0].uv) == 102
    assert_allclose(file.everywhere()[2], np.pi, rtol=0.01)


def test_no_triangle_is_too_small_for_light(baked):
    specks = [floor(10.0**-k, 1, name="speck", x=k / 4) for k in range(2, 6)]
    assert_allclose(
        baked([floor(20), *specks], sun(), bounces=0).everywhere("speck")[2], 1, atol=0.01
    )


def test_faces_that_lie_in_one_plane_get_the_same_light(baked):
    file = baked([floor(), floor(1, name="decal")], sun(), sky=1)
    assert_allclose(file.everywhere()[2], 1 + np.pi, rtol=0.01)


def test_a_wall_facing_a_small_window_is_smooth(baked):
    shell = room((-3, 0, -3), (3, 3, 3), BLACK).mesh
    shell = Mesh(shell.positions, np.delete(shell.triangles, [0, 1], 0), BLACK)
    frame = [
        quad((-3, y, z), (0, height, 0), (0, 0, width), BLACK)
        for y, z, height, width in ((0, -3, 3, 2), (0, 1, 3, 2), (0, -1, 1, 2), (2.2, -1, 0.8, 2))
    ]
    points = np.array([(3, y, z) for y in np.linspace(1, 2, 15) for z in np.linspace(-1, 1, 30)])
    light = baked([shell, *frame], sky=1).irradiance(points, (-1, 0, 0))[:, 0]
    offsets = ((points - (-3, 1.6, 0)) ** 2).sum(1)
    # The window is small enough to count as a point, to within 3%.
    assert_allclose(light, 2.4 * 36 / offsets**2, rtol=0.12)
