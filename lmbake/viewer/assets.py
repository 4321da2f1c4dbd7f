"""The viewer's own files, by the path at which each is served."""

import json
from pathlib import Path

HERE = Path(__file__).parent
#: Holds web/ and node_modules/three/. setup.py copies both into a built package.
SCRIPTS = HERE / "bundled" if (HERE / "bundled").is_dir() else HERE.parents[1]
CDN = "https://cdn.jsdelivr.net/npm/three@{version}/"


def _three() -> dict[str, Path]:
    """The parts of three.js that the page needs, if they are installed."""
    folder = SCRIPTS / "node_modules" / "three"
    names = (HERE / "three.txt").read_text("utf-8").split() if folder.is_dir() else []
    return {f"/three/{name}": folder / name for name in names}


def own_files() -> dict[str, Path]:
    """Every file that the page may ask for, but the scene."""
    folders = {"page": HERE / "page", "lmbake": SCRIPTS / "web" / "src"}
    return _three() | {
        f"/{name}/{path.relative_to(folder).as_posix()}": path
        for name, folder in folders.items()
        for path in folder.rglob("*")
        if path.suffix in (".js", ".css")
    }


def index_page() -> str:
    """The HTML, which takes three.js from this server or else from a CDN."""
    package = json.loads((SCRIPTS / "web" / "package.json").read_text("utf-8"))
    three = "/three/" if _three() else CDN.format(version=package["devDependencies"]["three"])
    return (HERE / "page" / "index.html").read_text("utf-8").replace("$THREE/", three)
