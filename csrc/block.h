/* block.h: LM_LANES texels laid out for the loops that aim their rays. */
#pragma once
#include "texels.h"

/* One vector for each lane. */
typedef struct {
    float x[LM_LANES], y[LM_LANES], z[LM_LANES];
} lm_vectors;

static inline vec3 lm_lane(const lm_vectors *v, int lane) {
    return (vec3){v->x[lane], v->y[lane], v->z[lane]};
}

static inline void lm_set_lane(lm_vectors *v, int lane, vec3 value) {
    v->x[lane] = value.x;
    v->y[lane] = value.y;
    v->z[lane] = value.z;
}

typedef struct {
    int count; /* lanes past it repeat the last texel */
    lm_vectors origin, normal, face_normal;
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
    /* The steps minimise what Gaussians of 0.8 to 3.2 texels leave of an edge's sampling error. */
    uint32_t x = texel->pixel % texels->size, y = texel->pixel / texels->size;
    block->shift_u[lane] = lm_unit(x * 0x7ffc4494u + y * 0xe21df19fu + lm_hash(seed, 1));
    block->shift_v[lane] = lm_unit(x * 0xd8cca917u + y * 0x8005cb5fu + lm_hash(seed, 2));
    block->random[lane] = lm_hash(seed, texel->pixel + 3);
}

static inline void lm_block_load(lm_block *block, const lm_texels *texels, int32_t number,
                                 uint32_t seed) {
    block->count = lm_block_size(texels->count, number);
    for (int lane = 0; lane < LM_LANES; lane++)
        lm_block_set(block, lane, texels, number * LM_LANES + mini(lane, block->count - 1), seed);
}

/* The mean of a sequence of samples, and its variance. Successive samples are neighbours in a
 * stratified set, so their differences measure the error that stratification leaves. */
typedef struct {
    vec3 sum;
    float last, jumps;
} lm_tally;

static inline void lm_tally_add(lm_tally *tally, vec3 sample, bool first) {
    tally->sum = add(tally->sum, sample);
    tally->jumps += first ? 0 : square(mean(sample) - tally->last);
    tally->last = mean(sample);
}

static inline lm_term lm_tally_term(const lm_tally *tally, float weight) {
    return (lm_term){scale(tally->sum, weight), tally->jumps * square(weight) / 2};
}
