import json
import subprocess
from itertools import count
from pathlib import Path

import pytest
from chromium import browser, page  # noqa: F401
from consumer import File
from hypothesis import HealthCheck, settings

import lmbake

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def baked(tmp_path):
    """Bakes a scene, a list of objects or a file, saves it, and reads that back."""
    numbers = count()

    def run(scene, *lights, **options):
        if isinstance(scene, list):
            scene = lmbake.Scene(scene, lights)
        elif isinstance(scene, Path):
            scene = lmbake.load(scene)
        result = lmbake.bake(scene, **options)
        result.save(path := tmp_path / f"baked{next(numbers)}.glb")
        file = File(path)
        file.result, file.summary = result, result.summary
        return file

    return run


@pytest.fixture(scope="session")
def gltf_errors():
    """The errors that Khronos' validator finds in a file."""
    script = Path(__file__).with_name("validate.cjs")
    with subprocess.Popen(
        ["node", script], stdin=-1, stdout=-1, text=True, encoding="utf-8"
    ) as node:

        def run(path):
            print(path, file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield run
