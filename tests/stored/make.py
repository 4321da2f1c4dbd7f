"""Stores a small result in this release's format: `python tests/stored/make.py`.

Run it when the format gets a new version, and keep the older files: every release opens them all.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from props import Gltf, floor, image_file

import lmbake
from lmbake.stored.archive import VERSION

# A floor in the sun, half in the shadow of a black roof; and far below, a lamp of every kind.
gltf = Gltf()
texture = {"baseColorTexture": {"index": gltf.texture(image_file(np.full((4, 4, 3), 200)))}}
level = {"index": gltf.texture(image_file(np.full((4, 4, 3), (128, 128, 255))))}
gltf.place(floor(), gltf.material(pbr=texture, normalTexture=level))
roof = gltf.material((0, 0, 0), doubleSided=True)
gltf.place(floor(3, 1, name="roof", x=-3), roof)
gltf.light({"type": "directional", "intensity": 2})
with tempfile.TemporaryDirectory() as folder:
    scene = lmbake.load(gltf.write(Path(folder, "roof.gltf")))
scene.path = Path("roof.gltf")
below = {"position": (0, -50, 0), "intensity": 1e-3}
scene.lights += [lmbake.PointLight(**below), lmbake.SpotLight(**below), lmbake.AreaLight(**below)]
options = {"size": 24, "rays": 8, "exclude": "roof", "exposure": 1, "blur_direct": 0}
options |= {"layers": {"sun": "sun"}, "directional": True}
lmbake.bake(scene, **options).refine(8).store(Path(__file__).with_name(f"{VERSION}.lmbake"))
