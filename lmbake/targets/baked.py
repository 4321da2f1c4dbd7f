"""What every target writes, whether it comes from a bake or from another target's file."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..gltf.reader import Source
from ..result import Unwrapped
from ..scene import Object
from .extra_maps import ExtraMaps

#: How far apart two UVs may be and still count as one: a sixtieth of a texel at the most.
SAME_UV = 2e-6
#: How many of a mesh's different layouts a further copy is compared with.
MOST_COMPARED = 8


@dataclass(frozen=True)
class Baked:
    """A document that is still without its lightmaps, and the light to put into it."""

    source: Source
    layouts: dict[Object, Unwrapped]
    #: Irradiance / pi, with the first row at v = 0.
    atlases: Sequence[Array]
    #: Whether the layouts may be those that the document has, and whether any lamp stays live.
    keeps_uv: bool
    live: bool
    #: Panoramas of the scene from within and of its sky, if there are any.
    environment: Callable[[], Array] | None
    sky: Array | None
    extra: ExtraMaps | None = None


def _boxed(layout: Unwrapped) -> Unwrapped:
    """The layout with the box around its UVs as its scale and offset."""
    columns = np.ascontiguousarray(layout.uv[layout.atlas >= 0].reshape(-1, 2).T)
    low, size = columns.min(1), np.ptp(columns, axis=1)
    return replace(layout, scale=np.where(size > 0, size, np.float32(1)), offset=low)


def own_uv(layout: Unwrapped) -> Array:
    """The UVs that the copies of a block share."""
    if (layout.scale == 1).all() and not layout.offset.any():
        return layout.uv
    return ((layout.uv - layout.offset) / layout.scale).clip(0, 1).astype(np.float32)


def _alike(a: Unwrapped, b: Unwrapped) -> bool:
    """Whether two layouts of a mesh differ only in their place among the atlases."""
    if a.weights is not None or b.weights is not None or a.uv.shape != b.uv.shape:
        return False
    lit = a.atlas >= 0
    return bool(
        (a.back == b.back).all()
        and (a.source == b.source).all()
        and (lit == (b.atlas >= 0)).all()
        and np.ptp(a.atlas[lit] - b.atlas[lit]) == 0
        and np.abs((a.uv - a.offset) / a.scale * b.scale + b.offset - b.uv)[lit].max() <= SAME_UV
    )


def in_blocks(layouts: Sequence[Unwrapped], meshes: Sequence[int]) -> list[Unwrapped]:
    """The layouts of objects with these meshes, each with a block that all alike copies share.

    The layout stage knows only of the copies that it placed itself, not of those in a kept layout.
    """
    users: dict[int, list[int]] = defaultdict(list)
    for number, mesh in enumerate(meshes):
        users[mesh].append(number)
    given = np.bincount([each.block + 1 for each in layouts])
    blocks, found = list(layouts), {}
    for numbers in users.values():
        firsts: list[Unwrapped] = []
        for number in numbers:
            layout = layouts[number]
            if layout.block >= 0 and given[layout.block + 1] > 1:
                continue
            boxed = _boxed(layout) if len(numbers) > 1 else layout
            twin = next((each for each in firsts[-MOST_COMPARED:] if _alike(each, boxed)), None)
            blocks[number] = replace(boxed, block=twin.block if twin else len(given) + number)
            firsts += [] if twin else [blocks[number]]
            found[blocks[number].block] = None if twin else number
    for alone in found.values():
        if alone is not None:
            blocks[alone] = replace(blocks[alone], scale=np.ones(2), offset=np.zeros(2))
    return blocks
