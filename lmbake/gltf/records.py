"""Notes in `extras.lmbake` of what a bake changed, by which loading takes the bake out again."""

import json
from collections.abc import Iterable
from typing import Any

from ..errors import BakeError
from .document import Document, material_holders
from .schema import LIGHT, LIGHTS, Json, check, check_document

KEY = "lmbake"
VERSION = 1
_RECORD = {
    "version!": int, "changes": [{"path!": [str]}], "light": LIGHT, "copy": bool, "swapped": bool,
}  # fmt: skip
#: What goes before the name of an attribute that a bake sets aside, such as the vertex colours.
ASIDE = "_LMBAKE_"
OWN_COLORS = f"{ASIDE}COLOR_0"


def extras_of(holder: Json) -> Json:
    """The holder's extras, if they are an object."""
    extras = holder.get("extras")
    return extras if isinstance(extras, dict) else {}


def record(holder: Json) -> Json:
    """The holder's record, which is begun if it has none."""
    if not isinstance(holder.setdefault("extras", {}), dict):
        holder["extras"] = {KEY: {"version": VERSION, "extras": holder["extras"]}}
    return holder["extras"].setdefault(KEY, {"version": VERSION})


def _put(holder: Json, path: list[str], value: Any) -> Any:
    """Set a value, or with None remove it and the parents that it leaves empty. Returns the old."""
    key = path[0]
    if len(path) == 1:
        was = holder.pop(key, None)
    else:
        inner = holder[key] if isinstance(holder.get(key), dict) else {}
        was, value = _put(inner, path[1:], value), inner or None
        holder.pop(key, None)
    if value is not None:
        holder[key] = value
    return was


def change(holder: Json, path: list[str], value: Any) -> None:
    """Set a value, or with None remove it, and record what was there."""
    was = _put(holder, path, value)
    if was != value:
        entry = {"path": path} if was is None else {"path": path, "was": was}
        record(holder).setdefault("changes", []).append(entry)


def swap_uv_sets(primitive: Json) -> None:
    """Exchange the first two UV sets, if it has them."""
    attributes = primitive["attributes"]
    if {"TEXCOORD_0", "TEXCOORD_1"} <= attributes.keys():
        attributes.update(TEXCOORD_0=attributes["TEXCOORD_1"], TEXCOORD_1=attributes["TEXCOORD_0"])


def _checked_record(holder: Json, where: str) -> Json:
    found: Json = check(holder["extras"][KEY], _RECORD, f"{where}.extras.{KEY}")
    if found["version"] > VERSION:
        raise BakeError(f"{where} was baked by a newer lmbake; upgrade to read it")
    return found


def _revert(document: Document, holder: Json, changes: list[Json]) -> None:
    for entry in reversed(changes):
        was = entry.get("was")
        # Another tool may since have dropped the texture that it names.
        index = was.get("index") if isinstance(was, dict) else None
        if entry["path"] and not (type(index) is int and index >= len(document.items("textures"))):
            _put(holder, entry["path"], was)


def _undo(document: Document, holder: Json, where: str) -> Json | None:
    if KEY not in extras_of(holder):
        return None
    found = _checked_record(holder, where)
    _put(holder, ["extras", KEY], None)
    if "extras" in found and "extras" not in holder:
        holder["extras"] = found["extras"]
    _revert(document, holder, found.get("changes", []))
    return found


def _merge_copies(document: Document, copies: set[int]) -> None:
    """Go back from copies of materials to the materials that they were made from."""
    texts = [json.dumps(material, sort_keys=True) for material in document.items("materials")]
    originals = {text: i for i, text in enumerate(texts) if i not in copies}
    for primitive in document.primitives():
        for holder in material_holders(primitive):
            if (index := holder.get("material")) in copies:
                holder["material"] = originals.setdefault(texts[index], index)
    document.release_unused("materials")


def unbake(document: Document) -> None:
    """Undo all that earlier bakes recorded. The second UV set stays."""
    lights = document.root.get("extensions", {}).get(LIGHTS, {}).get("lights", [])
    holders = {kind: document.items(kind) for kind in ("materials", "scenes", "nodes")}
    holders |= {"lights": list(lights), "root": [document.root]}
    holders["primitives"] = list(document.primitives())
    found = [
        (kind, index, holder, undone)
        for kind, items in holders.items()
        for index, holder in enumerate(items)
        if (undone := _undo(document, holder, f"{kind}[{index}]"))
    ]
    if not found:
        return
    check_document(document.root)
    known = {json.dumps(light, sort_keys=True): index for index, light in enumerate(lights)}
    for kind, _, holder, undone in found:
        if kind == "primitives" and undone.get("swapped"):
            swap_uv_sets(holder)
            for target in holder.get("targets", ()):
                target.update({name.removeprefix(ASIDE): target.pop(name) for name in list(target)})
        if kind == "primitives" and OWN_COLORS in holder["attributes"]:
            holder["attributes"]["COLOR_0"] = holder["attributes"].pop(OWN_COLORS)
        if kind == "nodes" and "light" in undone:
            if (text := json.dumps(undone["light"], sort_keys=True)) not in known:
                known[text] = document.add_light(undone["light"])
            _put(holder, ["extensions", LIGHTS], {"light": known[text]})
    copies = {
        index for kind, index, _, undone in found if kind == "materials" and undone.get("copy")
    }
    _merge_copies(document, copies)


def undo_part(document: Document, materials: Iterable[int], keys: set[str]) -> None:
    """Undo the records of these materials, and elsewhere the changes under one of these keys."""
    for holder in (document.root, *document.items("scenes"), *document.items("nodes")):
        if KEY in extras_of(holder):
            found = _checked_record(holder, holder.get("name") or "the file")
            changes = found.pop("changes", [])
            _revert(document, holder, [each for each in changes if keys.intersection(each["path"])])
            if others := [each for each in changes if keys.isdisjoint(each["path"])]:
                found["changes"] = others
            elif found.keys() == {"version"}:
                _put(holder, ["extras", KEY], None)
    undone = {
        i: _undo(document, document.items("materials")[i], f"materials[{i}]") for i in materials
    }
    check_document(document.root)
    _merge_copies(document, {index for index, each in undone.items() if each and each.get("copy")})
