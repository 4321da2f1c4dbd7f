/* bounce.h: the gather at full detail, in which a ray costs one hit and one look-up. */
#pragma once
#include "exitance.h"
#include "gather.h"
#include "lean.h"

/* Traces as many rays from each texel as `rays` gives for its block. Writes for blocks [begin,
 * end): the direct light that they find, the bounced light, and the share of them that is not
 * occluded. Texels inside a solid, to which the `coarse` level brought no light, are left black.
 * The leans of `bounced` are those of both terms together. */
lm_status lm_bounce(const lm_exitance *exitance, const lm_lights *lights,
                    const lm_gather_settings *settings, const int32_t *rays, const lm_term *coarse,
                    int32_t begin, int32_t end, const lm_outputs *found, const lm_outputs *bounced,
                    float *open);
