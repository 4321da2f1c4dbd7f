/* layers.h: light kept apart by the group of sources that it came from. The layers of a texel lie
 * side by side, and add up to its term. */
#pragma once
#include "common.h"

enum { LM_MOST_LAYERS = 16 };

/* Which layer each source belongs to; lamps name their own. */
typedef struct {
    int32_t count; /* 0 for a bake without layers */
    int32_t sky;
    const int32_t *triangles; /* borrowed; nullptr without layers */
} lm_layers;

/* Some light, by layer. */
typedef struct {
    vec3 of[LM_MOST_LAYERS];
} lm_split;

/* Adds light to a sum, and to its layer of `split` unless that is nullptr. */
static inline void lm_credit(vec3 *sum, lm_split *split, int layer, vec3 light) {
    *sum = add(*sum, light);
    if (split)
        split->of[layer] = add(split->of[layer], light);
}

/* Writes, for texels [begin, end), the sum of their `count` layers, each times its colour. */
void lm_layers_mix(const lm_term *total, const lm_term *layers, const vec3 *colors, int count,
                   int32_t begin, int32_t end, lm_term *mixed);
