"""The extension checks its own arguments, and its results do not depend on the ranges."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lmbake import _core

MATERIAL = ((0.5, 0.5, 0.5), 1, (0, 0, 0), 0, 0.5, 0, (-1, -1, -1), False, False)
POSITIONS = np.eye(3, dtype=np.float32)
TRIANGLES = np.array([(0, 1, 2)], np.int32)
ZERO = np.zeros(1, np.int32)
PLACES = np.array([[(1, 1), (30, 1), (1, 30)]], np.float32)
PLAIN = 0, 0, None
SKY = np.ones((1, 1, 3), np.float32)


def scene(**changes):
    arguments = {
        "positions": POSITIONS, "normals": POSITIONS * 0, "uvs": None, "emission_uvs": None,
        "colors": None, "triangles": TRIANGLES, "material_ids": ZERO, "materials": (MATERIAL,),
        "textures": (), "threads": 1,
    }  # fmt: skip
    return _core.scene(*(arguments | changes).values())


def texels():
    return _core.texels(scene(), PLACES, ZERO, 32, 1)


def term(count):
    return np.zeros((count, 4), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: scene(positions=POSITIONS.astype(float)), TypeError, "positions .* float32"),
        (lambda: scene(positions=POSITIONS.tolist()), TypeError, "positions"),
        (lambda: scene(positions=POSITIONS.astype(">f4")), ValueError, "positions"),
        (lambda: scene(positions=POSITIONS[:, ::-1]), ValueError, "contiguous"),
        (lambda: scene(normals=POSITIONS[:2]), ValueError, r"shape \(3, 3\)"),
        (lambda: scene(positions=POSITIONS * np.nan), ValueError, "NaN"),
        (lambda: scene(triangles=TRIANGLES + 1), ValueError, "triangles: 3"),
        (lambda: scene(triangles=TRIANGLES - 1), ValueError, "triangles: -1"),
        (lambda: scene(material_ids=ZERO + 1), ValueError, "material_ids"),
        (
            lambda: scene(materials=((*MATERIAL[:6], (0, -1, -1), False, False),)),
            ValueError,
            "texture",
        ),
        (lambda: scene(textures=((np.zeros((0, 1, 4), np.uint8), 0, 0),)), ValueError, "texture"),
        (lambda: _core.lights(scene(), (), -SKY, PLAIN), ValueError, "sky"),
        (lambda: _core.lights(scene(), (), SKY, (2, 0, ZERO + 2)), ValueError, "triangle_layers"),
        (lambda: _core.lights(None, (), SKY, PLAIN), TypeError, "handle"),
        (lambda: _core.texels(scene(), PLACES, ZERO + 1, 32, 1), ValueError, "pages"),
        (lambda: _core.texels(scene(), PLACES * np.inf, ZERO, 32, 1), ValueError, "places"),
        (lambda: _core.texels(scene(), PLACES, ZERO, 16384, 100), ValueError, "page_count"),
        (lambda: _core.place(texels()[0], 0, 1000), ValueError, "end"),
        (lambda: _core.place(scene(), 0, 0), TypeError, "handle"),
        (
            lambda: _core.direct(
                texels()[0],
                _core.lights(scene(), (), SKY, PLAIN)[0],
                (1, True, 0),
                1,
                (term(1), None, None),
                0,
                0,
            ),
            ValueError,
            "different scenes",
        ),
        (
            lambda: _core.blur(
                np.full((1, 4), 4, np.uint32),
                SKY[0, 0, :1],
                (0, 0.25, 0, 0, 1),
                term(1),
                term(1),
                0,
                1,
            ),
            ValueError,
            "links",
        ),
        (
            lambda: _core.pack(
                PLACES, np.arange(2, dtype=np.int32), np.full((1, 2), 99, np.int32), 32, False
            ),
            ValueError,
            "width",
        ),
        (
            lambda: _core.charts(POSITIONS, POSITIONS, TRIANGLES + 5, ZERO, SKY[0, 0, :1], 9),
            ValueError,
            "triangles",
        ),
        (lambda: _core.encode_rgbe(SKY[:0], 1), ValueError, "side"),
        (lambda: _core.decode_rgbe(b"\2\2\0\x08\xff\1", 8, 1), ValueError, "damaged"),
        (lambda: _core.shrink(np.zeros((2, 2, 4), np.uint8), 3, 1), ValueError, "width"),
    ],
)
def test_wrong_arguments_raise(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_any_split_of_the_range_gives_the_same_bytes():
    world = scene()
    handle, count = _core.texels(world, PLACES, ZERO, 32, 1)
    blocks = -(-count // _core.LANES)
    _core.place(handle, 0, blocks)
    lamp = (False, (1, 1, 1), (0, -1, 0), (1, 1, 1), 0.3, 0, 2, -1.5, -2, 0, False, 0)
    lights, whole, parts = _core.lights(world, (lamp,), SKY, PLAIN)[0], term(count), term(count)
    _core.direct(handle, lights, (1, True, 0), 8, (whole, None, None), 0, blocks)
    for block in reversed(range(blocks)):
        _core.direct(handle, lights, (1, True, 0), 8, (parts, None, None), block, block + 1)
    assert whole[:, 0].all()
    assert_array_equal(parts, whole)


def test_weld_finds_the_first_equal_row():
    assert _core.weld(np.array([(1, 2), (2, 1), (1, 2), (2, 1), (0, 0)], np.int32)).tolist() == [
        0,
        1,
        0,
        1,
        4,
    ]


def test_what_blender_imports_loads_no_second_embree():
    names = ("scene", "options", "lamps", "panoramas", "arrays", "summary")
    code = "".join(f"import lmbake.{name};" for name in names)
    code += "import sys; assert 'lmbake._core' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
