"""How large atlases are."""

import numpy as np

from ..errors import MAX_TEXELS, BakeError

#: Texels per metre that the default size comes nearest to, and that size's range.
USUAL_DENSITY = 20
SMALLEST, LARGEST = 256, 2048
#: The share of an atlas that triangles usually cover.
USUAL_COVERAGE = 0.7


def nearest_side(texels: float) -> int:
    """The default side for an atlas of about this many texels."""
    return int(np.clip(2 ** np.round(np.log2(max(texels, 1)) / 2), SMALLEST, LARGEST))


def side_for(texels: float) -> int:
    """The smallest default side that holds this many texels, or else the largest."""
    return nearest_side(2 * texels)


def check_texels(texels: float, cause: str) -> None:
    """Refuse a bake of too many texels."""
    if texels > MAX_TEXELS:
        raise BakeError(f"{cause} needs {texels:,.0f} texels, past the limit of {MAX_TEXELS:,}")
