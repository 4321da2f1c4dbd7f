"""Hands a result to its target."""

from importlib import import_module

from ..gltf import builder
from ..gltf.document import Document
from ..options import Settings
from ..result import Result
from ..summary import Remarks
from ..workers import Workers
from . import encodings, extra_maps, lamps
from .baked import Baked


def write(baked: Baked, settings: Settings, workers: Workers, remarks: Remarks) -> list[int]:
    """Put light into its document for `settings.target`. Returns the texture of each atlas.

    `gltf.lightmaps.find` then tells which nodes and primitives show each of those textures.
    """
    encodings.chosen(settings)
    target = import_module(f".{settings.target}", __package__)
    extra_maps.remove(baked.source.document)
    textures: list[int] = target.write(baked, settings, workers, remarks)
    if baked.extra:
        extra_maps.write(baked.extra, baked.source.document, textures, settings, workers, remarks)
    return textures


def baked_document(
    result: Result, settings: Settings, workers: Workers, remarks: Remarks
) -> Document:
    """The scene's document with the bake in it, as `settings.target` reads it."""
    source = builder.complete(result.scene)
    layouts = {
        item: layout
        for number, item in enumerate(result.scene.objects)
        if (layout := result.unwrapped(number))
    }
    live = lamps.remove_baked(source, result)
    baked = Baked(
        source, layouts, list(result.lightmap), result.keeps_uv, live, result.environment,
        result.sky, extra_maps.of_result(result, settings, remarks),
    )  # fmt: skip
    write(baked, settings, workers, remarks)
    if settings.probes or settings.volume or settings.vertex_lit:
        from ..probes.writing import add_probes

        add_probes(source, result, settings, workers, remarks)
    return source.document
