#!/bin/sh
# Installs Embree and stb, unless they are there already.
set -eu

has() {
    for prefix in $(echo "${LMBAKE_PREFIX:-}" | tr : ' ') "${CONDA_PREFIX:-/usr}" /opt/homebrew /usr/local /usr; do
        for header in "$@"; do
            [ -f "$prefix/include/$header" ] && return 0
        done
    done
    return 1
}

if has embree4/rtcore.h embree3/rtcore.h && has stb/stb_image_write.h stb_image_write.h; then
    exit 0
fi
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
if command -v apt-get >/dev/null; then
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq build-essential libembree-dev libstb-dev
elif command -v dnf >/dev/null; then
    $as_root dnf install -y gcc embree-devel stb_image_write-devel
elif [ -n "${CONDA_PREFIX:-}" ]; then
    conda install -y -c conda-forge embree
elif command -v brew >/dev/null; then
    brew install embree
fi
