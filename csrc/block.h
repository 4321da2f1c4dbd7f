/* block.h: LM_LANES texels laid out for the loops that aim their rays. */
#pragma once
#include "texels.h"

typedef struct {
    int count; /* lanes past it repeat the last texel */
    lm_vectors origin, normal, face_normal;
    lm_vectors across, down; /* the sides of its footprint */
    /* A point of the unit square that shifts the texel's samples. Neighbours' shifts interleave,
     * so that their errors cancel under a blur. */
    float shift_u[LM_LANES], shift_v[LM_LANES];
    uint32_t random[LM_LANES];
} lm_block;

static inline void lm_block_set(lm_block *block, int lane, const lm_texels *texels, int32_t index,
                                uint32_t seed) {
    const lm_texel *texel = &texels->texels[index];
    lm_set_lane(&block->origin, lane, texel->origin);
    lm_set_lane(&block->normal, lane, texel->normal);
    lm_set_lane(&block->face_normal, lane, texels->scene->faces[texel->triangle].normal);
    lm_set_lane(&block->across, lane, splat(0));
    lm_set_lane(&block->down, lane, splat(0));
    /* The steps minimise what Gaussians of 0.8 to 3.2 texels leave of an edge's sampling error,
     * also within one row, since the next may have another number of rays. */
    uint32_t x = texel->pixel % texels->size, y = texel->pixel / texels->size;
    /* The seed's low byte counts the traces that get added up. Their shifts interleave too. */
    uint32_t u = lm_hash(seed >> 8, 1) + (seed & 255) * 0xc13fa9a9u;
    uint32_t v = lm_hash(seed >> 8, 2) + (seed & 255) * 0x91e10da5u;
    block->shift_u[lane] = lm_unit(x * 0x55888b01u + y * 0x1c51cf81u + u);
    block->shift_v[lane] = lm_unit(x * 0xc72a4901u + y * 0x84f4f701u + v);
    block->random[lane] = lm_hash(seed, texel->pixel + 3);
}

static inline void lm_block_load(lm_block *block, const lm_texels *texels, int32_t number,
                                 uint32_t seed) {
    block->count = lm_block_size(texels->count, number);
    int32_t triangle = -1;
    vec3 axes[2] = {};
    for (int lane = 0; lane < LM_LANES; lane++) {
        int32_t index = number * LM_LANES + mini(lane, block->count - 1);
        const lm_texel *texel = &texels->texels[index];
        lm_block_set(block, lane, texels, index, seed);
        if (texel->triangle != triangle)
            lm_texels_axes(texels, triangle = texel->triangle, axes);
        lm_set_lane(&block->across, lane, scale(axes[0], (float)texel->footprint[0] / 255));
        lm_set_lane(&block->down, lane, scale(axes[1], (float)texel->footprint[1] / 255));
    }
}

/* The point of a lane's footprint at `spot`, which is from -0.5 to 0.5. */
static inline vec3 lm_block_point(const lm_block *block, int lane, vec2 spot) {
    vec3 origin = madd(lm_lane(&block->origin, lane), lm_lane(&block->across, lane), spot.x);
    return madd(origin, lm_lane(&block->down, lane), spot.y);
}

/* For each lane, the sum of a sequence of samples and what tells its variance. Successive samples
 * are neighbours in a stratified set, so their differences measure the error that stratification
 * leaves. */
typedef struct {
    lm_vectors sum, last;
    float jumps[LM_LANES];
} lm_tally;

static inline float lm_jump(vec3 a, vec3 b) {
    return dot(sub(a, b), sub(a, b)) * (1.0f / 3);
}

static inline void lm_tally_add(lm_tally *restrict tally, const lm_vectors *restrict samples,
                                bool first) {
    float counts = first ? 0.0f : 1.0f;
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec3 sample = lm_lane(samples, lane);
        lm_set_lane(&tally->sum, lane, add(lm_lane(&tally->sum, lane), sample));
        tally->jumps[lane] += counts * lm_jump(sample, lm_lane(&tally->last, lane));
        lm_set_lane(&tally->last, lane, sample);
    }
}

/* For sets that go row by row: also compares the latest samples with `above`, the ones a row
 * before, and leaves them there. Then edges count whichever way they run. */
static inline void lm_tally_across(lm_tally *restrict tally, lm_vectors *restrict above,
                                   bool first_row) {
    for (int lane = 0; !first_row && lane < LM_LANES; lane++)
        tally->jumps[lane] += lm_jump(lm_lane(&tally->last, lane), lm_lane(above, lane));
    *above = tally->last;
}

static inline lm_term lm_tally_term(const lm_tally *tally, int lane, float weight) {
    return (lm_term){scale(lm_lane(&tally->sum, lane), weight),
                     tally->jumps[lane] * square(weight) / 2};
}
