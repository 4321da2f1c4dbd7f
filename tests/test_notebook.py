"""Display, the tuner and sweeps, driven from Python. test_jupyter.py has the kernel and browser."""

import base64
import gc
import io
import re
import shlex
import subprocess
import sys
import weakref
from html import unescape

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from props import Gltf, floor, solid, sun

import lmbake
from lmbake import BakeError, Camera, Material, _core, cli
from lmbake.options import OPTIONS

MARKUP = '<img src=x onerror="alert(1)">'
ABOVE = Camera((0, 3, 3), (0, 0, 0))


@pytest.fixture(scope="module")
def scene():
    box = solid((-0.5, 0.2, -0.5), (0.5, 1, 0.5), Material((0.9, 0.1, 0.1)), MARKUP)
    return lmbake.Scene([floor(), box], [sun((1, -2, 0), name="sun")], sky=(0.3, 0.3, 0.3))


@pytest.fixture(scope="module")
def result(scene):
    return lmbake.bake(scene, size=64, rays=4)


@pytest.fixture
def tuner(result, tmp_path):
    return lmbake.tune(result, ABOVE, tmp_path / "out.glb")


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), float)


def pictures(html):
    return [pixels(base64.b64decode(data)) for data in re.findall(r'base64,([^"]*)', html)]


def within(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from within(child)


def find(widget, label):
    """The part of a widget that a user knows by this label or tooltip."""
    (found,) = (
        each
        for each in within(widget)
        if label in (getattr(each, name, None) for name in ("description", "label", "tooltip"))
    )
    return found


def words(widget):
    return unescape(" ".join(w.value for w in within(widget) if type(w).__name__ == "HTML"))


def test_a_scene_shows_its_colours_and_its_names_as_text(scene):
    html = scene._repr_html_()
    (picture,) = pictures(html)
    assert (picture[..., 0] > 2 * picture[..., 1]).mean() > 0.01
    assert MARKUP not in html
    assert MARKUP in unescape(html)
    assert "0 triangles" in lmbake.Scene()._repr_html_()


def test_a_result_shows_a_picture_each_atlas_and_its_summary(scene):
    result = lmbake.bake(scene, size=64, density=16, rays=1)
    view, *atlases = pictures(html := result._repr_html_())
    assert len(atlases) == len(result.lightmap) > 1
    assert view.std() > 10
    assert pictures(result.compose(exposure=-1)._repr_html_())[0].mean() < 0.8 * view.mean()
    assert str(result.summary) in unescape(html)


@pytest.mark.slow
def test_only_the_tuner_and_the_figures_need_the_extra():
    code = """if True:
        import sys
        sys.modules.update(ipywidgets=None, anywidget=None, matplotlib=None, IPython=None)
        import lmbake, lmbake.shapes
        scene = lmbake.Scene([lmbake.shapes.box((0, 0, 0), (1, 1, 1))])
        result = lmbake.bake(scene, size=32)
        for each in (scene, result, lmbake.sweep(scene, 1, 0, size=32)):
            print(each._repr_html_())
        lmbake.tune(result)
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "rays=1" in done.stdout
    assert done.stderr.strip().endswith('pip install "lmbake[notebook]"')


CHANGES = {
    "blur_direct": 3, "blur_indirect": 0, "direct_strength": 0.5, "indirect_strength": 2,
    "ao_strength": 1, "exposure": -1, "shadow_contrast": 1, "curve": ((0.2, 0.1),),
}  # fmt: skip


@pytest.mark.parametrize("name", CHANGES)
def test_a_control_changes_the_result_and_the_pictures_and_traces_nothing(
    result, tuner, name, monkeypatch
):
    for kernel in ("bounce", "direct"):
        monkeypatch.delattr(_core, kernel)
    panes = find(tuner, "the baked scene"), find(tuner, "the atlas")
    before = [pane.after for pane in panes]
    tuner.controls[name].value = CHANGES[name]
    assert_array_equal(tuner.result.lightmap, result.compose(**{name: CHANGES[name]}).lightmap)
    assert all(pane.after != old for pane, old in zip(panes, before, strict=True))
    assert f"{name}=" in words(tuner)


def test_controls_start_as_the_result_has_them(result):
    given = CHANGES | {"exposure": -9, "curve": ((0.5, 0.25), (8, 2))}
    tuner = lmbake.tune(result.compose(**given))
    assert {name: tuner.controls[name].value for name in given} == given


def test_moving_a_blur_ends_auto_and_ticking_it_brings_it_back(result, tuner):
    find(tuner, "Indirect blur").value = 2
    auto = find(tuner.controls["blur_indirect"], "auto")
    assert (tuner.result.settings.blur_indirect, auto.value) == (2, False)
    auto.value = True
    assert_array_equal(tuner.result.lightmap, result.lightmap)


def test_before_is_the_first_result_until_another_is_kept(tuner):
    pane = find(tuner, "the baked scene")
    first = pane.after
    tuner.controls["exposure"].value = 1
    assert not pane.before
    find(tuner, "Before and after").value = True
    assert pane.before == first != pane.after
    find(tuner, "Keep as before").click()
    assert pane.before == pane.after


def test_the_atlas_zooms_to_the_texels_under_the_pointer(tuner):
    pane = find(tuner, "the atlas")
    for name in find(tuner, "Map").options[::-1]:
        find(tuner, "Map").value = name
        assert pixels(pane.after).std() > 1
    whole = pixels(pane.after)
    pane.pointer = [0, 0, 0, 0, np.log(0.5), 1, 0, 0]
    assert_allclose(pixels(pane.after), whole[:32, 32:], atol=2)
    pane.pointer = [0.5, -0.25, 0, 0, np.log(0.5), 1, 0, 0]
    assert_allclose(pixels(pane.after), whole[8:40, 16:48], atol=2)


def test_dragging_turns_the_camera_about_its_target(tuner):
    pane = find(tuner, "the baked scene")
    pane.pointer = [np.pi / 4, 0, 0, 0, 0, 0, 0, 0]
    assert_allclose(
        [pane.view.camera.eye, pane.view.camera.target], [(-3, 3, 0), (0,) * 3], atol=1e-9
    )


def test_added_rays_keep_the_look(result, tuner):
    find(tuner, "Add rays").click()
    tuner.controls["exposure"].value = 1
    tuner._tracing.join()
    assert_array_equal(tuner.result.lightmap, result.refine().compose(exposure=1).lightmap)
    assert "8 rays a texel" in words(tuner)


def test_adding_rays_can_be_stopped(result, tuner):
    find(tuner, "Gather rays to add for each texel").value = 60_000
    find(tuner, "Add rays").click()
    find(tuner, "Stop").click()
    tuner._tracing.join()
    assert tuner.result is result
    assert "Stopped" in words(tuner)
    assert find(tuner, "Add rays")


def test_closing_frees_the_result(result):
    tuner = lmbake.tune(result.compose(exposure=1))
    assert repr(tuner).startswith("<Tuner: lmbake.bake(scene, size=64, rays=4, exposure=1.0)")
    held = weakref.ref(tuner.result)
    tuner.close()
    del tuner
    gc.collect()
    assert held() is None


def test_save_asks_before_it_replaces_a_file_and_shows_errors(tuner, tmp_path):
    save, name = find(tuner, "Save"), find(tuner, "File")
    (out := tmp_path / "out.glb").write_bytes(b"old")
    save.click()
    assert out.read_bytes() == b"old"
    save.click()
    assert lmbake.load(out).objects[0].mesh.lightmap_uv is not None
    name.value = str(tmp_path / "out.lmbake")
    save.click()
    assert_array_equal(lmbake.restore(name.value).lightmap, tuner.result.lightmap)
    name.value = MARKUP
    save.click()
    assert "must end in .glb" in words(tuner)
    assert not any(MARKUP in w.value for w in within(tuner) if type(w).__name__ == "HTML")


@pytest.mark.skipif(sys.platform == "win32", reason="splits the command as a POSIX shell does")
def test_the_command_and_the_call_give_the_same_file_as_save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gltf = Gltf()
    gltf.place(floor(), gltf.material())
    gltf.place(solid((0, 0.2, 0), (1, 1, 1), name="-a=b"), gltf.material())
    gltf.write(tmp_path / "-it's $(a) room.gltf")
    scene = lmbake.load("-it's $(a) room.gltf")
    options = {"size": 32, "sun": (-30, 40), "sky": (0.1, 0.2, 0.3), "texel_scale": {"-a=*": 2}}
    options |= {"exclude": ["-x", "y z"], "layers": {"by day": ["sun", "sky"]}}
    tuner = lmbake.tune(lmbake.bake(scene, **options))
    for name, value in (CHANGES | {"mix": {"by day": (1, 0.5, 2)}}).items():
        tuner.controls[name].value = value
    find(tuner, "Save").click()
    saved = (out := tmp_path / "-it's $(a) room.baked.glb").read_bytes()
    for run in (
        lambda: cli.main(shlex.split(tuner.command)[1:]),
        lambda: exec(tuner.call, {"lmbake": lmbake, "scene": scene}),
    ):
        out.unlink()
        run()
        assert out.read_bytes() == saved
    scene.lights.append(sun())
    assert lmbake.tune(lmbake.bake(scene, size=32)).command is None


@pytest.fixture(scope="module")
def layered(scene):
    return lmbake.bake(scene, size=32, rays=4, layers={"sun": "sun"}, mix={"rest": (6, 3, 0.1)})


def test_every_option_of_compose_has_a_control(tuner, layered):
    composed = {name for name, option in OPTIONS.items() if option.step == "compose"}
    assert lmbake.tune(layered).controls.keys() == composed == tuner.controls.keys() | {"mix"}


def test_each_layer_has_a_strength_and_a_colour(layered):
    tuner = lmbake.tune(layered)
    strength, color = find(tuner, "sun"), find(tuner, "The colour of sun")
    assert find(tuner, "rest").value == 6
    color.value = "#ff0000"
    for value in (0, 2):
        strength.value = value
    mix = {"rest": (6, 3, 0.1), "sun": (2, 0, 0)}
    assert tuner.result.layer_colors == mix
    assert_array_equal(tuner.result.lightmap, layered.compose(mix=mix).lightmap)
    tuner.controls["mix"].value = {"sun": (0, 0.5, 0.5)}
    assert (strength.value, color.value, find(tuner, "rest").value) == (0.5, "#00ffff", 1)
    assert tuner.result.layer_colors == {"sun": (0, 0.5, 0.5), "rest": (1, 1, 1)}


@pytest.fixture(scope="module")
def swept(scene):
    return lmbake.sweep(scene, rays=[32, 2], blur_indirect=[0, 1], blur_direct=0, size=48, error=1)


def test_a_sweep_measures_the_error_that_a_far_finer_bake_shows(scene, swept):
    raw = {"size": 48, "blur_direct": 0, "blur_indirect": 0}
    exact = lmbake.bake(scene, rays=2048, direct_rays=512, quality="final", seed=9, **raw)
    texels = _core.pixels(exact._stage.texels.handle)
    light = exact.lightmap.reshape(-1, 3)[texels]
    level = light.mean(1, keepdims=True) + np.median(light.mean(1)) / 4
    assert [trial.options["rays"] for trial in swept.trials] == [2, 2, 32, 32]
    for trial in swept.trials:
        baked = lmbake.bake(scene, size=48, **trial.options).lightmap.reshape(-1, 3)[texels]
        assert trial.error == pytest.approx(np.sqrt((((baked - light) / level) ** 2).mean()), 0.1)


def test_a_black_scene_has_no_error():
    (trial,) = lmbake.sweep(lmbake.Scene([floor()], sky=(0, 0, 0)), 1, 0, size=16).trials
    assert trial.error == 0


def test_the_cheapest_is_the_quickest_that_meets_the_error(swept):
    assert swept.cheapest().seconds == min(trial.seconds for trial in swept.trials)
    least = min(trial.error for trial in swept.trials)
    assert swept.cheapest(least).options["rays"] == 32
    assert swept.cheapest(least / 2) is None


@pytest.mark.slow
def test_a_sweep_shows_a_sheet_a_plot_and_a_table(swept):
    sheet, _ = pictures(html := swept._repr_html_())
    assert (np.floor_divide(sheet.shape, swept.trials[0].picture.shape) == (2, 2, 1)).all()
    drawn = np.concatenate([line.get_xydata() for line in swept.plot().axes[0].lines[:2]])
    assert {tuple(p) for p in drawn} == {(t.seconds, 100 * t.error) for t in swept.trials}
    assert swept.cheapest().label() in html


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"rays": []}, "at least one"),
        ({"rays": [None]}, "whole numbers"),
        ({"blur_indirect": [-1]}, "blur_indirect must be"),
        ({"error": 0}, "error must be"),
        ({"rays": range(1, 1000)}, "past the limit"),
    ],
)
def test_a_wrong_sweep_is_refused_before_it_bakes(scene, options, reason, monkeypatch):
    monkeypatch.delattr(_core, "bounce")
    with pytest.raises(BakeError, match=reason):
        lmbake.sweep(scene, **options)
