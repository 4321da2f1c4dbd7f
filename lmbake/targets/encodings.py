"""How each target stores light in an image: atlases to textures, and back."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import images
from ..arrays import Array, to_linear, to_srgb
from ..errors import BakeError
from ..gltf.document import Document
from ..gltf.schema import RGBM
from ..options import Settings
from ..summary import Remarks
from ..workers import Workers
from . import textures

#: The encodings that each target can read, the one that suits it best first.
READS = {
    "hubs": ("hdr", "png", "jpeg", "webp", "ktx2"),
    "mx": ("rgbm", "png", "jpeg", "ktx2"),
    "needle": ("rgbm", "png", "webp", "exr", "ktx2"),
    "combined": ("png", "jpeg", "webp", "ktx2"),
}
#: Third Room decodes MX_RANGE x alpha ^ MX_POWER x rgb, and Needle NEEDLE_RANGE x alpha x rgb.
MX_RANGE, MX_POWER, NEEDLE_RANGE = 34.49, 2.2, 8
#: The share of lit texels that eight bits hold without clipping.
UNCLIPPED = 0.999
#: How far above those RGBM reaches. Any further, and one hot texel would cost shadows their steps.
RGBM_HEADROOM = 32
#: The share of clipped texels at which a note becomes a warning.
MUCH_CLIPPED = 0.01


def chosen(settings: Settings) -> str:
    """The encoding to write. Refuses settings that the target cannot read."""
    target, allowed = settings.target, READS[settings.target]
    if settings.encoding not in ("auto", *allowed):
        raise BakeError(
            f"the {target} target cannot read {settings.encoding}; it reads {', '.join(allowed)}"
        )
    only = {"hubs": settings.materials, "combined": "unlit"}.get(target, "lit")
    if settings.materials not in ("auto", only):
        raise BakeError(f"the {target} target needs {only} materials, not {settings.materials}")
    if settings.size and target != "combined":
        _check_blocks(settings.encoding, settings.size, settings.size)
    return allowed[0] if settings.encoding == "auto" else settings.encoding


def _check_blocks(encoding: str, height: int, width: int) -> None:
    if encoding == "ktx2" and (height % 4 or width % 4):
        raise BakeError(f"ktx2 needs sides that are multiples of 4, not {width} x {height}")


def _levels(atlas: Array) -> Array:
    """The brightest channel of each lit texel, or of enough of them."""
    step = 1 + len(atlas) // 300
    levels = atlas[::step, ::step].max(-1)
    return levels[levels > 0]


def scale_of(atlas: Array) -> float:
    """The light that the largest of eight bits should stand for."""
    levels = _levels(atlas)
    if not len(levels):
        return float(atlas.max()) or 1.0
    rank = int(UNCLIPPED * len(levels))
    # RGBE reaches 65504 in a browser, so the brightest texel bounds it too.
    return max(float(np.partition(levels, rank)[rank]), float(atlas.max()) / 60_000, 1e-30)


class Plan(NamedTuple):
    """How an atlas is encoded."""

    #: What makes each of its files; a consumer loads the last.
    files: list[Callable[[], bytes]]
    #: What the target's own decoding is to be multiplied by, and the most light that fits.
    intensity: float
    ceiling: float


def _eight_bits(atlas: Array, encoding: str, scale: float, threads: int) -> bytes:
    return textures.file_of(images.quantised(atlas, 1 / scale), encoding, threads)


def _for_hubs(atlas: Array, encoding: str, threads: int) -> Plan:
    scale = scale_of(atlas)
    plain = partial(_eight_bits, atlas, encoding, scale, threads)
    if encoding != "hdr":
        return Plan([plain], scale, scale)
    return Plan([plain, partial(images.encode, atlas, images.Format.HDR, 1 / scale)], scale, np.inf)


def mx_rgbm(pixels: Array, intensity: float = 1, threads: int = 1) -> bytes:
    """A PNG in Third Room's RGBM."""
    return images.png(images.quantised(pixels, 1 / intensity, False, MX_RANGE, MX_POWER), threads)


def _for_mx(atlas: Array, encoding: str, threads: int) -> Plan:
    scale = scale_of(atlas)
    if encoding != "rgbm":
        return Plan(
            [partial(_eight_bits, atlas, encoding, scale, threads)], scale / MX_RANGE, scale
        )
    top = min(max(float(atlas.max()), scale), RGBM_HEADROOM * scale)
    top = MX_RANGE if 0.5 <= top <= MX_RANGE else top
    return Plan([partial(mx_rgbm, atlas, top / MX_RANGE, threads)], top / MX_RANGE, top)


def _for_needle(atlas: Array, encoding: str, threads: int) -> Plan:
    alpha = 255
    if encoding == "exr":
        return Plan([lambda: images.exr(to_srgb(math.pi * atlas[::-1]) / NEEDLE_RANGE)], 1, np.inf)
    if encoding != "rgbm":
        wanted = 255 * to_srgb(math.pi * scale_of(atlas)) / NEEDLE_RANGE
        alpha = math.ceil(wanted)
        # UASTC has no code for a quarter of the bytes, and one step of alpha is 4% of the light.
        alpha = min(alpha + (encoding == "ktx2") * {0: 1, 3: 2}.get(alpha % 4, 0), 255)
    top = NEEDLE_RANGE * alpha / 255

    def file() -> bytes:
        values = images.quantised(atlas, math.pi, True, top, encoding == "rgbm")
        spare = (0, 0), (0, 0), (0, 4 - values.shape[2])
        return textures.file_of(np.pad(values, spare, constant_values=alpha), encoding, threads)

    return Plan([file], 1, float(to_linear(top)) / math.pi)


def plan(atlas: Array, target: str, encoding: str, threads: int = 1) -> Plan:
    """How to store an atlas of irradiance / pi for a target that has lightmaps."""
    _check_blocks(encoding, *atlas.shape[:2])
    return {"hubs": _for_hubs, "mx": _for_mx, "needle": _for_needle}[target](
        atlas, encoding, threads
    )


def decoded(target: str, rgb: Array, alpha: Array) -> Array:
    """The irradiance / pi that a target reads from texels, at an intensity of 1."""
    if target == "needle":
        return to_linear(NEEDLE_RANGE * alpha * rgb, np.float32) / np.float32(math.pi)
    return rgb * (MX_RANGE * alpha**MX_POWER) if target == "mx" else rgb


class Stored(NamedTuple):
    """An atlas in a document: its light is `intensity` times what the target decodes."""

    texture: int
    intensity: float


@dataclass
class Encoded:
    """Atlases on their way to being textures. They are encoded while other work goes on."""

    settings: Settings
    workers: Workers
    plans: list[Plan]
    calls: list[list[Future[bytes]]]
    clipped: float

    @staticmethod
    def start(atlases: Iterable[Array], settings: Settings, workers: Workers) -> "Encoded":
        """Begin to encode atlases for `settings.target`."""
        atlases, encoding = list(atlases), chosen(settings)
        threads = max(workers.threads // len(atlases), 1)
        plans = [plan(atlas, settings.target, encoding, threads) for atlas in atlases]
        calls = [[workers.start(make) for make in each.files] for each in plans]
        over = [_levels(a) > 1.001 * p.ceiling for a, p in zip(atlases, plans, strict=True)]
        clipped = sum(int(each.sum()) for each in over) / max(sum(map(len, over)), 1)
        return Encoded(settings, workers, plans, calls, clipped)

    def add_to(self, document: Document, name: str, remarks: Remarks) -> list[Stored]:
        """Add a texture for each atlas, and say what they cost."""
        encoding, stored = chosen(self.settings), []
        files = [self.workers.finish(*each) for each in self.calls]
        for number, (made, each) in enumerate(zip(files, self.plans, strict=True)):
            texture = textures.add_texture(document, f"{name} {number}", made)
            if (self.settings.target, encoding) == ("mx", "rgbm"):
                document.items("textures")[texture]["extensions"] = {RGBM: {}}
            stored.append(Stored(texture, each.intensity))
        remarks.notes.append(textures.costs(f"The {name} as {encoding}", files, self.clipped))
        if self.clipped > MUCH_CLIPPED:
            remarks.warnings.append(
                f"{self.clipped:.0%} of the {name} is too bright for {self.settings.target} as "
                f"{encoding}; lower --exposure, or use exr."
            )
        return stored
