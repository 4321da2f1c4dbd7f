"""Hubs has no probe grid, but lights an avatar by the reflection probe whose box it is in."""

from typing import NamedTuple

from ..errors import listed
from ..gltf import nodes, records
from ..gltf.document import Document
from ..gltf.schema import Json
from ..result import Result
from ..summary import Remarks
from ..targets import hubs, textures
from ..workers import Workers
from .rooms import MOST_ROOMS, find_rooms

COMPONENT, NAME = "reflection-probe", "lmbake reflection probe"
HEIGHT = 64


class Reflection(NamedTuple):
    """A room's box, and its panorama in both of the formats that a texture holds."""

    centre: list[float]
    half_sides: list[float]
    png: bytes
    hdr: bytes


def render_reflections(result: Result, workers: Workers, remarks: Remarks) -> list[Reflection]:
    """One for each room."""
    view = result._view(workers)
    rooms, more = find_rooms(view)
    if more:
        remarks.warnings.append(f"Only the {MOST_ROOMS} largest rooms get a reflection probe.")
    return [
        Reflection(
            ((room.low + room.high) / 2 + view.texels.world.centre).tolist(),
            ((room.high - room.low) / 2).tolist(),
            *hubs.panorama_files(lambda eye=room.eye: view.environment(HEIGHT, eye))[:2],  # type: ignore[misc]
        )
        for room in rooms
    ]


def own_probes(document: Document, remarks: Remarks) -> bool:
    """Whether the scene came with reflection probes, which then stand."""
    names = [
        node.name for node in nodes.walk(document)[1] if COMPONENT in nodes.components(node.json)
    ]
    if names:
        remarks.notes.append(f"The scene keeps its own reflection probes: {listed(names)}.")
    return bool(names)


def add_reflections(
    document: Document, scene: Json, reflections: list[Reflection], remarks: Remarks
) -> None:
    """Give each a node at the top of the scene. It only adds to the document."""
    if not reflections:
        return
    if not any(map(nodes.components, (*document.items("scenes"), *document.items("nodes")))):
        records.change(document.root, ["extensions", nodes.HUBS, "version"], hubs.HUBS_VERSION)
    # Nodes are never renumbered, so an earlier bake has left its own behind, empty.
    tops = (document.items("nodes")[index] for index in scene.setdefault("nodes", []))
    spare = [node for node in tops if node == {"name": NAME}]
    for number, reflection in enumerate(reflections):
        if number >= len(spare):
            spare.append({"name": NAME})
            scene["nodes"].append(document.add("nodes", spare[-1]))
        texture = textures.add_texture(document, f"{NAME} {number}", reflection[2:], "repeat")
        link = {"__mhc_link_type": "texture", "index": texture}
        for path, value in (
            (["translation"], reflection.centre),
            (["scale"], reflection.half_sides),
            (["extensions", nodes.HUBS, COMPONENT], {"size": 1, "envMapTexture": link}),
        ):
            records.change(spare[number], path, value)
    remarks.notes.append(f"Rooms whose reflection probe lights Hubs' avatars: {len(reflections)}.")
