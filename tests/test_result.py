import gc
import sys

import numpy as np
import pytest
from consumer import decode_rgbe
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from props import floor, solid, sun

import lmbake
from lmbake import Camera, Material, _core, demo


@pytest.fixture(scope="module")
def scene():
    return lmbake.Scene(
        [floor(), solid((-0.5, 0.2, -0.5), (0.5, 1, 0.5))], [sun((1, -2, 0))], sky=(0.3, 0.3, 0.3)
    )


@pytest.fixture(scope="module")
def result(scene):
    return lmbake.bake(scene, size=128)


def test_the_maps(result):
    for each in (result.direct, result.indirect, result.lightmap):
        assert (each.shape, each.dtype) == ((1, 128, 128, 3), np.float32)
        assert each.any()
    assert_array_equal(result.lightmap, result.direct + result.indirect)
    assert result.ao.shape == (1, 128, 128)


def test_the_bytes_depend_on_the_seed_but_not_on_the_threads(baked):
    def saved(**options):
        return baked(demo.scene(), size=128, quality="draft", **options).path.read_bytes()

    assert saved(threads=1) == saved(threads=2) == saved(threads=7) != saved(seed=1)


def test_compose_blurs_each_term_by_its_own_amount_and_traces_nothing(scene, result, monkeypatch):
    expected = lmbake.bake(scene, size=128, blur_direct=3).lightmap
    monkeypatch.delattr(_core, "bounce")
    monkeypatch.delattr(_core, "direct")
    softer = result.compose(blur_direct=3)
    assert_array_equal(softer.lightmap, expected)
    assert_array_equal(softer.indirect, result.indirect)
    assert_array_equal(result.compose(blur_indirect=0).direct, result.direct)
    assert_allclose(result.compose(exposure=1).lightmap, 2 * result.lightmap)
    with pytest.raises(TypeError, match="rays"):
        result.compose(rays=1)


@pytest.mark.parametrize("radius", [0.5, 2, 5])
def test_a_blur_has_the_width_asked_for(radius):
    mesh = floor().mesh
    ground = lmbake.Mesh(mesh.positions, mesh.triangles, lightmap_uv=mesh.uv)
    roof = lmbake.Object(floor(3, 1, x=-3).mesh, role="shadow")
    options = {"uv": "keep", "size": 64, "bounces": 0, "blur_direct": radius}
    spread = (
        np.diff(lmbake.bake(lmbake.Scene([ground, roof], [sun()]), **options).direct[0, 32, :, 0])
        * np.pi
    )
    assert np.sqrt(spread @ (np.arange(63) - 31) ** 2) == pytest.approx(radius, rel=0.02)


def test_the_preview_shows_colour_times_light():
    scene = lmbake.Scene([floor(material=Material((0.5, 0.25, 0)))], sky=(2, 2, 2))
    picture = lmbake.bake(scene, size=16).preview(Camera((0, 1, 3), (0, 1, 0), 90), 40, 30)
    assert picture.shape == (30, 40, 3)
    assert_allclose([picture[0, 20], picture[22, 20]], [(2, 2, 2), (1, 0.5, 0)], rtol=1e-3)


def test_maps_are_written(result, tmp_path):
    result.save_maps(tmp_path / "maps")
    assert len(list((tmp_path / "maps").iterdir())) == 8
    assert_allclose(
        decode_rgbe((tmp_path / "maps/direct.hdr").read_bytes()),
        result.direct[0],
        rtol=0.008,
        atol=1e-6,
    )
    shown = np.asarray(Image.open(tmp_path / "maps/lightmap.png")) / 255
    assert_allclose(lmbake.arrays.to_linear(shown), result.lightmap[0], atol=0.01)


def test_progress_names_each_stage(scene):
    seen = []
    result = lmbake.bake(scene, size=32, progress=lambda stage, share: seen.append(stage))
    stages = ["scene", "layout", "texels", "direct", "bounce", "blur", "compose"]
    assert list(dict.fromkeys(seen)) == list(result.summary.seconds) == stages


@pytest.mark.slow
@pytest.mark.unsanitised
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow(scene, tmp_path):
    def resident_after(bakes):
        for _ in range(bakes):
            lmbake.bake(scene, rays=2).save(tmp_path / "out.glb")
        gc.collect()
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * 4096

    # One bake holds about 10 MB.
    assert -resident_after(10) + resident_after(40) < 20e6
