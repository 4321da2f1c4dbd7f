"""Every engine shows albedo x light, for every target and encoding that its loader reads."""

import json
import subprocess

import numpy as np
import pytest
import yard
from consumer import File
from engines import Engines, bundle
from props import SHARED, Gltf, floor, image_file, needs_shared, solid, sunlit_floor
from yard import ALBEDO, BAKED, LIGHT, SHINY, UNBAKED, error

import lmbake
from lmbake import Mesh

pytestmark = [pytest.mark.slow, pytest.mark.unsanitised]

ENGINES = ("three", "playcanvas", "babylon")
ENCODINGS = {
    "hubs": ("hdr", "png", "jpeg", "webp", "ktx2"),
    "mx": ("rgbm", "png", "jpeg", "ktx2"),
    "needle": ("rgbm", "png", "webp", "exr", "ktx2"),
    "combined": ("png", "jpeg", "webp", "ktx2"),
}
#: It stores sRGB values, and decoding more than doubles the loss.
TOO_LOSSY = [("needle", "ktx2")]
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


@pytest.fixture(scope="module")
def sampler(engines):
    """A bake of a tile for each feature of materials and meshes, and the picture it should give."""
    gltf, tile, expected = Gltf(), floor(yard.HALF).mesh, np.full(ALBEDO.shape, np.nan)
    places = iter(np.ndindex(yard.COLUMNS, yard.ROWS))
    white, light = (1, 1, 1), np.array([0.9, 0.7, 0.5])
    halves = gltf.texture(image_file(np.repeat([[(255,) * 4, (188, 255, 188, 255)]], 8, 1)))

    def place(color):
        column, row = next(places)
        expected[yard.inside((column, row))] = color
        return [column + 0.5, 0, row + 0.5]

    def add(color, material, mesh=tile, **attributes):
        gltf.node("", mesh=gltf.mesh(mesh, material, **attributes), translation=place(color))

    add(0.5 * light, gltf.material(white), COLOR_0=np.full((4, 3), 0.5))
    add(0.5 * light, gltf.material(white, {"metallicFactor": 0.5}))
    add(0.5 * light + 0.25, gltf.material((0.5,) * 3, emissiveFactor=[0.25] * 3))
    add(0.8 * light, gltf.material(), NORMAL=None)
    add(0.8 * light, gltf.material(alphaMode="MASK"))
    add(0.8 * light, gltf.material(alphaMode="BLEND", doubleSided=True))
    add(0.8 * light, gltf.material(extensions={"KHR_materials_ior": {"ior": 1.4}}))
    coated = {"KHR_materials_clearcoat": {"clearcoatFactor": 0}}
    add(0.8 * light, gltf.material(extensions=coated))
    flat = gltf.texture(image_file([[(128, 128, 255)]]))
    add(0.8 * light, gltf.material(normalTexture={"index": flat}))
    moved = {"KHR_texture_transform": {"offset": [0.7, 0], "scale": [0.1, 1]}}
    textured = {"baseColorTexture": {"index": halves, "extensions": moved}}
    add(yard.linear(np.array([188, 255, 188]) / 255) * light, gltf.material(white, textured))
    # Instances of a mesh of two primitives.
    parts = [Mesh(tile.positions, tile.triangles[i : i + 1]) for i in (0, 1)]
    first, second = (gltf.mesh(part, gltf.material()) for part in parts)
    gltf.json["meshes"][first]["primitives"] += gltf.json["meshes"][second]["primitives"]
    moves = {"TRANSLATION": gltf.accessor([place(0.8 * light) for _ in range(2)])}
    gltf.node("", mesh=first, extensions={"EXT_mesh_gpu_instancing": {"attributes": moves}})
    scene = lmbake.load(gltf.write(engines.folder / "sampler.gltf"))
    return lmbake.bake(scene, size=64, sky=tuple(light), bounces=0), expected


@pytest.mark.parametrize("target", ["hubs", "mx"])
@pytest.mark.parametrize("engine", ENGINES)
def test_materials_keep_their_features(engines, sampler, engine, target):
    result, expected = sampler
    result.save(path := engines.folder / f"sampler-{target}.glb", target=target)
    picture = engines.draw(engine, path)
    errors = {
        place: error(picture, expected, yard.inside(place))
        for place in np.ndindex(yard.COLUMNS, yard.ROWS)
    }
    assert {place: found for place, found in errors.items() if not found < 0.02} == {}


@pytest.mark.parametrize("engine", ENGINES)
def test_a_damaged_lightmap_fails_the_load(engines, engine):
    data = engines.baked("hubs").read_bytes()
    (path := engines.folder / "damaged.glb").write_bytes(data.replace(b"-Y 64 +X", b"-Y 99 +X"))
    with pytest.raises(Exception, match=r"cannot read (the lightmap|a Radiance image)"):
        engines.draw(engine, path)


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
        output = path.with_name(f"{path.stem}-{steps.replace(',', '-')}.glb")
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


def test_texture_compression_can_spare_the_lightmap(engines, transform):
    file = File(transform(engines.baked("hubs"), "spare"))
    assert [image["mimeType"] for image in file.json["images"]].count("image/webp") == 1
    assert all("source" in file.json["textures"][s.lightmap["index"]] for s in file.named())


def test_links_in_hubs_components_follow_what_they_point_to(engines, transform):
    gltf = sunlit_floor()
    gltf.node("pruned")
    gltf.material((0, 0, 1), name="pruned")
    links = {
        "nodes": {"__mhc_link_type": "node", "index": gltf.node("linked")},
        "materials": {
            "__mhc_link_type": "material",
            "index": gltf.material((1, 0, 0), name="linked"),
        },
    }
    gltf.node("holder", hubs={"component": links})
    root = File(transform(gltf.write(engines.folder / "links.gltf"), "prune")).json
    found = root["nodes"][-1]["extensions"]["MOZ_hubs_components"]["component"]
    for kind, link in links.items():
        assert found[kind]["index"] == link["index"] - 1
        assert root[kind][found[kind]["index"]]["name"] == "linked"
    assert root["extensions"]["MOZ_hubs_components"] == {"version": 4}


def test_gltf_transform_keeps_probes_volumes_and_extra_maps(engines, transform, gltf_errors):
    gltf = sunlit_floor()
    gltf.place(solid((0, 0.2, 0), (0.4, 0.6, 0.4), name="ball"), gltf.material((1, 0, 0)))
    scene = lmbake.load(gltf.write(engines.folder / "moving.gltf"))
    options = {"volume": ["ball"], "probe_spacing": 2, "directional": True, "target": "mx"}
    result = lmbake.bake(scene, size=32, quality="draft", **options)
    result.save(path := engines.folder / "moving.glb")
    output = transform(path, "dedup,prune")
    assert gltf_errors(output) == []

    def contents(file):
        root = file.json
        [ball] = [node for node in root["nodes"] if node.get("name") == "ball"]
        grid = root["scenes"][0]["extensions"]["LMBAKE_probe_grid"]
        for found in (grid, ball["extensions"]["LMBAKE_light_volume"]):
            accessors = found["accessors"].items()
            yield found | {"accessors": {k: file.accessor(i).tolist() for k, i in accessors}}
        [atlas] = root["extensions"]["LMBAKE_extra_maps"]["atlases"]
        lightmap = root["nodes"][0]["extensions"]["MX_lightmap"]["lightMapTexture"]
        assert atlas["lightmap"]["index"] == lightmap["index"]
        texture = root["textures"][atlas["directional"]["index"]]
        yield file.image(texture.get("extensions", {}).get("MOZ_texture_rgbe", texture)["source"])

    assert list(contents(File(output))) == list(contents(File(path)))


@needs_shared
def test_the_engines_agree_on_third_rooms_own_file(engines, transform):
    path = engines.folder / "thirdroom.glb"
    path.symlink_to(SHARED / "scenes/thirdroom-mx-lightmap/light-example.glb")
    # Without its live sun, which PlayCanvas leaves switched off.
    expected = engines.draw("three", transform(path, "dark"))
    pruned = transform(path, "dark,dedup,prune")
    assert expected.min() > 0.05
    for engine in ENGINES:
        assert error(engines.draw(engine, pruned), expected) < 0.02
