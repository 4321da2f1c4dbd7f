"""Scenes and results as HTML, which needs no script and no package of the notebook extra."""

from __future__ import annotations

import base64
from html import escape
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core, images, panoramas
from ..arrays import Array, unit
from ..errors import BakeError, listed
from ..lighting import BLACK, Lighting
from ..preview import View
from ..scene import Scene
from ..workers import Workers
from ..world import flatten

if TYPE_CHECKING:
    from ..result import Result

WIDTH, HEIGHT = 480, 300
MOST_ATLASES = 8
#: A larger scene is shown without a picture, which would keep the cell waiting for seconds.
MOST_TRIANGLES = 2_000_000


def image(data: bytes, label: str) -> str:
    """An element that holds an image file."""
    source = f"data:{images.media_type(data)};base64,{base64.b64encode(data).decode()}"
    return f'<img alt="{escape(label)}" src="{source}" style="display:inline;margin:0 6px 6px 0">'


def text(words: str) -> str:
    """An element that shows plain text, which Jupyter does not take for formulas either."""
    return f'<pre style="white-space:pre-wrap">{escape(words)}</pre>'


def toned(radiance: Array) -> Array:
    """Linear pixels from 0 to 1. Automatic exposure would hide what `compose` changes."""
    return radiance / np.sqrt(1 + radiance**2)


def _picture(radiance: Array, label: str) -> str:
    return image(images.encode(toned(radiance), images.Format.JPEG), label)


class _Unbaked(View):
    """Shows surfaces in their colours, shaded by the way that they face."""

    def _radiance(self, eye: Array, directions: Array, sky: Array) -> Array:
        world, rays = self.texels.world, np.ascontiguousarray(directions, np.float32)
        colors = np.empty_like(rays)
        self.workers.run(
            _core.preview, rays.size // 3, world.tracer(self.workers), None, None, None, (1, 1, 1),
            sky + np.float32(0.2), tuple(eye), rays.reshape(-1, 3), colors.reshape(-1, 3),
            step=4096,
        )  # fmt: skip
        hits, distances = world.cast(self.workers, eye, rays)
        normals = unit(world.area_vectors[hits])
        shades = 0.3 + normals @ (0.08, 0.2, 0) - 0.7 * (normals * rays).sum(-1)
        return colors * np.where((hits >= 0) & (distances > 0), shades, 1)[..., None]


def _unbaked_picture(scene: Scene) -> str:
    objects = [
        o for o in scene.objects if o.role not in ("ignore", "sky") and o.mesh.triangles.size
    ]
    if not 0 < sum(len(item.mesh.triangles) for item in objects) <= MOST_TRIANGLES:
        return ""
    with Workers() as workers:
        texels: Any = SimpleNamespace(world=flatten(objects))
        view = _Unbaked(texels, BLACK, Lighting([], BLACK, 1), 1, workers)
        return _picture(view.picture(view.cameras()[0], WIDTH, HEIGHT), "the scene, unlit")


def scene_html(scene: Scene) -> str:
    """A picture of a scene without its light, and what it holds."""
    lines = [repr(scene)[1:-1]]
    for label, items in (("Objects", scene.objects), ("Lamps", scene.lights)):
        if names := [item.name for item in items if item.name]:
            lines.append(f"{label:9}{listed(names, 8)}")
    lines += [f"Note     {note}" for note in scene.notes]
    try:
        picture = _unbaked_picture(scene)
    except BakeError as error:
        picture = ""
        lines.append(f"Warning  {error}")
    return picture + text("\n".join(lines))


def result_html(result: Result) -> str:
    """A picture of a baked scene, its first atlases and its summary."""
    atlases = (panoramas.shrunk(atlas, HEIGHT, HEIGHT) for atlas in result.lightmap[:MOST_ATLASES])
    return "".join([
        _picture(result.preview(None, WIDTH, HEIGHT), "the baked scene"),
        *(_picture(atlas, f"atlas {number}") for number, atlas in enumerate(atlases)),
        text(str(result.summary)),
    ])  # fmt: skip
