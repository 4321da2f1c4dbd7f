/* direct.h: the light that shadow rays bring: lamps, small emitters and the peaks of the sky. */
#pragma once
#include "lights.h"
#include "texels.h"

typedef struct {
    int32_t rays;  /* for each key lamp where a shadow has its edge */
    int32_t picks; /* from the tree, and among the peaks of the sky */
    float ratio;   /* see lights.h */
    int with_live; /* whether lamps that stay live count */
    uint32_t seed;
} lm_direct_settings;

/* Writes the term, averaged over each texel's footprint, for blocks [begin, end). */
void lm_direct(const lm_texels *texels, const lm_lights *lights, const lm_direct_settings *settings,
               int32_t begin, int32_t end, lm_term *term);
