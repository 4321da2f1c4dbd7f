"""Artists' files, where `../shared` has them."""

import bpy
import numpy as np
import pytest
from stage import SHARED, bake, needs_shared, state

pytestmark = needs_shared


@pytest.mark.parametrize("path", sorted(SHARED.glob("scenes/*/*.blend")), ids=lambda p: p.stem)
def test_a_real_file_bakes_exports_and_is_restored(export, path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.context.scene.lmbake.quality, bpy.context.scene.lmbake.size = "draft", "512"
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    before = state()

    bake()
    file = export()

    for surface in file.named():
        assert surface.uv.min() >= 0
        assert surface.uv.max() <= 1
    light = file.everywhere(steps=1)[2]
    assert np.isfinite(light).all()
    assert light.any(1).mean() > 0.5
    bpy.ops.lmbake.clear()
    assert state() == before
