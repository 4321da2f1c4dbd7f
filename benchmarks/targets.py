"""What saving costs beside the bake, for each target and encoding; and how it grows with copies."""

import tempfile
from pathlib import Path

import lmbake
from lmbake.shapes import box
from lmbake.targets import LIGHTMAP_TARGETS
from lmbake.targets.encodings import READS
from tests.props import placed

from .common import SHARED, fastest, head, row


def encodings(path):
    scene = lmbake.load(SHARED / "scenes/house/house.glb")
    baking, result = fastest(lambda: lmbake.bake(scene, size=1024), 1)
    print(f"The house at 1024 takes {baking:.2f} s to bake.\n")
    head("Target and encoding", "Seconds to save", "Beside the bake", "File, MB")
    for target, encoding in ((target, each) for target, own in READS.items() for each in own):
        options = {"target": target, "encoding": encoding}
        seconds = fastest(lambda options=options: result.save(path, **options), 2)[0]
        row(f"{target}, {encoding}", seconds, seconds / baking, path.stat().st_size / 2**20)


def copies(path):
    crate = box((0, 0, 0), (0.1, 0.1, 0.1))
    crates = [lmbake.Object(crate, placed((i % 100 / 5, 0, i // 100 / 5))) for i in range(10_000)]
    few, many = (
        lmbake.bake(lmbake.Scene(crates[:count]), size=size, rays=1, bounces=0)
        for count, size in ((1000, 320), (10_000, 1024))
    )
    head("Target", "Seconds for 10,000 copies", "Beside 1,000", "File, MB")
    for target in LIGHTMAP_TARGETS:
        less, more = (
            fastest(lambda r=r, target=target: r.save(path, target=target), 1)[0]
            for r in (few, many)
        )
        row(target, more, more / less, path.stat().st_size / 2**20)


def main():
    with tempfile.TemporaryDirectory() as folder:
        encodings(Path(folder, "out.glb"))
        print()
        copies(Path(folder, "out.glb"))
