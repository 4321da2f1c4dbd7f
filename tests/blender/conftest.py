import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import host
import pytest
from consumer import File

PROFILE = host.install()

import bpy  # noqa: E402 - the profile must be chosen first

# Blender has no Pillow. These tests have imported theirs, and the worker looks here first.
Path(sys.modules["lmbake"].__file__).parents[1].joinpath("PIL.py").write_text("raise ImportError")
STATUS = pytest.StashKey[int]()


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    session.config.stash[STATUS] = exitstatus


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config: pytest.Config) -> None:
    # The bpy 4.2 module can crash while Python shuts down, which would replace the tests' status.
    if bpy.app.version < (4, 3) and STATUS in config.stash:
        shutil.rmtree(PROFILE, ignore_errors=True)
        sys.stdout.flush()
        os._exit(config.stash[STATUS])


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # Last, as the Hubs add-on stays on: once it is disabled, Blender 4.2 crashes on loading a file.
    items.sort(key=lambda item: item.path.name == "test_hubs_addon.py")


@pytest.fixture(autouse=True)
def _empty_file() -> Iterator[None]:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.lmbake.size = "128"
    yield
    assert not sys.modules.get("lmbake._core")


@pytest.fixture
def export(tmp_path: Path) -> Callable[..., File]:
    """Runs Blender's glTF export, and reads the file back."""

    def run(**options: object) -> File:
        path = tmp_path / "scene.glb"
        assert bpy.ops.export_scene.gltf(filepath=str(path), **options) == {"FINISHED"}
        return File(path)

    return run
