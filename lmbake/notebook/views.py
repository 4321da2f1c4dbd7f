"""What the widget's two panes show, and how gestures move it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import images, panoramas
from ..arrays import Array, to_linear, unit
from ..lamps import frame
from ..preview import Camera
from ..result import Result
from .display import toned

WIDTH, HEIGHT = 560, 350
#: The fewest texels across the atlas pane.
LEAST_TEXELS = 16
#: The most radians by which the eye may be above or below its target.
STEEPEST = 1.55
#: The noise, as a share of the light, that shows white.
WHITE_NOISE = 0.1
MAPS = ("lightmap", "direct", "indirect", "ao", "noise")


class Gesture(NamedTuple):
    """Movement of the pointer, in heights of the pane, to the right and down."""

    drag_x: float
    drag_y: float
    #: The same with Shift or another button held.
    pan_x: float
    pan_y: float
    #: The logarithm of how much further away the wheel asks to be.
    zoom: float
    #: Where the pointer is, from the pane's top left.
    x: float
    y: float


@dataclass(frozen=True)
class Orbit:
    """A camera that turns about its target."""

    camera: Camera
    #: In metres: zooming in further than this walks forward.
    nearest: float

    @staticmethod
    def of(camera: Camera) -> Orbit:
        """An orbit that begins at a camera."""
        eye, target = np.array([camera.eye, camera.target], float)
        distance = float(np.linalg.norm(eye - target))
        return Orbit(replace(camera, eye=eye, target=target), min(distance, 1))

    def moved(self, by: Gesture) -> Orbit:
        """Dragging turns it, panning moves it sideways, and zooming forward."""
        eye, target = self.camera.eye, self.camera.target
        distance, (x, y, z) = np.linalg.norm(eye - target), unit(eye - target)
        around = np.arctan2(x, z) - 2 * by.drag_x
        up = np.clip(np.arcsin(np.clip(y, -1, 1)) + 2 * by.drag_y, -STEEPEST, STEEPEST)
        back = np.array([np.sin(around) * np.cos(up), np.sin(up), np.cos(around) * np.cos(up)])
        sideways = frame(-back, np.cross((0, 1, 0), back)) @ (-by.pan_x, by.pan_y, 0)
        wanted = min(distance * np.exp(np.clip(by.zoom, -5, 5)), 1e7)
        eye = target + distance * sideways + wanted * back
        camera = replace(self.camera, eye=eye, target=eye - max(wanted, self.nearest) * back)
        return replace(self, camera=camera)

    def picture(self, result: Result, rough: bool) -> bytes:
        """An image file; a rough one is quick enough to follow the pointer."""
        radiance = result.preview(self.camera, WIDTH // (1 + rough), HEIGHT // (1 + rough))
        return images.encode(toned(radiance), images.Format.JPEG)


@dataclass(frozen=True)
class Crop:
    """A square of one atlas of one map. Its corner and side are shares of the atlas."""

    #: Of the atlas, in texels.
    size: int
    map: str = MAPS[0]
    atlas: int = 0
    x: float = 0
    y: float = 0
    side: float = 1

    def moved(self, by: Gesture) -> Crop:
        """Dragging moves it, and zooming keeps what is under the pointer there."""
        side = np.clip(self.side * np.exp(np.clip(by.zoom, -9, 9)), LEAST_TEXELS / self.size, 1)
        x = self.x + (self.side - side) * by.x - side * (by.drag_x + by.pan_x)
        y = self.y + (self.side - side) * by.y - side * (by.drag_y + by.pan_y)
        return replace(self, x=np.clip(x, 0, 1 - side), y=np.clip(y, 0, 1 - side), side=side)

    def picture(self, result: Result, rough: bool) -> bytes:
        """An image file, without loss: of the texels themselves, if the pane has room for them."""
        left, top, side = (round(share * self.size) for share in (self.x, self.y, self.side))
        part = self.atlas, slice(top, top + side), slice(left, left + side)

        def cropped(atlases: Array) -> Array:
            pixels = atlases[part]
            return panoramas.shrunk(pixels.reshape(*pixels.shape[:2], -1), HEIGHT, HEIGHT)

        pixels = cropped(getattr(result, self.map))
        if self.map == "noise":
            light = cropped(result.lightmap).mean(-1, keepdims=True)
            pixels = to_linear((pixels / (WHITE_NOISE * light + 1e-9)).clip(0, 1))
        elif self.map != "ao":
            pixels = toned(pixels)
        return images.encode(np.broadcast_to(pixels, (*pixels.shape[:2], 3)), images.Format.PNG)
