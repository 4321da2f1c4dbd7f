"""The layout beside xatlas, at equal atlas size and padding."""

import tempfile
from pathlib import Path

import numpy as np

import lmbake
from tests.props import terrain

from .common import SHARED, head, peer, row

SIZE = 1024


def measures(corners, places, counted):
    """Of triangles in metres and in texels: coverage, the median density, and the mean stretch.

    Medians and means go by `counted` area. Stretch is the longer side of a texel over its shorter.
    """
    edges, steps = (a[:, 1:].astype(float) - a[:, :1] for a in (corners, places))
    areas, texels = (
        np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1) / 2,
        np.abs(np.linalg.det(steps)) / 2,
    )
    used = (areas > 1e-12) & (texels > 1e-9)
    sides = np.linalg.svd(np.linalg.inv(steps[used]) @ edges[used], compute_uv=False)
    densities = np.sqrt(texels[used] / areas[used])
    weights = (areas * counted)[used]
    order = np.argsort(densities)
    median = densities[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]
    stretch = np.exp(np.average(np.log(sides[:, 0] / sides[:, 1]), weights=weights))
    return float(texels.sum() / SIZE**2), float(median), float(stretch)


def counted(scene, item, triangles):
    """A ground that is nearly all of the scene is left out, in favour of what stands on it."""
    others = [placed(each) for each in scene.objects if each is not item]
    outsized = (
        others
        and np.ptp(placed(item), axis=0).max() > 4 * np.ptp(np.concatenate(others), axis=0).max()
    )
    return np.full(triangles, not outsized)


def placed(item):
    return (item.mesh.positions @ item.transform[:3, :3].T + item.transform[:3, 3]).astype(
        np.float32
    )


def ours(scene):
    results = [
        lmbake.bake(scene, size=SIZE, uv="new", rays=1, bounces=0, quality="draft")
        for _ in range(3)
    ]
    corners, places, counts = [], [], []
    for i, item in enumerate(scene.objects):
        if layout := results[0].unwrapped(i):
            points = placed(item)[item.mesh.triangles[layout.source]]
            corners.append(points if layout.weights is None else layout.weights @ points)
            places.append(layout.uv * SIZE)
            counts.append(counted(scene, item, len(points)))
    seconds = min(result.summary.seconds["layout"] for result in results)
    return (*measures(*map(np.concatenate, (corners, places, counts))), seconds)


def xatlas(scene):
    arrays = {}
    for i, item in enumerate(scene.objects):
        arrays |= {f"positions{i}": placed(item), f"triangles{i}": item.mesh.triangles}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(meshes := Path(folder, "meshes.npz"), **arrays)
        seconds = float(
            peer(
                Path(__file__).with_name("run_xatlas.py"),
                meshes,
                SIZE,
                uv := Path(folder, "uv.npy"),
            )
        )
        corners = np.concatenate([placed(item)[item.mesh.triangles] for item in scene.objects])
        counts = np.concatenate(
            [counted(scene, item, len(item.mesh.triangles)) for item in scene.objects]
        )
        return (*measures(corners, np.load(uv), counts), seconds)


def main():
    print("Each cell is lmbake / xatlas.\n")
    head("Scene", "Coverage", "Texels per metre", "Stretch", "Seconds")
    for path in sorted(SHARED.glob("scenes/*/*.gl*")):
        scene = lmbake.load(path)
        pairs = zip(ours(scene), xatlas(scene), (".0%", ".3g", ".3f", ".2g"), strict=True)
        row(
            f"{path.parent.name}/{path.stem}", *(f"{a:{form}} / {b:{form}}" for a, b, form in pairs)
        )
    coverage, density, stretch, seconds = ours(lmbake.Scene([terrain(708)]))
    row("terrain, 1M triangles", f"{coverage:.0%}", density, f"{stretch:.3f}", seconds)
