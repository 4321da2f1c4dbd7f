/* curve.h: tone curves for light of any brightness. */
#pragma once
#include "common.h"

/* A curve is a table of factors at luminances that are evenly spaced as floats' bits are: 128 to an
 * octave, from 2^-32 to 2^32. */
enum { LM_CURVE_SHIFT = 16, LM_CURVE_FIRST = (127 - 32) << 23, LM_CURVE_SIZE = 64 * 128 + 1 };

static inline float lm_curve_level(uint32_t entry) {
    return (lm_float_bits){.bits = LM_CURVE_FIRST + (entry << LM_CURVE_SHIFT)}.number;
}

/* Writes the curve's factor for the luminance of each of the pixels [begin, end). */
void lm_curve(const float *table, const vec3 *pixels, int32_t begin, int32_t end, float *factors);
