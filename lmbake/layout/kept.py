"""Whether a second UV set that a scene already has is fit for a lightmap."""

from collections.abc import Iterator

import numpy as np

from .. import _core
from ..arrays import Array, distinct
from ..errors import MAX_TEXELS, BakeError, listed
from ..options import Settings
from ..summary import Remarks
from ..workers import Workers
from ..world import World
from .sizes import LARGEST, USUAL_DENSITY, check_texels, nearest_side, side_for

#: What a valid layout may have: shares of its texels that are covered twice, of the texels beside
#: its charts that another chart reads, and of its surface that has no area in it.
OVERLAP, CONTESTED, COLLAPSED = 0.002, 0.05, 0.001
#: The share of its own bounding box that an object's layout must fill to be worth keeping.
LEAST_FILL = 0.35
CROWDED = "its charts are too close together"


def uv_areas(uv: Array) -> Array:
    """The areas of (n, 3, 2) triangles."""
    a, b = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    return np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2


def _fault(
    positions: Array, triangles: Array, areas: Array, places: Array, pages: Array, side: int
) -> str | None:
    """What is wrong with a layout, given in pixels."""
    used = pages >= 0
    if places[used].min() < -1e-3 * side or places[used].max() > 1.001 * side:
        return "it reaches outside 0 to 1"
    texels, areas = uv_areas(places)[used], areas[used]
    collapsed = (texels < 0.01) & (areas * texels.sum() > 2 * areas.sum())
    if not texels.any() or areas[collapsed].sum() > COLLAPSED * areas.sum():
        return "some faces have no area in it"
    count = int(pages.max()) + 1
    # Told by the areas first, since drawing many layers of overlap would take long.
    if texels.sum() > 1.01 * count * side**2:
        return "its faces overlap"
    covered, twice, fringe, contested = _core.coverage(
        positions, triangles, places, pages, side, count
    )
    if twice > OVERLAP * covered:
        return "its faces overlap"
    return CROWDED if contested > CONTESTED * fringe else None


def whole_layout(
    world: World, settings: Settings, workers: Workers, remarks: Remarks
) -> tuple[Array, Array, int] | None:
    """The scene's own UVs, pages and an atlas side for them, if all are to stay as they are."""
    wanted, forced = world.lit & (world.areas > 0), settings.uv == "keep"
    missing = distinct(world.owners[wanted & (world.atlas_ids < 0)])
    if len(missing) and forced:
        raise BakeError(
            f"--uv keep needs a second UV set, which {listed(world.names(missing))} lack"
        )
    rescaled = any(item.texel_scale != 1 for item in world.objects)
    if (
        len(missing)
        or world.lightmap_uv is None
        or (not forced and (rescaled or world.backs.any()))
    ):
        return None
    uv = world.lightmap_uv.take(world.triangles, axis=0)
    pages = np.full(len(uv), -1, np.int32)
    pages[wanted] = np.cumsum(np.bincount(world.atlas_ids[wanted]) > 0)[world.atlas_ids[wanted]] - 1
    count = int(pages.max()) + 1
    # The median by texels, which a coarse ground does not sway.
    metres = median_texel(uv_areas(uv[wanted]), world.areas[wanted])
    side = settings.size or nearest_side((USUAL_DENSITY * metres) ** 2)
    if settings.density:
        side = settings.size or side_for((0.95 * settings.density * metres) ** 2)
        if side < 0.95 * settings.density * metres and not forced:
            return None
    elif count > 1 and settings.size and not forced:
        return None
    check_texels(count * side**2, "the second UV set")

    def fault(side: int) -> str | None:
        return _fault(
            world.positions, world.triangles, world.areas, uv * np.float32(side), pages, side
        )

    def warn(found: str | None) -> None:
        if found:
            remarks.warnings.append(f"The second UV set is kept as asked, but {found}.")

    largest = side if settings.size or count * LARGEST**2 > MAX_TEXELS else min(4 * side, LARGEST)
    if forced and side >= largest:
        workers.aside(lambda: warn(fault(side)))
        return uv, pages, side
    fitting = side
    while (found := workers.call(fault, fitting)) == CROWDED and fitting < largest:
        fitting *= 2
    if found and not forced:
        return None
    warn(found)
    if not forced:
        remarks.notes.append("The second UV set is a valid layout, so it is kept.")
    return uv, pages, side if found else fitting


def median_texel(texels: Array, areas: Array) -> float:
    """The width in the world of the median texel, from triangles' areas in both."""
    step = 1 + len(texels) // 20_000
    texels, areas = texels[::step], areas[::step]
    sizes = areas / np.maximum(texels, 1e-30)
    order = np.argsort(sizes)
    covered = np.cumsum(texels[order], dtype=float)
    return float(np.sqrt(sizes[order[np.searchsorted(covered, covered[-1] / 2)]]))


def object_layouts(
    world: World, candidates: Array, densities: Array, side: int
) -> Iterator[tuple[int, Array, Array, Array]]:
    """The candidates whose own layouts are valid at their densities.

    Gives each one's number, its rows, their UVs from 0 to 1 across it, and its size in metres.
    """
    if world.lightmap_uv is None:
        return
    verdicts: dict[tuple[object, ...], bool] = {}
    for number in np.flatnonzero(
        candidates & (world.per_object(world.lit & (world.atlas_ids < 0)) == 0)
    ):
        rows = np.arange(world.starts[number], world.starts[number + 1])
        rows = rows[world.lit[rows] & (world.areas[rows] > 0)]
        if not len(rows) or np.ptp(world.atlas_ids[rows]):
            continue
        uv = world.lightmap_uv[world.triangles[rows]]
        low, high, filled = uv.min((0, 1)), uv.max((0, 1)), float(uv_areas(uv).sum())
        if low.min() < -1e-3 or high.max() > 1.001 or filled <= LEAST_FILL * np.prod(high - low):
            continue
        extent = (high - low) * np.sqrt(world.areas[rows].sum() / filled)
        uv = (uv - low) / (high - low)
        texels = extent * min(densities[number], (side - 2) / extent.max())
        texels = np.maximum(texels.round(), 1).astype(np.float32)
        mesh = world.objects[number].mesh
        key = (mesh, len(rows), *texels)
        if key not in verdicts:
            verdicts[key] = not _fault(
                mesh.positions, mesh.triangles[world.sources[rows]], world.areas[rows], uv * texels,
                np.zeros(len(rows), np.int32), int(texels.max()),
            )  # fmt: skip
        if verdicts[key]:
            yield int(number), rows, uv, extent
