"""Light layers and directional maps in a saved file."""

import json
from pathlib import Path

import numpy as np
import pytest
from consumer import File, decode_image, third_room_rgbm
from props import Gltf, floor, image_file
from test_directional import tile

import lmbake
from lmbake.targets import extra_maps

NAME = "LMBAKE_extra_maps"
OPTIONS = {"size": 32, "density": 10, "layers": {"day": "sun"}, "directional": True}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    gltf = Gltf()
    slot = {"index": gltf.texture(image_file([[(160, 128, 250)]]))}
    gltf.node("tile", mesh=gltf.mesh(tile(), gltf.material(normalTexture=slot)))
    gltf.place(floor(1, x=3), gltf.material())
    gltf.light({"type": "directional"}, rotation=[-0.6, 0, 0, 0.8])
    gltf.light({"type": "point", "color": [1, 0.6, 0.3], "intensity": 9}, translation=[1, 2, 0])
    return lmbake.load(gltf.write(tmp_path_factory.mktemp("scene") / "scene.gltf"))


@pytest.fixture(scope="module")
def result(scene):
    return lmbake.bake(scene, **OPTIONS)


def maps_in(path):
    """The extension, and its layers and directional maps as in a result."""
    file = File(path)
    found = file.json["extensions"][NAME]

    def decoded(link):
        texture = file.json["textures"][link["index"]]
        extensions = texture.get("extensions", {})
        source = next((e for e in extensions.values() if "source" in e), texture)["source"]
        texels = decode_image(file.image(source))
        rgb = third_room_rgbm(texels) if "MX_texture_rgbm" in extensions else texels[..., :3]
        return rgb * link["intensity"]

    atlases = found["atlases"]
    layers = {
        layer["name"]: np.array([decoded(atlas["layers"][i]) for atlas in atlases])
        for i, layer in enumerate(found.get("layers", []))
    }
    thirds = [np.split(decoded(a["directional"]), 3) for a in atlases if "directional" in a]
    return found, layers, np.swapaxes(thirds, 0, 1) if thirds else None


def error(found, wanted):
    return np.abs(found - wanted).mean() / wanted.mean()


def assert_holds(path, result, tolerance):
    found, layers, directional = maps_in(path)
    assert list(layers) == ["day", "rest"]
    assert len(found["atlases"]) == 2
    for name, layer in layers.items():
        assert error(layer, result.layers[name]) < tolerance
    means = [layer.mean((0, 1, 2)) for layer in result.layers.values()]
    np.testing.assert_allclose([each["mean"] for each in found["layers"]], means, tolerance)
    assert error(directional, result.directional) < tolerance


@pytest.mark.parametrize(
    ("target", "encoding", "tolerance"),
    [
        ("hubs", "hdr", 0.005), ("hubs", "png", 0.005), ("hubs", "jpeg", 0.03),
        ("mx", "rgbm", 0.005), ("mx", "ktx2", 0.03), ("needle", "rgbm", 0.005),
        ("needle", "exr", 0.005),
    ],
)  # fmt: skip
def test_every_target_holds_the_maps(result, tmp_path, gltf_errors, target, encoding, tolerance):
    result.save(path := tmp_path / "out.glb", target=target, encoding=encoding)
    assert_holds(path, result, tolerance)
    assert gltf_errors(path) == []
    assert NAME in File(path).json["extensionsUsed"]
    assert NAME not in File(path).json.get("extensionsRequired", [])


def test_hubs_and_spoke_get_what_they_would_without_them(result, tmp_path):
    result.save(tmp_path / "full.glb", materials="lit")
    result.save(tmp_path / "flat.glb", materials="lit", flat=True)
    full, flat = File(tmp_path / "full.glb").json, File(tmp_path / "flat.glb").json
    assert NAME not in json.dumps(flat)
    assert (full["materials"], full["meshes"]) == (flat["materials"], flat["meshes"])
    assert full["textures"][: len(flat["textures"])] == flat["textures"]
    assert all("source" in texture for texture in full["textures"])
    assert "extensionsRequired" not in full
    shown = {each["extensions"]["MOZ_lightmap"]["index"] for each in full["materials"]}
    assert {atlas["lightmap"]["index"] for atlas in full["extensions"][NAME]["atlases"]} == shown


def test_it_has_what_its_schema_requires_and_nothing_else(result, tmp_path):
    schema = json.loads(
        (Path(__file__).parents[1] / f"docs/schemas/glTF.{NAME}.schema.json").read_text()
    )

    def check(value, rule):
        rule = schema["$defs"][rule["$ref"].split("/")[-1]] if "$ref" in rule else rule
        if isinstance(value, dict):
            assert set(rule["required"]) <= value.keys() <= rule["properties"].keys()
            for key, inner in value.items():
                check(inner, rule["properties"][key])
        for item in value if isinstance(value, list) else ():
            check(item, rule["items"])

    result.save(tmp_path / "out.glb")
    check(maps_in(tmp_path / "out.glb")[0], schema)


def test_a_mix_is_noted_and_leaves_the_maps_at_full_strength(result, tmp_path):
    result.compose(mix={"day": 0, "rest": (1, 0, 0)}).save(path := tmp_path / "night.glb")
    assert [each["color"] for each in maps_in(path)[0]["layers"]] == [[0, 0, 0], [1, 0, 0]]
    assert_holds(path, result, 0.005)


def test_layers_hold_the_bumps_that_no_shader_will_add(scene, tmp_path):
    bumped = lmbake.bake(scene, **OPTIONS | {"directional": False, "bump": True})
    bumped.save(path := tmp_path / "out.glb")
    _, layers, directional = maps_in(path)
    assert directional is None
    assert error(sum(layers.values()), bumped.lightmap) < 0.005
    assert error(sum(bumped.layers.values()), bumped.lightmap) > 0.01


def test_what_cannot_be_saved_is_said(result, tmp_path, monkeypatch):
    path = tmp_path / "out.glb"
    curved = result.compose(shadow_contrast=1)
    curved.save(path)
    assert "not layers mixed at run time" in str(curved.summary)
    curved.save(path, target="combined")
    assert "holds no layers" in str(curved.summary)
    assert NAME not in json.dumps(File(path).json)
    monkeypatch.setattr(extra_maps, "MAX_IMAGE_SIDE", 95)
    curved.save(path)
    assert "--size of 31 or less" in str(curved.summary)
    assert maps_in(path)[2] is None


def test_baking_again_leaves_one_set_or_none(result, tmp_path, gltf_errors):
    result.save(first := tmp_path / "first.glb")
    result.save(flat := tmp_path / "flat.glb", flat=True)
    again = lmbake.bake(lmbake.load(first), **OPTIONS, exposure=1, uv="new")
    for options, like in (({}, first), ({"flat": True}, flat)):
        again.save(path := tmp_path / "again.glb", **options)
        assert gltf_errors(path) == []
        assert len(File(path).json["images"]) == len(File(like).json["images"])
        assert (NAME in json.dumps(File(path).json)) == (not options)
    again.save(path)
    assert_holds(path, again, 0.005)


def test_converting_carries_them_over(result, tmp_path, gltf_errors):
    result.compose(mix={"day": 0.5}).save(path := tmp_path / "out.glb")
    count = len(File(path).json["images"])
    for target in ("mx", "needle", "hubs"):
        lmbake.convert(path, path, target=target)
        assert_holds(path, result, 0.01)
        assert gltf_errors(path) == []
    assert len(File(path).json["images"]) == count
    assert maps_in(path)[0]["layers"][0]["color"] == [0.5] * 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda found: found.update(version=2), "newer lmbake"),
        (lambda found: found.update(atlases=3), "atlases must be a list"),
        (lambda found: found["atlases"][0]["layers"][0].update(index=99), "out of range"),
        (lambda found: found["atlases"][1].pop("layers"), None),
        (lambda found: found["atlases"].pop(), None),
    ],
)
def test_converting_names_what_is_wrong_with_them(result, tmp_path, change, message):
    result.save(path := tmp_path / "out.gltf")
    root = json.loads(path.read_text())
    change(root["extensions"][NAME])
    path.write_text(json.dumps(root))
    if message:
        with pytest.raises(lmbake.BakeError, match=message):
            lmbake.convert(path, path, target="mx")
    else:
        assert "is left out" in str(lmbake.convert(path, path, target="mx"))
        assert NAME not in path.read_text()
