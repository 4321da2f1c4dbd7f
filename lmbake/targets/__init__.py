"""Targets: each writes a Result in the way that one consumer reads."""

#: The targets that keep the light apart from the colour, so that a file can move between them.
LIGHTMAP_TARGETS = ("hubs", "mx", "needle")
