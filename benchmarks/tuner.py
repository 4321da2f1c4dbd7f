"""What tuning costs beside a bake, on the demo room in a 1024 atlas with two light layers."""

import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

import lmbake
from lmbake import demo

from .common import fastest, head, row

OPTIONS = {"size": 1024, "layers": {"day": ["sun", "sky"]}}
#: The two values between which each control is moved.
MOVES = {
    "exposure": (1, -1),
    "indirect_strength": (2, 0.5),
    "shadow_contrast": (1, 0.5),
    "blur_direct": (1, 2),
    "blur_indirect": (4, 6),
    "mix": ({"day": 0.5}, {"day": 2}),
}


def move(control, values):
    control.value = next(values)


def main():
    scene = demo.scene()
    bake, result = fastest(lambda: lmbake.bake(scene, rays=32, progress=False, **OPTIONS), 2)
    head("Step", "Seconds", "Share of the bake")

    def report(name, function, repeats=3):
        seconds = fastest(function, repeats)[0]
        row(name, seconds, seconds / bake)

    row("Bake with 32 rays", bake, 1.0)
    for name, values in MOVES.items():
        tuner = lmbake.tune(result, demo.CAMERA)
        report(f"`{name}`, with both pictures", partial(move, tuner.controls[name], cycle(values)))
        tuner.close()
    report("`compose` alone, with a new `mix`", lambda: result.compose(mix={"day": 0.5}))
    report("Refine to 128 rays", lambda: result.refine(96, progress=False), 1)
    report("Bake with 128 rays", lambda: lmbake.bake(scene, rays=128, progress=False, **OPTIONS), 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "room.lmbake")
        report("Store", lambda: result.store(path), 2)
        report(f"Restore {path.stat().st_size / 2**20:.0f} MB", lambda: lmbake.restore(path), 2)
