"""Light that comes off a small, very bright surface."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from props import BLACK, DOWN, ceiling, floor, line, room, solid

import lmbake
from lmbake import Material, SpotLight, hotspots

WHITE = Material((0.8, 0.8, 0.8))


def spot(x=0.0, **more):
    """It lights a patch of the floor about 0.2 m across."""
    return SpotLight((x, 1, 0), direction=DOWN, inner_angle=5, outer_angle=6, intensity=100, **more)


def test_a_bright_patch_lights_a_ceiling_evenly_and_by_the_closed_form(baked):
    file = baked([floor(material=WHITE), ceiling(2, 3, BLACK)], spot(), size=256)
    angles = np.radians(np.linspace(0, 6, 1000))
    inner, outer = np.cos(np.radians([5, 6]))
    cone = ((np.cos(angles) - outer) / (inner - outer)).clip(0, 1) ** 2
    flux = 100 * 2 * np.pi * (cone * np.sin(angles)).mean() * angles[-1]
    points = line((-1.8, 3, 0), (1.8, 3, 0.5))
    expected = 0.8 * flux / np.pi * 3**2 / (points**2).sum(1) ** 2
    assert_allclose(file.irradiance(points, DOWN)[:, 0], expected, rtol=0.03)


def test_none_of_it_gets_through_a_wall_beside_it(baked):
    wall = solid((0.013, -1, -3), (0.113, 4, 3), name="wall")
    file = baked([room(), wall], spot(-0.05), density=25)
    points, _, light = file.everywhere("room")
    assert light[points[:, 0] > 0.2].max() < 1e-3 * np.median(light[points[:, 0] < 0])


def test_it_also_bounces_off_objects_without_a_lightmap(monkeypatch):
    roof = replace(ceiling(2, 1.5), role="shadow")
    scene = lmbake.Scene([floor(), roof], [spot()])
    picked = lmbake.bake(scene, size=128, rays=64, blur_indirect=0).indirect.mean()
    monkeypatch.setattr(hotspots, "LEAST_LIGHT", 2)
    gathered = lmbake.bake(scene, size=128, rays=512, blur_indirect=0).indirect.mean()
    assert picked == pytest.approx(gathered, rel=0.05)


def test_a_dim_layer_gets_its_own_share():
    objects, lamp = [floor(), ceiling(2, 3, BLACK)], spot(name="spot")
    alone = lmbake.bake(lmbake.Scene(objects, [lamp]), size=128).lightmap
    both = lmbake.bake(
        lmbake.Scene(objects, [lamp], sky=(50, 50, 50)), size=128, layers={"day": "sky"}
    )
    dim = (alone > 0) & (alone < 0.1)
    assert dim.mean() > 0.2
    ratios = both.layers["rest"][dim] / alone[dim]
    assert ratios.mean() == pytest.approx(1, abs=0.02)
    # The sky is a thousand times as bright, and sets the number of rays.
    assert ratios.std() < 0.1
