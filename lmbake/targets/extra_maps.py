"""`LMBAKE_extra_maps`: the light layers and directional maps that go with each flat lightmap.

The extension is the same for every target. docs/runtime.md says how it is read.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import MAX_IMAGE_SIDE, BakeError
from ..gltf.document import Document
from ..gltf.schema import RGBM, TEXTURE, Json, Numbers, check
from ..options import Settings
from ..result import Result
from ..summary import Remarks
from ..workers import Workers
from . import LIGHTMAP_TARGETS, encodings
from .encodings import Encoded, Stored

NAME, VERSION = "LMBAKE_extra_maps", 1
_MAP = TEXTURE | {"intensity": float}
_SHAPE = {
    "layers": [{"name!": str, "color": Numbers(3)}],
    "atlases!": [{"lightmap!": TEXTURE, "layers": [_MAP], "directional": _MAP}],
}
#: Gives the pixels of textures, each named by the target that decodes it, its index and its gain.
Decode = Callable[[list[tuple[str, int, float]]], list[Array]]


@dataclass(frozen=True)
class ExtraMaps:
    """Irradiance / pi, with the first row at v = 0."""

    #: By name of layer: its colour in the flat lightmap, and its image of each atlas.
    colors: Mapping[str, Sequence[float]]
    layers: Mapping[str, Sequence[Array]]
    #: For each atlas its three maps, one below the other; or nothing.
    directional: Sequence[Array]

    @property
    def means(self) -> dict[str, list[float]]:
        """Each layer's mean RGB over the atlases."""
        return {
            name: np.mean([atlas.mean((0, 1), float) for atlas in atlases], axis=0).tolist()
            for name, atlases in self.layers.items()
        }


def _layers(result: Result) -> dict[str, list[Array]]:
    layers, settings = result.layers, result.settings
    if not layers or not settings.bump or settings.directional:
        return {name: list(atlases) for name, atlases in layers.items()}
    # No shader will bring the normal maps back, so the layers hold them as the lightmap does.
    total = np.sum(list(layers.values()), axis=0)
    bumped = result.compose(mix={}, shadow_contrast=0, curve=()).lightmap
    factor = np.divide(bumped, total, out=np.ones_like(total), where=total > 0)
    return {name: list(atlases * factor) for name, atlases in layers.items()}


def _thirds(result: Result, remarks: Remarks) -> list[Array]:
    if result.directional is None:
        return []
    if 3 * result.size > MAX_IMAGE_SIDE:
        remarks.warnings.append(
            f"The directional maps are not saved: three of {result.size} texels do not fit a "
            f"texture. Bake with a --size of {MAX_IMAGE_SIDE // 3} or less."
        )
        return []
    # Where a mix leaves no light, it leaves no direction for another mix to use.
    maps = result.compose(mix={}).directional if result.settings.mix else result.directional
    assert maps is not None
    return [np.concatenate(three) for three in maps.swapaxes(0, 1)]


def of_result(result: Result, settings: Settings, remarks: Remarks) -> ExtraMaps | None:
    """What a result has beside its lightmap, if `settings` let any of it be saved."""
    if settings.flat or not (result.layer_colors or result.directional is not None):
        return None
    if settings.target not in LIGHTMAP_TARGETS:
        remarks.notes.append(f"The {settings.target} target holds no layers or directional maps.")
        return None
    if result.layer_colors and (settings.shadow_contrast or settings.curve):
        remarks.warnings.append("Curves shape the flat lightmap, but not layers mixed at run time.")
    layers, thirds = _layers(result), _thirds(result, remarks)
    return ExtraMaps(result.layer_colors, layers, thirds) if layers or thirds else None


def of_document(
    document: Document, lightmaps: Sequence[int], decode: Decode, remarks: Remarks
) -> ExtraMaps | None:
    """The maps that a document has for the atlases with these textures."""
    if (found := document.root.get("extensions", {}).get(NAME)) is None:
        return None
    if check(found, {"version!": int}, NAME)["version"] > VERSION:
        raise BakeError(f"its {NAME} was written by a newer lmbake; upgrade to read it")
    check(found, _SHAPE, NAME, document.root)
    colors = {each["name"]: each.get("color", (1, 1, 1)) for each in found.get("layers", [])}
    by_texture = {atlas["lightmap"]["index"]: atlas for atlas in found["atlases"]}
    atlases = [by_texture.get(texture, {}) for texture in lightmaps]
    directional = [atlas["directional"] for atlas in atlases if "directional" in atlas]
    layers = [atlas.get("layers", []) for atlas in atlases]
    if (
        not all(atlases)
        or len(directional) not in (0, len(atlases))
        or any(len(each) != len(colors) for each in layers)
    ):
        remarks.warnings.append(f"Its {NAME} does not match its lightmaps, and is left out.")
        return None

    def key(link: Json) -> tuple[str, int, float]:
        rgbm = RGBM in document.items("textures")[link["index"]].get("extensions", {})
        return "mx" if rgbm else "hubs", link["index"], max(link.get("intensity", 1), 0)

    images = decode([key(link) for links in (*layers, directional) for link in links])
    count = len(atlases) * len(colors)
    by_name = {name: images[i : count : len(colors)] for i, name in enumerate(colors)}
    return ExtraMaps(colors, by_name, images[count:])


def remove(document: Document) -> None:
    """Take out the maps of an earlier bake, which would not match new lightmaps."""
    document.root.get("extensions", {}).pop(NAME, None)


def describe(
    document: Document,
    lightmaps: Sequence[int],
    colors: Mapping[str, Sequence[float]],
    layers: Mapping[str, Sequence[Stored]],
    directional: Sequence[Stored],
    means: Mapping[str, Sequence[float]] | None = None,
) -> None:
    """Write the extension for textures that the document has. Each list has one for each atlas."""

    def link(stored: Stored) -> Json:
        return {"index": stored.texture, "intensity": stored.intensity}

    made: Json = {"version": VERSION, "atlases": [{"lightmap": {"index": i}} for i in lightmaps]}
    if colors:
        made["layers"] = [{"name": name, "color": list(color)} for name, color in colors.items()]
    if means:
        for layer in made["layers"]:
            layer["mean"] = list(means[layer["name"]])
    for number, atlas in enumerate(made["atlases"]):
        if colors:
            atlas["layers"] = [link(layers[name][number]) for name in colors]
        if directional:
            atlas["directional"] = link(directional[number])
    document.root.setdefault("extensions", {})[NAME] = made


def write(
    maps: ExtraMaps,
    document: Document,
    lightmaps: Sequence[int],
    settings: Settings,
    workers: Workers,
    remarks: Remarks,
) -> None:
    """Add the maps for the atlases with these textures, in the nearest encoding to theirs."""
    encoding = encodings.chosen(settings)
    # Needle's curve and range are its own, so a reader need know only Third Room's RGBM.
    like = replace(
        settings, target="mx" if encoding == "rgbm" else "hubs", materials="auto",
        encoding="hdr" if encoding == "exr" else encoding,
    )  # fmt: skip

    def add(name: str, atlases: Sequence[Array]) -> list[Stored]:
        if not len(atlases):
            return []
        return Encoded.start(atlases, like, workers).add_to(document, name, remarks)

    count = len(lightmaps)
    stored = add("light layers", [atlas for name in maps.colors for atlas in maps.layers[name]])
    layers = {name: stored[i * count : (i + 1) * count] for i, name in enumerate(maps.colors)}
    directional = add("directional maps", maps.directional)
    describe(document, lightmaps, maps.colors, layers, directional, maps.means)
