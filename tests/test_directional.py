"""Directional maps, tangent frames, and normal maps baked into the flat lightmap."""

import numpy as np
import pytest
from consumer import decode_rgbe
from hypothesis import given, settings
from hypothesis import strategies as st
from props import Gltf, floor, image_file, placed, solid, sun

import lmbake
from lmbake import Material, Mesh, Object, Scene, Texture
from lmbake.shapes import quad, sphere
from lmbake.tangents import mesh_frames

BASIS = np.array([(2, 0, 2**0.5), (-1, 3**0.5, 2**0.5), (-1, -(3**0.5), 2**0.5)]) / 6**0.5
FLAT = Material(normal_texture=Texture(np.full((1, 1, 3), (128, 128, 255), np.uint8)))


def shaded(maps, normal):
    weights = (BASIS @ normal).clip(0) ** 2
    return np.tensordot(weights / weights.sum(), maps, 1)


def tile(material=FLAT, uv=((0, 1), (1, 1), (0, 0), (1, 0)), x=-1, **more):
    """A floor on which, by default, red points along +X and green along -Z."""
    plain = quad((x, 0, 1), (2, 0, 0), (0, 0, -2))
    return Mesh(plain.positions, plain.triangles, material, uv=uv, normals=[(0, 1, 0)] * 4, **more)


def at(result, images, index=0, triangle=0, weights=(1 / 3, 1 / 3, 1 / 3)):
    """Bilinear samples of (..., atlases, height, width, 3) images at a point of a triangle."""
    x, y = np.array(weights) @ result.unwrapped(index).uv[triangle] * result.size - 0.5
    corners = images[..., 0, int(y) : int(y) + 2, int(x) : int(x) + 2, :]
    return np.einsum("...yxc,y,x->...c", corners, (1 - y % 1, y % 1), (1 - x % 1, x % 1))


def sunlit(item, toward=(1, 1, 0), **options):
    scene = Scene([item], [sun(-np.array(toward), intensity=np.pi)])
    return lmbake.bake(scene, **{"size": 32, "directional": True} | options)


def unit(*vector):
    return np.array(vector) / np.linalg.norm(vector)


@settings(max_examples=12)
@given(st.floats(0, 6.28), st.floats(0, 6.28), st.booleans(), st.booleans())
def test_a_tilted_normal_follows_the_cosine_law_in_any_frame(around, turn, mirror_uv, mirror):
    toward = unit(np.cos(around), 1.2, np.sin(around))
    uv = np.array([(0, 1), (1, 1), (0, 0), (1, 0)]) * (-1 if mirror_uv else 1, 1)
    transform = placed(turn=np.degrees(turn)) @ np.diag([1, 1, -1 if mirror else 1, 1])
    result = sunlit(Object(tile(uv=uv), transform), toward)
    frame = transform[:3, :3] @ np.array([(-1 if mirror_uv else 1, 0, 0), (0, 0, -1), (0, 1, 0)]).T
    for normal in (unit(0.1, 0, 1), unit(0, -0.1, 1)):
        # Second-order terms of the tilt, 0.1, are left out.
        light = shaded(at(result, result.directional), normal)
        np.testing.assert_allclose(light, frame @ normal @ toward, rtol=0.01)


def test_saved_maps_have_the_three_from_top_to_bottom(tmp_path):
    result = sunlit(Object(tile()))
    result.save_maps(tmp_path)
    thirds = decode_rgbe((tmp_path / "directional.hdr").read_bytes()).reshape(3, 1, 32, 32, 3)
    np.testing.assert_allclose(thirds, result.directional, rtol=0.01)


def test_the_files_tangents_win():
    result = sunlit(Object(tile(tangents=[(0, 0, 1, -1)] * 4)), (0, 1, 1))
    light = shaded(at(result, result.directional), unit(0.1, 0, 1))
    np.testing.assert_allclose(light, unit(0, 1, 0.1) @ unit(0, 1, 1), rtol=0.01)


def test_their_mean_is_the_lightmap_of_a_plain_bake():
    scene = Scene([floor(), solid((0, 0, 0), (1, 1, 1))], [sun((1, -0.2, 0))], sky=(1, 1, 1))
    result = lmbake.bake(scene, size=64, directional=True)
    assert result.directional.shape == (3, 1, 64, 64, 3)
    np.testing.assert_array_equal(result.lightmap, lmbake.bake(scene, size=64).lightmap)
    for each in (result, result.compose(shadow_contrast=1, exposure=1), result.refine(8)):
        np.testing.assert_allclose(each.directional.mean(0), each.lightmap, rtol=1e-5)
        assert each.directional.min() >= 0


def test_even_light_leans_no_way_and_a_red_wall_reddens_what_faces_it():
    even = lmbake.bake(Scene([tile()], sky=(1, 1, 1)), size=32, directional=True)
    np.testing.assert_allclose(at(even, even.directional), 1, rtol=1e-4)
    wall = quad((1, 0, -9), (0, 0, 18), (0, 9, 0), Material((0, 0, 0), emission=(1, 0, 0)))
    lit = lmbake.bake(
        Scene([tile(), Object(wall, role="shadow")], sky=(0, 0, 1)), size=32, directional=True
    )
    facing, away = (shaded(at(lit, lit.directional), unit(x, 0, 1)) for x in (0.3, -0.3))
    # A normal that is tilted by t towards an endless wall sees (1 + sin t) / 2 of it.
    assert facing[0] - away[0] == pytest.approx(unit(0.3, 0, 1)[0], rel=0.2)
    assert facing[2] < away[2]


def test_a_mirror_seam_stays_sharp():
    halves = tile(x=-2), tile(x=0, uv=((1, 1), (0, 1), (1, 0), (0, 0)))
    joined = {k: np.vstack([getattr(h, k) for h in halves]) for k in ("positions", "normals", "uv")}
    triangles = np.vstack([halves[0].triangles, halves[1].triangles + 4])
    result = sunlit(Object(Mesh(triangles=triangles, material=FLAT, **joined)), size=64)
    for triangle, on_seam, side in ((0, (0, 0.5, 0.5), 1), (3, (0.5, 0, 0.5), -1)):
        light = shaded(at(result, result.directional, 0, triangle, on_seam), unit(0.1, 0, 1))
        np.testing.assert_allclose(light, unit(0.1 * side, 1, 0) @ unit(1, 1, 0), rtol=0.01)


def test_tangents_on_a_ball_run_along_its_parallels():
    ball = sphere((0, 0, 0), 1)
    rows, columns = np.divmod(np.arange(len(ball.positions)), 33)
    uv = np.stack([columns / 32, 1 - rows / 16], 1)
    frames = mesh_frames(Mesh(ball.positions, ball.triangles, normals=ball.normals, uv=uv))
    points = ball.positions[ball.triangles]
    inner = (np.abs(points[..., 1]) < 0.9) & (columns[ball.triangles] % 32 > 0)
    east = np.cross((0, 1, 0), points[inner])
    east /= np.linalg.norm(east, axis=1, keepdims=True)
    np.testing.assert_allclose(frames[inner][:, 0], east, atol=0.02)
    np.testing.assert_allclose(frames[inner][:, 1], np.cross(points[inner], east), atol=0.02)


@pytest.mark.parametrize("scale", [1, -0.5])
def test_bump_bakes_a_files_normal_map_into_the_lightmap(tmp_path, scale):
    gltf, pixels = Gltf(), np.full((64, 64, 3), (146, 128, 254))
    pixels[:, 32:] = 128, 109, 254
    slot = {"index": gltf.texture(image_file(pixels)), "scale": scale}
    gltf.place(Object(tile(), name="tile"), gltf.material(normalTexture=slot))
    gltf.light({"type": "directional", "intensity": 0})
    scene = lmbake.load(gltf.write(tmp_path / "tile.gltf"))
    scene.lights = [sun((-1, -2, -1), intensity=np.pi)]
    result = lmbake.bake(scene, size=32, bump=True)
    assert result.directional is None
    for triangle, tilt in ((1, (0.146, 0)), (0, (0, 0.146))):
        normal = unit(tilt[0] * scale, 1, tilt[1] * scale)
        light = at(result, result.lightmap, 0, triangle)
        np.testing.assert_allclose(light, normal @ unit(1, 2, 1), rtol=0.015)


def test_bumps_finer_than_a_texel_leave_no_noise():
    tilts = np.random.default_rng(0).integers(80, 176, (256, 256, 2))
    pixels = np.dstack([tilts, np.full((256, 256), 245)]).astype(np.uint8)
    uv = 8 * np.array([(0, 1), (1, 1), (0, 0), (1, 0)])
    result = sunlit(Object(tile(Material(normal_texture=Texture(pixels)), uv)), bump=True)
    np.testing.assert_allclose(result.lightmap[0, 4:-4, 4:-4], 0.5**0.5, rtol=0.02)
