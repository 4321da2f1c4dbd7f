"""Works out shader node trees: constants and images exactly, all else as Cycles' average."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from bpy import app, types
from mathutils import Euler, Matrix

from . import pixels

#: The longest side at which a texture takes part in a bake.
TEXTURE_SIDE = 512
LUMINANCE = np.float32([0.2126, 0.7152, 0.0722])
_WRAPS = {"REPEAT": "repeat", "MIRROR": "mirror"}
_MATH = {
    "MULTIPLY": np.multiply, "ADD": np.add, "SUBTRACT": np.subtract, "LESS_THAN": np.less,
    "GREATER_THAN": np.greater, "ROUND": lambda a, _: np.floor(a + 0.5),
}  # fmt: skip
_BLENDS = {"MIX": lambda _, b: b, "MULTIPLY": np.multiply, "ADD": np.add}
_GLASS = ("BSDF_GLASS", "BSDF_REFRACTION")
_METAL = ("BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC")


class Coords(NamedTuple):
    """How an image lies on a mesh. No `layer` means the one that renders."""

    layer: str = ""
    matrix: tuple[tuple[float, ...], ...] = ((1, 0, 0), (0, 1, 0))
    wrap: str = "repeat"


class Value(NamedTuple):
    """Linear (height, width, 3) pixels, bottom row first; one pixel if it is constant."""

    pixels: np.ndarray
    coords: Coords | None = None
    #: The colour attribute that multiplies it; "" for the one that renders.
    tint: str | None = None

    @property
    def mean(self) -> np.ndarray:
        return self.pixels.mean((0, 1), dtype=float)

    def on(self, coords: Coords | None, shape: tuple[int, ...]) -> np.ndarray:
        """Its pixels at another size, or their mean if it lies otherwise."""
        if self.coords is None or self.coords != coords:
            return self.mean.astype(np.float32).reshape(1, 1, 3)
        if self.pixels.shape == shape:
            return self.pixels
        rows, columns = (np.arange(shape[k]) * self.pixels.shape[k] // shape[k] for k in (0, 1))
        return self.pixels[rows][:, columns]


def constant(value: Any) -> Value:
    numbers = np.array(value, np.float32).ravel()[:3]
    return Value(np.broadcast_to(numbers, (1, 1, 3)))


def combine(function: Callable[..., np.ndarray], *values: Value) -> Value:
    """A function of values, pixel by pixel, laid out as the first image among them."""
    lead = next((value for value in values if value.coords), values[0])
    result = function(*(value.on(lead.coords, lead.pixels.shape) for value in values))
    tint = next((value.tint for value in values if value.tint is not None), None)
    result = np.asarray(result, np.float32)
    if lead.coords and (result == result[0, 0]).all():
        return Value(result[:1, :1], None, tint)
    return Value(result, lead.coords, tint)


ZERO, ONE = constant(0), constant(1)


class NormalMap(NamedTuple):
    image: types.Image
    coords: Coords
    strength: float
    #: Whether green points down, as in DirectX.
    flipped: bool


class Surface(NamedTuple):
    """A shader. `emission` is already multiplied by `alpha`."""

    color: Value = ZERO
    emission: Value = ZERO
    alpha: Value = ONE
    transmission: Value = ZERO
    roughness: Value = ONE
    metallic: Value = ZERO
    unlit: bool = False
    #: The Normal input, if something is linked to it.
    normal: "Socket | None" = None


class Socket(NamedTuple):
    """A socket, and the group nodes that it lies in, outermost first."""

    socket: types.NodeSocket
    groups: tuple[types.Node, ...] = ()

    def input(self, key: str | int) -> "Socket":
        """An input of the same node; by name, the one that is in use."""
        inputs = self.socket.node.inputs
        if isinstance(key, int):
            return Socket(inputs[key], self.groups)
        return Socket(next(s for s in inputs if s.name == key and s.enabled), self.groups)

    def source(self) -> "Socket":
        """The output that feeds this input, or the unlinked input that holds its value."""
        link = next((k for k in self.socket.links if k.is_valid and not k.is_muted), None)
        if link is None:
            return self
        node, output, groups = link.from_node, link.from_socket, self.groups
        if node.mute:
            through = (k.from_socket for k in node.internal_links if k.to_socket == output)
            before = next(through, None)
            return Socket(before, groups).source() if before and before.is_linked else self
        if node.type == "REROUTE":
            return Socket(node.inputs[0], groups).source()
        if node.type == "GROUP_INPUT" and groups:
            sockets, groups = groups[-1].inputs, groups[:-1]
        elif node.type == "GROUP":
            end = group_output(node.node_tree)
            sockets, groups = end.inputs if end else (), (*groups, node)
        else:
            return Socket(output, groups)
        match = next((s for s in sockets if s.identifier == output.identifier), None)
        return self if match is None else Socket(match, groups).source()


def group_output(tree: types.NodeTree | None) -> types.Node | None:
    nodes = tree.nodes if tree else ()
    return next((n for n in nodes if n.type == "GROUP_OUTPUT" and n.is_active_output), None)


def tree_of(owner: types.ID) -> types.NodeTree | None:
    """The nodes of a material, lamp or world, if it uses them. From Blender 5 all do."""
    always = app.version >= ((5, 1) if isinstance(owner, types.Light) else (5, 0))
    return owner.node_tree if always or owner.use_nodes else None


def output_of(owner: types.ID) -> Socket | None:
    """The Surface input that Cycles renders."""
    tree = tree_of(owner)
    node = tree and (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))
    return Socket(node.inputs["Surface"]) if node else None


def mapping_of(vector: Socket) -> tuple[Socket, Matrix] | None:
    """Where a Vector input comes from, and the Mapping nodes on the way; None if they vary."""
    source = vector.source()
    node = source.socket.node
    if not source.socket.is_output or node.type != "MAPPING":
        return source, Matrix()
    parts = [Socket(node.inputs[k], source.groups).source().socket for k in (1, 2, 3)]
    before = mapping_of(source.input(0))
    if before is None or any(part.is_output for part in parts):
        return None
    place, turn, scale = (tuple(part.default_value) for part in parts)
    moves = node.vector_type in ("POINT", "TEXTURE")
    matrix = Matrix.LocRotScale(place if moves else None, Euler(turn), scale)
    return before[0], (
        matrix.inverted_safe() if node.vector_type == "TEXTURE" else matrix
    ) @ before[1]


def _coords(texture: Socket) -> Coords | None:
    node, found = texture.socket.node, mapping_of(texture.input("Vector"))
    if found is None or node.projection != "FLAT" or node.image.source == "TILED":
        return None
    start, layer = found[0].socket, ""
    if start.is_output and start.node.type == "UVMAP":
        layer = start.node.uv_map
    elif start.is_output and (start.node.type, start.name) != ("TEX_COORD", "UV"):
        return None
    rows = tuple((row[0], row[1], row[3]) for row in found[1][:2])
    return Coords(layer, rows, _WRAPS.get(node.extension, "clamp"))


def _normal_input(shader: Socket) -> Socket | None:
    found = "Normal" in shader.socket.node.inputs and shader.input("Normal")
    return found if found and found.source().socket.is_output else None


def normal_map(normal: Socket) -> NormalMap | None:
    """What feeds a Normal input, if that is an image in tangent space, as glTF can hold."""
    source = normal.source()
    node = source.socket.node
    if node.type != "NORMAL_MAP" or node.space != "TANGENT":
        return None
    texture, strength = source.input("Color").source(), source.input("Strength").source().socket
    image = texture.socket.node.image if texture.socket.node.type == "TEX_IMAGE" else None
    fixed = not strength.is_output or strength.node.type == "VALUE"
    if not (image and fixed and (coords := _coords(texture))):
        return None
    flipped = getattr(node, "convention", "") == "DIRECTX"
    return NormalMap(image, coords, max(strength.default_value, 0), flipped)


def _mixed(a: Surface, b: Surface, share_a: Value, share_b: Value) -> Surface:
    weights = [combine(np.multiply, s.alpha, w) for s, w in ((a, share_a), (b, share_b))]
    alpha = combine(lambda p, q: np.minimum(p + q, 1), *weights)

    def blend(name: str) -> Value:
        values = getattr(a, name), getattr(b, name)
        for kept, other in ((0, 1), (1, 0)):
            if not weights[other].pixels.any():
                return values[kept]
        return combine(
            lambda x, y, p, q: (x * p + y * q) / np.clip(p + q, 1e-6, 1), *values, *weights
        )

    emission = combine(lambda x, y, p, q: x * p + y * q, a.emission, b.emission, share_a, share_b)
    names = ("transmission", "roughness", "metallic")
    unlit = all(s.unlit or not w.pixels.any() for s, w in zip((a, b), weights, strict=True))
    return Surface(blend("color"), emission, alpha, *map(blend, names), unlit, a.normal or b.normal)


@dataclass
class Reader:
    """Reads trees. Outputs that it cannot work out are listed in `unknown` and count as grey,
    until their averages are put in `known`.
    """

    known: dict[tuple[types.ID, Socket], np.ndarray] = field(default_factory=dict)
    unknown: dict[tuple[types.ID, Socket], None] = field(default_factory=dict)
    _images: dict[types.Image, np.ndarray] = field(default_factory=dict)
    _thinner: pixels.Thinner = field(default_factory=lambda: pixels.Thinner(TEXTURE_SIDE))
    _owner: Any = None

    def read(self, owner: types.ID) -> Surface | None:
        """The surface of a material, lamp or world; None if it has no nodes."""
        self._owner, output = owner, output_of(owner)
        return output and self._surface(output)

    def value(self, socket: Socket) -> Value:
        """What arrives at an input."""
        source = socket.source()
        if not source.socket.is_output:
            value = constant(getattr(source.socket, "default_value", 0))
        elif (value := self._output(source)) is None:
            if (key := (self._owner, source)) not in self.known:
                self.unknown[key] = None
            value = constant(self.known.get(key, 0.5))
        if socket.socket.type == "VALUE" and source.socket.type == "RGBA":
            return combine(lambda p: np.repeat((p @ LUMINANCE)[..., None], 3, -1), value)
        return value

    def _output(self, source: Socket) -> Value | None:
        output, node = source.socket, source.socket.node

        def inputs(*keys: str | int) -> list[Value]:
            return [self.value(source.input(key)) for key in keys]

        if node.type in ("RGB", "VALUE"):
            return constant(output.default_value)
        if node.type == "LIGHT_PATH":
            return constant(output.name == "Is Diffuse Ray")
        if node.type == "VERTEX_COLOR":
            return ONE._replace(tint=node.layer_name if output.name == "Color" else None)
        if node.type == "TEX_IMAGE" and node.image and (coords := _coords(source)):
            if node.image not in self._images:
                self._images[node.image] = self._thinner.linear(node.image, self._owner)
            channels = [3, 3, 3] if output.name == "Alpha" else [0, 1, 2]
            return Value(self._images[node.image].take(channels, -1), coords)
        if node.type == "MATH" and node.operation in _MATH:
            value = combine(_MATH[node.operation], *inputs(0, 1))
            return combine(lambda p: p.clip(0, 1), value) if node.use_clamp else value
        if node.type == "MIX_RGB" or (node.type == "MIX" and node.data_type == "RGBA"):
            if (blend := _BLENDS.get(node.blend_type)) is None:
                return None
            keys = (1, 2, 0) if node.type == "MIX_RGB" else ("A", "B", 0)
            clamps = node.use_clamp if node.type == "MIX_RGB" else node.clamp_result
            value = combine(lambda a, b, t: a + (blend(a, b) - a) * t.clip(0, 1), *inputs(*keys))
            return combine(lambda p: p.clip(0, 1), value) if clamps else value
        return None

    def _surface(self, socket: Socket) -> Surface:
        source = socket.source()
        node = source.socket.node

        def get(key: str | int) -> Value:
            return self.value(source.input(key))

        if not source.socket.is_output:
            return Surface()
        if source.socket.type != "SHADER":
            return Surface(self.value(socket), unlit=True)
        if node.type == "MIX_SHADER":
            share = combine(lambda t: t.clip(0, 1), get(0))
            # glTF's recipe for an unlit material shows the camera an emission.
            if source.input(0).source().socket.name == "Is Camera Ray":
                seen = self._surface(source.input(2))
                if isinstance(self._owner, types.Material) and seen.emission.pixels.any():
                    return Surface(seen.emission, unlit=True)
            a, b = (self._surface(source.input(k)) for k in (1, 2))
            return _mixed(a, b, combine(np.subtract, ONE, share), share)
        if node.type == "ADD_SHADER":
            return _mixed(*(self._surface(source.input(k)) for k in (0, 1)), ONE, ONE)
        if node.type in ("EMISSION", "BACKGROUND"):
            light = combine(np.multiply, get("Color"), get("Strength"))
            if node.type == "BACKGROUND" and isinstance(self._owner, types.Material):
                return Surface(light, unlit=True)
            return Surface(emission=light, roughness=ZERO)
        if node.type == "BSDF_PRINCIPLED":
            alpha, light = get("Alpha"), get("Emission Strength")
            if light.pixels.any():
                light = combine(lambda c, s, a: c * s * a, get("Emission Color"), light, alpha)
            rest = map(get, ("Transmission Weight", "Roughness", "Metallic"))
            return Surface(get("Base Color"), light, alpha, *rest, normal=_normal_input(source))
        if node.type == "BSDF_TRANSPARENT":
            color = get("Color")
            clear = color.pixels.min() > 0.99
            return Surface(alpha=ZERO) if clear else Surface(color, transmission=ONE)
        name = next((name for name in ("Color", "Base Color") if name in node.inputs), None)
        return Surface(
            get(name) if name else ZERO,
            transmission=constant(node.type in _GLASS),
            metallic=constant(node.type in _METAL),
            normal=_normal_input(source),
        )
