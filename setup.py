"""Builds the C core and bundles the viewer's scripts. All else is in pyproject.toml."""

import os
import shutil
import sys
from pathlib import Path
from typing import ClassVar

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

MISSING = """
lmbake needs {what}, which was not found. Install it and try again:

    Debian, Ubuntu   sudo apt-get install libembree-dev libstb-dev
    Fedora           sudo dnf install embree-devel stb_image_write-devel
    conda            conda install -c conda-forge embree, and stb as above or below
    macOS            brew install embree, and vcpkg install stb
    Windows          vcpkg install embree stb

If it is installed elsewhere, list the folders that hold include/ and lib/ in LMBAKE_PREFIX.
"""
# No contraction: a fused multiply-add would make the bytes depend on the processor.
FLAGS = (
    "-std=c23", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math",
    "-fstrict-overflow",
)  # fmt: skip
EMBREE_CREDIT = "lmbake uses Embree and oneTBB, copyright Intel Corporation, under Apache-2.0."


def prefixes() -> list[Path]:
    """Where to look for Embree and stb, in order."""
    listed = os.environ.get("LMBAKE_PREFIX", "").split(os.pathsep)
    conda = os.environ.get("CONDA_PREFIX")
    if conda:
        listed += [conda, f"{conda}/Library"]
    return [Path(p) for p in (*listed, "/opt/homebrew", "/usr/local", "/usr") if p]


def find(what: str, *headers: str) -> tuple[Path, Path]:
    """The first prefix that has one of the headers, and that header."""
    for prefix in prefixes():
        for header in headers:
            if (prefix / "include" / header).is_file():
                return prefix, prefix / "include" / header
    sys.exit(MISSING.format(what=what))


def embree_notice(prefix: Path) -> str:
    """The licences that the packager of Embree, and of the TBB that it loads, ships with them."""
    patterns = (
        "share/doc/libembree-dev/copyright", "share/doc/libtbb12/copyright",
        "share/embree/copyright", "share/licenses/embree*/*", "share/doc/embree?/*.txt",
 "opt/embree/*.txt",
    )  # fmt: skip
    texts = [p.read_text("utf-8", "replace") for pattern in patterns for p in prefix.glob(pattern)]
    # Debian's files only point to the text of the Apache licence.
    texts += [p.read_text() for p in prefix.glob("share/common-licenses/Apache-2.0")]
    return "\n\n".join([EMBREE_CREDIT, *texts])


class BuildCore(build_ext):
    """Looks for the libraries only when compiling, so that a source archive needs neither."""

    user_options: ClassVar = [
        *build_ext.user_options,
        ("list-flags=", None, "only write the flags to a file"),
    ]
    list_flags = None

    def build_extension(self, ext: Extension) -> None:
        embree, header = find("Embree 3.13 or 4", "embree4/rtcore.h", "embree3/rtcore.h")
        _, stb = find("stb_image_write", "stb/stb_image_write.h", "stb_image_write.h")
        ext.define_macros.append(("LM_EMBREE", header.parent.name[-1]))
        ext.include_dirs += [numpy.get_include(), str(stb.parent)]
        ext.libraries.append(header.parent.name)
        if embree != Path("/usr"):
            ext.include_dirs.append(str(embree / "include"))
            ext.library_dirs.append(str(embree / "lib"))
        if self.list_flags:
            flags = [f"-isystem{folder}" for folder in (*ext.include_dirs, *self.include_dirs)]
            flags += [f"-D{name}={value}" for name, value in ext.define_macros]
            Path(self.list_flags).parent.mkdir(exist_ok=True)
            Path(self.list_flags).write_text(" ".join([*FLAGS, *flags]))
            return
        if self.compiler.compiler_type == "msvc":
            # Microsoft's own compiler lacks C23.
            self.compiler.initialize()
            self.compiler.cc = "clang-cl"
            ext.extra_compile_args += [f"/clang:{flag}" for flag in FLAGS]
        else:
            ext.extra_compile_args += [*FLAGS, "-fvisibility=hidden"]
            ext.extra_link_args += [f"-Wl,-rpath,{folder}" for folder in ext.library_dirs]
            ext.libraries.append("m")
        super().build_extension(ext)

        notices = Path(self.build_lib, "lmbake", "notices")
        notices.mkdir(exist_ok=True)
        (notices / "embree.txt").write_text(embree_notice(embree), "utf-8")
        source = stb.read_text("utf-8")
        (notices / "stb.txt").write_text(
            source[source.rindex("This software is available") :], "utf-8"
        )


class BuildPython(build_py):
    """Gives the viewer the loaders, and three.js if npm has installed it."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        bundled, three = Path(self.build_lib, "lmbake/viewer/bundled"), Path("node_modules/three")
        names = Path("lmbake/viewer/three.txt").read_text("utf-8").split() if three.is_dir() else []
        shutil.rmtree(bundled, ignore_errors=True)
        loaders = [Path("web/package.json"), *Path("web/src").rglob("*.js")]
        for path in (*loaders, *(three / name for name in names)):
            (bundled / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, bundled / path)


setup(
    ext_modules=[
        Extension(
            "lmbake._core",
            sources=sorted(path.as_posix() for path in Path("csrc").rglob("*.c")),
            depends=sorted(path.as_posix() for path in Path("csrc").rglob("*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildCore, "build_py": BuildPython},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
