name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, triplet: x64-linux-dynamic }
          - { os: windows-latest, triplet: x64-windows }
          - { os: macos-latest, triplet: arm64-osx-dynamic }
    runs-on: ${{ matrix.os }}
    env:
      TRIPLET: ${{ matrix.triplet }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with: { repository: microsoft/vcpkg, path: vcpkg }
      - uses: actions/setup-python@v5
        with: { python-version-file: .python-version }
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      # For the viewer, whose three.js goes into the wheel.
      - run: npm install --ignore-scripts --no-package-lock
      - run: pipx run cibuildwheel --output-dir dist
      - run: python tools/addon.py dist/*.whl dist
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.triplet }}", path: dist }
