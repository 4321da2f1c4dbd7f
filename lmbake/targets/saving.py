"""Hands a result to its target."""

from importlib import import_module

from ..gltf import builder
from ..gltf.document import Document
from ..options import Settings
from ..result import Result
from ..summary import Remarks
from ..workers import Workers
from . import encodings, lamps
from .baked import Baked


def write(baked: Baked, settings: Settings, workers: Workers, remarks: Remarks) -> list[int]:
    """Put light into its document for `settings.target`. Returns the texture of each atlas.

    `gltf.lightmaps.find` then tells which nodes and primitives show each of those textures.
    """
    encodings.chosen(settings)
    target = import_module(f".{settings.target}", __package__)
    textures: list[int] = target.write(baked, settings, workers, remarks)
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
    sky = result._stage.lighting.sky * 2**result.settings.exposure
    baked = Baked(
        source, layouts, list(result.lightmap), result.keeps_uv, live, result.environment, sky
    )
    write(baked, settings, workers, remarks)
    return source.document
