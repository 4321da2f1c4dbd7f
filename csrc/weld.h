/* weld.h: which vertices, edges and triangles are the same. */
#pragma once
#include "common.h"

/* `keys` holds `count` rows of `words` 32-bit values. Writes for each row the index of the first
 * row with the same bits. Add 0 to float keys first, so that -0 equals 0. */
lm_status lm_weld(const void *keys, int words, int32_t count, int32_t *first);

/* `corners` holds three vertex numbers a triangle; edge 3t + k runs from corner k to the next.
 * Writes for each edge the one that runs the other way between the same vertices, or -1. */
lm_status lm_opposite_edges(const int32_t *corners, int32_t triangles, int32_t *opposite);

static inline int32_t lm_next_corner(int32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

/* The root of i in a union-find forest, whose paths it shortens. */
static inline int32_t lm_root(int32_t *parent, int32_t i) {
    while (parent[i] != i)
        i = parent[i] = parent[parent[i]];
    return i;
}
