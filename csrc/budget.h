/* budget.h: how much noise would show in each block of texels, which decides its rays. */
#pragma once
#include "texels.h"

/* Stratified rays lower the variance with about this power of their number. */
static constexpr float LM_CONVERGENCE = 1.3f;

typedef struct {
    float middle; /* the scene's median light, above zero */
    float tried;  /* the rays that the variance is of */
    /* The blur pools one texel's rays for each square texel of room, within these bounds. */
    float least_pooled, most_pooled;
} lm_budget_settings;

/* Writes for blocks [begin, end) the variance that one ray a texel would leave after the blur, as
 * a share of the light at its median. It counts as it shows on a display, and by how much surface
 * shows it. The light is the sum of two terms; the variance is that of a third. */
void lm_budget(const lm_texels *texels, const lm_term *first, const lm_term *second,
               const lm_term *noisy, const float *room, const lm_budget_settings *settings,
               int32_t begin, int32_t end, float *needs);
