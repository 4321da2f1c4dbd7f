"""Closed forms. Values are irradiance; RGBE rounds them by up to 0.8%."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from props import BLACK, DOWN, UP, ceiling, floor, line, placed, room, solid, sun

from lmbake import AreaLight, Material, Mesh, Object, PointLight, SpotLight, Texture
from lmbake.shapes import box, quad

ACROSS = line((-1.5, 0, 0.3), (1.5, 0, -0.2))


def polygon_irradiance(points, normal, corners):
    """Lambert's formula, for a polygon of radiance 1 that is wholly above the horizon."""
    rays = np.asarray(corners, float) - np.asarray(points)[:, None]
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    planes = np.cross(rays, np.roll(rays, -1, 1))
    angles = np.arccos((rays * np.roll(rays, -1, 1)).sum(-1))
    return np.abs((angles * (planes @ normal) / np.linalg.norm(planes, axis=-1)).sum(1)) / 2


def square(half, y):
    return [(-half, y, -half), (half, y, -half), (half, y, half), (-half, y, half)]


def test_open_sky(baked):
    light = baked([floor()], sky=(0.5, 1, 2)).everywhere()[2]
    assert_allclose(light / np.pi, np.broadcast_to((0.5, 1, 2), light.shape), rtol=0.01)


@pytest.mark.parametrize("height", [0.5, 2])
def test_inverse_square_and_cosine(baked, height):
    file = baked([floor()], PointLight((0, height, 0), intensity=10))
    distances = np.linalg.norm(ACROSS - (0, height, 0), axis=1)
    assert_allclose(file.irradiance(ACROSS)[:, 0], 10 * height / distances**3, rtol=0.02)


def test_a_lamp_with_a_radius_is_as_bright_as_a_point(baked):
    file = baked([floor()], PointLight((0, 2, 0), radius=0.5))
    assert_allclose(
        file.irradiance(ACROSS)[:, 0],
        2 / np.linalg.norm(ACROSS - (0, 2, 0), axis=1) ** 3,
        rtol=0.02,
    )


def test_range(baked):
    distances = np.linalg.norm(ACROSS - UP, axis=1)
    expected = (1 - (distances / 1.6) ** 4).clip(0) / distances**3
    assert_allclose(
        baked([floor()], PointLight(UP, range=1.6)).irradiance(ACROSS)[:, 0], expected, atol=0.01
    )


def test_spot_cone(baked):
    file = baked(
        [floor()], SpotLight((0, 2, 0), direction=DOWN, inner_angle=15, outer_angle=30, intensity=4)
    )
    cos = 2 / np.linalg.norm(ACROSS - (0, 2, 0), axis=1)
    inner, outer = np.cos(np.radians([15, 30]))
    assert_allclose(
        file.irradiance(ACROSS)[:, 0],
        cos**3 * ((cos - outer) / (inner - outer)).clip(0, 1) ** 2,
        atol=0.02,
    )


def test_a_suns_shadow(baked):
    file = baked([floor(), floor(0.5, 1, name="roof")], sun((1, -1, 0)), bounces=0)
    light = file.irradiance([(x, 0, 0) for x in (0, 0.45, 0.55, 1, 1.45, 1.55)])[:, 0]
    assert_allclose(light / 0.5**0.5, [1, 1, 0, 0, 0, 1], atol=0.01)


def test_a_wide_suns_penumbra(baked):
    roof = Object(quad((-20, 2, 20), (20, 0, 0), (0, 0, -40)), role="shadow")
    file = baked([floor(), roof], sun(angle=20), bounces=0)
    t = np.linspace(-1.2, 1.2, 25)
    light = file.irradiance(np.outer(t, (2 * np.tan(np.radians(10)), 0, 0)))[:, 0]
    t = t.clip(-1, 1)
    assert_allclose(light, 0.5 + (t * np.sqrt(1 - t * t) + np.arcsin(t)) / np.pi, atol=0.025)


@pytest.mark.parametrize(("half", "radiance"), [(0.01, 5000), (0.3, 5), (3, 1)])
def test_emitter(baked, half, radiance):
    panel = ceiling(half, 1, Material((0, 0, 0), emission=(radiance,) * 3))
    expected = radiance * polygon_irradiance(ACROSS, UP, square(half, 1))
    assert_allclose(baked([floor(), panel]).irradiance(ACROSS)[:, 0], expected, rtol=0.025)


def test_an_emitter_shines_from_its_back_only_when_two_sided(baked):
    for two_sided in (False, True):
        glow = Material((0, 0, 0), emission=(1, 1, 1), double_sided=two_sided)
        light = baked([floor(), floor(0.5, 1, glow, "panel")]).irradiance(ACROSS)[:, 0]
        assert_allclose(
            light, two_sided * polygon_irradiance(ACROSS, UP, square(0.5, 1)), rtol=0.025
        )


def test_emission_texture(baked):
    halves = Texture(np.array([[(255, 0, 0), (0, 0, 255)]], np.uint8))
    panel = ceiling(0.5, 1, Material((0, 0, 0), emission=(3, 3, 3), emission_texture=halves))
    light = baked([floor(), panel]).irradiance(ACROSS)
    for channel, x in ((0, -0.5), (2, 0.5)):
        half = [(0, 1, -0.5), (x, 1, -0.5), (x, 1, 0.5), (0, 1, 0.5)]
        assert_allclose(light[:, channel], 3 * polygon_irradiance(ACROSS, UP, half), rtol=0.03)


def test_an_area_light_shines_and_casts_no_shadow(baked):
    file = baked([floor()], AreaLight(UP, DOWN, 1, 1, intensity=2), sun())
    assert_allclose(
        file.irradiance(ACROSS)[:, 0],
        1 + 2 * polygon_irradiance(ACROSS, UP, square(0.5, 1)),
        rtol=0.02,
    )


def test_a_round_area_light(baked):
    file = baked([floor()], AreaLight(UP, DOWN, 1, 1, round=True))
    assert file.irradiance((0, 0, 0))[0, 0] == pytest.approx(np.pi * 0.25 / 1.25, rel=0.02)


def test_many_lamps(baked):
    places = np.random.default_rng(0).uniform((-2, 1, -2), (2, 2, 2), (200, 3))
    file = baked([floor()], *(PointLight(place) for place in places))
    expected = (places[:, 1] / np.linalg.norm(ACROSS[:, None] - places, axis=2) ** 3).sum(1)
    assert_allclose(file.irradiance(ACROSS)[:, 0], expected, rtol=0.03)


def test_textured_colour_bleeding(baked):
    halves = Texture(np.array([[(255, 0, 0), (0, 188, 0)]], np.uint8))
    mesh = floor(1, material=Material((0.9, 0.9, 0.9), texture=halves)).mesh
    mesh = Mesh(
        mesh.positions, mesh.triangles, mesh.materials, uv=mesh.uv, colors=np.full((4, 3), 0.5)
    )
    wall = Object(quad((-1, 0, -1.2), (2, 0, 0), (0, 2, 0), BLACK), name="wall")
    points = line((-0.5, 0.5, -1.2), (0.5, 0.8, -1.2), 9)
    light = baked([mesh, wall], sun(), rays=512).irradiance(points, (0, 0, 1))
    for channel, x, texel in ((0, -1, 1), (1, 1, 0.503)):
        seen = polygon_irradiance(points, (0, 0, 1), [(0, 0, -1), (x, 0, -1), (x, 0, 1), (0, 0, 1)])
        assert_allclose(light[:, channel], 0.9 * 0.5 * texel * seen / np.pi, rtol=0.03)
    assert not light[:, 2].any()


@pytest.mark.parametrize(
    ("albedo", "bounces", "expected"),
    [
        (0.5, 0, 1),
        (0.5, 1, 1.5),
        (0.5, 2, 1.75),
        (0.5, 3, 1.875),
        (0.5, None, 2),
        (0.9, None, 10),
        (1, None, 20),
    ],
)
def test_furnace(baked, albedo, bounces, expected):
    file = baked(
        [room(material=Material((albedo,) * 3, emission=(1, 1, 1)))], bounces=bounces, size=128
    )
    assert_allclose(file.everywhere()[2], np.pi * expected, rtol=0.02)


def test_objects_without_a_lightmap_bounce_light_too(baked):
    glow = Material((0.5,) * 3, emission=(1, 1, 1))
    walls = room(material=glow)
    walls.role = "shadow"
    light = baked([walls, solid((-1, 1, -1), (1, 2, 1), glow)], size=64).everywhere()[2]
    assert light.mean() == pytest.approx(2 * np.pi, rel=0.02)


def test_sky_above_the_horizon(baked):
    sky = np.repeat([1.0, 0.0], 16)[:, None, None] * np.ones((32, 64, 3))
    _, normals, light = baked([solid((-1, -1, -1), (1, 1, 1))], sky=sky).everywhere()
    assert_allclose(light[:, 0], np.pi * (1 + normals[:, 1]) / 2, atol=0.03)


def test_one_bright_pixel_gives_even_light_and_a_sharp_shadow(baked):
    sky = np.zeros((256, 512, 3))
    sky[64, 256] = 1e4
    tilt = np.pi * 64.5 / 256
    expected = 1e4 * (np.pi / 256) ** 2 * np.sin(tilt) * np.cos(tilt)
    file = baked([floor(), floor(0.5, 1, name="roof")], sky=sky, bounces=0)
    assert_allclose(file.irradiance(line((-0.42, 0, 0), (1.9, 0, 0))), expected, rtol=0.02)
    assert_allclose(file.irradiance(line((-1.42, 0, 0), (-0.58, 0, 0))), 0, atol=0.02 * expected)


def test_mirrored_and_scaled_copies(baked):
    mesh = box((0, 0, 0), (1, 1, 1))
    moves = [
        placed(),
        placed((4, 0, 0), (-1, 1, 1)),
        placed((6, 0, 0), (2, 0.5, 3), 30),
        placed((12, 0, 0), 1.5),
        placed((16, 0, 0)),
    ]
    copies = [Object(mesh, move, name=str(i)) for i, move in enumerate(moves)]
    file = baked([*copies, floor(1, 2, name="roof", x=16.5)], sun(), bounces=0)
    for i, top in enumerate([1, 1, 1, 1, 0]):
        _, normals, light = file.everywhere(str(i))
        assert_allclose(light[:, 0], top * (normals[:, 1] > 0.5), atol=0.01)


@pytest.mark.parametrize(
    ("move", "scale"), [((5e6, 3e6, -5e6), 1), ((0, 0, 0), 1e-3), ((0, 0, 0), 1e3)]
)
def test_distance_and_scale_change_nothing(baked, move, scale):
    points = np.array([(x, 0, z) for x in (-1.5, -0.7, 0.9, 1.7) for z in (0, 0.8)])

    def light(transform):
        glow = Material(emission=(2, 2, 2))
        parts = [floor(), solid((-0.5, 0, -0.5), (0.5, 1, 0.5)), ceiling(0.4, 2, glow)]
        file = baked(
            [Object(p.mesh, transform) for p in parts],
            sun((0.6, -1, 0)),
            sky=1,
            size=128,
            quality="final",
        )
        return file.irradiance(points @ transform[:3, :3].T + transform[:3, 3])

    assert_allclose(light(placed(move, scale)), light(placed()), rtol=0.01)


def test_ambient_occlusion_under_a_wide_roof(baked):
    scene = [floor(4), ceiling(4, 0.5)]
    result = baked(scene, sky=1, ao_distance=1.0).result
    centre = (result.unwrapped(0).uv.mean((0, 1)) * result.size).astype(int)
    # Rays within 60 degrees of the vertical hit it in time: sin^2 of that is 3/4.
    assert result.ao[0, centre[1], centre[0]] == pytest.approx(0.25, abs=0.02)
    darker = result.compose(ao_strength=1)
    assert_allclose(darker.direct, result.direct)
    at = 0, centre[1], centre[0]
    assert_allclose(darker.indirect[at], result.indirect[at] * result.ao[at], rtol=0.01)
