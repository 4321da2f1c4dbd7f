"""Builds the C core. Everything else about the package is in pyproject.toml."""

import os
import sys
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

MISSING = """
lmbake needs {what}, which was not found. Install it and try again:

    Debian, Ubuntu   sudo apt-get install libembree-dev libstb-dev
    Fedora           sudo dnf install embree-devel stb_image_write-devel
    conda            conda install -c conda-forge embree stb
    macOS            brew install embree, and vcpkg install stb
    Windows          vcpkg install embree stb

If it is installed elsewhere, list the folders that hold include/ and lib/ in LMBAKE_PREFIX.
"""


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


class BuildCore(build_ext):
    """Looks for the libraries only when compiling, so that a source archive needs neither."""

    def build_extension(self, ext: Extension) -> None:
        embree, header = find("Embree 3.13 or 4", "embree4/rtcore.h", "embree3/rtcore.h")
        _, stb = find("stb_image_write", "stb/stb_image_write.h", "stb_image_write.h")
        ext.define_macros.append(("LM_EMBREE", header.parent.name[-1]))
        ext.include_dirs += [numpy.get_include(), str(embree / "include"), str(stb.parent)]
        ext.libraries.append(header.parent.name)
        if embree != Path("/usr"):
            ext.library_dirs.append(str(embree / "lib"))
        if self.compiler.compiler_type == "msvc":
            ext.extra_compile_args += ["/std:c11", "/O2", "/fp:precise"]
        else:
            # No contraction: a fused multiply-add would make the bytes depend on the processor.
            ext.extra_compile_args += ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno"]
            ext.extra_compile_args += ["-fno-trapping-math", "-fvisibility=hidden"]
            ext.extra_link_args += [f"-Wl,-rpath,{folder}" for folder in ext.library_dirs]
            ext.libraries.append("m")
        super().build_extension(ext)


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
    cmdclass={"build_ext": BuildCore},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
