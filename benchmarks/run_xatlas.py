"""Lays out one atlas with xatlas: run_xatlas.py MESHES.npz SIZE UV.npy. Prints seconds."""

import sys
import time

import numpy as np
import xatlas

meshes, size = np.load(sys.argv[1]), int(sys.argv[2])
start = time.perf_counter()
atlas, options = xatlas.Atlas(), xatlas.PackOptions()
for i in range(len(meshes) // 2):
    atlas.add_mesh(meshes[f"positions{i}"], meshes[f"triangles{i}"].astype(np.uint32))
# One texel round each chart, as lmbake has.
options.resolution, options.padding, options.bilinear = size, 0, True
atlas.generate(pack_options=options)
print(time.perf_counter() - start)
uv = np.concatenate(
    [uv[triangles] for _, triangles, uv in (atlas[i] for i in range(atlas.mesh_count))]
)
np.save(sys.argv[3], uv * size)
