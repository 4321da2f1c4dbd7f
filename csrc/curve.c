#include "curve.h"

LM_VECTORISED void lm_curve(const float *restrict table, const vec3 *restrict pixels, int32_t begin,
                            int32_t end, float *restrict factors) {
    for (int32_t i = begin; i < end; i++) {
        float level = clampf(dot(pixels[i], (vec3){0.2126f, 0.7152f, 0.0722f}), lm_curve_level(0),
                             lm_curve_level(LM_CURVE_SIZE - 2));
        int32_t place = (int32_t)(lm_float_bits){level}.bits - LM_CURVE_FIRST;
        int32_t entry = place >> LM_CURVE_SHIFT;
        float between = (float)(place - (entry << LM_CURVE_SHIFT)) / (1 << LM_CURVE_SHIFT);
        factors[i] = table[entry] + (table[entry + 1] - table[entry]) * between;
    }
}
