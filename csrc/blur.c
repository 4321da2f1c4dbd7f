#include "blur.h"

/* The share of the variance that a full pass leaves. */
#define DECAY 0.5f

static inline float trust(const lm_term *a, const lm_term *b, float tolerance) {
    if (tolerance == 0)
        return 1;
    float noise = tolerance * (a->variance + b->variance);
    return noise > 0 ? 1 / (1 + square(square(mean(sub(a->light, b->light))) / noise)) : 0;
}

void lm_blur(const lm_link *links, const lm_term *term, const lm_blur_settings *settings,
             int32_t count, int32_t begin, int32_t end, lm_term *blurred) {
    for (int32_t i = begin * LM_LANES; i < mini(end * LM_LANES, count); i++) {
        const lm_term *own = &term[i];
        lm_term sum = *own;
        float taken = 0;
        for (int direction = settings->axis; direction < 4; direction += 2) {
            const lm_term *other = &term[lm_link_texel(links[4 * (size_t)i + direction])];
            float weight = settings->strength * trust(own, other, settings->tolerance);
            sum.light = madd(sum.light, sub(other->light, own->light), weight);
            sum.variance += (other->variance - own->variance) * weight;
            taken += weight;
        }
        sum.variance *= 1 - 2 * taken * (1 - DECAY);
        blurred[i] = sum;
    }
}
