"""The gather kernel beside bare Embree loops over the same rays, on one thread."""

import ctypes
from unittest.mock import patch

import lmbake
from lmbake import _core

from .common import ROOT, SHARED, fastest, head, row
from .equal_error import CASES

#: As in bare.c.
RAYS = 64


def address(texels):
    """Where the texels of a handle lie; see csrc/binding/module.c."""
    read = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)
    return read(("PyCapsule_GetPointer", ctypes.pythonapi))(texels, b"texels")[0]


def main():
    bare = ctypes.CDLL(ROOT / "build/bare.so").lm_bare_seconds
    bare.argtypes, bare.restype = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int), ctypes.c_double
    head("Scene", "Million rays a second", "Beside single rays", "Beside the same packets")
    for case in CASES:
        scene = lmbake.load(SHARED / f"bench/{case.name}.glb")
        with patch.object(_core, "bounce", wraps=_core.bounce) as kernel:
            result = lmbake.bake(scene, uv="keep", size=case.size, sky=(1, 1, 1), rays=RAYS)
        *given, _, _ = kernel.call_args.args
        texels, (rays, coarse) = result._stage.texels, given[3:5]
        own = fastest(lambda g=given, n=rays.size: _core.bounce(*g, 0, n), 2)[0]
        singly, in_packets = (
            min(bare(address(texels.handle), coarse.ctypes.data, packets) for _ in range(2))
            for packets in (False, True)
        )
        row(case.name, RAYS * texels.count / own / 1e6, singly / own, in_packets / own)
