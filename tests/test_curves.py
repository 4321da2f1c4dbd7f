"""Strengths, curves and the noise estimate."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from props import floor, solid, sun

import lmbake
from lmbake import _core, curves


def yard(**options):
    scene = lmbake.Scene(
        [floor(material=lmbake.Material((0.8, 0.4, 0.2))), solid((-0.5, 0, -0.5), (0.5, 1, 0.5))],
        [sun((1, -1, 0.3), intensity=9, angle=10, color=(1, 0.8, 0.6))],
        sky=(0.1, 0.2, 0.4),
    )
    return lmbake.bake(scene, size=96, **options)


@pytest.fixture(scope="module")
def plain():
    return yard()


def test_strengths_scale_their_own_terms(plain):
    changed = plain.compose(direct_strength=0.5, indirect_strength=3, exposure=1)
    np.testing.assert_allclose(changed.direct, plain.direct, rtol=1e-6)
    np.testing.assert_allclose(changed.indirect, 6 * plain.indirect, rtol=1e-6)


def test_a_curve_moves_luminance_through_its_points_and_keeps_the_hue(plain):
    points = ((0.1, 0.04), (0.5, 0.45))
    curved = plain.compose(curve=points)
    lit = plain.lightmap.min(-1) > 0
    before, after = plain.lightmap[lit], curved.lightmap[lit]
    wanted = curves.through(points, (before @ curves.LUMINANCE).astype(float))
    np.testing.assert_allclose(after @ curves.LUMINANCE, wanted, rtol=1e-3)
    np.testing.assert_allclose(after / after[:, :1], before / before[:, :1], rtol=1e-5)
    bright = before @ curves.LUMINANCE > 1.01
    assert bright.any()
    np.testing.assert_allclose(after[bright], before[bright], rtol=1e-5)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0, 1)), min_size=1, max_size=6))
def test_a_curve_meets_rising_points_and_never_falls(steps):
    points = np.cumsum(steps, axis=0)
    points[:, 1] *= min(1, 1 / max(points[-1, 1], 1e-9))
    points = tuple(map(tuple, points))
    x, y = np.array(points).T
    np.testing.assert_allclose(curves.through(points, x), y, atol=1e-9)
    assert np.diff(curves.through(points, np.linspace(0, 8, 2000))).min() > -1e-9


def test_a_curved_ramp_has_no_bands(plain):
    ramp = np.repeat(np.geomspace(1e-4, 50, 20_000, dtype=np.float32)[:, None], 3, 1)
    chosen = lmbake.Settings(curve="0.2,0.1", shadow_contrast=0.5)
    factors = np.empty(len(ramp), np.float32)
    _core.curve(curves.factors(chosen, ramp), ramp, factors, 0, len(ramp))
    steps = np.diff(np.log(ramp[:, 0] * factors.astype(float)))
    assert steps.min() > 0
    assert np.abs(np.diff(steps)).max() < 0.05 * steps.mean()


def test_shadow_contrast_deepens_shadows_and_leaves_the_sunlit(plain):
    level = plain.lightmap @ curves.LUMINANCE
    ratio = plain.compose(shadow_contrast=1).lightmap.sum(-1) / plain.lightmap.sum(-1).clip(1e-9)
    assert ratio[(level > 0.01) & (level < 0.3)].max() < 0.4
    assert ratio[level > 0.95 * level.max()] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("curve", ["1", "a,b", [(0.5, 1), (0.5, 2)], [(0, 0.1)], [(1, -1)], 3])
def test_a_bad_curve_is_refused(plain, curve):
    with pytest.raises(lmbake.BakeError, match="curve must"):
        plain.compose(curve=curve)


def test_only_what_changed_is_made_again(plain, monkeypatch):
    softer = plain.compose(blur_indirect=3, ao_strength=0.5)
    assert softer.direct is plain.direct
    np.testing.assert_array_equal(softer.lightmap, yard(blur_indirect=3, ao_strength=0.5).lightmap)
    monkeypatch.setattr(_core, "blur", None)
    monkeypatch.setattr(_core, "compose", None)
    graded = softer.compose(exposure=1, ao_strength=1, shadow_contrast=0.3, direct_strength=2)
    assert graded.lightmap.mean() > softer.lightmap.mean()


@pytest.mark.parametrize("blur", [0, 1, None])
def test_the_noise_estimate_follows_the_spread_between_seeds(blur):
    bakes = [yard(rays=16, seed=seed, blur_direct=blur, blur_indirect=blur) for seed in range(6)]
    spread = np.sqrt(np.var([each.lightmap for each in bakes], axis=0, ddof=1).mean())
    assert 0.5 < np.sqrt(np.mean(bakes[0].noise ** 2)) / spread < 2
