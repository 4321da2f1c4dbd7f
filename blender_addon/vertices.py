"""The light of vertex-lit objects: an attribute, which the export turns into vertex colours."""

import numpy as np
from bpy import types

from . import changes, session
from .geometry import LIGHT, write


def paint(mesh: types.Mesh, light: np.ndarray, corners: np.ndarray | None) -> None:
    """`corners` gives the baked corner of each of the mesh's own, if it was rebuilt."""
    values = light if corners is None else light.take(corners, 0)
    if len(values) == len(mesh.loops):
        write(mesh, LIGHT, "FLOAT_VECTOR", "CORNER", values)
        mesh.update_tag()


def repaint(scene: types.Scene, lights: dict[int, np.ndarray], worker: session.Worker) -> None:
    """Give the objects of a worker's bake new light."""
    for item in changes.baked(scene) if lights else ():
        token, number = changes.record_of(item).get("painted", (None, 0))
        if token == worker.token and not item.data.is_editmode:
            paint(item.data, lights[number], worker.corners.get(number))
