"""Lays out one atlas with xatlas: run_xatlas.py MESHES.npz SIZE UV.npy. Prints seconds.

xatlas only aims for a size, so this searches for the highest density that fits. One try is timed.
"""

import sys
import time

import numpy as np
import xatlas

meshes, size = dict(np.load(sys.argv[1])), int(sys.argv[2])


def lay_out(density):
    start = time.perf_counter()
    atlas, options = xatlas.Atlas(), xatlas.PackOptions()
    for i in range(len(meshes) // 2):
        atlas.add_mesh(meshes[f"positions{i}"], meshes[f"triangles{i}"].astype(np.uint32))
    # The padding that bilinear filtering needs, as lmbake has.
    options.resolution, options.padding, options.bilinear = size, 0, True
    options.texels_per_unit = density
    atlas.generate(pack_options=options)
    return atlas, time.perf_counter() - start


guess = lay_out(0)[0].texels_per_unit
low, high = guess / 3, guess * 1.3
for _ in range(8):
    middle = np.sqrt(low * high)
    low, high = (middle, high) if lay_out(middle)[0].atlas_count == 1 else (low, middle)
atlas, seconds = lay_out(low)
print(seconds)
parts = [uv[triangles] for _, triangles, uv in (atlas[i] for i in range(atlas.mesh_count))]
np.save(sys.argv[3], np.concatenate(parts) * size)
