"""Fits charts, blocks of charts and kept layouts into atlases, as densely as they go."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import _core
from ..arrays import Array
from .charts import Charts, Copies

#: The search for the highest density ends this near to it, or after this many packings.
NEAR_ENOUGH = 0.008
MOST_TRIES = 10


def _texels(extents: Array, density: float, side: int) -> Array:
    """Whole texels for rectangles; one that is too long for an atlas is shrunk."""
    wanted = extents * density
    longest = np.maximum(wanted[:, :1], wanted[:, 1:])
    return np.maximum(np.rint(wanted / np.maximum(longest / (side - 2), 1)), 1).astype(np.int32)


def _placed(charts: Charts, sizes: Array, placements: Array) -> Array:
    """The corners of packed charts, in pixels."""
    counts = np.diff(charts.starts)
    turns = placements[:, 2]
    sizes = np.where(turns[:, None] % 2, sizes[:, ::-1], sizes)
    backward = np.stack([(turns == 1) | (turns == 2), turns >= 2], 1)
    origins, steps = placements[:, :2] + backward * sizes, np.where(backward, -sizes, sizes)
    swap = np.repeat(turns % 2 == 1, counts)[:, None, None]
    corners = np.where(swap, charts.corners[..., ::-1], charts.corners)
    origins, steps = (np.repeat(a.astype(np.float32), counts, 0)[:, None] for a in (origins, steps))
    return corners * steps + origins


@dataclass(frozen=True)
class Block:
    """The charts of some copies, packed into one rectangle."""

    sizes: Array
    placements: Array
    #: Its width and height, without the padding around it.
    size: Array


def _block(copies: Copies, density: float, side: int, in_rows: bool) -> Block:
    charts, count = copies.charts, len(copies.objects)
    room = int((side - 2) / copies.scales.max()) + 2
    sizes = _texels(charts.extents, density, room)
    area = ((sizes + 2).prod(1) * (1 + charts.fills) / 2).sum()
    width = max(int(1.1 * np.sqrt(area)), int(sizes.min(1).max()) + 2)
    if (columns := room // width) < 8 and (in_rows or not columns):
        # Few fit side by side, so make them fill whole rows.
        columns = min(range(max(columns, 1), 0, -1), key=lambda k: -(-count // k) * k)
        width = room // columns
    placements, height = _core.pack(charts.corners, charts.starts, sizes, width, False)
    across = np.where(placements[:, 2] % 2, sizes[:, 1], sizes[:, 0])
    return Block(sizes, placements, np.array([(placements[:, 0] + across).max() - 1, height - 2]))


@dataclass(frozen=True)
class Packing:
    """Sizes and places of the loose charts, then the kept layouts, then each copy's block."""

    sizes: Array
    placements: Array
    height: float
    blocks: list[Block]
    density: float


@dataclass(frozen=True)
class Pieces:
    """All that has to be packed."""

    loose: Charts
    kept_extents: Array
    copies: list[Copies]
    #: Whether large blocks are shaped to fill rows of the atlas, rather than square.
    in_rows: bool = True

    @cached_property
    def _cost(self) -> Array:
        """The texels needed, padding included, as a polynomial in the density."""

        def cost(extents: Array, fills: Array | float, scales: Array) -> Array:
            area, rim = (extents.prod(1) * fills).sum(), 2 * extents.sum()
            return np.array([area, rim, 6 * len(extents)]) * (scales**2).sum()

        total = cost(self.loose.extents, self.loose.fills, np.ones(1))
        total += cost(self.kept_extents, 1, np.ones(1))
        return sum((cost(c.charts.extents, c.charts.fills, c.scales) for c in self.copies), total)

    @property
    def least_texels(self) -> float:
        """What they take when each chart has one texel."""
        return 1.5 * float(self._cost[2])

    def texels_at(self, density: float) -> float:
        """About what they take at a density."""
        return max(float(np.polyval(self._cost, density)), self.least_texels)

    def density_for(self, texels: float) -> float:
        """About the density at which they take this many texels."""
        a, b, c = self._cost
        spare = max(texels - c, 0.01 * c)
        return float(2 * spare / (b + np.sqrt(b * b + 4 * a * spare)))

    def pack(self, density: float, side: int, paged: bool) -> Packing:
        """Pack on one strip, or on pages. The height is infinite if a block outgrows the side."""
        blocks = [_block(each, density, side, self.in_rows) for each in self.copies]
        parts = [
            _texels(self.loose.extents, density, side),
            _texels(self.kept_extents, density, side),
        ]
        parts += [
            np.maximum(np.rint(b.size * c.scales[:, None]), b.size).astype(np.int32)
            for b, c in zip(blocks, self.copies, strict=True)
        ]
        sizes = np.concatenate(parts)
        if sizes.max() > side - 2:
            return Packing(sizes, sizes[:0], np.inf, blocks, density)
        starts = np.pad(self.loose.starts, (0, len(sizes) - len(parts[0])), "edge")
        return Packing(
            sizes, *_core.pack(self.loose.corners, starts, sizes, side, paged), blocks, density
        )

    def fill(self, side: int) -> Packing | None:
        """The densest packing into one atlas, if there is any."""
        best = self._search(side)
        if best and self.copies and self.texels_at(best.density) < 0.8 * side**2:
            other = replace(self, in_rows=False)._search(side)
            return other if other and other.density > best.density else best
        return best

    def _search(self, side: int) -> Packing | None:
        if self.least_texels > side**2:
            return None
        best, low, high = None, 0.0, 1.02 * self.density_for(side**2 + self._cost[2])
        density = self.density_for(0.92 * side**2)
        for tries in range(3 * MOST_TRIES):
            packing = self.pack(density, side, False)
            if packing.height <= side:
                best, low = packing, density
            else:
                high = density
            close = (
                high < low * (1 + NEAR_ENOUGH) or 1 - 2 * NEAR_ENOUGH < packing.height / side <= 1
            )
            if best and (close or tries >= MOST_TRIES):
                break
            spare = min(max((1 - NEAR_ENOUGH / 2) * side / packing.height, 0.5), 2)
            density = self.density_for(self.texels_at(density) * spare)
            # Large charts make the height jump, so the estimate may not close in.
            margin = 0.25 * (high - low) if low and tries > 1 else 0.002 * high * tries**2
            density = min(max(density, low + margin), max(high - margin, high / 2))
        return best

    def corners(self, packing: Packing) -> tuple[Array, list[Array]]:
        """The loose charts' corners in pixels, and each block's from 0 to 1 across it."""
        count = len(self.loose.extents)
        return _placed(self.loose, packing.sizes[:count], packing.placements[:count]), [
            (_placed(c.charts, b.sizes, b.placements) - 1) / b.size.astype(np.float32)
            for b, c in zip(packing.blocks, self.copies, strict=True)
        ]
