"""Moves a baked file from one target to another, without baking again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import files, images
from ..arrays import Array, finite
from ..errors import MAX_TEXELS, BakeError, check_limit, listed
from ..gltf import builder, lightmaps, nodes, reader, records
from ..gltf.document import Document
from ..gltf.lightmaps import Found, Lightmap
from ..gltf.materials import image_name, image_of
from ..gltf.schema import MX, MX_PROBES, NEEDLE, NEEDLE_COMPONENTS, RGBM
from ..options import Settings
from ..result import Unwrapped
from ..scene import Object
from ..summary import Remarks
from ..workers import Workers
from . import LIGHTMAP_TARGETS, encodings, extra_maps, saving
from .baked import Baked

#: What the targets write on nodes, scenes and the document. What a bake did to lamps stays.
_WRITTEN = {
    MX, MX_PROBES, NEEDLE, NEEDLE_COMPONENTS, *lightmaps.INSTANCE_FIELDS.values(),
    "envMapTexture", "backgroundColor",
}  # fmt: skip
#: What makes an atlas: its target, texture and gain.
_Key = tuple[str, int, float]


def _key(lightmap: Lightmap) -> _Key:
    # Lit and unlit materials give one gain in two ways, which differ by rounding.
    return lightmap.target, lightmap.texture, float(f"{max(lightmap.gain, 0):.6g}")


def _file(document: Document, texture: int) -> tuple[str, bytes | memoryview]:
    if (image := image_of(document, texture)) is None:
        raise BakeError(f"textures[{texture}] has no image")
    return image_name(document, image), document.image(image)


def _atlas(document: Document, target: str, texture: int, gain: float) -> Array:
    finite("a lightmap's intensity", gain, ())
    name, data = _file(document, texture)
    atlas = encodings.decoded(target, *images.decode_data(name, data)) * np.float32(gain)
    return atlas[::-1] if images.media_type(data) == images.EXR else atlas


def _atlases(document: Document, keys: list[_Key], workers: Workers) -> list[Array]:
    sizes = (images.size_of(bytes(_file(document, texture)[1])) for _, texture, _ in keys)
    check_limit("texels in its lightmaps", sum(w * h for w, h in sizes), MAX_TEXELS)
    return workers.finish(*(workers.start(_atlas, document, *key) for key in keys))


def _environment(document: Document) -> Array | None:
    """The panorama that lights whatever has no lightmap, in any target's form."""
    scene, placed = nodes.walk(document)
    holders = document.items("scenes")[scene:][:1] + [node.json for node in placed]
    probes = document.root.get("extensions", {}).get(MX_PROBES, {}).get("reflectionProbes", [])
    settings = (nodes.components(holder).get("environment-settings") for holder in holders)
    links = [each.get("envMapTexture") for each in settings if isinstance(each, dict)]
    links += [probe.get("reflectionProbeTexture") for probe in probes]
    named = [link.get("index") for link in links if isinstance(link, dict)]
    named += lightmaps.needle_textures(document, lightmaps.REFLECTION).values()
    textures = document.items("textures")
    for texture in (n for n in named if type(n) is int and 0 <= n < len(textures)):
        if RGBM in textures[texture].get("extensions", {}):
            return encodings.decoded("mx", *images.decode_data(*_file(document, texture)))
        return images.decode_panorama(*_file(document, texture))
    return None


def _layout(
    item: Object, source: reader.Source, found: dict[int, Lightmap], keys: list[_Key]
) -> Unwrapped | None:
    """An object's place in the atlases, as the file has it."""
    mesh, count = item.mesh, len(item.mesh.triangles)
    atlas = np.full(count, -1, np.int32)
    for index, triangles in source.parts[mesh]:
        if index in found:
            atlas[triangles] = keys.index(_key(found[index]))
    if mesh.lightmap_uv is None or atlas.max() < 0:
        return None
    uv = mesh.lightmap_uv.take(mesh.triangles, axis=0)
    return Unwrapped(
        uv, atlas, np.arange(count), np.zeros(count, bool), None, -1, np.ones(2), np.zeros(2)
    )


def _baked(document: Document, workers: Workers, remarks: Remarks) -> Baked:
    """Take the light out of a document."""
    everywhere = lightmaps.find(document)
    shown = {node.index for node in nodes.walk(document)[1]}
    found: Found = {index: each for index, each in everywhere.items() if index in shown}
    if not found:
        raise BakeError(f"it holds no MOZ_lightmap, {MX} or {NEEDLE} to convert; bake it")
    if others := [f"nodes[{index}]" for index in everywhere if index not in shown]:
        remarks.warnings.append(
            f"Not in the scene that is shown, so not converted: {listed(others)}."
        )
    keys = sorted({_key(lightmap) for each in found.values() for lightmap in each.values()})
    atlases, environment = _atlases(document, keys, workers), _environment(document)
    extra = extra_maps.of_document(
        document, [key[1] for key in keys], lambda more: _atlases(document, more, workers), remarks
    )
    skies = lightmaps.needle_textures(document, lightmaps.SKYBOX).values()
    sky = next((images.decode_panorama(*_file(document, texture)) for texture in skies), None)

    records.undo_part(document, lightmaps.materials(document, found), _WRITTEN)
    scene = reader.scene_of(document, found)
    source = builder.complete(scene)
    layouts = {
        item: layout
        for item, (node, _) in source.objects.items()
        if (layout := _layout(item, source, found.get(node, {}), keys))
    }
    if not layouts:
        raise BakeError("none of its triangles has a lightmap to convert")
    baked = Baked(
        source,
        layouts,
        atlases,
        True,
        bool(scene.lights),
        None,
        scene.sky if sky is None else sky,
        extra,
    )
    return baked if environment is None else replace(baked, environment=lambda: environment)


def convert(
    path: files.PathLike, output: files.PathLike, *, target: str, **options: Any
) -> Remarks:
    """Write a file that has lightmaps again for the `target` "hubs", "mx" or "needle".

    The options are `encoding`, `materials` and `threads`. The file may come from another baker,
    and `output` may be its own path. Returns notes and warnings; print them to read them.
    """
    for name in options.keys() - {"encoding", "materials", "threads"}:
        raise TypeError(f"unexpected option {name!r}; the options are encoding, materials, threads")
    if target not in LIGHTMAP_TARGETS:
        raise BakeError(f"target must be one of {', '.join(LIGHTMAP_TARGETS)}, not {target!r}")
    settings, remarks = Settings(target=target, **options), Remarks()
    encodings.chosen(settings)
    output = files.check_output(output, ".glb", ".gltf")
    with Workers(settings.threads) as workers, reader.opened(Path(path)) as document:
        baked = _baked(document, workers, remarks)
        saving.write(baked, settings, workers, remarks)
    files.write(output, baked.source.document.serialise(binary=output.suffix.lower() == ".glb"))
    return remarks
