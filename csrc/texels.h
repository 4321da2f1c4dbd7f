/* texels.h: the pixels that are lit, and each one's place in the world.
 *
 * Texels are numbered chart by chart along a Z curve, so LM_LANES in a row, a block, lie close
 * together. Kernels run over ranges of blocks; disjoint ranges may run at once, and any split
 * gives the same bytes. */
#pragma once
#include "coverage.h"
#include "scene.h"

/* Directions in the atlas: along the axes, then the diagonals. */
static const vec2 LM_STEPS[8] = {{1, 0}, {0, 1},  {-1, 0},  {0, -1},
                                 {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};

enum {
    LM_OPEN = 1,           /* << direction: nothing lies within a texel that way */
    LM_WALLED = 1 << 4,    /* << direction: a wall does */
    LM_MOVED = 1 << 8,     /* it is sampled away from its pixel's centre */
    LM_UNCOVERED = 1 << 9, /* moved out from under something that lies on it, such as a rug */
    LM_CUT = 1 << 10,      /* its surface goes on behind a wall, where the light is different */
    LM_UNDER = 1 << 11     /* it faces the back of something, so it may be inside a solid */
};

typedef struct {
    vec3 origin; /* just off the surface */
    vec3 normal; /* for shading */
    float bulge; /* how far the smooth surface that the normals describe lies above the triangle */
    int32_t triangle;
    int32_t pixel;
    uint16_t albedo[3]; /* of 65535 */
    uint16_t flags;
    uint8_t footprint[2]; /* the share, of 255, of a texel's width and height that is in the open */
    uint8_t headroom;     /* the open space above it, in eighths of a texel */
    /* For a texel that was pushed out of a wall, but is read on the wall's other side too: the root
     * of its weight there, in 32nds, times 8, plus the direction of the pixel that stands for that
     * side. */
    uint8_t far_side;
    uint8_t usage; /* the share, of 255, of its chart's texels that the surface covers */
} lm_texel;

/* An empty pixel, and the one that it copies. */
typedef struct {
    int32_t to, from;
} lm_fill;

typedef struct {
    const lm_scene *scene;
    int32_t size, page_count;
    lm_coverage coverage;
    int32_t count;
    lm_texel *texels;
    int32_t *at_pixel; /* a texel, or -1 */
    int32_t fill_count;
    lm_fill *fills; /* in the order in which to apply them */
} lm_texels;

/* Lists the texels of a zeroed `texels`; lm_texels_place completes them. The scene must outlive
 * them. Call lm_texels_release whatever the status. */
lm_status lm_texels_build(const lm_scene *scene, const lm_atlas_mesh *mesh, lm_texels *texels);
void lm_texels_release(lm_texels *texels);

/* Finds where the texels of blocks [begin, end) are sampled: on their triangle, and outside any
 * solid that stands on it. */
void lm_texels_place(lm_texels *texels, int32_t begin, int32_t end);

/* The world-space steps of one pixel along x and y on a triangle. */
void lm_texels_axes(const lm_texels *texels, int32_t triangle, vec3 *axes);

static inline const lm_patch *lm_texels_patch(const lm_texels *texels, int32_t triangle) {
    return &texels->coverage.patches[triangle];
}

/* The width in the world of a texel of a triangle that has texels. */
static inline float lm_texels_width(const lm_texels *texels, int32_t triangle) {
    return texels->coverage.texel_sizes[lm_texels_patch(texels, triangle)->chart];
}

static inline vec2 lm_patch_place(const lm_patch *patch, vec2 at) {
    return blend2(patch->corners[0], patch->corners[1], patch->corners[2], at);
}

/* The texel in the pixel under a point of a patch that has texels, or -1. */
static inline int32_t lm_texels_under(const lm_texels *texels, const lm_patch *patch, vec2 at) {
    vec2 p = lm_patch_place(patch, at);
    float last = (float)(texels->size - 1);
    int32_t row = patch->page * texels->size + (int)clampf(p.y, 0, last);
    return texels->at_pixel[row * texels->size + (int)clampf(p.x, 0, last)];
}

/* The texel that holds the light of a point of a triangle's front, or -1. */
static inline int32_t lm_texels_find(const lm_texels *texels, int32_t triangle, vec2 at) {
    const lm_patch *patch = lm_texels_patch(texels, triangle);
    int32_t i = patch->chart < 0 ? -1 : lm_texels_under(texels, patch, at);
    return i >= 0 && lm_texels_patch(texels, texels->texels[i].triangle)->chart == patch->chart
               ? i
               : -1;
}

/* The texel `step` pixels on from one, if it is of the same chart; or -1. */
static inline int32_t lm_texels_step(const lm_texels *tx, const lm_texel *texel, int32_t step) {
    int32_t next = tx->at_pixel[texel->pixel + step];
    int32_t triangle = next < 0 ? texel->triangle : tx->texels[next].triangle;
    return triangle == texel->triangle || lm_texels_patch(tx, triangle)->chart ==
                                              lm_texels_patch(tx, texel->triangle)->chart
               ? next
               : -1;
}

/* That for the next pixel in a direction. */
static inline int32_t lm_texels_beside(const lm_texels *tx, const lm_texel *texel, int direction) {
    int dx = (int)LM_STEPS[direction].x, dy = (int)LM_STEPS[direction].y;
    int x = texel->pixel % tx->size + dx, y = texel->pixel / tx->size % tx->size + dy;
    return x < 0 || y < 0 || x >= tx->size || y >= tx->size
               ? -1
               : lm_texels_step(tx, texel, dy * tx->size + dx);
}

/* And for the first four directions. */
static inline void lm_texels_around(const lm_texels *tx, const lm_texel *texel, int32_t *beside) {
    int x = texel->pixel % tx->size, y = texel->pixel / tx->size % tx->size;
    beside[0] = x + 1 < tx->size ? lm_texels_step(tx, texel, 1) : -1;
    beside[1] = y + 1 < tx->size ? lm_texels_step(tx, texel, tx->size) : -1;
    beside[2] = x ? lm_texels_step(tx, texel, -1) : -1;
    beside[3] = y ? lm_texels_step(tx, texel, -tx->size) : -1;
}

static inline vec3 lm_texel_albedo(const lm_texel *texel) {
    return scale((vec3){texel->albedo[0], texel->albedo[1], texel->albedo[2]}, 1.0f / 65535);
}

/* How many of `count` items fall in a block. */
static inline int lm_block_size(int32_t count, int32_t block) {
    return mini(LM_LANES, count - block * LM_LANES);
}

/* The four pixels that bilinear filtering reads at a place on a page, and their weights. */
static inline void lm_bilinear(int32_t size, int32_t page, vec2 place, int32_t *pixels,
                               float *weights) {
    float x = clampf(place.x - 0.5f, 0, (float)(size - 1));
    float y = clampf(place.y - 0.5f, 0, (float)(size - 1));
    for (int k = 0; k < 4; k++) {
        pixels[k] =
            (page * size + mini((int)y + k / 2, size - 1)) * size + mini((int)x + k % 2, size - 1);
        weights[k] =
            (k % 2 ? fraction(x) : 1 - fraction(x)) * (k / 2 ? fraction(y) : 1 - fraction(y));
    }
}
