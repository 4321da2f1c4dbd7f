"""Adds to a baked document the light that is not in its lightmap."""

from .. import roles
from ..arrays import Array
from ..errors import listed
from ..gltf.reader import Source
from ..gltf.schema import Json
from ..options import Settings
from ..result import Result
from ..scene import Object
from ..summary import Remarks
from ..workers import Workers
from . import extensions, reflections
from .colors import add_vertex_colors
from .placing import make_grid
from .transfer import make_transfer, scale_of


def _layers(result: Result, spacing: float, workers: Workers) -> list[Array]:
    """The grid's harmonics for each light layer alone."""
    names = list(result.layer_colors)
    alone = (
        result.compose(mix={n: float(n == name) for n in names}, shadow_contrast=0, curve=())
        for name in names
    )
    return [make_grid(each._baked, spacing, workers).harmonics for each in alone]


def _add_volumes(
    source: Source, result: Result, settings: Settings, workers: Workers, remarks: Remarks
) -> None:
    objects = result.scene.objects
    # The bake has warned of its own patterns.
    numbers = {
        number
        for pattern in settings.volume
        for number in roles.matching(
            objects, pattern, Remarks() if pattern in result.settings.volume else remarks
        )
    }
    copies: dict[object, tuple[Object, list[Json]]] = {}
    given, still, unfit = [], [], []
    for number in sorted(numbers):
        item = objects[number]
        index, instance = source.objects.get(item, (-1, None))
        if result._stage.in_world[number] >= 0:
            still.append(item.name)
        elif instance is not None or (scale := scale_of(item)) is None:
            unfit.append(item.name)
        else:
            given.append(item.name)
            key = item.mesh, *(f"{factor:.4g}" for factor in scale)
            copies.setdefault(key, (item, []))[1].append(source.document.items("nodes")[index])
    for item, holders in copies.values():
        made = extensions.volume_extension(make_transfer(item, workers), 2**settings.exposure)
        extensions.attach(source.document, holders, made)
    for names, text, where in (
        (given, "Light volumes carry the glow and shadow of", remarks.notes),
        (still, "No light volume for what is baked in; give volume to the bake", remarks.warnings),
        (unfit, "No light volume for GPU instances or objects without area", remarks.warnings),
    ):
        if names:
            where.append(f"{text}: {listed(names)}.")


def add_probes(
    source: Source, result: Result, settings: Settings, workers: Workers, remarks: Remarks
) -> None:
    """Write what the options `vertex_lit`, `volume` and `probes` ask for."""
    document, scene = source.document, source.document.items("scenes")[source.scene]
    if settings.probes or settings.volume:
        grid = make_grid(result._baked, settings.probe_spacing, workers)
        layers = [] if settings.flat else _layers(result, grid.spacing, workers)
        extensions.attach(document, [scene], extensions.grid_extension(grid, layers))
        remarks.notes.append(
            f"A grid of {len(grid.positions):,} probes, {grid.spacing:.3g} m apart, "
            "lights moving objects."
        )
    _add_volumes(source, result, settings, workers, remarks)
    add_vertex_colors(source, result, workers, remarks)
    hubs = settings.probes and settings.target == "hubs"
    if hubs and not reflections.own_probes(document, remarks):
        rendered = reflections.render_reflections(result, workers, remarks)
        reflections.add_reflections(document, scene, rendered, remarks)
