"""Sides, sky domes, unlit materials and daylight."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from props import DOWN, TWO_SIDED, ceiling, flipped, floor, room, solid, sun

from lmbake import Material, Mesh, Object, PointLight, Texture
from lmbake.shapes import box, sphere

LEAVES = Material(
    texture=Texture(np.full((1, 1, 4), 255, np.uint8)), alpha_mode="mask", double_sided=True
)


def test_a_scene_without_light_gets_daylight(baked):
    file = baked([floor()])
    assert_allclose(file.irradiance((0, 0, 0)) / np.pi, 1, rtol=0.1)
    assert any("daylight" in note for note in file.summary.notes)
    assert not any("daylight" in note for note in baked([floor()], sun()).summary.notes)


def test_an_added_sun(baked):
    file = baked([solid((-1, -1, -1), (1, 1, 1))], sun=(90, 30, 2), bounces=0)
    _, normals, light = file.everywhere()
    assert_allclose(light[:, 0], 2 * (normals @ (0.75**0.5, 0.5, 0)).clip(0), atol=0.02)


@pytest.mark.parametrize("material", [None, LEAVES])
def test_a_floor_under_a_sheet_is_shaded_not_buried(baked, material):
    sheet = floor(1, 0.5, material, "sheet")
    file = baked([floor(0.5), sheet], sky=1, bounces=0)
    covered = 4 / np.pi * (2 / 5**0.5) * np.arctan(2 / 5**0.5)
    assert file.irradiance((0, 0, 0))[0, 0] == pytest.approx(np.pi * (1 - covered), rel=0.03)
    assert dict(file.result.densities())["floor"] > 0.8 * dict(file.result.densities())["sheet"]


def test_a_card_shows_its_brighter_side(baked):
    assert_allclose(baked([ceiling(1, 1, LEAVES)], sun()).everywhere()[2], 1, atol=0.01)


def test_a_two_sided_face_with_a_buried_front_shows_its_back(baked):
    mesh = box((0, 0, 0), (1, 1, 1))
    triangles = mesh.triangles.copy()
    triangles[8:10] = triangles[8:10, ::-1]
    file = baked([Mesh(mesh.positions, triangles, TWO_SIDED)], sun())
    assert_allclose(file.irradiance((0.3, 1, 0.6), DOWN), 1, atol=0.01)


def test_a_plain_cube_used_as_a_room(baked, gltf_errors):
    cube = solid((-2, 0, -2), (2, 3, 2), TWO_SIDED)
    file = baked(
        [cube], PointLight((0, 2, 0), color=(1, 0, 0), intensity=4), sun(color=(0, 0, 1)), bounces=0
    )
    assert_allclose(file.irradiance([(0, 0, 0), (0, 3, 0)]), [(1, 0, 0), (0, 0, 1)], atol=0.02)
    assert_allclose(file.irradiance((0, 3, 0), DOWN), [(4, 0, 0)], rtol=0.02)
    assert not any(surface.material.get("doubleSided") for surface in file.surfaces)
    assert not gltf_errors(file.path)
    again = baked(file.path, bounces=0)
    assert len(again.surfaces[0].indices) == 24
    assert_allclose(again.irradiance((0, 0, 0)), [(1, 0, 0)], atol=0.02)


def test_a_cube_round_another_object_is_split_but_not_one_with_a_crate_sunk_in_it(baked):
    cube = solid((-2, 0, -2), (2, 3, 2), TWO_SIDED)
    for y, triangles in ((0, 24), (2.2, 12)):
        file = baked([cube, solid((0, y, 0), (1, y + 1, 1), TWO_SIDED, "crate")], sun(), size=64)
        assert len(file.named("box")[0].indices) == triangles
        assert len(file.named("crate")[0].indices) == 12


def test_an_inside_out_box_is_named(baked):
    crate = room((0, 0, 0), (1, 1, 1), name="Crate")
    assert any("'Crate'" in each for each in baked([floor(), crate], sun()).summary.warnings)
    assert not baked([room()], PointLight((0, 1, 0))).summary.warnings


@pytest.mark.parametrize(
    "material",
    [Material((0.2, 0.4, 0.8), unlit=True), Material((0, 0, 0), emission=(0.2, 0.4, 0.8))],
)
def test_a_dome_is_the_sky(baked, material):
    dome = Object(flipped(sphere((0, 0, 0), 100, material)), name="dome")
    file = baked([floor(), dome], sun())
    assert_allclose(file.irradiance((0, 0, 0))[0], 1 + np.pi * np.array((0.2, 0.4, 0.8)), rtol=0.02)
    assert not file.named("dome")[0].lightmap


def test_an_unlit_sign_glows_and_stays_as_it_is(baked):
    sign = ceiling(2, 0.05, Material((0.5, 0.25, 0), unlit=True), "sign")
    file = baked([floor(), sign], sky=0)
    assert_allclose(file.irradiance((0, 0, 0))[0] / np.pi, (0.5, 0.25, 0), rtol=0.02)
    assert file.named("sign")[0].material["extensions"] == {"KHR_materials_unlit": {}}
    assert baked([floor(), sign], include="sign").named("sign")[0].lightmap


def test_a_scene_that_is_all_unlit_is_lightmapped(baked):
    file = baked([floor(material=Material(unlit=True))], sun())
    assert_allclose(file.everywhere()[2], 1, atol=0.01)


def test_objects_by_name_pattern(baked):
    scene = [floor(), floor(0.5, 1, name="roof [1]", x=-1), floor(0.5, 1, name="roof 2", x=1)]
    points = [(-1, 0, 0), (1, 0, 0)]
    file = baked(scene, sun(), bounces=0, exclude="roof [1]", ignore=["*2", "nothing"])
    assert_allclose(file.irradiance(points)[:, 0], [0, 1], atol=0.01)
    assert [bool(surface.lightmap) for surface in file.surfaces] == [True, False, False]
    assert any("'nothing'" in warning for warning in file.summary.warnings)
