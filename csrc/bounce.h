/* bounce.h: the gather at full detail, in which a ray costs one hit and one look-up. */
#pragma once
#include "gather.h"

/* The light that leaves a texel. */
typedef struct {
    vec3 radiance;
    int32_t chart; /* a hit on this chart may read it without further checks; or -1 */
} lm_exitance;

/* Writes the exitance of blocks [begin, end) from two terms that add up to their light. */
void lm_bounce_exitance(const lm_texels *texels, const lm_term *first, const lm_term *second,
                        int32_t begin, int32_t end, lm_exitance *exitance);

/* Writes for blocks [begin, end): the direct light that gather rays find, the bounced
 * light, and the share of rays that are not occluded. */
void lm_bounce(const lm_texels *texels, const lm_lights *lights, const lm_exitance *exitance,
               const lm_gather_settings *settings, int32_t begin, int32_t end, lm_term *found,
               lm_term *bounced, float *open);
