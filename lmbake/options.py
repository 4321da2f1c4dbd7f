"""Every option, with its default, range and help text. The command, `bake` and Blender share it.

Blender imports this file, so it needs only the standard library.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from . import values
from .errors import MAX_ATLAS_SIDE, MAX_VALUE, BakeError
from .values import patterns, switch

__all__ = ["OPTIONS", "PRESETS", "TEXEL_SCALE", "Option", "Preset", "Settings", "switch"]
MOST_RAYS = 65536


class Preset(NamedTuple):
    """A quality: the noise to aim for, as a share of the light, and the rays to spend on it."""

    noise: float
    #: Gather rays for each texel.
    least_rays: int
    most_rays: int
    #: Rays for each cell of the coarse level.
    coarse_rays: int
    #: Shadow rays for each lamp, where a shadow has its edge.
    lamp_rays: int


PRESETS = {
    "draft": Preset(0.035, 2, 16, 12, 2),
    "standard": Preset(0.01, 3, 128, 32, 24),
    "final": Preset(0.003, 16, 1024, 96, 96),
}


class Option(NamedTuple):
    """How one field of `Settings` is checked and shown."""

    help: str
    kind: Callable[[Any], Any] = str
    low: float = 0
    high: float = MAX_VALUE
    choices: tuple[str, ...] = ()
    metavar: str | None = None
    #: The last step that can change it: "bake", "compose" or "save".
    step: str = "bake"
    #: Whether the command takes it several times, with one item each time.
    repeated: bool = False

    def checked(self, value: Any) -> Any:
        """The value in its usual form. Raises ValueError with the reason if there is none."""
        if self.choices and not (isinstance(value, str) and value in self.choices):
            raise ValueError(f"must be one of {', '.join(self.choices)}")
        if self.kind in (int, float):
            wanted = "a whole number" if self.kind is int else "a number"
            fits = isinstance(value, Integral if self.kind is int else Real)
            if not fits or isinstance(value, bool) or not self.low <= value <= self.high:
                raise ValueError(f"must be {wanted} from {self.low:.10g} to {self.high:.10g}")
        return self.kind(value)


TEXEL_SCALE = Option(
    "How dense an object's texels are beside the others'",
    float, values.LEAST_TEXEL_SCALE, values.MOST_TEXEL_SCALE,
)  # fmt: skip


def _option(default: Any, *args: Any, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(*args, **more)})


@dataclass(frozen=True)
class Settings:
    """The options of a bake. `lmbake bake --help` and docs/options.md describe each one."""

    size: int | None = _option(
        None, "Atlas side in texels (default: 256 to 2048, for about 20 texels per metre)",
        int, 16, MAX_ATLAS_SIDE, metavar="N")  # fmt: skip
    density: float | None = _option(
        None, "Texels per metre, in as many atlases as that needs",
        float, 1e-6, 1e6, metavar="D")  # fmt: skip
    uv: str = _option(
        "auto", "auto keeps a second UV set that is a fit layout; keep changes no UV; new unwraps",
        choices=("auto", "keep", "new"))  # fmt: skip
    quality: str = _option(
        "standard",
        "How much noise to leave; rays go where they are needed for that",
        choices=tuple(PRESETS),
    )
    rays: int | None = _option(
        None, "Gather rays for each texel, for sky and bounces (default: as the quality needs)",
        int, 1, MOST_RAYS, metavar="N")  # fmt: skip
    direct_rays: int | None = _option(
        None, "Shadow rays for each texel and light (default: as the quality needs)",
        int, 1, MOST_RAYS, metavar="N")  # fmt: skip
    bounces: int | None = _option(
        None, "How often light is reflected; 0 for never (default: until stable)",
        int, 0, 1000, metavar="N")  # fmt: skip
    sky: Any = _option(
        None, "Radiance of a uniform sky, or an .hdr or .exr panorama",
        values.sky, metavar="R,G,B|FILE")  # fmt: skip
    sun: tuple[float, ...] | None = _option(
        None, "Add a sun: degrees clockwise from -Z, degrees above the horizon, irradiance (3)",
        values.sun, metavar="AZIMUTH,ELEVATION[,STRENGTH]")  # fmt: skip
    sun_angle: float | None = _option(
        None, "Width in degrees of suns that have none",
        float, 0, 90, metavar="DEGREES")  # fmt: skip
    lamp_radius: float = _option(
        0.0, "Radius of point and spot lamps that have none", float, metavar="METRES")  # fmt: skip
    lights: str = _option(
        "baked", "indirect leaves the scene's lamps live and bakes only their bounces",
        choices=("baked", "indirect"))  # fmt: skip
    light_units: str = _option(
        "auto", "blender divides lamps by 683, to undo Blender's default export; gltf does not",
        choices=("auto", "gltf", "blender"))  # fmt: skip
    layers: tuple[tuple[str, str], ...] = _option(
        (), "Bake the lamps and emitters that match, or the sun or sky, as a layer of their own",
        values.layers, metavar="NAME=PATTERN", repeated=True)  # fmt: skip
    directional: bool = _option(
        False, "Also bake three maps by which a shader lights normal maps", switch)  # fmt: skip
    bump: bool = _option(
        False, "Bake the effect of normal maps into the flat lightmap", switch)  # fmt: skip
    exclude: tuple[str, ...] = _option(
        (), "Objects that cast shadows but get no lightmap",
        patterns, metavar="PATTERN", repeated=True)  # fmt: skip
    ignore: tuple[str, ...] = _option(
        (), "Objects to leave out of the bake altogether",
        patterns, metavar="PATTERN", repeated=True)  # fmt: skip
    include: tuple[str, ...] = _option(
        (), "Objects that get a lightmap even if animated, hidden or unlit",
        patterns, metavar="PATTERN", repeated=True)  # fmt: skip
    vertex_lit: tuple[str, ...] = _option(
        (), "Small static objects that get their light as vertex colours, not texels",
        patterns, metavar="PATTERN", repeated=True)  # fmt: skip
    texel_scale: tuple[tuple[str, float], ...] = _option(
        (), "Give objects denser or sparser texels",
        values.scales, metavar="PATTERN=FACTOR", repeated=True)  # fmt: skip
    ao_distance: float = _option(
        1.0, "Reach of ambient occlusion", float, 1e-6, metavar="METRES")  # fmt: skip
    ao_strength: float = _option(
        0.0, "How much ambient occlusion darkens indirect light", float, 0, 1,
        metavar="S", step="compose")  # fmt: skip
    mix: tuple[tuple[str, tuple[float, ...]], ...] = _option(
        (), "Multiply a layer's light, bounces included, by a factor or a colour",
        values.mix, metavar="NAME=R,G,B", step="compose", repeated=True)  # fmt: skip
    blur_direct: float | None = _option(
        None, "Blur of direct light in texels; 0 for none (default: adapts to the noise)",
        float, 0, 64, metavar="R", step="compose")  # fmt: skip
    blur_indirect: float | None = _option(
        None, "Blur of indirect light in texels; 0 for none (default: adapts to the noise)",
        float, 0, 64, metavar="R", step="compose")  # fmt: skip
    direct_strength: float = _option(
        1.0, "Multiply the direct light", float, 0, 100, metavar="S", step="compose")  # fmt: skip
    indirect_strength: float = _option(
        1.0, "Multiply the bounced light", float, 0, 100, metavar="S", step="compose")  # fmt: skip
    exposure: float = _option(
        0.0, "Brighten the lightmap by this many stops", float, -20, 20,
        metavar="STOPS", step="compose")  # fmt: skip
    shadow_contrast: float = _option(
        0.0, "Deepen shadows, or with less than 0 lift them; lit parts stay as they are",
        float, -0.5, 2, metavar="C", step="compose")  # fmt: skip
    curve: tuple[tuple[float, float], ...] = _option(
        (), "A tone curve through points, each a lightmap value and what it becomes",
        values.curve, metavar="X,Y[,X,Y...]", step="compose")  # fmt: skip
    target: str = _option(
        "hubs", "The consumer to write for; combined needs no extension",
        choices=("hubs", "mx", "needle", "combined"), step="save")  # fmt: skip
    encoding: str = _option(
        "auto", "How the lightmap is stored; auto is what suits the target",
        choices=("auto", "hdr", "png", "jpeg", "webp", "rgbm", "exr", "ktx2"),
        step="save")  # fmt: skip
    texture_size: int = _option(
        4096, "The largest side of the textures that the combined target writes",
        int, 16, MAX_ATLAS_SIDE, metavar="N", step="save")  # fmt: skip
    materials: str = _option(
        "auto", "auto makes matte materials unlit, which Hubs shows alike on every device",
        choices=("auto", "lit", "unlit"), step="save")  # fmt: skip
    flat: bool = _option(
        False, "Save only the flat lightmap, without light layers and directional maps",
        switch, step="save")  # fmt: skip
    probes: bool = _option(
        False, "Store light for moving objects: a probe grid, or for Hubs reflection probes",
        switch, step="save")  # fmt: skip
    probe_spacing: float | None = _option(
        None, "Distance between the probes of the grid (default: by the scene's size)",
        float, 1e-3, metavar="METRES", step="save")  # fmt: skip
    volume: tuple[str, ...] = _option(
        (), "Moving objects that carry their glow and soft shadow with them",
        patterns, metavar="PATTERN", step="save", repeated=True)  # fmt: skip
    threads: int | None = _option(
        None, "Threads to use (default: one for each core)", int, 1, 1024, metavar="N")  # fmt: skip
    seed: int = _option(0, "Seed of the random numbers", int, 0, 2**32 - 1, metavar="N")

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if value is None and item.default is None:
                continue
            try:
                object.__setattr__(self, item.name, OPTIONS[item.name].checked(value))
            except ValueError as error:
                raise BakeError(f"{item.name} {error}, not {value!r}") from None
        names = dict(self.layers) | ({values.REST: ""} if self.layers else {})
        for name in dict(self.mix).keys() - names.keys():
            known = f"the layers are {', '.join(names)}" if names else "the bake has no layers"
            raise BakeError(f"mix names the layer {name!r}, but {known}")

    def changed(self, steps: tuple[str, ...], options: dict[str, Any]) -> "Settings":
        """A copy with new values for options that belong to these steps."""
        allowed = [name for name, option in OPTIONS.items() if option.step in steps]
        for name in options.keys() - allowed:
            raise TypeError(f"unexpected option {name!r}; the options are {', '.join(allowed)}")
        return replace(self, **options)


OPTIONS: dict[str, Option] = {item.name: item.metadata["option"] for item in fields(Settings)}
