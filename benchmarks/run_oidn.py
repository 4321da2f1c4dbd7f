"""Prints the seconds that Open Image Denoise takes over a Cycles bake: run_oidn.py BAKE.npy."""

import sys
import time

import numpy as np
import pyoidn
from scipy.ndimage import distance_transform_edt

bake = np.load(sys.argv[1])
nearest = distance_transform_edt(bake[..., 3] == 0, return_distances=False, return_indices=True)
filled = np.ascontiguousarray(bake[tuple(nearest)][..., :3])
times = []
for _ in range(2):
    start = time.perf_counter()
    pyoidn.denoise(filled, filter_type="RTLightmap")
    times.append(time.perf_counter() - start)
print(min(times))
