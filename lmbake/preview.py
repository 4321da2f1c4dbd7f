"""Pictures of a baked scene, by casting rays at it, and the places to take them from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import _core, panoramas
from .arrays import Array, finite, sphere_points, unit
from .errors import MAX_IMAGE_SIDE, BakeError
from .lamps import PointLight, SpotLight, Sun, frame
from .lighting import Lighting
from .texels import Texels
from .workers import Workers
from .world import World

EYE_HEIGHT = 1.6
#: Places tried in search of one to stand on.
CANDIDATES = 96
#: Directions tried for a camera, and how far it looks down for each step ahead.
TURNS, DIP = 32, 0.12
#: Points of a pixel that a picture averages.
SAMPLES = ((0.125, 0.375), (0.625, 0.125), (0.875, 0.625), (0.375, 0.875))
#: How sharp a lamp is in an environment map, as the power of a cosine.
LAMP_SHARPNESS = 200


@dataclass(frozen=True)
class Camera:
    """A view from `eye` toward `target`, `fov` degrees high."""

    eye: Any
    target: Any
    fov: float = 60.0


def developed(radiance: Array) -> Array:
    """Linear pixels from 0 to 1, exposed for their middle tones and with highlights rolled off."""
    levels = radiance[::4, ::4].mean(-1)
    typical = np.quantile(levels[levels > 0], 0.6) if levels.any() else 1
    exposed = radiance * np.float32(0.33 / typical)
    return exposed / np.sqrt(1 + exposed**2)


def scattered(world: World, rows: Array) -> Array:
    """A point on each of these triangles; those on one triangle spread evenly over it."""
    u, v = (np.arange(len(rows))[:, None] * step % 1 for step in (0.7548777, 0.5698403))
    a, b, c = (world.positions[world.triangles[rows, k]] for k in range(3))
    return a + np.sqrt(u) * ((1 - v) * (b - a) + v * (c - a))


@dataclass(frozen=True)
class View:
    """A baked world, ready to be looked at. Cameras are in the scene's own coordinates."""

    texels: Texels
    lightmap: Array
    lighting: Lighting
    #: The exposure that the lightmap already has.
    gain: float
    workers: Workers
    #: For each triangle, the factor that the mix of light layers has on its emission.
    glows: Array | None = None

    def _radiance(self, eye: Array, directions: Array, sky: Array) -> Array:
        rays = np.ascontiguousarray(directions, np.float32)
        radiance, lightmap = np.empty_like(rays), self.lightmap
        # The core knows emitters and the sky as they were baked, before the exposure.
        if self.gain != 1:
            lightmap = lightmap / np.float32(self.gain)
        some = lightmap[:, ::16, ::16].reshape(-1, 3)
        ambient = some.sum(0) / max(some.any(1).sum(), 1)
        self.workers.run(
            _core.preview, rays.size // 3, self.texels.world.tracer(self.workers),
            self.texels.handle, lightmap, self.glows, tuple(ambient), sky, tuple(eye),
            rays.reshape(-1, 3), radiance.reshape(-1, 3), step=4096,
        )  # fmt: skip
        return radiance * np.float32(self.gain)

    def picture(
        self,
        camera: Camera,
        width: int,
        height: int,
        draw: Callable[[Array, Array, Array], None] | None = None,
    ) -> Array:
        """The radiance that a camera sees. `draw(eye, rays, radiance)` may paint over the scene."""
        eye, target = (
            finite("a camera's place", p, (3,), dtype=float) for p in (camera.eye, camera.target)
        )
        finite("a picture's size", (width, height), (2,), 1, MAX_IMAGE_SIDE)
        pitch = (
            2 * np.tan(np.radians(finite("a camera's fov", camera.fov, (), 0.01, 179)) / 2) / height
        )
        if (eye == target).all():
            raise BakeError("a camera's eye and target must differ")
        ahead = unit(target - eye)
        right, up, back = frame(ahead, np.cross(ahead, (0, 1, 0))).T.astype(np.float32)
        total, start = np.zeros((height, width, 3), np.float32), eye - self.texels.world.centre
        for x, y in SAMPLES:
            across = ((np.arange(width) + x - width / 2) * pitch).astype(np.float32)[:, None]
            down = ((np.arange(height) + y - height / 2) * pitch).astype(np.float32)[:, None, None]
            rays = unit(across * right - back - down * up)
            radiance = self._radiance(start, rays, self.lighting.sky)
            if draw:
                draw(start, rays, radiance)
            total += radiance
        return total / len(SAMPLES)

    @cached_property
    def _bounds(self) -> tuple[Array, float]:
        """The centre and radius of where the triangles are, but for a wide ground's few."""
        world = self.texels.world
        points = world.positions[world.triangles[:: 1 + len(world.triangles) // 2000]].reshape(
            -1, 3
        )
        points = np.sort(points, axis=0)
        low, high = points[len(points) // 100], points[-1 - len(points) // 100]
        return (low + high) / 2, max(float(np.linalg.norm(high - low)) / 2, 1e-9)

    def eyes(self, count: int) -> tuple[Array, float]:
        """Places at eye height, spread over the floors, in the world; and that height."""
        world, (_, radius) = self.texels.world, self._bounds
        rows = np.arange(len(world.triangles))[:: 1 + len(world.triangles) // 50_000]
        floors = world.area_vectors[rows, 1] * (
            world.area_vectors[rows, 1] > 0.9 * world.areas[rows]
        )
        covered = np.cumsum(floors.clip(0, radius**2 / 4))
        rows = rows[np.searchsorted(covered, covered[-1] * (np.arange(count) + 0.5) / count)]
        feet = scattered(world, rows)
        tall = min(EYE_HEIGHT, radius / 3) if radius < 200 else radius / 100
        feet[:, 1] += tall / 100
        _, headroom = world.cast(self.workers, feet, np.array([0, 1, 0]))
        return feet + np.minimum(tall, np.abs(headroom) * 0.6)[:, None] * (0, 1, 0), tall

    @cached_property
    def _standpoints(self) -> tuple[Array, Array]:
        """Places at eye height, the roomiest indoors first, and how enclosed each is."""
        world, (centre, radius) = self.texels.world, self._bounds
        eyes, tall = self.eyes(CANDIDATES)
        eyes = np.concatenate([eyes, [centre + np.array([0, radius, 0])]])
        around = sphere_points(64)
        hits, distances = world.cast(self.workers, eyes[:, None], around)
        fronts = (hits >= 0) & (distances > 0)
        elbow_room = np.sort(np.minimum(np.abs(distances), radius))[:, len(around) // 7] / tall
        away = np.linalg.norm(eyes - centre, axis=1) / radius
        scores = (
            fronts.mean(1)
            - 2 * (distances < 0).mean(1)
            + 0.3 * np.minimum(elbow_room, 1)
            - 0.2 * away
        )
        order = np.argsort(-scores, kind="stable")
        return eyes[order], fronts.mean(1)[order]

    def _interest(self, places: Array, level: Array) -> Array:
        """How much there is to see along each level direction: how varied, and how deep."""
        world, (_, radius) = self.texels.world, self._bounds
        up, across = np.mgrid[-0.5:0.5:12j, -0.8:0.8:20j].reshape(2, 1, -1, 1)
        ahead = level[:, None]
        rays = unit(ahead + across * np.cross(ahead, (0, 1, 0)) + (up - DIP) * np.array([0, 1, 0]))
        hits, distances = world.cast(self.workers, places[:, None], rays)
        # A scene may be one object, so materials and the ways that surfaces face count too.
        facing = (2 * unit(world.area_vectors[hits])).round().astype(int) @ (1, 5, 25)
        kinds = (world.owners[hits].astype(int) << 32) + (world.material_ids[hits] << 8) + facing
        variety = (np.diff(np.sort(np.where(hits < 0, -99, kinds))) != 0).sum(1) + 1
        return variety * np.sqrt(np.minimum(np.abs(distances), radius).mean(1))

    def cameras(self) -> list[Camera]:
        """Two views from inside and one from outside; that one first if there is no inside."""
        world, (centre, radius) = self.texels.world, self._bounds
        eyes, enclosed = self._standpoints
        turns = np.arange(TURNS) * 2 * np.pi / TURNS
        level = np.stack([np.cos(turns), 0 * turns, np.sin(turns)], 1)
        depths = np.minimum(np.abs(world.cast(self.workers, eyes[0], level)[1]), radius / 2)
        # Step back, to take in more.
        places = eyes[0] - level * 0.7 * np.roll(depths, TURNS // 2)[:, None]
        interest = self._interest(places, level)
        best = int(np.argmax(interest))
        other = int(np.argmax(np.where(level @ level[best] < 0, interest, -1)))
        cameras = [
            Camera(world.centre + places[k], world.centre + places[k] + level[k] - (0, DIP, 0))
            for k in (best, other)
        ]
        outside = world.centre + centre + radius * np.array([1.0, 0.95, 1.6])
        cameras.insert(2 if enclosed[0] > 0.65 else 0, Camera(outside, world.centre + centre, 50))
        return cameras

    def environment(self, height: int, eye: Array | None = None) -> Array:
        """A panorama with the baked lamps in view as soft spots.

        It is from `eye`, in the world, or else from the best standpoint.
        """
        world, rays = self.texels.world, panoramas.directions(height)
        eye = self._standpoints[0][0] if eye is None else eye
        fine = panoramas.directions(2 * height)
        sky = panoramas.shrunk(self.lighting.sky, height)
        radiance = panoramas.shrunk(self._radiance(eye, fine, sky), height)
        beams = [
            _beam(lamp, eye + world.centre) for lamp in self.lighting.lamps if lamp.mode == "baked"
        ]
        for toward, distance, light in sorted(beams, key=lambda beam: -beam[2].sum())[:16]:
            if abs(world.cast(self.workers, eye[None], toward)[1][0]) >= 0.999 * distance:
                lobe = (
                    (rays @ toward).clip(0) ** LAMP_SHARPNESS * (LAMP_SHARPNESS + 1) / (2 * np.pi)
                )
                radiance += lobe[..., None] * light * self.gain
        return radiance


def _beam(lamp: Any, point: Array) -> tuple[Array, float, Array]:
    """The way to a lamp, its distance, and about the irradiance that it gives a point."""
    light = lamp.color * lamp.intensity
    if isinstance(lamp, Sun):
        return -lamp.direction, np.inf, light
    assert isinstance(lamp, PointLight)
    toward, distance = unit(lamp.position - point), float(np.linalg.norm(lamp.position - point))
    outside = isinstance(lamp, SpotLight) and -toward @ lamp.direction < np.cos(
        np.radians(lamp.outer_angle)
    )
    missed = outside or 0 < lamp.range < distance
    return toward, distance, light * (0 if missed else 1 / max(distance, 1) ** lamp.decay)
