/* blur.h: one pass of an a-trous filter (Dammertz et al. 2010) that follows the texels' links. */
#pragma once
#include "links.h"

typedef struct {
    int32_t axis;    /* 0 or 1 */
    float strength;  /* the weight of each of the two neighbours, up to 0.25 */
    float tolerance; /* how many variances of squared difference are taken for noise; 0 for all */
} lm_blur_settings;

/* Blurs blocks [begin, end) of `count` texels from `term` into `blurred`, another array. What a
 * texel gives, its neighbour takes, so the light's sum stays the same. */
void lm_blur(const lm_link *links, const lm_term *term, const lm_blur_settings *settings,
             int32_t count, int32_t begin, int32_t end, lm_term *blurred);
