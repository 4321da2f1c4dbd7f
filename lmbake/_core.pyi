"""The kernels. Arrays must be C-contiguous and of exactly the type named; the headers in csrc/
give each contract. A function that ends in `begin, end` fills that range of its outputs, counted
in blocks of LANES texels unless it says otherwise.

A term is (texels, 4) float32: irradiance / pi in RGB, and its variance.
"""

from typing import Any, NewType

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Ints = NDArray[np.int32]
_Bytes = NDArray[np.uint8]
_Links = NDArray[np.uint32]
_Vector = tuple[float, ...]
#: Bounces, picks for each ray, occlusion distance, seed.
_Gather = tuple[int, float, float, int]
#: A term; with layers, (texels, layers, 4); and perhaps its leans, (texels, 3, 4).
_Outputs = tuple[_Floats, _Floats | None, _Floats | None]
#: The cells' found and bounced light, each with an axis of layers.
_CacheLight = tuple[_Floats, _Floats]

SceneHandle = NewType("SceneHandle", object)
LightsHandle = NewType("LightsHandle", object)
TexelsHandle = NewType("TexelsHandle", object)
SeamsHandle = NewType("SeamsHandle", object)
CacheHandle = NewType("CacheHandle", object)
ExitanceHandle = NewType("ExitanceHandle", object)
BakedHandle = NewType("BakedHandle", object)
ReceiversHandle = NewType("ReceiversHandle", object)

LANES: int

def scene(
    positions: _Floats,
    normals: _Floats,
    uvs: _Floats | None,
    emission_uvs: _Floats | None,
    colors: _Floats | None,
    triangles: _Ints,
    material_ids: _Ints,
    materials: tuple[Any, ...],
    textures: tuple[Any, ...],
    threads: int,
    /,
) -> SceneHandle:
    """Borrows the arrays. Materials and textures list the fields of their structs in order."""

def lights(
    scene: SceneHandle,
    lamps: tuple[Any, ...],
    sky: _Floats,
    layers: tuple[int, int, _Ints | None],
    /,
) -> tuple[LightsHandle, bool]:
    """Lamps and layers list the fields of their structs. Also tells whether any light is picked."""

def cast(
    scene: SceneHandle,
    origins: _Floats,
    directions: _Floats,
    triangles: _Ints,
    distances: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over rays. A back is hit at a negative distance."""

def survey(scene: SceneHandle, flags: _Bytes, begin: int, end: int, /) -> None:
    """Over triangles: 1 where the front is buried, 3 where the back is too."""

def weld(keys: _Ints, /) -> _Ints:
    """For each row, the first row that equals it."""

def charts(
    positions: _Floats,
    normals: _Floats,
    triangles: _Ints,
    zones: _Ints,
    texels: _Floats,
    max_extent: float,
    frames: _Floats | None = None,
    /,
) -> tuple[_Ints, _Floats]:
    """Each triangle's chart, and its corners' places there."""

def pack(
    corners: _Floats, starts: _Ints, sizes: _Ints, width: int, paged: bool, /
) -> tuple[_Ints, int]:
    """Each chart's x, y and quarter turns; and the rows used."""

def coverage(
    positions: _Floats,
    triangles: _Ints,
    places: _Floats,
    pages: _Ints,
    size: int,
    page_count: int,
    /,
) -> tuple[int, int, int, int]:
    """Pixels that are covered, covered twice, read beside a chart, and read by two charts."""

def texels(
    scene: SceneHandle, places: _Floats, pages: _Ints, size: int, page_count: int, /
) -> tuple[TexelsHandle, int]: ...
def pixels(texels: TexelsHandle, /) -> _Ints:
    """For each texel, (page * size + y) * size + x."""

def sources(texels: TexelsHandle, /) -> _Ints:
    """For each pixel, the texel that it holds or is padded with, or -1."""

def place(texels: TexelsHandle, begin: int, end: int, /) -> None: ...
def link(texels: TexelsHandle, links: _Links, begin: int, end: int, /) -> None: ...
def double_links(links: _Links, doubled: _Links, begin: int, end: int, /) -> None: ...
def seams(texels: TexelsHandle, /) -> SeamsHandle: ...
def find_seams(seams: SeamsHandle, begin: int, end: int, /) -> None:
    """Over triangles."""

def finish_seams(seams: SeamsHandle, /) -> None: ...
def direct(
    texels: TexelsHandle,
    lights: LightsHandle,
    settings: tuple[float, bool, int],
    rays: int | _Ints,
    term: _Outputs,
    begin: int,
    end: int,
    /,
) -> None:
    """The key lamps' light for a number of rays; all other light for a number for each block."""

def cache(
    texels: TexelsHandle, links: _Links, size: int, rays: int, /
) -> tuple[CacheHandle, int, _Ints]:
    """The cache, its number of cells, and each texel's cell."""

def trace_cache(
    cache: CacheHandle,
    exitance: ExitanceHandle,
    lights: LightsHandle,
    settings: _Gather,
    total: _CacheLight,
    layers: _CacheLight,
    room: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over blocks of cells."""

def bounce_cache(
    cache: CacheHandle, light: _Floats, bounced: _Floats, begin: int, end: int, /
) -> None:
    """Over blocks of cells."""

def cache_noise(
    cache: CacheHandle, light: _Floats, variance: _Floats, begin: int, end: int, /
) -> None:
    """Over blocks of cells."""

def budget(
    texels: TexelsHandle,
    first: _Floats,
    second: _Floats,
    noisy: _Floats,
    room: _Floats,
    settings: _Vector,
    needs: _Floats,
    begin: int,
    end: int,
    /,
) -> None: ...
def exitance(texels: TexelsHandle, layers: int, /) -> ExitanceHandle: ...
def set_exitance(
    exitance: ExitanceHandle, first: _Floats, second: _Floats | None, begin: int, end: int, /
) -> None: ...
def set_exitance_layers(
    exitance: ExitanceHandle,
    direct: _Floats,
    coarse: _Floats | None,
    cells: _Ints | None,
    shares: _Floats | None,
    begin: int,
    end: int,
    /,
) -> None: ...
def exitance_levels(exitance: ExitanceHandle, step: int, /) -> _Floats:
    """For every `step`th texel, the channel mean of the whole light and of each layer."""

def hotspots(exitance: ExitanceHandle, ceilings: _Floats, /) -> LightsHandle:
    """Takes what lies above such levels out of the exitance, as lights for `direct` to pick."""

def bounce(
    exitance: ExitanceHandle,
    lights: LightsHandle,
    settings: _Gather,
    rays: _Ints,
    coarse: _Floats,
    found: _Outputs,
    bounced: _Outputs,
    unoccluded: _Floats,
    begin: int,
    end: int,
    /,
) -> None: ...
def blur(
    links: _Links,
    room: _Floats,
    settings: tuple[int, float, float, float, float],
    term: _Floats,
    blurred: _Floats,
    begin: int,
    end: int,
    /,
) -> None: ...
def compose(seams: SeamsHandle, values: _Floats, channels: int, /) -> _Floats:
    """Padded and stitched atlases of the first `channels` of each texel's values."""

def sides(texels: TexelsHandle, light: _Floats, pages: int, /) -> _Ints:
    """For each texel, the one whose light it shows."""

def mix(
    total: _Floats, layers: _Floats, colors: _Floats, mixed: _Floats, begin: int, end: int, /
) -> None:
    """Over texels."""

def mesh_frames(
    positions: _Floats,
    normals: _Floats,
    uvs: _Floats,
    tangents: _Floats | None,
    firsts: _Ints,
    triangles: _Ints,
    /,
) -> _Floats: ...
def texel_frames(
    texels: TexelsHandle, corners: _Floats, frames: _Floats, begin: int, end: int, /
) -> None:
    """Over texels."""

def bump_weights(
    texels: TexelsHandle,
    uvs: _Floats,
    numbers: _Ints,
    maps: tuple[Any, ...],
    scales: _Floats,
    weights: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over texels."""

def slopes(
    texels: TexelsHandle,
    leans: tuple[_Floats, _Floats],
    channel: int,
    shadowed: _Floats,
    gain: float,
    total: _Floats,
    shown: _Ints | None,
    slopes: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over texels."""

def directional_shares(
    slopes: tuple[_Floats, ...],
    sources: _Ints,
    frames: _Floats,
    shares: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over pixels."""

def curve_levels() -> _Floats:
    """The luminances at which a curve's table gives its factors."""

def curve(table: _Floats, pixels: _Floats, factors: _Floats, begin: int, end: int, /) -> None:
    """Over pixels."""

def preview(
    scene: SceneHandle,
    texels: TexelsHandle | None,
    lightmap: _Floats | None,
    glows: _Floats | None,
    ambient: _Vector,
    sky: _Floats,
    eye: _Vector,
    directions: _Floats,
    radiance: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over rays."""

def encode_rgbe(pixels: _Floats, gain: float, /) -> bytes: ...
def quantise(pixels: _Floats, gain: float, srgb: bool, top: float, power: float, /) -> _Bytes: ...
def painting(
    places: _Floats,
    tints: _Floats,
    glows: _Floats,
    uvs: _Floats,
    coats: _Ints,
    textures: tuple[tuple[Any, ...], ...],
    sharp: _Bytes,
    light: _Floats,
    dithered: bool,
    pixels: _Bytes,
    counts: _Ints,
    /,
) -> object: ...
def paint(painting: object, begin: int, end: int, /) -> None: ...
def baked(
    exitance: ExitanceHandle, lights: LightsHandle, lightmap: _Floats, tints: _Floats, /
) -> BakedHandle:
    """Borrows the lightmap. `tints` has a row for each light layer, or one without layers."""

def escape(
    scene: SceneHandle, points: _Floats, clearance: float, reach: float, begin: int, end: int, /
) -> None:
    """Over points, which it moves out of solids."""

def probe_view(
    baked: BakedHandle, point: _Floats, side: int, lamps: bool, /
) -> tuple[_Floats, _Floats]:
    """Cubes of radiance and of distance."""

def blur_cube(view: _Floats, side: int, even: bool, /) -> _Floats: ...
def read_cube(cube: _Floats, directions: _Floats, /) -> _Floats: ...
def probe_light(
    baked: BakedHandle,
    side: int,
    points: _Floats,
    normals: _Floats,
    light: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over points."""

def probe_grid(
    baked: BakedHandle,
    side: int,
    spacing: float,
    nodes: _Floats,
    places: _Floats,
    harmonics: _Floats,
    counts: _Ints,
    walls: _Floats,
    begin: int,
    end: int,
    /,
) -> None:
    """Over probes, whose places it moves into the open. A buried one has a count of -1 walls."""

def probe_limits() -> tuple[int, int, int, int, int]:
    """Most walls of a probe; a volume's parts, its side, its silhouettes and their side."""

def transfer(
    scene: SceneHandle, shape: _Vector, parts: _Ints, transfer: _Floats, begin: int, end: int, /
) -> None:
    """Over the points of a volume."""

def silhouettes(
    scene: SceneHandle, shape: _Vector, silhouettes: _Bytes, begin: int, end: int, /
) -> None:
    """Over directions."""

def finishes(scene: SceneHandle, triangles: _Ints, points: _Floats, /) -> _Floats:
    """For each point its normal, albedo and emission."""

def receivers(texels: TexelsHandle, /) -> ReceiversHandle: ...
def apply_volume(
    baked: BakedHandle,
    receivers: ReceiversHandle,
    shadowed: _Floats,
    volume: tuple[_Vector, _Floats, _Bytes, _Floats, _Floats],
    placing: _Floats,
    size: float,
    view: _Floats,
    depths: _Floats,
    /,
) -> tuple[_Ints, _Floats]:
    """The pixels that change, and their light. `placing` is the centre and the three axes."""

def decode_rgbe(data: bytes, width: int, height: int, /) -> _Floats: ...
def shrink(pixels: _Bytes, width: int, height: int, /) -> _Bytes: ...
