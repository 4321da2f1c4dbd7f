"""The package on Blender's Python, which is older than the one that the other tests run on."""

import subprocess

from stage import python

IMPORT_ALL = """import importlib, pkgutil, lmbake
for module in pkgutil.walk_packages(lmbake.__path__, "lmbake."):
    if not module.name.startswith(("lmbake.__main__", "lmbake.notebook.")):
        importlib.import_module(module.name)"""


def test_every_module_can_be_imported():
    run = subprocess.run(python(IMPORT_ALL), capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
