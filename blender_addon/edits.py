"""Tells whether the artist has edited a mesh or material that a bake made, so that it is kept."""

import zlib

from bpy import types

from .geometry import fingerprint, read

#: The start of the names of all nodes that the add-on makes.
PREFIX = "lmbake "
_KEY = "lmbake_checksum"


def _checksum(block: types.Mesh | types.Material) -> str:
    if isinstance(block, types.Mesh):
        total = fingerprint(block)
        for values in (
            read(block.attributes["position"].data, "vector", 3) if block.vertices else b"",
            read(block.uv_layers[0].uv, "vector", 2) if block.uv_layers else b"",
            repr([each and each.name for each in block.materials]).encode(),
        ):
            total = zlib.crc32(values, total)
        return f"{total:x}"
    facts = [
        (
            node.name,
            getattr(getattr(node, "image", None), "name", ""),
            [each.is_linked or _plain(getattr(each, "default_value", 0)) for each in node.inputs],
        )
        for node in block.node_tree.nodes
        if not node.name.startswith(PREFIX)
    ]
    return f"{zlib.crc32(repr(sorted(facts, key=str)).encode()):x}"


def _plain(value: object) -> object:
    return tuple(value) if hasattr(value, "__len__") else value


def seal(block: types.Mesh | types.Material) -> None:
    """Note how it is now, apart from the add-on's own nodes."""
    block[_KEY] = _checksum(block)


def keep_if_edited(block: types.Mesh | types.Material) -> bool:
    """If it has changed since `seal`, hand it to the artist, and say so."""
    if _KEY not in block or is_unedited(block):
        return False
    del block[_KEY]
    block.use_fake_user = True
    return True


def is_unedited(block: types.Mesh | types.Material) -> bool:
    return _KEY in block and block[_KEY] == _checksum(block)
