"""Divides nodes, where a target cannot light all of one with one lightmap."""

from collections.abc import Sequence

import numpy as np

from ..arrays import unit
from ..gltf import lightmaps, nodes
from ..gltf.document import Document
from ..gltf.reader import Source
from ..gltf.schema import INSTANCING, Json


def expand(source: Source) -> None:
    """Turn GPU instances into child nodes."""
    document, children = source.document, {}
    for index, node in enumerate(list(document.items("nodes"))):
        if each := nodes.instances(document, node):
            del node["extensions"][INSTANCING]
            shared = {key: node.pop(key) for key in ("mesh", "weights") if key in node}
            rotations = np.where(
                each["rotation"].any(1, keepdims=True), unit(each["rotation"]), (0, 0, 0, 1)
            )
            columns = (each | {"rotation": rotations}).values()
            children[index] = [
                document.add("nodes", shared | dict(zip(each, row, strict=True)))
                for row in zip(*(column.tolist() for column in columns), strict=True)
            ]
            node["children"] = node.get("children", []) + children[index]
    lightmaps.remove(document, [document.items("nodes")[index] for index in children])
    for item, (index, instance) in source.objects.items():
        if instance is not None:
            source.objects[item] = children[index][instance], None


def divide(document: Document, node: Json, shares: Sequence[Sequence[int | None]]) -> list[Json]:
    """The node and new children of it, one for each share of its GPU instances or None."""
    if len(shares) == 1:
        return [node]
    attributes = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})
    shared: Json = {key: node[key] for key in ("skin", "weights") if key in node}
    made: list[Json] = [node, *(dict(shared) for _ in shares[1:])]
    node["children"] = node.get("children", []) + [document.add("nodes", n) for n in made[1:]]
    for each, rows in zip(made, shares, strict=True):
        if rows[0] is not None:
            taken = {
                name: document.add_instance_values(
                    document.floats(index).take(np.array(rows), 0, mode="clip")
                )
                for name, index in attributes.items()
            }
            each.setdefault("extensions", {}).setdefault(INSTANCING, {})["attributes"] = taken
    return made
