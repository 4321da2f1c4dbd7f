#!/bin/sh
# Makes an environment with Blender as a Python module: install_bpy.sh FOLDER PYTHON_VERSION PACKAGE...
set -eu
folder=$1 version=$2
shift 2
rm -rf "$folder"

if command -v apt-get >/dev/null; then
    libraries="libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1 libgomp1"
    if ! dpkg -s $libraries >/dev/null 2>&1; then
        as_root=$([ "$(id -u)" = 0 ] || echo sudo)
        $as_root apt-get update -qq
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $libraries
    fi
fi

for python in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
    if "$python" -m venv "$folder" 2>/dev/null; then
        break
    fi
    rm -rf "$folder"
done
if [ ! -d "$folder" ]; then
    if ! conda=$(command -v micromamba || command -v conda); then
        echo "This Blender needs Python $version. Install that, or micromamba." >&2
        exit 1
    fi
    "$conda" create -q -y -p "$PWD/$folder" --override-channels -c conda-forge "python=$version" pip
fi
"$folder/bin/python" -m pip install -q pytest pillow "$@"
