"""Gives every lit triangle its place: keeps a layout, or makes one."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import BakeError, listed
from ..options import Settings
from ..summary import Remarks
from ..tangents import corner_frames
from ..workers import Workers
from ..world import World
from . import charts, cutting, ground, kept, sizes
from .packing import Packing, Pieces
from .sizes import USUAL_COVERAGE, USUAL_DENSITY


@dataclass(frozen=True)
class Layout:
    """The second UV set of a world."""

    size: int
    #: By triangle: its corners' UVs, and its atlas or -1.
    uv: Array
    pages: Array
    #: By object: its UVs are those of a block, times `scales` plus `offsets`. Copies of a mesh
    #: have the same number in `blocks`; an object with a layout of its own has -1.
    blocks: Array
    scales: Array
    offsets: Array
    #: Whether these are the UVs that the scene came with.
    unchanged: bool = False

    @property
    def atlases(self) -> int:
        """How many atlases it takes."""
        return int(self.pages.max()) + 1

    @staticmethod
    def plain(
        world: World, uv: Array, pages: Array, size: int, unchanged: bool = False
    ) -> "Layout":
        """A layout without blocks."""
        count = len(world.objects)
        return Layout(
            size,
            uv,
            pages,
            np.full(count, -1),
            np.ones((count, 2)),
            np.zeros((count, 2)),
            unchanged,
        )


def _assemble(
    world: World,
    pieces: Pieces,
    own: list[tuple[int, Array, Array, Array]],
    packing: Packing,
    side: int,
) -> Layout:
    count = len(world.owners)
    layout = Layout.plain(
        world, np.zeros((count, 3, 2), np.float32), np.full(count, -1, np.int32), side
    )
    pages, placements = packing.placements[:, 1] // side, packing.placements.copy()
    placements[:, 1] %= side
    loose, blocks = pieces.corners(replace(packing, placements=placements))
    first = len(pieces.loose.extents)
    layout.uv[pieces.loose.rows] = loose / np.float32(side)
    layout.pages[pieces.loose.rows] = np.repeat(pages[:first], np.diff(pieces.loose.starts))

    placed = [(np.array([number]), rows, uv) for number, rows, uv, _ in own]
    placed += [(c.objects, c.charts.rows, uv) for c, uv in zip(pieces.copies, blocks, strict=True)]
    for block, (objects, rows, uv) in enumerate(placed):
        mine = slice(first, first := first + len(objects))
        scales, offsets = packing.sizes[mine] / side, placements[mine, :2] / side
        rows = rows + (world.starts[objects] - world.starts[objects[0]])[:, None]
        layout.uv[rows] = uv * scales[:, None, None] + offsets[:, None, None]
        layout.pages[rows] = pages[mine, None]
        layout.blocks[objects], layout.scales[objects], layout.offsets[objects] = (
            block,
            scales,
            offsets,
        )
    return layout


def _estimate(area: float, settings: Settings) -> tuple[int, float]:
    """The atlas side, and about the density that a surface of this area will get."""
    if settings.density:
        texels = area * settings.density**2
        sizes.check_texels(
            texels, f"{area:,.0f} square metres at {settings.density:g} texels per metre"
        )
        return settings.size or sizes.side_for(texels / USUAL_COVERAGE), settings.density
    side = settings.size or sizes.nearest_side(area * USUAL_DENSITY**2 / USUAL_COVERAGE)
    return side, side * float(np.sqrt(USUAL_COVERAGE / area))


def _pack(pieces: Pieces, settings: Settings, side: int, remarks: Remarks) -> tuple[Packing, int]:
    density = settings.density
    if density is None:
        # Charts that are very many need room for their padding.
        side = settings.size or max(side, sizes.side_for(2 * pieces.least_texels))
        roomy = settings.size or 1.5 * pieces.least_texels < side**2
        if roomy and (packing := pieces.fill(side)):
            return packing, side
        density = pieces.density_for(1.3 * pieces.least_texels)
    sizes.check_texels(pieces.texels_at(density), "the layout, with its padding,")
    packing = pieces.pack(density, side, True)
    while packing.height > side and side < sizes.LARGEST and not settings.size:
        side *= 2
        packing = pieces.pack(density, side, True)
    if settings.density is None and side < packing.height < np.inf:
        remarks.warnings.append(
            f"The scene has too many pieces for one atlas of {side}, so it has more."
        )
    return packing, side


def _fresh(
    world: World,
    buried: Array,
    lamps: Array,
    settings: Settings,
    workers: Workers,
    remarks: Remarks,
) -> tuple[World, Layout]:
    world, rows, weights = ground.thin_out(world, lamps, remarks)
    even = world.per_object(weights != 1) == 0
    scales = np.array([item.texel_scale for item in world.objects])
    buried, weights = buried[rows], weights * scales[world.owners]
    shown = world.lit * np.where(buried, charts.BURIED_DENSITY, 1)
    side, density = _estimate(float(world.areas @ (weights * shown) ** 2), settings)
    spans = (world.triangle_boxes[1] - world.triangle_boxes[0]).max(1) * weights * world.lit
    # A needle has next to no area, but takes a padded row of texels along all of its length.
    needles = 3 * float(spans[spans * density > side].sum())
    if settings.density:
        sizes.check_texels(needles * density, "the longest triangles, with their padding,")
    elif needles:
        density = min(density, side**2 / needles)
    # Under --density nothing may shrink; otherwise a little shrinking is better than a cut.
    reach = (side - 2) / (density * weights)
    longest = 0.7 * (side - 2) if settings.density else side - 2
    world, rows = cutting.dice(world, reach * (0.7 if settings.density else 2), 0.48 * reach)
    buried, weights = buried[rows], weights[rows]

    whole = even & (np.diff(world.starts) == [len(item.mesh.triangles) for item in world.objects])
    candidates = whole & (settings.uv == "auto")
    own = list(kept.object_layouts(world, candidates, 0.9 * density * scales, side))
    if settings.density:
        own = [each for each in own if each[3].max() * density * scales[each[0]] <= side - 2]
    loose = world.per_object(world.lit) > 0
    loose[[number for number, *_ in own]] = False
    extents = np.array([extent * scales[number] for number, *_, extent in own]).reshape(-1, 2)
    if own:
        names = listed(world.names(np.array([number for number, *_ in own])))
        remarks.notes.append(
            f"Valid layouts of their own are kept and placed in the atlas: {names}."
        )

    frames = None
    if settings.directional and (bumpy := world.by_material(lambda m: m.normal_texture)).any():
        frames = corner_frames(world) * bumpy[:, None, None, None]
    groups = charts.group_copies(world, loose & whole)
    while True:
        single = loose.copy()
        for objects, _ in groups:
            single[objects] = False
        cut, copies = charts.unwrap(
            world, single, groups, weights, buried, density, longest, frames, workers
        )
        pieces = Pieces(cut, extents, copies)
        packing, side = workers.call(_pack, pieces, settings, side, remarks)
        if packing.height < np.inf:
            break
        # Copies whose block outgrows an atlas are laid out one by one.
        groups = [
            (c.objects, c.scales)
            for b, c in zip(packing.blocks, copies, strict=True)
            if b.size.max() * c.scales.max() <= side - 2
        ]
    sizes.check_texels(np.ceil(packing.height / side) * side**2, "the layout, with its padding,")
    return world, _assemble(world, pieces, own, packing, side)


def lay_out(
    world: World,
    buried: Array,
    lamps: Array,
    settings: Settings,
    workers: Workers,
    remarks: Remarks,
) -> tuple[World, Layout]:
    """The layout, and the world that it is for, in which huge triangles may have been cut."""
    if not world.areas[world.lit].any():
        raise BakeError("nothing can be baked: no triangle that takes a lightmap has any area")
    if settings.uv != "new" and (found := kept.whole_layout(world, settings, workers, remarks)):
        return world, Layout.plain(world, *found, unchanged=True)
    return _fresh(world, buried, lamps, settings, workers, remarks)
