"""What a bake takes: meshes, their materials, lamps and a sky. Metres, +Y up, linear RGB."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, finite, indices, shaped
from .errors import MAX_IMAGE_SIDE, MAX_VALUE, BakeError, check_limit
from .lamps import Lamp
from .options import TEXEL_SCALE

if TYPE_CHECKING:
    from .gltf.reader import Source

WRAPS = ("repeat", "clamp", "mirror")
ALPHA_MODES = ("opaque", "mask", "blend")
ROLES = ("auto", "lightmap", "shadow", "ignore", "sky")


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise BakeError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _check_type(name: str, value: object, *kinds: type) -> None:
    if not isinstance(value, kinds):
        raise BakeError(f"{name} must be a {kinds[0].__name__}, not {type(value).__name__}")


class Texture:
    """An image of shape (height, width, 3 or 4) in sRGB bytes, with its first row at v = 0.

    `wrap` gives "repeat", "clamp" or "mirror" for u and for v.
    """

    def __init__(self, pixels: ArrayLike, wrap: tuple[str, str] = ("repeat", "repeat")) -> None:
        given = shaped("a texture", pixels, (None, None, None))
        if given.dtype != np.uint8 or given.shape[2] not in (3, 4) or not given.size:
            raise BakeError(
                f"a texture must be RGB or RGBA in uint8, not {given.shape} in {given.dtype}"
            )
        check_limit("a texture's side", max(given.shape), MAX_IMAGE_SIDE)
        for mode in wrap:
            _check_choice("wrap", mode, WRAPS)
        self.pixels = np.full((*given.shape[:2], 4), 255, np.uint8)
        self.pixels[..., : given.shape[2]] = given
        self.wrap = wrap

    def _for_core(self) -> tuple[Array, int, int]:
        return self.pixels, WRAPS.index(self.wrap[0]), WRAPS.index(self.wrap[1])


class EncodedTexture(Texture):
    """A texture that stays an image file until its pixels are read, as most bakes never do."""

    def __init__(self, name: str, file: bytes, wrap: tuple[str, str]) -> None:
        self.name, self.file, self.wrap = name, file, wrap

    @property
    def pixels(self) -> Array:  # type: ignore[override]
        """(height, width, 4) bytes."""
        from .images import decode_texture  # Blender imports this file, but must not load the core.

        return decode_texture(self.name, self.file, MAX_IMAGE_SIDE)


@dataclass(eq=False)
class Material:
    """A surface, as in glTF. It bounces light as a matte surface of `color` times `texture`.

    `emission` times `emission_texture` is the radiance that it gives off. `alpha_mode` is "opaque",
    "mask" (solid where alpha reaches `alpha_cutoff`) or "blend". `transmission`, times the red of
    `transmission_texture`, is the share of light that goes through, tinted by the colour. An
    `unlit` material glows with its colour and gets no lightmap. `roughness` and `metallic` only
    decide whether it may be saved as unlit. `normal_texture` holds linear tangent-space normals,
    whose red and green count `normal_scale` times; only `directional` and `bump` bakes heed it.
    """

    color: Any = (0.8, 0.8, 0.8)
    _: KW_ONLY
    texture: Texture | None = None
    emission: Any = (0.0, 0.0, 0.0)
    emission_texture: Texture | None = None
    alpha: float = 1.0
    alpha_mode: str = "opaque"
    alpha_cutoff: float = 0.5
    transmission: float = 0.0
    transmission_texture: Texture | None = None
    normal_texture: Texture | None = None
    normal_scale: float = 1.0
    double_sided: bool = False
    unlit: bool = False
    roughness: float = 1.0
    metallic: float = 0.0
    name: str = ""

    def __post_init__(self) -> None:
        label = f"material {self.name!r}" if self.name else "a material"
        _check_choice(f"{label}: alpha_mode", self.alpha_mode, ALPHA_MODES)
        for name in ("color", "emission"):
            value = finite(f"{label}: {name}", getattr(self, name), (3,), 0, dtype=float)
            setattr(self, name, tuple(value.tolist()))
        for name in ("alpha", "alpha_cutoff", "transmission", "roughness", "metallic"):
            high = MAX_VALUE if name == "alpha_cutoff" else 1
            value = finite(f"{label}: {name}", getattr(self, name), (), 0, high, float)
            setattr(self, name, float(value))
        self.normal_scale = float(finite(f"{label}: normal_scale", self.normal_scale, ()))
        for name in ("texture", "emission_texture", "transmission_texture", "normal_texture"):
            _check_type(f"{label}: {name}", getattr(self, name), Texture, type(None))

    @property
    def glows(self) -> bool:
        """Whether it gives off light."""
        return self.unlit or max(self.emission) > 0

    @property
    def matte(self) -> bool:
        """Whether colour times lightmap shows nearly all there is to it."""
        plain = not self.transmission and max(self.emission) == 0
        return plain and self.roughness >= 0.4 and self.metallic < 0.5


class Mesh:
    """Triangles, counter-clockwise seen from the front.

    `positions` is (n, 3) and `triangles` (m, 3) indices into it. For each vertex there may be
    `normals` (without them shading is flat), `uv` for textures with the origin top left,
    `emission_uv` and `normal_uv` where those textures have their own, `tangents` as in glTF
    (without them, MikkTSpace's), linear RGB or RGBA `colors`, and an existing `lightmap_uv`.
    With a list as `material`, `material_ids` gives each triangle's.
    `atlas_ids` gives the atlas of each triangle's `lightmap_uv`, or -1 where it has none.
    """

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        material: Material | Sequence[Material] | None = None,
        *,
        normals: ArrayLike | None = None,
        uv: ArrayLike | None = None,
        emission_uv: ArrayLike | None = None,
        normal_uv: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        lightmap_uv: ArrayLike | None = None,
        material_ids: ArrayLike | None = None,
        atlas_ids: ArrayLike | None = None,
        name: str = "",
    ) -> None:
        label = f"mesh {name!r}" if name else "a mesh"
        self.name = name
        self.positions = finite(f"{label}: positions", positions, (None, 3))
        count = len(self.positions)
        self.triangles = indices(f"{label}: triangles", triangles, (None, 3), count)

        def attribute(what: str, value: ArrayLike | None, width: int | None) -> Array | None:
            return None if value is None else finite(f"{label}: {what}", value, (count, width))

        self.normals = attribute("normals", normals, 3)
        self.uv = attribute("uv", uv, 2)
        self.emission_uv = attribute("emission_uv", emission_uv, 2)
        self.normal_uv = attribute("normal_uv", normal_uv, 2)
        self.tangents = attribute("tangents", tangents, 4)
        self.lightmap_uv = attribute("lightmap_uv", lightmap_uv, 2)
        self.colors = attribute("colors", colors, None)
        if self.colors is not None and self.colors.shape[1] != 4:
            rgb = shaped(f"{label}: colors", self.colors, (count, 3))
            self.colors = np.concatenate([rgb, np.ones((count, 1), np.float32)], 1)
        several = isinstance(material, Sequence)
        self.materials: list[Material] = list(material) if several else [material or GREY]  # type: ignore[arg-type,list-item]
        for each in self.materials or [None]:  # type: ignore[list-item]
            _check_type(f"{label}: material", each, Material)
        shape = (len(self.triangles),)
        self.material_ids = np.zeros(shape, np.int32)
        if material_ids is not None:
            what = f"{label}: material_ids"
            self.material_ids = indices(what, material_ids, shape, len(self.materials))
        self.atlas_ids = np.full(shape, -1 if lightmap_uv is None else 0, np.int32)
        if atlas_ids is not None and lightmap_uv is not None:
            self.atlas_ids = finite(f"{label}: atlas_ids", atlas_ids, shape, -1, 1 << 15, np.int32)


GREY = Material(name="lmbake grey")


@dataclass(eq=False)
class Object:
    """A mesh placed by a 4 x 4 `transform`, which multiplies column vectors.

    `role` is "auto", "lightmap" (even if unlit), "shadow" (it blocks and bounces light but gets no
    lightmap), "ignore", or "sky" (a dome). `texel_scale` multiplies its texels per metre.
    """

    mesh: Mesh
    transform: Any = None
    _: KW_ONLY
    name: str = ""
    role: str = "auto"
    texel_scale: float = 1.0
    #: Other names that patterns match, such as those of its parents.
    aliases: tuple[str, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        _check_type("an object's mesh", self.mesh, Mesh)
        self.name = self.name or self.mesh.name
        label = f"object {self.name!r}"
        given = np.eye(4) if self.transform is None else self.transform
        self.transform = finite(f"{label}: transform", given, (4, 4), dtype=float)
        _check_choice(f"{label}: role", self.role, ROLES)
        try:
            self.texel_scale = TEXEL_SCALE.checked(self.texel_scale)
        except ValueError as error:
            raise BakeError(f"{label}: texel_scale {error}, not {self.texel_scale!r}") from None


def panorama(sky: ArrayLike) -> Array:
    """A colour or an equirectangular image of radiance, as (height, width, 3)."""
    shape = (3,) if np.ndim(sky) < 2 else (None, None, 3)
    pixels = finite("sky", sky, shape, 0)
    if not pixels.size:
        raise BakeError("sky has no pixels")
    check_limit("the sky's side", max(pixels.shape), MAX_IMAGE_SIDE)
    return pixels.reshape(1, 1, 3) if pixels.ndim == 1 else pixels


class Scene:
    """All that a bake needs. A plain `Mesh` among the `objects` stays where it is.

    `sky` is the radiance of a uniform sky, or a (height, width, 3) panorama with +Y at the top and
    u = atan2(z, x) / 2 pi + 0.5.
    """

    def __init__(
        self,
        objects: Iterable[Object | Mesh] = (),
        lights: Iterable[Lamp] = (),
        sky: ArrayLike | None = None,
    ) -> None:
        self.objects = [Object(item) if isinstance(item, Mesh) else item for item in objects]
        self.lights = list(lights)
        self.sky = None if sky is None else panorama(sky)
        for number, item in enumerate(self.objects):
            _check_type("each of objects", item, Object)
            item.name = item.name or f"object {number}"
        for lamp in self.lights:
            _check_type("each of lights", lamp, Lamp)
        #: What the reader assumed, for the summary.
        self.notes: list[str] = []
        #: Whether Blender exported it, so that its glTF lamps may carry the factor 683.
        self.from_blender = False
        #: The file that it was loaded from, into a copy of which the bake is written.
        self.source: Source | None = None
        #: Where that file is.
        self.path: Path | None = None

    def _repr_html_(self) -> str:
        from .notebook.display import scene_html

        return scene_html(self)

    def __repr__(self) -> str:
        triangles = sum(len(item.mesh.triangles) for item in self.objects)
        return (
            f"<Scene: {len(self.objects):,} objects, {triangles:,} triangles, "
            f"{len(self.lights):,} lamps>"
        )
