#include "blur.h"

/* 1 where a squared difference is within the noise, falling to 0 where it is clearly not. */
static inline float trust(vec3 difference, float noise) {
    float ratio = dot(difference, difference) / 3 / maxf(noise, 1e-37f);
    return 1 / (1 + square(minf(ratio, 1e9f)));
}

LM_VECTORISED void lm_blur(const lm_link *links, const float *room, const lm_term *term,
                           const lm_blur_settings *settings, int32_t count, int32_t begin,
                           int32_t end, lm_term *blurred) {
    lm_blur_settings s = *settings;
    float blind = s.tolerance == 0 ? 0.0f : 1.0f, per_room = 1 / maxf(s.least_room, 1e-9f);
    for (int32_t block = begin; block < end; block++) {
        int size = lm_block_size(count, block);
        lm_term own[LM_LANES], sides[2][LM_LANES], sums[LM_LANES];
        float rooms[LM_LANES];
        for (int lane = 0; lane < LM_LANES; lane++) {
            size_t i = (size_t)block * LM_LANES + mini(lane, size - 1);
            own[lane] = term[i];
            rooms[lane] = room[i];
            sides[0][lane] = term[lm_link_texel(links[4 * i + s.axis])];
            sides[1][lane] = term[lm_link_texel(links[4 * i + s.axis + 2])];
        }
        for (int lane = 0; lane < LM_LANES; lane++) {
            lm_term c = own[lane], a = sides[0][lane], b = sides[1][lane];
            vec3 to_a = sub(a.light, c.light), to_b = sub(b.light, c.light);
            float strength = s.strength * minf(maxf(rooms[lane], 1e-3f) * per_room, 1);
            float wa = trust(scale(to_a, blind), s.tolerance * (c.variance + a.variance));
            float wb = trust(scale(to_b, blind), s.tolerance * (c.variance + b.variance));
            /* On an even slope the two cancel, and the blur does no harm. */
            float both = trust(scale(add(to_a, to_b), blind),
                               s.tolerance * (2 * c.variance + a.variance + b.variance) / 2);
            wa = strength * maxf(wa, both);
            wb = strength * maxf(wb, both);
            float variance = c.variance + strength * (a.variance + b.variance - 2 * c.variance);
            sums[lane] = (lm_term){madd(madd(c.light, to_a, wa), to_b, wb),
                                   variance * (1 - 2 * (wa + wb) * (1 - s.decay))};
        }
        memcpy(blurred + (size_t)block * LM_LANES, sums, size * sizeof *sums);
    }
}
