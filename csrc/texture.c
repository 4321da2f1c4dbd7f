#include "texture.h"

void lm_srgb_table(float *linear) {
    for (int code = 0; code < 256; code++) {
        float v = (float)code / 255;
        linear[code] = v <= 0.04045f ? v / 12.92f : powf((v + 0.055f) / 1.055f, 2.4f);
    }
}

static int wrapped(float t, int wrap, int size) {
    return mini((int)(lm_wrapped(t, wrap) * (float)size), size - 1);
}

const uint8_t *lm_texture_pixel(const lm_texture *texture, vec2 uv) {
    size_t x = wrapped(uv.x, texture->wrap_u, texture->width);
    size_t y = wrapped(uv.y, texture->wrap_v, texture->height);
    return texture->pixels + 4 * (y * texture->width + x);
}

static uint8_t nearest_code(const float *linear, float value) {
    int code = 0;
    for (int step = 128; step; step /= 2)
        code += 2 * value > linear[code + step - 1] + linear[code + step] ? step : 0;
    return (uint8_t)code;
}

void lm_texture_shrink(const lm_texture *from, int width, int height, uint8_t *to) {
    float linear[256];
    lm_srgb_table(linear);
    for (size_t y = 0; y < (size_t)height; y++) {
        size_t top = y * from->height / height, bottom = (y + 1) * from->height / height;
        for (size_t x = 0; x < (size_t)width; x++, to += 4) {
            size_t left = x * from->width / width, right = (x + 1) * from->width / width;
            float sum[4] = {}, count = (float)((bottom - top) * (right - left));
            for (size_t row = top; row < bottom; row++)
                for (size_t column = left; column < right; column++) {
                    const uint8_t *pixel = from->pixels + 4 * (row * from->width + column);
                    for (int k = 0; k < 3; k++)
                        sum[k] += linear[pixel[k]];
                    sum[3] += (float)pixel[3];
                }
            for (int k = 0; k < 3; k++)
                to[k] = nearest_code(linear, sum[k] / count);
            to[3] = (uint8_t)lrintf(sum[3] / count);
        }
    }
}
