"""Takes baked lamps out of a document, in which they would count twice."""

from collections.abc import Collection, Iterable

from ..gltf import records
from ..gltf.document import Document, copied
from ..gltf.lights import AMBIENT, AREA_LIGHT
from ..gltf.nodes import components, components_path
from ..gltf.reader import Source
from ..gltf.schema import LIGHTS, Json
from ..lighting import mode_of
from ..result import Result


def remove_baked(source: Source, result: Result) -> bool:
    """Remove them, and give the others the lightmap's units. Tells whether any stays live."""
    document, live, gain = source.document, False, 2**result.settings.exposure
    lights = document.root.get("extensions", {}).get(LIGHTS, {}).get("lights", [])
    originals = copied(lights)
    for lamp, (index, key) in source.lamps.items():
        node = document.items("nodes")[index]
        if key == AREA_LIGHT:
            continue
        stays = lamp in result.scene.lights and mode_of(lamp, result.settings) != "baked"
        live |= stays
        if key != LIGHTS and stays:
            records.change(node, [*components_path(node), key, "intensity"], lamp.intensity * gain)
        elif key != LIGHTS:
            remove_components([node], [key])
        elif stays:
            light = lights[node["extensions"][LIGHTS]["light"]]
            records.change(light, ["intensity"], lamp.intensity * result.lamp_factor * gain)
        else:
            records.record(node)["light"] = originals[node["extensions"].pop(LIGHTS)["light"]]
    remove_components([document.items("nodes")[index] for index in source.shown], AMBIENT)
    drop_unused_lights(document)
    return live


def remove_components(nodes: Iterable[Json], names: Collection[str]) -> None:
    """Take these Hubs components off the nodes that have them, and record it."""
    for node in nodes:
        for name in (name for name in names if name in components(node)):
            records.change(node, [*components_path(node), name], None)


def drop_unused_lights(document: Document) -> None:
    """Remove the list of glTF lamps once no node has one."""
    if not any(LIGHTS in node.get("extensions", {}) for node in document.items("nodes")):
        document.root.get("extensions", {}).pop(LIGHTS, None)
