#!/bin/sh
# Installs the system's Chromium, which the tests drive, unless it is there already.
set -eu

if command -v chromium >/dev/null || command -v google-chrome >/dev/null; then
    exit 0
fi
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
