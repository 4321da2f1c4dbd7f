"""Starts Blender with an empty profile, and installs the built zip in it."""

import atexit
import os
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULE = "bl_ext.user_default.lmbake"


def install() -> str:
    """Returns the profile's folder."""
    profile = tempfile.mkdtemp(prefix="lmbake-profile-")
    atexit.register(shutil.rmtree, profile, ignore_errors=True)
    os.environ["BLENDER_USER_RESOURCES"] = profile
    import bpy

    zips = list((ROOT / "dist").glob("*-blender-*.zip"))
    assert len(zips) == 1, "run `make addon` first"
    bpy.ops.extensions.package_install_files(
        filepath=str(zips[0]), repo="user_default", enable_on_install=True
    )
    assert MODULE in bpy.context.preferences.addons
    assert Path(import_module("lmbake").__file__).is_relative_to(profile), "run Python with -P"
    return profile
