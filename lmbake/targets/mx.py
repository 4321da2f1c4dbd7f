"""Third Room's target: `MX_lightmap` on nodes, so that copies of a mesh stay one mesh."""

import numpy as np

from ..gltf import records
from ..gltf.lightmaps import INSTANCE_FIELDS
from ..gltf.schema import INSTANCING, MX, MX_PROBES, RGBM
from ..options import Settings
from ..summary import Remarks
from ..workers import Workers
from . import encodings, meshes, textures
from .baked import Baked


def _add_probe(baked: Baked, remarks: Remarks) -> None:
    """Avatars and metals have no lightmap, and get the room's light from a reflection probe."""
    document = baked.source.document
    scene = document.items("scenes")[baked.source.scene]
    if not baked.environment or any(
        MX_PROBES in h.get("extensions", {}) for h in (document.root, scene)
    ):
        return
    file = encodings.mx_rgbm(baked.environment())
    texture = textures.add_texture(document, "lmbake environment", [file], "repeat")
    document.items("textures")[texture]["extensions"] = {RGBM: {}}
    probes = {"reflectionProbes": [{"reflectionProbeTexture": {"index": texture}}]}
    records.change(document.root, ["extensions", MX_PROBES], probes)
    records.change(scene, ["extensions", MX_PROBES], {"reflectionProbe": 0})
    remarks.notes.append("A reflection probe rendered from the bake lights avatars and metals.")


def write(baked: Baked, settings: Settings, workers: Workers, remarks: Remarks) -> list[int]:
    """Put the light into the document. Returns the texture of each atlas."""
    document = baked.source.document
    encoded = encodings.Encoded.start(baked.atlases, settings, workers)
    # Instances cannot have vertex colours of their own.
    placed = meshes.write_by_node(baked, keep_instances=not settings.vertex_lit)
    stored = encoded.add_to(document, "lightmap", remarks)
    for node, atlas, layouts in placed:
        texture, intensity = stored[atlas]
        lightmap = {"lightMapTexture": {"index": texture, "texCoord": 1}, "intensity": intensity}
        instanced = node.get("extensions", {}).get(INSTANCING, {}).get("attributes")
        for field, name in INSTANCE_FIELDS.items():
            values = np.array([getattr(each, field) for each in layouts], np.float32)
            if instanced:
                path = ["extensions", INSTANCING, "attributes", name]
                records.change(node, path, document.add_instance_values(values))
            else:
                lightmap[field] = values[0].tolist()
        records.change(node, ["extensions", MX], lightmap)
    _add_probe(baked, remarks)
    return [each.texture for each in stored]
