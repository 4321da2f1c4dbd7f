"""Every engine shows albedo x light, for every target and encoding that its loader reads."""

import json
import subprocess

import numpy as np
import pytest
import yard
from consumer import File
from engines import Engines, bundle
from yard import ALBEDO, BAKED, LIGHT, SHINY, UNBAKED, error

pytestmark = [pytest.mark.slow, pytest.mark.unsanitised]

ENGINES = ("three", "playcanvas", "babylon")
ENCODINGS = {
    "hubs": ("hdr", "png", "jpeg", "webp", "ktx2"),
    "mx": ("rgbm", "png", "jpeg", "ktx2"),
    "needle": ("rgbm", "png", "webp", "exr", "ktx2"),
    "combined": ("png", "jpeg", "webp", "ktx2"),
}
#: These store sRGB values, and decoding more than doubles the loss.
TOO_LOSSY = [("needle", "webp"), ("needle", "ktx2"), ("combined", "webp")]
MISSES = pytest.mark.xfail(reason="the encoder loses over 4%", raises=AssertionError)
CASES = [
    pytest.param(engine, target, encoding, marks=[MISSES] * ((target, encoding) in TOO_LOSSY))
    for engine in ENGINES
    for target, encodings in ENCODINGS.items()
    for encoding in encodings
    if target != "needle" or engine == "three"
]
#: Smooth surfaces seen from above reflect 4% of the sky; this is that over the darkest albedo.
REFLECTED = 0.045 / ALBEDO.min()


def tolerance(encoding):
    return 0.04 if encoding in ("jpeg", "webp", "ktx2") else 0.02


@pytest.fixture(scope="module")
def engines(browser, tmp_path_factory):
    engines = Engines(browser, tmp_path_factory.mktemp("engines"))
    yield engines
    engines.close()


def test_the_yard_would_show_a_flip_or_a_shared_lightmap():
    for wrong in (LIGHT[::-1], LIGHT[:, ::-1], np.roll(LIGHT, yard.PIXELS_A_METRE, 1)):
        assert error(ALBEDO * wrong) > 0.2
    within_tiles = LIGHT.reshape(yard.ROWS, -1, yard.WIDTH, 3)[:, ::-1].reshape(LIGHT.shape)
    assert error(ALBEDO * within_tiles) > 0.1


@pytest.mark.parametrize(("engine", "target", "encoding"), CASES)
def test_pixels_are_albedo_times_light(engines, engine, target, encoding):
    picture = engines.draw(engine, engines.baked(target, encoding))
    assert error(picture) < tolerance(encoding)
    assert picture[UNBAKED].max() < 0.005


@pytest.mark.parametrize("encoding", ENCODINGS["hubs"])
@pytest.mark.parametrize("quality", ["high", "medium", "low"])
def test_hubs_on_each_quality(engines, quality, encoding):
    picture = engines.draw("hubs", engines.baked("hubs", encoding), quality=quality)
    gain = np.where(SHINY & (quality == "low"), np.pi, 1)[..., None]
    assert error(picture, gain * ALBEDO * LIGHT) < tolerance(encoding)


@pytest.mark.parametrize("quality", ["high", "medium", "low"])
def test_unlit_materials_are_right_on_every_quality_of_hubs(engines, quality):
    path = yard.save(engines.folder / "unlit.glb", materials="unlit")
    assert error(engines.draw("hubs", path, quality=quality)) < 0.02


@pytest.mark.parametrize("target", ["hubs", "mx"])
@pytest.mark.parametrize("engine", ENGINES)
def test_what_live_light_adds(engines, engine, target):
    path, lit = engines.baked(target), SHINY if target == "hubs" else BAKED
    plain = engines.draw(engine, path)

    # The environment lights what has no lightmap, and is only reflected by the rest.
    added = (engines.draw(engine, path, sky=0.2) - plain) / (0.2 * ALBEDO)
    assert added[UNBAKED].mean() == pytest.approx(1, abs=REFLECTED)
    assert 0.02 < added[SHINY].mean() < REFLECTED
    assert 0 <= added[lit].mean() < REFLECTED
    assert not added[BAKED & ~lit].any()

    added = (engines.draw(engine, path, sun=0.3) - plain) / (0.3 / np.pi * ALBEDO)
    assert added[lit].mean() == pytest.approx(1, abs=REFLECTED)
    assert not added[BAKED & ~lit].any()


@pytest.mark.parametrize("engine", ENGINES)
def test_mx_reads_the_first_uv_set_where_there_is_no_second(engines, engine):
    root = json.loads(yard.save(path := engines.folder / "first.gltf", target="mx").read_text())
    for primitive in (each for mesh in root["meshes"] for each in mesh["primitives"]):
        attributes = primitive["attributes"]
        if root["materials"][primitive["material"]]["name"] != "textured":
            attributes["TEXCOORD_0"] = attributes.pop("TEXCOORD_1", attributes["TEXCOORD_0"])
    path.write_text(json.dumps(root))
    assert error(engines.draw(engine, path)) < 0.02


@pytest.mark.parametrize("engine", [*ENGINES, "hubs"])
def test_a_gltf_with_its_images_in_files(engines, engine):
    file = File(yard.save(path := engines.folder / "loose.gltf"))
    for index, image in enumerate(file.json["images"]):
        name = f"loose{index}.{'png' if 'png' in image.pop('mimeType') else 'hdr'}"
        path.with_name(name).write_bytes(file.view(image.pop("bufferView")))
        image["uri"] = name
    path.write_text(json.dumps(file.json))
    assert error(engines.draw(engine, path, quality="high")) < 0.02


@pytest.mark.parametrize("target", ["hubs", "mx"])
def test_three_materials_can_be_cloned(engines, target):
    assert error(engines.draw("three", engines.baked(target), clone=True)) < 0.02


@pytest.mark.parametrize("target", ["hubs", "mx", "needle"])
def test_the_files_own_environment_lights_what_has_no_lightmap(engines, target):
    # Upside down, it would give a third less.
    picture = engines.draw("three", engines.baked(target), panoramas=True)
    assert error(picture, ALBEDO * yard.ambient(), UNBAKED) < 0.1


@pytest.fixture(scope="module")
def transform(engines):
    script = engines.folder / "transform.mjs"
    bundle("transform.js", script, "--platform=node", "--external:@*", "--external:sharp")

    def run(path, steps):
        output = path.with_stem(f"{path.stem}-{steps.replace(',', '-')}")
        subprocess.run(["node", script, path, output, steps], check=True)
        return output

    return run


@pytest.mark.parametrize(
    ("target", "encoding", "steps"),
    [
        ("hubs", "hdr", "dedup,prune"),
        ("hubs", "hdr", "dedup,prune,webp"),
        ("hubs", "png", "prune,dedup,webp"),
        ("hubs", "ktx2", "dedup,prune"),
        ("mx", "rgbm", "dedup,prune,jpeg"),
        ("mx", "rgbm", "prune,dedup,webp"),
    ],
)
def test_gltf_transform_keeps_the_bake(engines, transform, gltf_errors, target, encoding, steps):
    path = engines.baked(target, encoding)
    output = transform(path, steps)
    assert gltf_errors(output) == []
    before, after = (engines.draw("three", each, panoramas=True) for each in (path, output))
    # Only the JPEG of the textured tile differs.
    assert error(after, before, BAKED | UNBAKED) < (0.02 if "jpeg" in steps else 1e-5)
    if target == "hubs":
        assert error(engines.draw("hubs", output, quality="high")) < tolerance(encoding)
    file = File(output)
    assert set(File(path).json["extensionsUsed"]) <= set(file.json["extensionsUsed"])
    if (encoding, steps) == ("hdr", "dedup,prune"):
        assert all("source" in texture for texture in file.json["textures"]), "Spoke needs it"
    if "webp" in steps and encoding != "hdr":
        assert {image["mimeType"] for image in file.json["images"]} - {"image/vnd.radiance"} == {
            "image/webp"
        }
