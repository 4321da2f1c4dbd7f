"""Storing a result and opening it again."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from consumer import File
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from props import SHARED, TWO_SIDED, Gltf, floor, image_file, needs_shared, placed, solid, sun

import lmbake
from lmbake import BakeError, Material, Object, Texture, _core
from lmbake.stored import archive

KEPT = sorted(Path(__file__).with_name("stored").glob("*.lmbake"))


def from_arrays(_):
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
    leaf = Material(
        texture=Texture(pixels, ("clamp", "mirror")), alpha_mode="mask", double_sided=True
    )
    crate = solid((-0.2, 0, -0.2), (0.2, 0.4, 0.2), Material(emission=(1, 0.5, 0))).mesh
    objects = [floor(), floor(0.5, 1, leaf, "leaf"), floor(0.3, 2, TWO_SIDED, "\udcff <b>")]
    objects += [Object(crate, placed((x, 0, 1), turn=30)) for x in (-1, 1)]
    objects.insert(1, Object(crate, role="ignore"))
    lights = [sun((1, -2, 0)), lmbake.SpotLight((0, 3, 0), mode="indirect")]
    lights.append(lmbake.AreaLight((1, 2, 1), round=True))
    return lmbake.Scene(objects, lights, np.random.default_rng(1).random((8, 16, 3)))


def from_gltf(folder):
    gltf = Gltf()
    texture = {"baseColorTexture": {"index": gltf.texture(image_file(np.full((4, 4, 3), 200)))}}
    tilt = {"index": gltf.texture(image_file(np.full((4, 4, 3), (180, 128, 240))))}
    gltf.place(floor(), gltf.material(pbr=texture, normalTexture=tilt), extras={"kept": [1, 2]})
    gltf.animate(gltf.place(solid((0, 1, 0), (1, 2, 1), name="door")))
    gltf.place(solid((-1, 0, -1), (0, 1, 0)))
    gltf.light({"type": "point"}, translation=[1, 3, 0])
    scene = lmbake.load(path := gltf.write(folder / "scene.gltf"))
    path.unlink()
    return scene


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    lmbake.bake(from_gltf(folder), size=32, rays=2).store(folder / "result.lmbake")
    return folder / "result.lmbake"


def saved(result, folder):
    result.save(folder / "out.glb")
    return (folder / "out.glb").read_bytes()


def rewritten(path, folder, edit=lambda index: None, members=(), method=zipfile.ZIP_STORED):
    """A copy of a stored file, with its JSON edited and some members replaced."""
    with zipfile.ZipFile(path) as old:
        content = {name: old.read(name) for name in old.namelist()}
    edit(index := json.loads(content[archive.INDEX]))
    content |= {archive.INDEX: json.dumps(index)} | dict(members)
    with zipfile.ZipFile(folder / "changed.lmbake", "w", method) as new:
        for name, data in content.items():
            new.writestr(name, data)
    return folder / "changed.lmbake"


def fields_of(index, kind):
    return next(record["fields"] for record in index["records"] if record["class"] == kind)


LAYERED = {"layers": {"day": ["sun", "sky"]}, "mix": {"day": (1, 0.5, 0)}, "directional": True}


@pytest.mark.parametrize(
    ("make", "more"),
    [(from_arrays, {}), (from_arrays, LAYERED), (from_gltf, {}), (from_gltf, {"bump": True})],
)
def test_a_restored_result_does_all_that_the_first_does(make, more, tmp_path, monkeypatch):
    options = {"size": 64, "rays": 4, "curve": [(0.2, 0.1)], **more}
    first = lmbake.bake(make(tmp_path), **options).refine(4)
    first.store(tmp_path / "a.lmbake")
    with monkeypatch.context() as patch:
        patch.delattr(_core, "bounce")
        patch.delattr(_core, "direct")
        again = lmbake.restore(tmp_path / "a.lmbake")
    assert (again.settings, again.summary) == (first.settings, first.summary)
    for name in ("direct", "indirect", "ao", "noise", "directional"):
        assert_array_equal(getattr(again, name), getattr(first, name))
    assert_equal(again.layers, first.layers)
    again.store(tmp_path / "b.lmbake")
    assert_array_equal(lmbake.restore(tmp_path / "b.lmbake").lightmap, first.lightmap)
    softer = [result.compose(blur_indirect=3).lightmap for result in (again, first)]
    assert_array_equal(*softer)
    assert_allclose(again.refine().lightmap, first.refine().lightmap, rtol=1e-5)
    assert saved(again, tmp_path) == saved(first, tmp_path)


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "conformance/gpu-instancing/SimpleInstancing.glb",
        "conformance/variants/GlamVelvetSofa.glb",
        "scenes/thirdroom-mx-lightmap/light-example.glb",
    ],
)
def test_real_scenes_survive(name, tmp_path, gltf_errors):
    first = lmbake.bake(lmbake.load(SHARED / name), size=256, rays=1)
    first.store(tmp_path / "a.lmbake")
    again = lmbake.restore(tmp_path / "a.lmbake")
    assert_array_equal(again.lightmap, first.lightmap)
    again.save(out := tmp_path / "out.glb")
    assert not gltf_errors(out)


def test_a_file_of_this_version_is_kept():
    assert f"{archive.VERSION}.lmbake" in [path.name for path in KEPT], "run tests/stored/make.py"


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.name)
def test_files_of_every_version_open(path, tmp_path, gltf_errors):
    result = lmbake.restore(path)
    assert (result.summary.rays, result.settings.exposure) == (16, 1)
    # The sun gives 2, and a stop of exposure doubles it.
    for each, lit in ((result, 4), (result.compose(mix={"sun": 0.5}).refine(), 2)):
        each.save(out := tmp_path / "out.glb")
        light = File(out).irradiance([(1, 0, 0), (-1, 0, 0)])
        assert_allclose(light, [[lit] * 3, [0] * 3], atol=0.02 * lit)
        assert not gltf_errors(out)


def test_texels_that_the_file_lacks_take_their_neighbours_light(tmp_path):
    first = lmbake.bake(lmbake.Scene([floor()], [lmbake.PointLight((0, 3, 0))]), size=64)
    first.store(path := tmp_path / "a.lmbake")
    with zipfile.ZipFile(path) as file:
        arrays = {n: np.load(file.open(n)) for n in file.namelist() if n.endswith(".npy")}
        count = len(arrays[json.loads(file.read(archive.INDEX))["content"]["pixels"]["array"]])
    fewer = {name: io.BytesIO() for name, array in arrays.items() if len(array) == count}
    for name, data in fewer.items():
        np.save(data, arrays[name][np.arange(count) % 7 > 0])
    changed = rewritten(path, tmp_path, members={n: data.getvalue() for n, data in fewer.items()})
    again = lmbake.restore(changed)
    assert (again.lightmap != first.lightmap).any()
    # The light changes by less than this from one texel to the next.
    assert_allclose(again.lightmap, first.lightmap, rtol=0.04)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda index: index.update(version=archive.VERSION + 1), "newer lmbake"),
        (lambda index: fields_of(index, "Terms").update(more=1), "newer lmbake"),
        (lambda index: index["records"][0].update({"class": "Popen"}), "newer lmbake"),
        (lambda index: index.update(format="other"), "not a stored result"),
        (lambda index: index.pop("records"), "damaged: it lacks 'records'"),
        (lambda index: fields_of(index, "Layout").update(size=1 << 20), "past the limit"),
        (lambda index: fields_of(index, "Layout").update(size=64), "does not fit its layout"),
        (lambda index: fields_of(index, "Settings").update(rays=-1), "damaged: rays must be"),
        (lambda index: (f := fields_of(index, "Terms")).update(found=f["room"]), "damaged.*found"),
    ],
)
def test_a_newer_or_wrong_file_gets_a_clear_error(stored, tmp_path, edit, words):
    with pytest.raises(BakeError, match=f"cannot open .*changed.lmbake: .*{words}"):
        lmbake.restore(rewritten(stored, tmp_path, edit))


def test_other_files_are_refused(stored, tmp_path):
    (tmp_path / "list.lmbake").write_bytes(pickle.dumps([]))
    zipfile.ZipFile(tmp_path / "empty.lmbake", "w").close()
    for path, words in (
        (tmp_path / "missing.lmbake", "no such file"),
        (tmp_path, "not a file"),
        (tmp_path / "list.lmbake", "not a stored result"),
        (tmp_path / "empty.lmbake", "not a stored result"),
        (rewritten(stored, tmp_path, method=zipfile.ZIP_DEFLATED), "compression"),
    ):
        with pytest.raises(BakeError, match=words):
            lmbake.restore(path)


def test_arrays_are_never_unpickled_nor_larger_than_the_file(stored, tmp_path):
    np.save(objects := io.BytesIO(), np.array([{}] * 20), allow_pickle=True)
    header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 40,)}
    np.lib.format.write_array_header_1_0(huge := io.BytesIO(), header)
    with zipfile.ZipFile(stored) as file:
        name = next(name for name in file.namelist() if name.endswith(".npy"))
    for data in (objects, huge):
        with pytest.raises(BakeError, match=f"{name} does not hold"):
            lmbake.restore(rewritten(stored, tmp_path, members={name: data.getvalue()}))


@settings(max_examples=60)
@given(share=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_cut_or_a_changed_byte_is_noticed(stored, share, cut):
    data = bytearray(stored.read_bytes())
    data[at := int(share * len(data))] ^= 0x55
    (path := stored.with_name("damaged.lmbake")).write_bytes(data[:at] if cut else data)
    try:
        lightmap = lmbake.restore(path).lightmap
    except BakeError:
        return
    # A zip has bytes that mean nothing here, such as its dates.
    assert_array_equal(lightmap, lmbake.restore(stored).lightmap)


def slots(value):
    """Every list or object in some JSON, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


WRONG = [None, -1, 0, 7, 1e30, float("nan"), "x", [], {"record": 0}, {"array": "1.npy"}, True]


@pytest.mark.slow
@settings(max_examples=150)
@given(random=st.randoms(use_true_random=True))
def test_wrong_json_is_refused_or_gives_a_result_that_can_be_refined(stored, random):
    def edit(index):
        holder, key = random.choice(list(slots(index)))
        holder[key] = random.choice(WRONG)

    try:
        result = lmbake.restore(rewritten(stored, stored.parent, edit))
        assert np.isfinite(result.refine(1).lightmap).all()
    except BakeError:
        return
    assert "Baked" in result._repr_html_()


def test_a_failed_store_leaves_the_old_file(stored, tmp_path, monkeypatch):
    result, path = lmbake.restore(stored), tmp_path / "a.lmbake"
    with pytest.raises(BakeError, match=r"must end in \.lmbake"):
        result.store(tmp_path / "scene.glb")
    path.write_bytes(b"old")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"a\.lmbake"):
        result.store(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
