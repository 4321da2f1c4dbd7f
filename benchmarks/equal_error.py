"""Time at equal error, beside Cycles with Open Image Denoise. See docs/performance.md."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.consumer import File

from .common import SHARED, command, fastest, head, peer, row

SKY = "0.6,0.8,1.2"
SAMPLES = (1, 4, 16, 64, 256)


@dataclass
class Case:
    name: str
    size: int
    #: In display levels: the reference's own noise, the error to reach, and the peer's by SAMPLES.
    noise: float
    line: float
    peer_errors: tuple

    def bake(self, folder, *options, repeats=5):
        """The whole process's seconds, its error, and its mean light beside the reference's."""
        output = Path(folder, "out.glb")
        words = SHARED / f"bench/{self.name}.glb", "--uv", "keep", "--size", self.size, "--sky", SKY
        seconds, _ = fastest(lambda: command("bake", *words, "-o", output, *options), repeats)
        file, reference = File(output), np.load(SHARED / f"bench/{self.name}.npz")
        mask = reference["mask"].astype(bool)
        ours, truth = file.atlas(file.surfaces[0])[mask], reference["light"][mask].astype(float)
        middle = 3.5 * np.median(truth.mean(1))
        levels = [255 * (light / (light + middle)) ** (1 / 2.2) for light in (ours, truth)]
        error = np.sqrt(max(((levels[0] - levels[1]) ** 2).mean() - self.noise**2, 0))
        return seconds, float(error), float(ours.mean() / truth.mean())

    def peer_clock(self, folder, *flags):
        """The peer's seconds as a function of its samples, from two short bakes and the filter."""
        words = SHARED / f"bench/{self.name}.glb", Path(folder, "cycles"), self.size, SKY, "1,2,10"
        printed = peer(SHARED / "bench/cycles.py", "--", *words, *flags)
        _, few, more = map(float, re.findall(r"CYCLES \d+ (\S+)", printed))
        denoising = float(
            peer(Path(__file__).with_name("run_oidn.py"), Path(folder, "cycles.10.npy"))
        )
        return lambda samples: few + (samples - 2) * (more - few) / 8 + denoising

    def peer_samples(self, error):
        """The samples with which the peer reaches an error; one under 1 counts as 1."""
        error = max(error, 1)
        if error < self.peer_errors[-1]:
            return SAMPLES[-1] * (self.peer_errors[-1] / error) ** 2
        return float(np.exp(np.interp(-np.log(error), -np.log(self.peer_errors), np.log(SAMPLES))))


CASES = (
    Case("rooms", 512, 2.13, 2.0, (17.0, 10.65, 5.96, 3.45, 1.93)),
    Case("zdm2", 1024, 0.72, 1.0, (6.63, 3.37, 1.68, 0.91, 0.63)),
    Case("living", 512, 0.34, 1.0, (2.42, 1.47, 0.66, 0.38, 0.23)),
)


def main():
    head(
        "Scene",
        "Error (line)",
        "Mean light",
        "lmbake, s",
        "Peer, s",
        "Ratio",
        "With the peer only at the line",
    )
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            seconds, error, mean = case.bake(folder)
            clock = case.peer_clock(folder)
        equal, at_line = (clock(case.peer_samples(each)) for each in (error, case.line))
        row(
            case.name,
            f"{error:.2f} ({case.line})",
            f"{mean - 1:+.2%}",
            seconds,
            equal,
            equal / seconds,
            at_line / seconds,
        )
