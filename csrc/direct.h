/* direct.h: the light that shadow rays bring: lamps, small emitters and the peaks of the sky. */
#pragma once
#include "lean.h"
#include "lights.h"

typedef struct {
    float ratio;   /* see lights.h */
    int with_live; /* whether lamps that stay live count */
    uint32_t seed;
} lm_direct_settings;

/* Both write a term, averaged over each texel's footprint, for blocks [begin, end). */

/* Of the key lamps, each of which gets `rays` where a shadow has its edge. */
void lm_direct_lamps(const lm_texels *texels, const lm_lights *lights,
                     const lm_direct_settings *settings, int32_t rays, int32_t begin, int32_t end,
                     const lm_outputs *out);

/* Of the tree and of the sky's peaks, from as many picks of each as `picks` gives for the block.
 * A block that has none is left as it is. */
void lm_direct_picks(const lm_texels *texels, const lm_lights *lights,
                     const lm_direct_settings *settings, const int32_t *picks, int32_t begin,
                     int32_t end, const lm_outputs *out);
