#include "budget.h"

/* A display shows light x, in medians, as (x / (x + WHITE)) to the power of 1 / GAMMA. */
static constexpr float WHITE = 3.5f;
static constexpr float GAMMA = 2.2f;
/* Noise in darker places than this, in medians, counts no more than it does there. */
static constexpr float DARKEST = 0.01f;

/* How much the display changes with the light. */
static inline float gain(float light) {
    float shown = light / (light + WHITE);
    return lm_power(shown, 1 / GAMMA) * (1 - shown) / light;
}

LM_VECTORISED void lm_budget(const lm_texels *tx, const lm_term *first, const lm_term *second,
                             const lm_term *noisy, const float *room,
                             const lm_budget_settings *settings, int32_t begin, int32_t end,
                             float *needs) {
    lm_budget_settings s = *settings;
    float unit = 1 / (gain(1) * s.middle);
    for (int32_t block = begin; block < end; block++) {
        float light[LM_LANES], error[LM_LANES], pooled[LM_LANES], usage[LM_LANES], sum = 0;
        for (int lane = 0, last = lm_block_size(tx->count, block) - 1; lane < LM_LANES; lane++) {
            size_t i = (size_t)block * LM_LANES + mini(lane, last);
            light[lane] = mean(add(first[i].light, second[i].light));
            error[lane] = noisy[i].variance;
            pooled[lane] = room[i];
            usage[lane] = tx->texels[i].usage;
        }
        for (int lane = 0; lane < LM_LANES; lane++) {
            float shown = sqrtf(error[lane]) * unit * gain(light[lane] / s.middle + DARKEST);
            float rays = s.tried / clampf(square(pooled[lane]), s.least_pooled, s.most_pooled);
            error[lane] = minf(usage[lane] * square(shown) * lm_power(rays, LM_CONVERGENCE), 1e30f);
        }
        for (int lane = 0; lane < LM_LANES; lane++)
            sum += error[lane];
        needs[block] = sum / (255 * LM_LANES);
    }
}
