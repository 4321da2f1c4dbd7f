"""What `probes`, `volume` and `vertex_lit` write, read as docs/moving.md tells an engine to."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from props import UP, Gltf, floor, placed, room, solid, sun

import lmbake
from lmbake import Material, Object, PointLight
from lmbake.shapes import box, sphere

GRID, VOLUME, HUBS = "LMBAKE_probe_grid", "LMBAKE_light_volume", "MOZ_hubs_components"
SCHEMAS = Path(__file__).parents[1] / "docs/schemas"
BALL = sphere((0, 0, 0), 0.25, Material((0.8, 0.05, 0.05)), 12)


def extension(file, holder, name):
    """Its fields, checked against the schema, with its accessors' values among them."""
    found = holder["extensions"][name]
    jsonschema.validate(found, json.loads(next(SCHEMAS.glob(f"*.{name}.*")).read_text()))
    assert name in file.json["extensionsUsed"]
    return found | {key: file.accessor(index) for key, index in found["accessors"].items()}


def grid_harmonics(grid, position, key="harmonics", layer=0):
    counts, spacing, starts = np.array(grid["counts"]), grid["spacing"], grid["starts"][:, 0]
    q = np.clip(np.subtract(position, grid["origin"]), 0, (counts - 1) * spacing)
    cell = np.minimum(q // spacing, counts - 2).astype(int)
    f, strides = q / spacing - cell, np.array([1, counts[0], counts[0] * counts[1]])
    shares = {(cell + c) @ strides: np.where(c, f, 1 - f).prod() for c in np.ndindex(2, 2, 2)}
    for k in np.flatnonzero(grid.get("spares", np.zeros(0)) == cell @ strides):
        shares[counts.prod() + k] = 0
    weights = np.zeros(len(starts) - 1)
    for i, share in shares.items():
        walls = range(starts[i], starts[i + 1])
        each = (
            max(grid["floors"][j, 0], grid["planes"][j] @ [*q, 1] / grid["fade"]) for j in walls
        )
        weights[i] = min([1, *each]) * (0.001 + share)
    values = grid[key].reshape(-1, len(weights), 9, 3)[layer]
    return np.tensordot(weights, values, 1) / weights.sum()


def evaluate(h, direction, bands):
    x, y, z = direction / np.linalg.norm(direction)
    first = 0.488603 * (y * h[1] + z * h[2] + x * h[3])
    second = 1.092548 * (x * y * h[4] + y * z * h[5] + x * z * h[7])
    second += 0.315392 * (3 * z * z - 1) * h[6] + 0.546274 * (x * x - y * y) * h[8]
    return np.maximum(0.282095 * h[0] + bands[0] * first + bands[1] * second, 0)


def light(h, normal):
    return evaluate(h, np.array(normal), (2 / 3, 1 / 4))


def volume_change(volume, h, matrix, point, normal):
    matrix = matrix @ np.diag([*1 / np.array(volume["scale"]), 1]) @ placed(volume["center"])
    radiance = []
    for part in volume["parts"]:
        m = np.linalg.norm(part["normal"])
        lit = m * light(h, matrix[:3, :3] @ part["normal"]) + (1 - m) * 0.282095 * h[0]
        radiance.append(part["emission"] + part["color"] * lit)
    back, knee, reach, side = np.linalg.inv(matrix), *map(volume.get, ("knee", "reach", "side"))
    p, n = (back @ [*point, 1])[:3], back[:3, :3] @ normal
    place = (p / (abs(p) + knee) * (reach + knee) / reach + 1) / 2 * (side - 1)
    tents = (1 - abs(place[:, None] - np.arange(side))).clip(0)
    factors = np.einsum(
        "x,y,z,zyxpk->pk", *tents, volume["transfer"].reshape(side, side, side, -1, 3)
    )
    shares = factors @ n / np.linalg.norm(n)
    behind = evaluate(h, matrix[:3, :3] @ factors.sum(0), (1, 1))
    near = np.clip(4 - 4 * np.linalg.norm(p) / reach, 0, 1)
    return near * ((shares @ radiance).clip(0) - max(shares.sum(), 0) * behind)


def node_named(file, name):
    return next(node for node in file.json["nodes"] if node.get("name") == name)


def reflection_probes(file):
    found = (node.get("extensions", {}).get(HUBS, {}) for node in file.json["nodes"])
    return [
        (node, each["reflection-probe"])
        for node, each in zip(file.json["nodes"], found, strict=True)
        if "reflection-probe" in each
    ]


def two_rooms():
    """A red room and a blue one, with a door between them."""
    walls = [
        ((0, 0, -2), (0.1, 3, -0.4)),
        ((0, 0, 0.4), (0.1, 3, 2)),
        ((0, 2, -0.4), (0.1, 3, 0.4)),
    ]
    objects = [room((-4, 0, -2), (3, 3, 2)), solid((-3, 0, -1.9), (-1, 0.8, -1))]
    lamps = [PointLight((-2, 2.5, 0), color=(9, 1, 1)), PointLight((1.5, 2.5, 0), color=(1, 1, 9))]
    return objects + [solid(*corners) for corners in walls], lamps


def test_an_engine_finds_in_the_file_the_light_of_the_grid(baked, gltf_errors):
    # The passage is too narrow to hold a point of the grid.
    objects = [room(), room((2.1, 0, -2), (2.3, 3, 2)), room((2.4, 0, -2), (4, 3, 2))]
    file = baked(objects, PointLight((1, 2, 0)), sky=(1, 2, 3), size=64, probes=True)
    assert not gltf_errors(file.path)
    stored, grid = extension(file, file.json["scenes"][0], GRID), file.result.probe_grid()
    for place in np.random.default_rng(0).uniform((-4, -2, -4), (5, 5, 4), (50, 3)):
        found = light(grid_harmonics(stored, place), place)
        np.testing.assert_allclose(found, grid.light(place, place), atol=1e-4)
    for place in np.linspace((2.2, 0.1, -1.9), (2.2, 2.9, 1.9), 9):
        assert light(grid_harmonics(stored, place), UP).max() < 1e-3


def test_the_grid_has_each_light_layer(baked):
    options = {"sky": (1, 1, 1), "size": 32, "layers": {"sun": "sun"}, "mix": {"sun": 0.5}}
    file = baked([floor()], sun(intensity=np.pi), probes=True, **options)
    stored = extension(file, file.json["scenes"][0], GRID)
    sunlight, rest = (grid_harmonics(stored, UP, "layers", layer) for layer in (0, 1))
    np.testing.assert_allclose(light(rest, UP), 1, rtol=0.03)
    np.testing.assert_allclose(0.5 * sunlight + rest, grid_harmonics(stored, UP), atol=0.01)


@pytest.mark.slow
def test_an_engine_removes_most_of_the_error_with_the_stored_volume(baked, gltf_errors):
    transform = placed((0.2, 0.5, 0), 2, 70)
    ball = Object(BALL, transform, name="ball")
    options = {"sky": (1, 1, 1), "size": 128}
    file = baked([floor(3), ball], volume="ball", **options)
    assert not gltf_errors(file.path)
    volume = extension(file, node_named(file, "ball"), VOLUME)
    h = grid_harmonics(extension(file, file.json["scenes"][0], GRID), transform[:3, 3])
    points = np.random.default_rng(0).uniform((-2, 0, -2), (2, 0, 2), (300, 3))
    full = baked([floor(3), ball], exclude="ball", **options)
    wanted = (full.irradiance(points) - file.irradiance(points)) / np.pi
    found = np.array([volume_change(volume, h, transform, point, UP) for point in points])
    assert np.linalg.norm(found - wanted) < 0.3 * np.linalg.norm(wanted)


@pytest.mark.slow
def test_copies_share_a_volume_and_what_is_baked_in_gets_none(baked, tmp_path):
    balls = [Object(BALL, placed((x, 1, 0)), name=f"ball {x}") for x in (0, 1)]
    file = baked([floor(), *balls], volume="ball*", size=32)
    first, second = (node_named(file, ball.name)["extensions"][VOLUME] for ball in balls)
    assert first == second
    file.result.save(tmp_path / "late.glb", volume=["floor", "chair"])
    warnings = " ".join(file.result.summary.warnings)
    assert "baked in; give volume to the bake: floor" in warnings.replace("'", "")
    assert "No object matches the pattern 'chair'" in warnings


def test_hubs_gets_a_reflection_probe_for_each_room(baked, gltf_errors):
    objects, lamps = two_rooms()
    file = baked(objects, *lamps, size=64, probes=True)
    assert not gltf_errors(file.path)
    probes = sorted(reflection_probes(file), key=lambda each: each[0]["translation"])
    boxes = [((-4, 0, -2), (0, 3, 2)), ((0.1, 0, -2), (3, 3, 2))]
    for (node, probe), (low, high), channel in zip(probes, boxes, (0, 2), strict=True):
        half = probe["size"] * np.array(node["scale"])
        np.testing.assert_allclose(
            [node["translation"] - half, node["translation"] + half], [low, high], atol=0.01
        )
        color = file.texture(probe["envMapTexture"]["index"]).mean((0, 1))
        assert color[channel] > 2 * color[2 - channel]


def test_no_reflection_probe_is_added_outdoors_or_beside_the_artists_own(baked, tmp_path):
    assert not reflection_probes(
        baked([floor(), solid((0, 0, 0), (1, 1, 1))], size=32, probes=True)
    )
    gltf = Gltf()
    gltf.place(room(), gltf.material())
    gltf.node("mine", hubs={"reflection-probe": {"size": 2}})
    file = baked(gltf.write(tmp_path / "own.gltf"), size=32, probes=True)
    assert [node["name"] for node, _ in reflection_probes(file)] == ["mine"]


def props_file(path):
    """Two copies of a prop with colours of its own: one in the sun, and one in the shade."""
    gltf = Gltf()
    wood = gltf.material((0.5, 0.25, 0.1))
    gltf.place(floor(4), wood)
    gltf.place(solid((1, 2, -1), (3, 2.1, 1), name="roof"), wood)
    cube = box((-0.2, 0, -0.2), (0.2, 0.4, 0.2))
    mesh = gltf.mesh(cube, wood, COLOR_0=np.tile([1, 0.5, 1], (len(cube.positions), 1)))
    gltf.node("prop sunny", mesh=mesh, translation=[-2, 0, 0])
    gltf.node("prop shady", mesh=mesh, translation=[2, 0, 0])
    gltf.node("still", mesh=mesh, translation=[0, 0, 2])
    gltf.place(solid((0, 0, -2), (0.3, 0.3, -1.7), name="prop bare"))
    gltf.light({"type": "directional", "intensity": 1.5 * np.pi})
    return gltf.write(path)


def shown(file, name):
    """The colour that any viewer shows at an object's vertices, and their normals."""
    (surface,) = file.named(name)
    assert "KHR_materials_unlit" in surface.material["extensions"]
    assert not surface.lightmap
    colors, normals = (
        file.accessor(surface.primitive["attributes"][k]) for k in ("COLOR_0", "NORMAL")
    )
    return (colors * surface.material["pbrMetallicRoughness"]["baseColorFactor"])[:, :3], normals


def test_vertex_lit_props_show_their_colour_times_their_own_light(baked, gltf_errors, tmp_path):
    file = baked(props_file(tmp_path / "props.gltf"), size=64, vertex_lit="prop*", sky=(0, 0, 0))
    assert not gltf_errors(file.path)
    colors, normals = shown(file, "prop sunny")
    top = normals[:, 1] > 0
    # The light is above 1, and yet nothing is clipped.
    np.testing.assert_allclose(colors[top], [1.5 * np.array([0.5, 0.125, 0.1])] * 4, rtol=0.02)
    assert shown(file, "prop shady")[0][top].max() < 0.1
    assert file.named("still")[0].lightmap
    assert any("clipped" in note and "prop bare" in note for note in file.summary.notes)


def test_glowing_props_keep_their_material(baked):
    lamp = solid((0, 0, 0), (1, 1, 1), Material(emission=(1, 1, 1)), "lamp")
    file = baked([floor(), lamp], size=32, vertex_lit="lamp")
    assert "COLOR_0" not in file.named("lamp")[0].primitive["attributes"]
    assert "Not vertex-lit" in file.summary.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["hubs", "mx", "needle", "combined"])
def test_baking_again_gives_the_same_light_and_no_second_set(baked, gltf_errors, target):
    objects, lamps = two_rooms()
    crate = box((0, 0, 0), (0.3, 0.3, 0.3), Material((0.5, 0.4, 0.1)))
    objects += [Object(crate, placed((x, 0, 1)), name=f"crate {x}") for x in (-2, 1)]
    objects.append(Object(BALL, placed((1, 1, 0)), name="ball"))
    options = {"size": 128, "target": target, "texture_size": 128}
    more = {"probes": True, "volume": "ball", "vertex_lit": "crate*"}
    first = baked(objects, *lamps, **options, **more)
    second = baked(first.path, **options, **more)
    third = baked(second.path, **options, **more)
    assert not gltf_errors(third.path)
    for kind in ("nodes", "meshes", "materials", "textures", "images", "accessors", "bufferViews"):
        assert len(first.json[kind]) == len(second.json[kind]) == len(third.json[kind]), kind
    np.testing.assert_allclose(shown(third, "crate 1")[0], shown(first, "crate 1")[0], atol=0.02)
    found, wanted = (
        grid_harmonics(extension(file, file.json["scenes"][0], GRID), (1, 1, 0))
        for file in (third, first)
    )
    np.testing.assert_allclose(found, wanted, atol=0.01 * wanted.max())

    plain = baked(third.path, **options)
    assert not gltf_errors(plain.path)
    assert not {GRID, VOLUME} & set(plain.json["extensionsUsed"])
    assert not reflection_probes(plain)
    assert all(item.mesh.colors is None for item in lmbake.load(third.path).objects)
