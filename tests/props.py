"""Small scenes and files that several tests use."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lmbake import Material, Mesh, Object, Sun
from lmbake.shapes import box, grid_triangles, quad

SHARED = Path(__file__).resolve().parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared scenes are not there")
BLACK = Material((0, 0, 0), name="black")
TWO_SIDED = Material(double_sided=True, name="two-sided")
UP, DOWN = (0, 1, 0), (0, -1, 0)


def sun(direction=DOWN, **more):
    return Sun(direction, **more)


def floor(half=2.0, y=0.0, material=None, name="floor", x=0.0):
    return Object(
        quad((x - half, y, half), (2 * half, 0, 0), (0, 0, -2 * half), material), name=name
    )


def flipped(mesh):
    return Mesh(mesh.positions, mesh.triangles[:, ::-1], mesh.materials, uv=mesh.uv)


def ceiling(half, y, material=None, name="ceiling"):
    return Object(flipped(floor(half, y, material).mesh), name=name)


def solid(low, high, material=None, name="box"):
    return Object(box(low, high, material), name=name)


def room(low=(-2, 0, -2), high=(2, 3, 2), material=None, name="room"):
    return Object(flipped(box(low, high, material)), name=name)


def placed(move=(0, 0, 0), scale=1.0, turn=0.0):
    """A transform that scales, turns about Y by degrees, and moves."""
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    matrix = np.eye(4)
    matrix[:3, :3] = np.array([(cos, 0, sin), (0, 1, 0), (-sin, 0, cos)]) * scale
    matrix[:3, 3] = move
    return matrix


def line(first, last, count=41):
    return np.linspace(first, last, count)


def terrain(side, height=1.0):
    z, x = np.mgrid[10 : -10 : side * 1j, -10 : 10 : side * 1j]
    y = height * np.sin(x * 0.6) * np.cos(z * 0.5)
    slopes = 0.6 * np.cos(x * 0.6) * np.cos(z * 0.5), -0.5 * np.sin(x * 0.6) * np.sin(z * 0.5)
    normals = np.stack([-height * slopes[0], 1 + 0 * x, -height * slopes[1]], -1).reshape(-1, 3)
    return Mesh(np.stack([x, y, z], -1).reshape(-1, 3), grid_triangles(side, side), normals=normals)


def image_file(pixels, form="PNG"):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(file := io.BytesIO(), form)
    return file.getvalue()


class Gltf:
    """Writes a .gltf by hand, so that tests of reading do not rest on lmbake's writing."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.data = b""

    def add(self, kind, item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data):
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def accessor(self, values, dtype="f4"):
        values = np.asarray(values, dtype).reshape(len(values), -1)
        return self.add("accessors", {
            "bufferView": self.view(values.tobytes()), "count": len(values),
            "componentType": {"f4": 5126, "u4": 5125}[dtype],
            "type": ("SCALAR", "VEC2", "VEC3", "VEC4")[values.shape[1] - 1],
            "min": values.min(0).tolist(), "max": values.max(0).tolist(),
        })  # fmt: skip

    def texture(self, data, mime="image/png"):
        return self.add(
            "textures",
            {"source": self.add("images", {"bufferView": self.view(data), "mimeType": mime})},
        )

    def material(self, color=(0.8, 0.8, 0.8), pbr=(), **more):
        surface = {"baseColorFactor": [*color, 1], "metallicFactor": 0, **dict(pbr)}
        return self.add("materials", {"pbrMetallicRoughness": surface, **more})

    def mesh(self, mesh, material=None, **attributes):
        mesh = getattr(mesh, "mesh", mesh)
        given = {
            "POSITION": mesh.positions,
            "NORMAL": mesh.normals,
            "TEXCOORD_0": mesh.uv,
        } | attributes
        primitive = {
            "attributes": {name: self.accessor(v) for name, v in given.items() if v is not None},
            "indices": self.accessor(mesh.triangles.ravel(), "u4"),
        }
        return self.add(
            "meshes",
            {"primitives": [primitive | ({} if material is None else {"material": material})]},
        )

    def node(self, name, hubs=None, top=True, **fields):
        if hubs:
            fields["extensions"] = {"MOZ_hubs_components": hubs}
            self.json.setdefault("extensions", {})["MOZ_hubs_components"] = {"version": 4}
        index = self.add("nodes", {"name": name, **fields})
        self.json["scenes"][0]["nodes"] += [index] * top
        return index

    def place(self, item, material=None, **fields):
        return self.node(item.name, mesh=self.mesh(item, material), **fields)

    def light(self, light, **fields):
        """Unless rotated, it shines down."""
        lights = self.json.setdefault("extensions", {}).setdefault(
            "KHR_lights_punctual", {"lights": []}
        )["lights"]
        lights.append(light)
        fields = {"rotation": [-(0.5**0.5), 0, 0, 0.5**0.5]} | fields
        return self.node(
            "lamp", extensions={"KHR_lights_punctual": {"light": len(lights) - 1}}, **fields
        )

    def animate(self, node):
        sampler = {"input": self.accessor([0, 1]), "output": self.accessor([(0, 0, 0), (0, 1, 0)])}
        channel = {"sampler": 0, "target": {"node": node, "path": "translation"}}
        self.add("animations", {"samplers": [sampler], "channels": [channel]})

    def finished(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        used = set()

        def note(item):
            used.update(item.get("extensions", ()))
            return item

        copy = json.loads(json.dumps(self.json), object_hook=note)
        copy["buffers"] = [{"byteLength": len(self.data), "uri": uri}]
        return copy | ({"extensionsUsed": sorted(used)} if used else {})

    def write(self, path):
        path.write_text(json.dumps(self.finished()))
        return path


def sunlit_floor():
    gltf = Gltf()
    gltf.place(floor(), gltf.material())
    gltf.light({"type": "directional"})
    return gltf


def tiles():
    """Three GPU instances in the sun, of which the middle one is under a roof."""
    gltf = Gltf()
    places = {"TRANSLATION": gltf.accessor([(x, 0, 0) for x in (-2, 0, 2)])}
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": places}}
    gltf.place(floor(0.5, name="tile"), gltf.material(), extensions=instancing)
    gltf.place(
        floor(0.9, 1, name="roof"), gltf.material((0, 0, 0)), extras={"lmbake_role": "shadow"}
    )
    gltf.light({"type": "directional"})
    return gltf


def counts(file):
    return {key: len(value) for key, value in file.json.items() if isinstance(value, list)}
