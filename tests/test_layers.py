"""Light layers: several groups of sources from one set of rays."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from props import ceiling, floor, solid, sun

import lmbake
from lmbake import BakeError, Material, PointLight

LAYERS = {"lamps": "Lamp*", "sign": "neon", "day": ["sun", "sky"]}
SKY = (0.1, 0.2, 0.4)


def porch(lamps=2, on=("lamps", "sign", "day")):
    glow = Material(emission=(0, 9 * ("sign" in on), 0), name="neon")
    crate = replace(
        solid((-1.5, 0, -1.5), (-0.7, 0.8, -0.7), Material((0.9, 0.2, 0.1))), role="shadow"
    )
    objects = [floor(), ceiling(1.5, 2), crate, solid((0.8, 0.5, 0.8), (1.1, 0.8, 1.1), glow)]
    places = np.linspace((-1, 1.5, 0.5), (1, 1.5, -1), lamps)
    lights = [
        PointLight(p, color=(1, 0.6, 0.2), intensity=4 / lamps, name=f"Lamp {i}")
        for i, p in enumerate(places)
    ]
    lights = lights * ("lamps" in on) + [sun((1, -1, 0.3), intensity=3)] * ("day" in on)
    return lmbake.Scene(objects, lights, sky=SKY if "day" in on else (0, 0, 0))


def bake(scene, **options):
    return lmbake.bake(scene, size=64, rays=64, direct_rays=32, **options)


def means(image):
    return image.reshape(-1, 3).mean(0, dtype=float)


@pytest.fixture(scope="module")
def layered():
    return bake(porch(), layers=LAYERS)


def test_layers_leave_the_lightmap_as_it_is_and_add_up_to_it(layered):
    plain = bake(porch()).lightmap
    np.testing.assert_array_equal(layered.lightmap, plain)
    assert list(layered.layers) == list(LAYERS)
    total = sum(layered.layers.values())
    np.testing.assert_allclose(means(total), means(plain), rtol=0.01)
    assert np.abs(total - plain).mean() < 0.01 * plain.mean()


# Past 16, lamps are picked from a tree.
@pytest.mark.parametrize("lamps", [2, 40])
def test_a_layer_is_the_bake_of_its_sources_alone(lamps):
    layers = bake(porch(lamps), layers=LAYERS).layers
    for name in LAYERS:
        alone = means(bake(porch(lamps, on=[name])).lightmap)
        np.testing.assert_allclose(means(layers[name]), alone, atol=0.02 * alone.max())


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.floats(0.01, 4)] * 3), min_size=3, max_size=3))
def test_a_mix_is_the_sum_of_the_layers_in_their_colours(layered, colors):
    mixed = layered.compose(mix=dict(zip(LAYERS, colors, strict=True)))
    wanted = sum(layer * c for layer, c in zip(layered.layers.values(), colors, strict=True))
    np.testing.assert_allclose(means(mixed.lightmap), means(wanted), rtol=0.01)


def test_switching_layers_off_takes_their_bounces_and_the_sky_too(layered):
    night = layered.compose(mix={"day": 0, "lamps": 0})
    assert night.indirect[..., 1].any()
    assert not night.lightmap[..., [0, 2]].any()
    assert not night.environment(8)[..., [0, 2]].any()
    np.testing.assert_array_equal(night.compose(mix={}).lightmap, layered.lightmap)


def test_refining_keeps_the_layers_and_the_mix(layered):
    dusk = layered.compose(mix={"day": 0.1})
    finer = dusk.refine(16)
    np.testing.assert_allclose(means(finer.lightmap), means(dusk.lightmap), rtol=0.01)
    np.testing.assert_allclose(means(finer.layers["day"]), means(dusk.layers["day"]), rtol=0.01)


def test_other_sources_are_the_rest_and_idle_patterns_are_named(tmp_path):
    result = bake(porch(), layers=["sun=sun", "none=Torch"])
    assert list(result.layers) == ["sun", "none", "rest"]
    assert not result.layers["none"].any()
    assert "No light matches the pattern 'Torch'." in result.summary.warnings
    result.save_maps(tmp_path)
    assert (tmp_path / "layer_rest.hdr").is_file()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mix": {"day": 0}}, "has no layers"),
        ({"layers": LAYERS, "mix": {"night": 0}}, "the layers are lamps, sign, day, rest"),
        ({"layers": {"../up": "*"}}, "letters, digits"),
        ({"layers": {"a": "*", "A": "*"}}, "case"),
        ({"layers": {f"n{i}": "*" for i in range(16)}}, "at most 15"),
        ({"layers": LAYERS, "mix": {"day": -1}}, "negative"),
    ],
)
def test_wrong_layers_are_refused(options, message):
    with pytest.raises(BakeError, match=message):
        bake(porch(), **options)
