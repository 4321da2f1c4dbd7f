/* texture.h: 8-bit sRGB images with linear alpha. */
#pragma once
#include "common.h"

typedef enum { LM_REPEAT, LM_CLAMP, LM_MIRROR } lm_wrap;

typedef struct {
    const uint8_t *pixels; /* height x width x RGBA, first row at v = 0 */
    int32_t width, height;
    int32_t wrap_u, wrap_v; /* lm_wrap */
} lm_texture;

/* A texture coordinate brought into [0, 1]. */
static inline float lm_wrapped(float t, int wrap) {
    if (wrap == LM_REPEAT)
        t -= floorf(t);
    else if (wrap == LM_MIRROR)
        t = 1 - fabsf(t - 2 * floorf(t / 2) - 1);
    return clampf(t, 0, 1);
}

/* Writes the linear value of each of the 256 sRGB codes. */
void lm_srgb_table(float *linear);

/* The RGBA bytes of the pixel under uv. */
const uint8_t *lm_texture_pixel(const lm_texture *texture, vec2 uv);

/* Averages `from` into a smaller RGBA image. It does so in linear light, so a fine pattern keeps
 * its brightness. */
void lm_texture_shrink(const lm_texture *from, int width, int height, uint8_t *to);
