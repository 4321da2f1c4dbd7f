"""The nodes of a scene: where each is, and whether it is hidden or moves."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, finite, unit
from ..errors import MAX_NODE_DEPTH, MAX_OBJECTS, BakeError, check_limit
from .document import Document
from .records import extras_of
from .schema import INSTANCING, Json

HUBS = "MOZ_hubs_components"
_HIDING = ("nav-mesh", "trimesh", "heightfield")
_MOVING = ("billboard", "spawner", "video-texture-target")
#: The extras that a node hands down to its children.
INHERITED = ("lmbake_role", "lmbake_texel_scale")


def components_path(holder: Json) -> list[str]:
    """Where a holder keeps its Hubs components; early scenes have another name for them."""
    extensions = holder.get("extensions", {})
    return [
        "extensions",
        HUBS if HUBS in extensions or "HUBS_components" not in extensions else "HUBS_components",
    ]


def components(holder: Json) -> Json:
    """The Hubs components of a node, scene or material."""
    found = holder.get("extensions", {}).get(components_path(holder)[1])
    return found if isinstance(found, dict) else {}


@dataclass(frozen=True)
class Node:
    """A node with what it has from its parents."""

    index: int
    json: Json
    transform: Array
    #: Its own name first, then its parents'.
    names: tuple[str, ...]
    hidden: bool
    moves: bool
    extras: dict[str, Any]

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.json.get("name") or f"nodes[{self.index}]"


def matrices(translation: Array, rotation: Array, scale: Array) -> Array:
    """The transforms of rows of translations, quaternions and scales."""
    x, y, z, w = unit(rotation).T
    turns = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    result = np.zeros((len(x), 4, 4))
    result[:, :3, :3] = np.array(turns).transpose(2, 0, 1) * scale[:, None]
    result[:, :3, 3], result[:, 3, 3] = translation, 1
    return result


_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def instances(document: Document, node: Json) -> dict[str, Array] | None:
    """The translation, rotation and scale of each GPU instance of a node, if it has them."""
    attributes = node.get("extensions", {}).get(INSTANCING, {}).get("attributes")
    if not attributes or "mesh" not in node:
        return None
    count = document.items("accessors")[next(iter(attributes.values()))]["count"]
    check_limit("instances", count, MAX_OBJECTS)
    found = {}
    for key, rest in _REST.items():
        index = attributes.get(key.upper())
        values = np.tile(rest, (count, 1)) if index is None else document.floats(index)
        found[key] = finite(f"the instances' {key}", values, (count, len(rest)), dtype=float)
    return found


def _animated(document: Document) -> tuple[set[int], set[int]]:
    """The nodes and the lights that animations change."""
    found: dict[str, set[int]] = {"nodes": set(), "lights": set()}
    for animation in document.items("animations"):
        for target in (channel["target"] for channel in animation.get("channels", ())):
            if "node" in target and target.get("path") != "weights":
                found["nodes"].add(target["node"])
            pointer = (
                target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
            )
            if match := re.search(r"/(nodes|lights)/(\d{1,9})/", pointer):
                found[match[1]].add(int(match[2]))
    return found["nodes"], found["lights"]


def _roots(document: Document) -> tuple[int, list[int]]:
    """The scene that is shown, or -1 if there is none, and its top nodes."""
    nodes, parents = document.items("nodes"), {}
    for index, node in enumerate(nodes):
        for child in dict.fromkeys(node.get("children", ())):
            if child in parents:
                raise BakeError(f"nodes[{child}] has two parents, or is part of a cycle")
            parents[child] = index
    tops = [index for index in range(len(nodes)) if index not in parents]
    level, reached = tops, set(tops)
    for depth in range(MAX_NODE_DEPTH + 2):
        if not level:
            break
        check_limit("the depth of nodes", depth + 1, MAX_NODE_DEPTH)
        level = list({child for index in level for child in nodes[index].get("children", ())})
        reached.update(level)
    for index in parents.keys() - reached:
        raise BakeError(f"nodes[{index}] is its own ancestor, or under one: the nodes form a cycle")
    if not document.items("scenes"):
        return -1, tops
    scene = document.root.get("scene", 0)
    listed = dict.fromkeys(document.items("scenes")[scene].get("nodes", []))
    # Some exporters list children too.
    return scene, [index for index in listed if not _under(index, parents, listed)]


def _under(index: int, parents: dict[int, int], others: dict[int, None]) -> bool:
    while (index := parents.get(index, -1)) >= 0:
        if index in others:
            return True
    return False


def walk(document: Document) -> tuple[int, list[Node]]:
    """The index of the scene that is shown, or -1, and its nodes, each before its children."""
    scene, roots = _roots(document)
    nodes = document.items("nodes")
    parts = (
        np.array([n.get(key, rest) for n in nodes], float).reshape(-1, len(rest))
        for key, rest in _REST.items()
    )
    animated, animated_lights = _animated(document)
    top = Node(-1, {}, np.eye(4), (), False, False, {})
    found, waiting = [], [(index, top) for index in reversed(roots)]
    with np.errstate(all="ignore"):  # What overflows is refused where it is used.
        local = matrices(*parts)
        while waiting:
            index, parent = waiting.pop()
            json, extensions = nodes[index], nodes[index].get("extensions", {})
            matrix = (
                np.array(json["matrix"], float).reshape(4, 4).T
                if "matrix" in json
                else local[index]
            )
            hubs = components(json)
            visible = hubs.get("visible", extensions.get("KHR_node_visibility"))
            hidden = (visible.get("visible") if isinstance(visible, dict) else visible) is False
            moves = index in animated or any(name in hubs for name in _MOVING)
            moves |= extensions.get("KHR_lights_punctual", {}).get("light") in animated_lights
            node = Node(
                index, json, parent.transform @ matrix,
                (json["name"], *parent.names) if "name" in json else parent.names,
                parent.hidden or hidden or any(name in hubs for name in _HIDING),
                parent.moves or moves,
                {k: v for k, v in parent.extras.items() if k in INHERITED} | extras_of(json),
            )  # fmt: skip
            found.append(node)
            waiting += [
                (child, node) for child in reversed(dict.fromkeys(json.get("children", ())))
            ]
    return scene, found
