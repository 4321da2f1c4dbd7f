"""What three.js draws from layers, directional maps, the probe grid and light volumes."""

import json
import subprocess

import numpy as np
import pytest
from changing import (
    GREY,
    LAID_FLAT,
    LOW_SUN,
    RADIUS,
    RED,
    add_sun,
    bumps,
    carved_wall,
    court,
    mapped_wall,
)  # fmt: skip
from engines import Engines, bundle
from playwright.sync_api import Error
from props import placed
from yard import X, Z

import lmbake
from lmbake.probes.extensions import grid_extension

pytestmark = [pytest.mark.slow, pytest.mark.unsanitised]
LAYERS = {"day": ["sun", "sky"]}
SKY = (0.5, 0.55, 0.7)
NIGHT = {"day": (0.02, 0.03, 0.1), "rest": 2}
HERE, THERE = (2.4, RADIUS, 1.0), (3.2, RADIUS, 2.1)
#: The pixels that show the court's floor, less those at the foot of its wall.
FLOOR = (np.abs(X - 1.375) > 0.2) | (Z > 2.1)


class Page(Engines):
    def bake(self, gltf, **options):
        return lmbake.bake(lmbake.load(gltf.write(self.folder / "scene.gltf")), **options)

    def save(self, result, **options):
        result.save(path := self.folder / f"{len(list(self.folder.iterdir()))}.glb", **options)
        return path

    def show(self, path, matrices=(), **options):
        rows = {name: np.asarray(matrix).tolist() for name, matrix in dict(matrices).items()}
        return self.draw("runtime", path, matrices=rows, **options)


@pytest.fixture(scope="module")
def three(browser, tmp_path_factory):
    page = Page(browser, tmp_path_factory.mktemp("runtime"))
    yield page
    page.close()


def error(picture, wanted, where=...):
    """The root mean square, as a share of the mean."""
    return float(np.sqrt(np.mean((picture - wanted)[where] ** 2)) / wanted[where].mean())


def away(place):
    return np.hypot(X - place[0], Z - place[2])


@pytest.fixture(scope="module")
def layered(three):
    add_sun(gltf := court(), (1, 2, 0.5), 2)
    result = three.bake(gltf, size=64, density=14, sky=SKY, layers=LAYERS, quality="final")
    assert len(result.lightmap) > 1
    return result


@pytest.mark.parametrize(
    "options", [{}, {"materials": "lit", "encoding": "png"}, {"target": "mx"}, {"target": "needle"}]
)
def test_layers_mixed_at_run_time_match_a_composed_mix(three, layered, options):
    dusk = layered.compose(mix={"day": 0.3})
    path = three.save(dusk, **options)
    for mix in (None, NIGHT, {"day": 1, "rest": 0}):
        composed = layered.compose(mix=mix) if mix else dusk
        # Layers are blurred one by one, and eight bits round them.
        found = error(three.show(path, mix=mix), three.show(three.save(composed, flat=True)))
        assert found < 0.02


def test_a_mix_outlasts_a_wrong_one_and_a_lost_context(three, layered):
    path = three.save(layered)
    night = three.show(path, mix=NIGHT)
    with pytest.raises(Error, match='no layer "dusk"; the layers are day, rest'):
        three.show(path, mix={"day": 1, "dusk": 1})
    for wrong in (-1, [1, 1], "red", None):
        with pytest.raises(Error, match="needs a factor or a colour"):
            three.show(path, mix={"day": wrong})
    np.testing.assert_array_equal(three.show(path, mix={}), night)
    np.testing.assert_array_equal(three.show(path, loseContext=True), night)


def test_an_unknown_version_shows_the_flat_lightmap(three, layered):
    path, flat = three.save(layered), three.save(layered, flat=True)
    known = b'"LMBAKE_extra_maps":{"version":1'
    assert known in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(known, known[:-1] + b"2"))
    np.testing.assert_array_equal(three.show(path), three.show(flat))


def test_hubs_shows_the_flat_lightmap(three, layered):
    paths = three.save(layered, probes=True), three.save(layered, flat=True)
    full, flat = (three.draw("hubs", path, quality="high") for path in paths)
    assert flat[FLOOR].min() > 0.1
    np.testing.assert_array_equal(full, flat)


WALL = {"sky": (0.1, 0.12, 0.15), "size": 32, "directional": True}


def show_wall(three, result, mix=None, **options):
    return three.show(three.save(result, **options), {"root": LAID_FLAT}, mix=mix)


@pytest.fixture(scope="module")
def carved(three):
    return show_wall(three, three.bake(carved_wall(), sky=WALL["sky"], size=256))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("tangents", [False, True])
def test_a_normal_mapped_wall_follows_a_carved_one(three, carved, tangents, mirrored):
    result = three.bake(mapped_wall(tangents, mirrored), **WALL)
    bumped, flat = show_wall(three, result), show_wall(three, result, flat=True)
    normals, gained = bumps(X, -Z)[1], (bumped - flat)[..., 0]
    facing = normals @ LOW_SUN - LOW_SUN[2]
    assert (gained[facing > 0.03] > 0).all()
    assert (gained[facing < -0.03] < 0).all()
    print(f"directional {error(bumped, carved):.1%}, flat {error(flat, carved):.1%}")
    assert error(bumped, carved) < error(flat, carved) / 4


@pytest.mark.parametrize("options", [{}, {"encoding": "png"}, {"target": "mx"}])
def test_layers_and_directional_maps_work_together(three, options):
    result = three.bake(mapped_wall(mirrored=True), **WALL, layers=LAYERS, bump=True)
    plain = show_wall(three, three.bake(mapped_wall(mirrored=True), **WALL), **options)
    dark = result.compose(mix={"day": 0})
    assert not show_wall(three, dark, **options).any()
    tint = (2, 1, 0.5)
    assert error(show_wall(three, dark, {"day": tint}, **options), plain * tint) < 0.01


@pytest.fixture(scope="module")
def with_ball(three):
    gltf = court({"ball": HERE, "twin": THERE})
    result = three.bake(gltf, size=128, sky=SKY, layers=LAYERS, volume=["ball", "twin"])
    return result, three.save(result)


def ball_error(picture, grid, place, color=1, turn=np.eye(3)):  # noqa: B008
    """Of a ball at a place in the picture, where `turn` has turned the scene about the origin."""
    on = away(place) < 0.9 * RADIUS
    x, z = (X - place[0])[on], (Z - place[2])[on]
    normals = np.stack([x, np.sqrt(RADIUS**2 - x * x - z * z), z], -1)
    return error(picture[on], color * grid.light(place @ turn, normals @ turn))


def test_javascript_blends_the_probes_as_python_does(with_ball, tmp_path):
    grid = with_ball[0].probe_grid()
    _, fields, arrays = grid_extension(grid)
    assert "spares" in arrays
    places = np.random.default_rng(1).uniform((-1, -1, -1), (5, 3, 4), (5000, 3))
    given = fields | {name: values.ravel().tolist() for name, values in arrays.items()}
    bundle("grid.js", script := tmp_path / "grid.mjs", "--platform=node")
    text = json.dumps(given | {"places": places.tolist()})
    found = json.loads(subprocess.check_output(["node", script], input=text, text=True))
    np.testing.assert_allclose(found, grid.harmonics_at(places).reshape(-1, 27), atol=1e-4)


def test_a_moving_object_shows_the_probe_grids_light(three, with_ball):
    result, path = with_ball
    grid, random = result.probe_grid(), np.random.default_rng(0)
    # At both sides of the wall, above the grid, and anywhere.
    places = [(0.94, 0.3, 1), (1.81, 0.3, 1), (1, 8, 1), *random.uniform(0.3, 2.7, (2, 3))]
    for place in (np.add(p, (0, 1.2 * (i > 2), 0)) for i, p in enumerate(places)):
        matrices = {"ball": placed(place, turn=random.uniform(0, 360))}
        found = ball_error(three.show(path, matrices, hide=["twin"]), grid, place, RED)
        assert found < 0.01
    # An environment map must add no diffuse light; it reflects a few percent.
    dim, bright = (three.show(path, matrices, hide=["twin"], sky=sky) for sky in (0, 1))
    assert (bright - dim)[away(place) < 0.7 * RADIUS].max() < 0.05


@pytest.mark.parametrize("skinned", [False, True])
def test_an_added_object_is_lit_in_a_scene_that_has_been_turned(three, with_ball, skinned):
    result, turn, place = with_ball[0], placed(turn=-30), np.array([0.4, 1.6, 1.0])
    matrices = {"root": turn, "guest": placed(place)}
    picture = three.show(three.save(result), matrices, add="guest", skinned=skinned)
    assert ball_error(picture, result.probe_grid(), place, turn=turn[:3, :3]) < 0.01


def test_a_moving_object_follows_the_layers(three, with_ball):
    result, place = with_ball[0], np.array([0.8, RADIUS, 1.5])
    picture = three.show(three.save(result), {"ball": placed(place)}, mix=NIGHT)
    assert ball_error(picture, result.compose(mix=NIGHT).probe_grid(), place, RED) < 0.02


def test_a_grid_without_layers_is_dimmed_with_them(three, with_ball):
    path, dim = three.save(with_ball[0]), {"day": 0.25, "rest": 0.25}
    before, found, after = path.read_bytes().partition(b'LMBAKE_probe_grid":{')
    path.write_bytes(before + found + after.replace(b'"layers"', b'"unused"', 1))
    full = three.show(path)
    assert error(three.show(path, mix=dim), full / 4) < 0.002


@pytest.mark.parametrize("target", ["hubs", "mx"])
def test_a_balls_glow_and_shadow_roll_with_it(three, with_ball, target):
    path = three.save(with_ball[0], target=target)
    empty = three.show(path, hide=["ball", "twin"])
    np.testing.assert_allclose(empty[X > 3.5].mean(0), GREY * np.array(SKY), rtol=0.05)
    rolled = np.eye(4)
    rolled[:3, :3] = np.array(LAID_FLAT)[:3, :3] @ placed(turn=40)[:3, :3]
    for place, other in ((HERE, THERE), (THERE, HERE)):
        picture = three.show(path, {"ball": placed(place) @ rolled}, hide=["twin"])
        ring = (away(place) > 1.05 * RADIUS) & (away(place) < 1.5 * RADIUS)
        red, green, _ = (picture / empty)[ring].mean(0)
        assert green < 0.85
        assert red > green + 0.05
        assert error(picture, empty, away(other) < RADIUS) < 0.015
        whole = three.bake(court({"ball": place}), size=256, sky=SKY, exclude=["ball"])
        baked = three.show(three.save(whole, target=target))
        near = FLOOR & (away(place) > 1.05 * RADIUS) & (away(place) < 4 * RADIUS)
        print(f"volume {error(picture, baked, near):.1%}, none {error(empty, baked, near):.1%}")
        assert error(picture, baked, near) < 0.3 * error(empty, baked, near)


def test_each_of_two_balls_has_its_own_volume_at_any_scale(three, with_ball):
    path = three.save(with_ball[0])
    big = {"twin": placed((THERE[0], 1.5 * RADIUS, THERE[2]), 1.5)}
    empty, one, other, both = (
        three.show(path, big, hide=names) for names in (["ball", "twin"], ["twin"], ["ball"], [])
    )
    floor = FLOOR & (away(HERE) > 1.05 * RADIUS) & (away(THERE) > 1.6 * RADIUS)
    assert error(both, one + other - empty, floor) < 1e-4
    ring = np.abs(away(THERE) - 2 * RADIUS) < 0.03
    # A ball on a floor hides (r / d)^3 of the sky from a point that is d from its middle.
    assert 1 - (other / empty)[ring & (Z > 2.3), 2].mean() == pytest.approx(0.6**3, rel=0.25)
