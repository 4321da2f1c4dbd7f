"""The error for bad input, and the limits past which input is refused."""

MAX_TRIANGLES = 50_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_OBJECTS = 1_000_000
MAX_ATLAS_SIDE = 8192
MAX_TEXELS = 2 * MAX_ATLAS_SIDE**2
MAX_IMAGE_SIDE = 16384
MAX_NODE_DEPTH = 2000
#: Of any coordinate, intensity or radiance.
MAX_VALUE = 1e11


class BakeError(ValueError):
    """Input that cannot be baked. The message names the cause."""


def check_limit(what: str, found: float, limit: int) -> None:
    """Refuse `found` of something if that is more than `limit`."""
    if found > limit:
        raise BakeError(f"{what}: {found:,.0f} is past the limit of {limit:,}")


def listed(names: list[str], most: int = 5) -> str:
    """Names for a message; a long list is cut short."""
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name) for name in names[:most]) + more
