/* encode.h: linear RGB pixels, first row on top, as the contents of image files. */
#pragma once
#include "common.h"

typedef struct {
    uint8_t *data; /* the caller frees it, whatever the status */
    size_t size, capacity;
    bool failed;
} lm_file;

/* How light is fitted into bytes: times `gain`, through the sRGB curve if `srgb`, and over `top`.
 * With a `power` it is RGBM: what is left is rgb x alpha ^ power. */
typedef struct {
    float gain;
    bool srgb;
    float top, power;
} lm_coding;

/* The sRGB curve, continued above 1. */
static inline float lm_to_srgb(float v) {
    return v <= 0.0031308f ? 12.92f * v : 1.055f * powf(v, 1 / 2.4f) - 0.055f;
}

/* An even dither for pixel (x, y), in place of rounding, so that dark gradients do not band. */
static inline float lm_dither(uint32_t x, uint32_t y) {
    return lm_unit(x * 0xc13fa9a9u + y * 0x91e10da5u);
}

static inline uint8_t lm_byte(float v, float dither) {
    return (uint8_t)mini((int)(clampf(v, 0, 1) * 255 + dither), 255);
}

/* Encodes `gain` x the pixels as Radiance RGBE, into a zeroed file. Here and below, values under
 * zero and NaN become 0. */
lm_status lm_encode_rgbe(const vec3 *pixels, int32_t width, int32_t height, float gain,
                         lm_file *file);

/* Writes three dithered bytes for each pixel, or four for RGBM. What does not fit is clipped. */
void lm_quantise(const vec3 *pixels, int32_t width, int32_t height, lm_coding coding,
                 uint8_t *bytes);
