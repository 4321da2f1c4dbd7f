"""Hands a result to its target."""

from ..gltf.document import Document
from ..options import Settings
from ..result import Result
from ..summary import Remarks
from ..workers import Workers
from . import hubs


def baked_document(
    result: Result, settings: Settings, workers: Workers, remarks: Remarks
) -> Document:
    """The scene's document with the bake in it, as `settings.target` reads it."""
    return hubs.convert(result, settings, workers, remarks)
