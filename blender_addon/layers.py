"""Blender's light groups as lmbake's light layers."""

from collections.abc import Iterable

from bpy import types

from lmbake.values import REST


class Groups:
    """Gives each source of light a name by which only its own layer's pattern matches it."""

    def __init__(self, scene: types.Scene) -> None:
        self.on = scene.lmbake.use_layers
        self.sky = scene.world.lightgroup if self.on and scene.world else ""
        self._aliases: dict[str, str] = {}

    def alias(self, group: str) -> str:
        return self._aliases.setdefault(group or REST, f"light group {group or REST}")

    def patterns(self) -> list[tuple[str, str]]:
        """The `layers` option. The sky is first, as its pattern may also match an object."""
        found = [(self.sky, "sky")] * bool(self.sky) + sorted(self._aliases.items())
        return found if self.on and any(name != REST for name, _ in found) else []


def list_in(scene: types.Scene, names: Iterable[str]) -> None:
    """Give the panel a row for each layer of a bake. Rows that it has keep their values."""
    rows, names = scene.lmbake.mix, list(names)
    for name in [row.name for row in rows if row.name not in names] if names else ():
        rows.remove(rows.find(name))
    for name in names:
        if name not in rows:
            rows.add().name = name
