"""Time at equal error, beside Cycles with Open Image Denoise. See docs/performance.md."""

import re
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tests.consumer import File

from .common import ROOT, SHARED, command, display_error, fastest, head, peer, row

SKY = "0.6,0.8,1.2"
SAMPLES = (1, 4, 16, 64, 256)
#: And how often each is timed.
QUALITIES = {"draft": 3, "standard": 7, "final": 1}
PLOT = ROOT / "docs/error-and-time.png"


@dataclass
class Case:
    name: str
    size: int
    #: In display levels: the reference's own noise, the error to reach, and the peer's by SAMPLES.
    noise: float
    line: float
    peer_errors: tuple

    @cached_property
    def reference(self):
        """The mask of the texels that count, and Cycles' light on them."""
        stored = np.load(SHARED / f"bench/{self.name}.npz")
        mask = stored["mask"].astype(bool)
        return mask, stored["light"][mask].astype(float)

    def bake(self, folder, *options, repeats=5):
        """The whole process's seconds, and the light of the texels that count."""
        output = Path(folder, "out.glb")
        words = SHARED / f"bench/{self.name}.glb", "--uv", "keep", "--size", self.size, "--sky", SKY
        seconds, _ = fastest(lambda: command("bake", *words, "-o", output, *options), repeats)
        file = File(output)
        return seconds, file.atlas(file.surfaces[0])[self.reference[0]]

    def error(self, light):
        """In display levels beside the reference, less that one's own noise."""
        return max(display_error(light, self.reference[1]) ** 2 - self.noise**2, 0) ** 0.5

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


def plot(axes, case, ours, clocks):
    axes.plot(*zip(*ours.values(), strict=True), "o-", label="lmbake: draft, standard, final")
    for (name, clock), style in zip(clocks.items(), ("s-", "^--"), strict=True):
        seconds = [clock(samples) for samples in SAMPLES]
        axes.plot(seconds, case.peer_errors, style, label=f"Cycles + OIDN, {name}")
    axes.axhline(case.line, color="grey", linestyle=":", label="allowed error")
    axes.set(title=case.name, xlabel="seconds", xscale="log", yscale="log", xlim=(0.2, 500))
    axes.set_yticks([0.2, 0.5, 1, 2, 5, 10, 20])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)


def main():
    figure = Figure((10, 3.6), 90, layout="constrained")
    panels = figure.subplots(1, len(CASES), sharey=True)
    head(
        "Scene", "Error (line)", "Mean light", "lmbake, s", "Peer, s", "Ratio",
        "Peer with separate objects, s", "Ratio", "With the peer only at the line",
    )  # fmt: skip
    for case, axes in zip(CASES, panels, strict=True):
        with tempfile.TemporaryDirectory() as folder:
            bakes = {q: case.bake(folder, "--quality", q, repeats=n) for q, n in QUALITIES.items()}
            clocks = {name: case.peer_clock(folder, name) for name in ("joined", "separate")}
        ours = {name: (seconds, case.error(light)) for name, (seconds, light) in bakes.items()}
        plot(axes, case, ours, clocks)
        (seconds, error), mean = ours["standard"], bakes["standard"][1].mean()
        joined, separate = (clock(case.peer_samples(error)) for clock in clocks.values())
        row(
            case.name, f"{error:.2f} ({case.line})", f"{mean / case.reference[1].mean() - 1:+.2%}",
            seconds, joined, joined / seconds, separate, separate / seconds,
            clocks["joined"](case.peer_samples(case.line)) / seconds,
        )  # fmt: skip
    panels[0].set_ylabel("error, display levels")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(PLOT)
