/* blur.h: one pass of an a-trous filter (Dammertz et al. 2010) that follows the texels' links. */
#pragma once
#include "links.h"

typedef struct {
    int32_t axis;     /* 0 or 1 */
    float strength;   /* the weight of each of the two neighbours, up to 0.25 */
    float tolerance;  /* how many variances of squared difference are taken for noise; 0 for all */
    float least_room; /* texels that have less `room` than this are blurred less */
    float decay;      /* the share of the variance that a full pass leaves */
} lm_blur_settings;

/* Blurs blocks [begin, end) of `count` texels from `term` into `blurred`, another array. `room` is
 * as in cache.h, for each texel. */
void lm_blur(const lm_link *links, const float *room, const lm_term *term,
             const lm_blur_settings *settings, int32_t count, int32_t begin, int32_t end,
             lm_term *blurred);
