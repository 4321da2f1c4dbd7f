"""Refining is as good as a fresh bake with that many rays, and traces only the new ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from props import floor, solid, sun

import lmbake
from lmbake import AreaLight, _core

RAW = {"size": 48, "blur_direct": 0, "blur_indirect": 0}


@pytest.fixture(scope="module")
def scene():
    lights = [sun((1, -2, 0), angle=20), AreaLight((1, 1.5, 1), intensity=2)]
    return lmbake.Scene([floor(), solid((-0.5, 0.2, -0.5), (0.5, 1, 0.5))], lights, (0.3,) * 3)


@pytest.fixture(scope="module")
def error(scene):
    reference = lmbake.bake(scene, rays=2048, direct_rays=1024, seed=5, **RAW).lightmap
    return lambda result: np.sqrt(((result.lightmap - reference) ** 2).mean())


@pytest.mark.parametrize("steps", [[112], [None] * 3], ids=["at once", "doubling"])
def test_it_converges_like_a_fresh_bake(scene, error, steps):
    result = rough = lmbake.bake(scene, rays=16, direct_rays=8, **RAW)
    for rays in steps:
        result = result.refine(rays)
    fresh = lmbake.bake(scene, rays=128, direct_rays=64, **RAW)
    assert result.summary.rays == 128
    # Eight times the rays leave at most 8 ** -0.5 of the error.
    assert error(result) < error(rough) / 8**0.5
    # Sets of 16, 16, 32 and 64 rays are less evenly spread than one of 128. If the variance falls
    # with the power 1.5 of a set's size, as it does at best on an edge, they leave 1.33 times more.
    assert error(result) < 1.33 * error(fresh)
    assert_allclose(result.lightmap.mean(), fresh.lightmap.mean(), rtol=0.003)


def test_it_traces_only_the_difference_and_keeps_the_layout(scene, monkeypatch):
    gather, traced = _core.bounce, []

    def counted(*args):
        (rays,) = (a for a in args if isinstance(a, np.ndarray) and a.dtype == np.int32)
        traced.append(rays[args[-2] : args[-1]].sum())
        gather(*args)

    monkeypatch.setattr(_core, "bounce", counted)
    first = lmbake.bake(scene, rays=48, **RAW)
    at_first = sum(traced)
    monkeypatch.delattr(_core, "texels")
    assert first.refine(16).summary.rays == 64
    assert sum(traced) - at_first == at_first / 3 > 0


def test_a_stopped_refine_leaves_the_result_as_it_was(scene):
    def interrupt(stage, share):
        if stage == "bounce":
            raise KeyboardInterrupt

    result = lmbake.bake(scene, rays=4, **RAW)
    before, finer = result.lightmap.copy(), result.refine().lightmap
    with pytest.raises(KeyboardInterrupt):
        result.refine(progress=interrupt)
    assert_array_equal(result.lightmap, before)
    assert_array_equal(result.refine().lightmap, finer)


@pytest.mark.parametrize("rays", [0, -1, 1.5, "8", 1 << 20])
def test_a_wrong_count_is_refused(scene, rays):
    with pytest.raises(lmbake.BakeError, match="rays must be a whole number"):
        lmbake.bake(scene, size=16, rays=1).refine(rays)
