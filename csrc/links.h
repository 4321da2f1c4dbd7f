/* links.h: each texel's neighbours on the surface, across charts and touching objects, but never
 * through a wall or round a crease. */
#pragma once
#include "texels.h"

/* A step from a texel: 4 x the texel it reaches + the direction in which to go on from there.
 * A blocked step comes back to its own texel, facing the other way, as off a mirror. */
typedef uint32_t lm_link;

static inline int32_t lm_link_texel(lm_link link) {
    return (int32_t)(link >> 2);
}

/* The highest of some links, for checking them. */
lm_link lm_links_highest(const lm_link *links, size_t count);

/* Writes the four links of each texel of blocks [begin, end). All texels must have been placed.
 * Also narrows the footprints of texels at the edge of a cover. */
void lm_links(lm_texels *texels, int32_t begin, int32_t end, lm_link *links);

/* Writes, for blocks [begin, end) of `count` texels, links that take two steps at once. */
void lm_links_double(const lm_link *links, int32_t count, int32_t begin, int32_t end,
                     lm_link *doubled);
