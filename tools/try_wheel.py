"""Tries the demo and the viewer from a wheel alone: try_wheel.py WHEEL."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

wheel = Path(sys.argv[1]).resolve()
names = zipfile.ZipFile(wheel).namelist()
assert "-abi3-" in wheel.name
for notice in (
    "notices/embree.txt",
    "notices/stb.txt",
    "viewer/bundled/node_modules/three/LICENSE",
):
    assert f"lmbake/{notice}" in names, f"the wheel lacks {notice}"

DEMO = """
import sys
from lmbake.cli import main
assert main(["demo", "--size", "256", "--quality", "draft", "--quiet"]) == 0
if sys.platform == "linux":
    loaded = {line.split()[-1] for line in open("/proc/self/maps") if "libembree" in line}
    assert loaded and all(path.startswith(sys.prefix) for path in loaded), loaded
from lmbake.viewer import assets
assert "https:" not in assets.index_page()
served = assets.own_files()
assert {"/page/main.js", "/page/style.css", "/lmbake/three.js"} < served.keys()
assert all(path.is_file() and path.is_relative_to(assets.HERE) for path in served.values())
"""
with tempfile.TemporaryDirectory() as folder:
    python = Path(folder, "Scripts" if sys.platform == "win32" else "bin", "python")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", wheel], check=True)
    subprocess.run([python, "-c", DEMO], check=True, cwd=folder)
    assert Path(folder, "lmbake-demo.glb").stat().st_size
print(f"{wheel.name} runs the demo on its own")
