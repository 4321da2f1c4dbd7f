"""Builds the Blender extension for the platform of a wheel: addon.py WHEEL FOLDER."""

import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "blender_addon"
MANIFEST = "blender_manifest.toml"


def platform_of(tag: str) -> str:
    """Blender's name for a wheel's platform tag."""
    systems = {"linux": "linux", "macosx": "macos", "win_": "windows"}
    machines = {"x86_64": "x64", "amd64": "x64", "arm64": "arm64", "aarch64": "arm64"}
    found = [next((v for k, v in names.items() if k in tag), None) for names in (systems, machines)]
    if None in found:
        sys.exit(f"Blender has no platform for a wheel tagged {tag}")
    return "-".join(found)


def build(wheel: Path, folder: Path) -> Path:
    _, version, *_, tag = wheel.stem.split("-")
    platform = platform_of(tag)
    added = (
        f'version = "{version}"\nplatforms = ["{platform}"]\nwheels = ["./wheels/{wheel.name}"]\n'
    )
    path = folder / f"lmbake-{version}-blender-{platform}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, (SOURCE / MANIFEST).read_text("utf-8") + added)
        for file in (*sorted(SOURCE.glob("*.py")), ROOT / "LICENSE"):
            archive.write(file, file.name)
        archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(build(Path(sys.argv[1]), Path(sys.argv[2])))
