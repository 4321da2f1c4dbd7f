"""Real scenes and conformance files, where `../shared` has them."""

import json
import struct

import numpy as np
import pytest
from consumer import bilinear
from numpy.testing import assert_allclose
from props import SHARED, needs_shared

import lmbake

pytestmark = needs_shared


def models(folder):
    found = sorted(
        path for path in (SHARED / folder).glob("*/*") if path.suffix in (".glb", ".gltf")
    )
    return pytest.mark.parametrize("path", found, ids=[f"{p.parent.name}/{p.stem}" for p in found])


def raw_json(path):
    data = path.read_bytes()
    return json.loads(
        data[20 : 20 + struct.unpack_from("<I", data, 12)[0]] if data[:4] == b"glTF" else data
    )


def moments(scene):
    """The means over each object's area of position, texture coordinates and colour."""
    rows = []
    for item in scene.objects:
        mesh = item.mesh
        points = mesh.positions @ item.transform[:3, :3].T + item.transform[:3, 3]
        a, b, c = points[mesh.triangles].transpose(1, 0, 2)
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
        values = [v for v in (points, mesh.uv, mesh.emission_uv, mesh.colors) if v is not None]
        rows += [areas @ v[mesh.triangles].mean(1) / areas.sum() for v in values]
    return np.concatenate(rows)


def assert_survives(path, file):
    before, after = raw_json(path), file.json
    for key in ("asset", "cameras", "animations", "skins", "scene"):
        assert key not in before or after[key] == before[key]
    for old, new in zip(before.get("nodes", []), after["nodes"], strict=False):
        for key in ("name", "matrix", "translation", "rotation", "scale", "camera"):
            assert old.get(key) == new.get(key)
        assert new.get("children", [])[: len(old.get("children", []))] == old.get("children", [])
        assert old.get("extras", {}).items() <= new.get("extras", {}).items()
    for old, new in zip(before.get("materials", []), after["materials"], strict=False):
        for key in old.keys() - {"extensions", "extras", "occlusionTexture", "emissiveTexture"}:
            assert old[key] == new[key]
        assert old.get("extensions", {}).items() <= new.get("extensions", {}).items()
    gone = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "EXT_mesh_gpu_instancing"}
    gone |= {"KHR_lights_punctual", "MX_lightmap", "MX_texture_rgbm"}
    assert set(before.get("extensionsUsed", [])) - gone <= set(after["extensionsUsed"])
    scene = lmbake.load(path)
    if "MX_lightmap" not in before.get("extensionsUsed", []):
        for index in range(len(before.get("images", []))):
            assert file.image(index) == scene.source.document.image(index)
    expected = moments(scene)
    assert_allclose(moments(lmbake.load(file.path)), expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.slow
@models("conformance")
def test_conformance_files_bake_and_keep_everything(baked, gltf_errors, path):
    file = baked(path, size=128, quality="draft")
    # A convex emitter is its scene's only light, and lights nothing.
    assert file.result.lightmap.any() == (path.stem != "MultiUVTest")
    assert not gltf_errors(file.path)
    assert_survives(path, file)
    again = baked(file.path, size=128, quality="draft")
    assert again.result.lightmap.mean() == pytest.approx(file.result.lightmap.mean(), rel=0.01)
    for key in ("images", "materials", "nodes", "meshes"):
        assert len(again.json[key]) == len(file.json[key])


@pytest.mark.slow
@pytest.mark.unsanitised
@pytest.mark.parametrize("target", ["mx", "needle", "combined"])
@models("conformance")
def test_conformance_files_suit_every_target(baked, gltf_errors, path, target):
    options = {"size": 128, "rays": 1, "bounces": 0, "target": target, "texture_size": 256}
    file = baked(path, **options)
    again = baked(file.path, **options)
    assert not gltf_errors(file.path)
    assert not gltf_errors(again.path)
    assert again.result.lightmap.mean() == pytest.approx(file.result.lightmap.mean(), rel=0.01)
    for key in ("images", "materials", "nodes", "meshes"):
        assert len(again.json[key]) == len(file.json[key])


@models("conformance-special")
def test_files_with_nothing_to_bake_say_why(path):
    reason = {"empty": "no triangles"}.get(path.parent.name, path.parent.name)
    with pytest.raises(lmbake.BakeError, match=f"(?i)nothing can be baked.*{reason}"):
        lmbake.bake(lmbake.load(path))


@pytest.mark.slow
@pytest.mark.unsanitised
@models("scenes")
def test_every_triangle_of_a_real_scene_has_texels(baked, gltf_errors, path):
    file = baked(path, size=1024, rays=1, bounces=0, sky=SHARED / "hdri/rooitou_park_1k.hdr")
    assert not gltf_errors(file.path)
    assert_survives(path, file)
    # Through clear surfaces the sky reaches every texel, so any triangle that has none shows.
    clear = lmbake.Material(alpha=0, alpha_mode="blend")
    objects = [
        lmbake.Object(lmbake.Mesh(item.mesh.positions, item.mesh.triangles, clear), item.transform)
        for item in lmbake.load(path).objects
    ]
    file = baked(objects, size=1024, rays=1, bounces=0, sky=1)
    for surface in file.named():
        # Three points in a line have an area only by rounding.
        longest = np.ptp(surface.corners, axis=1).max(1)
        solid = np.linalg.norm(surface.area_vectors, axis=1) > 1e-5 * longest**2
        assert bilinear(file.atlas(surface), surface.uv[solid].mean(1)).min(initial=1) > 0.9


@pytest.mark.slow
@pytest.mark.unsanitised
@pytest.mark.parametrize(
    ("name", "least"),
    [("living-room/living_room", 0.72), ("house/house", 0.62), ("zdm2/zdm2", 0.5)],
)
def test_coverage(name, least):
    assert (
        lmbake.bake(
            lmbake.load(SHARED / f"scenes/{name}.glb"), size=1024, rays=1, bounces=0
        ).summary.coverage
        >= least
    )


@pytest.mark.slow
@pytest.mark.unsanitised
@pytest.mark.parametrize(("name", "tolerance"), [("rooms", 0.01), ("living", 0.01), ("zdm2", 0.03)])
def test_the_mean_light_agrees_with_cycles(baked, name, tolerance):
    reference = np.load(SHARED / f"bench/{name}.npz")
    mask = reference["mask"].astype(bool)
    file = baked(SHARED / f"bench/{name}.glb", uv="keep", size=len(mask), sky=(0.6, 0.8, 1.2))
    expected = reference["light"][mask].mean(dtype=float)
    assert file.atlas(file.surfaces[0])[mask].mean() == pytest.approx(expected, rel=tolerance)
