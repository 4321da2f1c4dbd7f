"""A lightmap baker for the web.

import lmbake

result = lmbake.bake(lmbake.load("room.glb"), size=1024)
result.save("baked.glb")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .driver import bake
    from .errors import BakeError
    from .gltf.reader import load
    from .lamps import AreaLight, PointLight, SpotLight, Sun
    from .notebook.sweeping import sweep
    from .notebook.tuning import tune
    from .options import Settings
    from .preview import Camera
    from .result import Result
    from .scene import Material, Mesh, Object, Scene, Texture
    from .stored.reading import restore
    from .targets.converting import convert

__version__ = "0.1.0"
__all__ = [
    "AreaLight", "BakeError", "Camera", "Material", "Mesh", "Object", "PointLight", "Result",
    "Scene", "Settings", "SpotLight", "Sun", "Texture", "bake", "convert", "load", "restore",
    "sweep", "tune",
]  # fmt: skip
_HOMES = ("errors", "options", "lamps", "scene", "gltf.reader", "preview", "result", "driver")
_EXTRAS = {
    "convert": "targets.converting",
    "restore": "stored.reading",
    "sweep": "notebook.sweeping",
    "tune": "notebook.tuning",
}


def __getattr__(name: str) -> Any:
    # Late, so that the command starts quickly and Blender can read the options without the core.
    for home in [_EXTRAS[name]] if name in _EXTRAS else _HOMES if name in __all__ else ():
        module = import_module(f".{home}", __name__)
        if hasattr(module, name):
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module 'lmbake' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
