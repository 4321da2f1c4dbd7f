"""The bake's images, packed into the .blend file. Each is an .hdr with a PNG beside it."""

from pathlib import Path
from typing import Any

import bpy
from bpy import types


def _packed(name: str, data: bytes, suffix: str) -> types.Image:
    image = bpy.data.images.new(f"{name}.{suffix}", 1, 1)
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    image.filepath_raw = f"//{bpy.path.clean_name(image.name)}.{suffix}"
    # Hubs reads a PNG lightmap as linear data.
    image.colorspace_settings.name = "Non-Color"
    image.file_format = suffix.upper()
    return image


def _pair(name: str, files: tuple[bytes, bytes, float], token: str, number: int) -> types.Image:
    png, hdr, scale = files
    image = _packed(name, hdr, "hdr")
    record = image.lmbake
    record.png, record.scale = _packed(name, png, "png"), scale
    record.token, record.number = token, number
    return image


def add(scene: types.Scene, answer: dict[str, Any], token: str) -> list[types.Image]:
    """Make the images of a worker's answer. Returns the atlases."""
    old, scene.lmbake.environment = scene.lmbake.environment, None
    remove([old] if old and not old.users else [])
    scene.lmbake.environment = _pair("lmbake environment", answer["environment"], token, -1)
    return [_pair(f"lightmap {n}", files, token, n) for n, files in enumerate(answer["atlases"])]


def keep_extras(scene: types.Scene, extras: dict[str, Any], token: str) -> None:
    """Store what only the export needs on the images that it goes with."""
    scene.lmbake.environment.lmbake.extras = extras["scene"]
    for image in of_bake(token):
        image.lmbake.extras = extras["atlases"][image.lmbake.number]


def of_bake(token: str) -> list[types.Image]:
    """The atlases that one worker made."""
    return [i for i in bpy.data.images if i.lmbake.token == token and i.lmbake.number >= 0]


def remove(images: list[types.Image]) -> None:
    if images:  # Removing nothing still takes a pass over the whole file.
        bpy.data.batch_remove([*images, *filter(None, (image.lmbake.png for image in images))])


def remove_unused() -> None:
    # Not by their counts of users, which an export can leave too high.
    ours = [image for image in bpy.data.images if image.lmbake.token and not image.library]
    users = bpy.data.user_map(subset=ours) if ours else {}
    remove([i for i in ours if all(isinstance(user, types.Screen) for user in users[i])])


def files_of(image: types.Image) -> tuple[bytes, bytes, float]:
    """The PNG, the .hdr and the light that 1 stands for in them."""

    def content(each: types.Image) -> bytes:
        if each.packed_file:
            return each.packed_file.data
        return Path(bpy.path.abspath(each.filepath, library=each.library)).read_bytes()

    return content(image.lmbake.png), content(image), image.lmbake.scale
