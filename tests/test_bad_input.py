"""Bad input gets one message that names the cause."""

import copy
import json
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from props import floor, image_file, sunlit_floor

import lmbake
from lmbake import BakeError, Material, Mesh, Object, PointLight, Scene, Sun, Texture

POINTS, TRIANGLE = np.eye(3), [(0, 1, 2)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Mesh(np.zeros((3, 2)), TRIANGLE), r"positions must have shape \(n, 3\)"),
        (lambda: Mesh(POINTS * np.nan, TRIANGLE, name="Bad"), "'Bad': positions holds NaN"),
        (lambda: Mesh([("a", "b", "c")], TRIANGLE), "must hold numbers"),
        (lambda: Mesh([(0, 0, 0), (0,)], TRIANGLE), "different lengths"),
        (lambda: Mesh(POINTS, [(0, 1, 3)]), "index 3, out of range"),
        (lambda: Mesh(POINTS, [(0, 1, -1)]), "index -1"),
        (lambda: Mesh(POINTS, [(0, 1, 2**32 + 2)]), "out of range"),
        (lambda: Mesh(POINTS, [(0.0, 1.0, 2.0)]), "must hold integers"),
        (lambda: Mesh(POINTS, TRIANGLE, normals=POINTS[:2]), "normals must have shape"),
        (lambda: Mesh(POINTS, TRIANGLE, material_ids=[1]), "material_ids"),
        (lambda: Mesh(POINTS, TRIANGLE, "red"), "must be a Material"),
        (lambda: Material((1, -1, 1)), "color holds -1"),
        (lambda: Material(alpha_mode="clip"), "alpha_mode"),
        (lambda: Texture(np.zeros((2, 2, 3))), "uint8"),
        (lambda: Object(floor().mesh, np.eye(3)), "transform must have shape"),
        (lambda: Object(floor().mesh, texel_scale=0), "texel_scale"),
        (lambda: Sun((0, 0, 0)), "direction must not be zero"),
        (lambda: PointLight(intensity=np.inf), "intensity holds inf"),
        (lambda: Scene([floor()], sky=(1, 1)), "sky must have shape"),
        (lambda: Scene([POINTS]), "must be an? Object"),
        (lambda: lmbake.bake(Scene()), "no triangles"),
        (lambda: lmbake.bake(Scene([Mesh(POINTS * 0, TRIANGLE)])), "any area"),
        (lambda: lmbake.bake(Scene([floor()]), exclude="*"), "excluded"),
        (
            lambda: lmbake.bake(Scene([floor()]), size=9000),
            "size must be a whole number from 16 to 8192",
        ),
        (lambda: lmbake.bake(Scene([floor()]), rays=1.5), "rays"),
        (lambda: lmbake.bake(Scene([floor()]), blur_direct=np.nan), "blur_direct"),
        (lambda: lmbake.bake(Scene([floor()]), sky="missing.hdr"), "missing.hdr"),
        (lambda: lmbake.bake(Scene([floor()])).save("out.obj"), r"\.glb or \.gltf"),
    ],
)
def test_arrays_and_options(make, message):
    with pytest.raises(BakeError, match=message):
        make()


def test_an_unknown_option():
    with pytest.raises(TypeError, match="'raise'"):
        lmbake.bake(Scene([floor()]), **{"raise": 1})


def rich_document():
    gltf = sunlit_floor()
    slot = {"index": gltf.texture(image_file(np.full((2, 2, 4), 200)))}
    slot["extensions"] = {"KHR_texture_transform": {"scale": [2, 2], "rotation": 1}}
    material = gltf.material(
        pbr={"baseColorTexture": slot},
        occlusionTexture={"index": 0},
        alphaMode="MASK",
        doubleSided=True,
        emissiveFactor=[1, 0, 0],
    )
    mesh = gltf.mesh(floor(0.5, 1), material, TEXCOORD_1=floor().mesh.uv, COLOR_0=np.ones((4, 3)))
    instances = {
        "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": gltf.accessor(np.eye(3))}}
    }
    child = gltf.node(
        "child", top=False, mesh=mesh, matrix=np.eye(4).ravel().tolist(), extensions=instances
    )
    gltf.node(
        "parent",
        {"spot-light": {"color": "#ffffff", "range": 3}, "hemisphere-light": {}},
        children=[child],
        scale=[1, 2, 1],
    )
    gltf.animate(gltf.node("moving", mesh=mesh, extras={"lmbake_texel_scale": 2}))
    changes = [{"path": ["extensions", "KHR_materials_unlit"]}]
    gltf.json["materials"][0]["extras"] = {
        "lmbake": {"version": 1, "changes": changes, "copy": True}
    }
    sparse = {
        "count": 1,
        "indices": {"bufferView": 2, "componentType": 5125},
        "values": {"bufferView": 0},
    }
    gltf.json["accessors"][0]["sparse"] = sparse
    return gltf.finished()


RICH = rich_document()


def paths(value, path=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield (*path, key)
        yield from paths(value[key], (*path, key))


def mutated(*changes):
    document = copy.deepcopy(RICH)
    for path, value in changes:
        holder = document
        for key in path[:-1]:
            holder = holder[key]
        if value is ...:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
    return document


def chain(depth):
    return [{"children": [i + 1]} for i in range(depth)] + [{"mesh": 0}]


def wide_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 1, 8, 2, 0, 0, 0)
    png = image_file([[(0, 0, 0)]])
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([(("asset", "version"), "1.0")], "glTF 1.0"),
        ([(("nodes", 2, "children"), [3])], "cycle"),
        ([(("nodes", 0, "children"), [0])], "cycle"),
        ([(("nodes",), chain(3000))], "depth of nodes"),
        ([(("nodes", 0, "mesh"), 7)], r"nodes\[0\].mesh is 7, out of range"),
        ([(("nodes", 3, "scale"), [1, float("nan"), 1])], r"nodes\[3\].scale"),
        ([(("accessors", 0, "count"), 10**8)], r"meshes\[0\].*100,000,000 vertices"),
        ([(("accessors", 0, "count"), 3)], "index 3, out of range"),
        ([(("accessors", 2, "count"), 10**12)], "triangles.* past the limit"),
        ([(("bufferViews", 0, "byteOffset"), 10**9)], r"bufferViews\[0\] runs past"),
        ([(("buffers", 0, "uri"), ...)], r"buffers\[0\] is missing"),
        ([(("buffers", 0, "uri"), "gone.bin")], "gone.bin"),
        ([(("buffers", 0, "uri"), "secret.txt")], "cut off"),
        ([(("buffers", 0, "uri"), "../outside.bin")], "outside the scene's folder"),
        ([(("buffers", 0, "uri"), "link.bin")], "outside the scene's folder"),
        ([(("buffers", 0, "uri"), "https://scene.invalid/a.bin")], "only files beside the scene"),
        ([(("images", 0), {"uri": "secret.txt"})], "not an image"),
        ([(("images", 0), {"uri": "wide.png"})], "20,000 is past the limit"),
        ([(("images", 0), {"bufferView": 0})], r"images\[0\]"),
    ],
)
def test_documents(tmp_path, changes, message):
    (folder := tmp_path / "scene").mkdir()
    (folder / "secret.txt").write_text("secret")
    (folder / "wide.png").write_bytes(wide_png())
    (tmp_path / "outside.bin").write_bytes(bytes(10_000))
    (folder / "link.bin").symlink_to(tmp_path / "outside.bin")
    (path := folder / "bad.gltf").write_text(json.dumps(mutated(*changes)))
    with pytest.raises(BakeError, match=rf"bad\.gltf: .*{message}"):
        lmbake.load(path)


def test_a_glb_cut_off_anywhere(baked, tmp_path):
    data = baked([floor()], size=16).path.read_bytes()
    for length in (0, 3, 11, 19, 100, len(data) // 2, len(data) - 1):
        (path := tmp_path / "cut.glb").write_bytes(data[:length])
        with pytest.raises(BakeError, match=r"cut off|not a glTF"):
            lmbake.load(path)


VALUES = [
    ...,
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    5,
    5121,
    0.5,
    1e30,
    1e200,
    10**400,
    2**31,
    "",
    "VEC4",
    "x",
    [],
    [0],
    [[]],
    {},
    {"index": 0},
]


@pytest.mark.slow
@settings(max_examples=700)
@given(st.sampled_from(list(paths(RICH))), st.sampled_from(VALUES))
def test_any_mutated_document_gives_a_result_or_a_clear_error(tmp_path, path, value):
    (file := tmp_path / "mutated.gltf").write_text(json.dumps(mutated((path, value))))
    try:
        result = lmbake.bake(lmbake.load(file), size=16, rays=1, direct_rays=1, threads=1)
        result.save(tmp_path / "out.glb")
    except BakeError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert np.isfinite(result.lightmap).all()
        assert lmbake.load(tmp_path / "out.glb").objects
