#include "encode.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

/* Just under the largest half float, which is what browsers hold an RGBE texture in. */
static constexpr float BRIGHTEST = 65024.0f;
/* RGBM is filtered before it is decoded. Between small multipliers, which differ by a large
 * factor, that gives more light than either texel has. */
static constexpr int LEAST_MULTIPLIER = 12;

static void append(void *context, void *data, int size) {
    lm_file *file = context;
    if (!file->failed && file->size + size > file->capacity) {
        file->capacity = 2 * (file->size + size);
        uint8_t *larger = realloc(file->data, file->capacity);
        file->failed = !larger;
        file->data = larger ? larger : file->data;
    }
    if (!file->failed && size > 0) {
        memcpy(file->data + file->size, data, size);
        file->size += size;
    }
}

/* stb rounds mantissas down, and three.js reads them as 255ths; this makes that the nearest value.
 */
static vec3 for_rgbe(vec3 light) {
    light = scale(lower(upper(light, splat(0)), splat(BRIGHTEST)), 255.0f / 256);
    lm_float_bits power = {largest(light)};
    power.bits &= 0x7f800000;
    return add(light, splat(power.number / 256));
}

lm_status lm_encode_rgbe(const vec3 *pixels, int32_t width, int32_t height, float gain,
                         lm_file *file) {
    size_t count = (size_t)width * height;
    vec3 *clean = lm_alloc(count, sizeof *clean);
    for (size_t i = 0; clean && i < count; i++)
        clean[i] = for_rgbe(scale(pixels[i], gain));
    bool written = clean && stbi_write_hdr_to_func(append, file, width, height, 3, &clean->x);
    free(clean);
    return written && !file->failed ? LM_OK : LM_NO_MEMORY;
}

/* The least multiplier whose reach holds `level`. Neighbours are alike, so `guess` is often it. */
static int multiplier(const float *reach, float level, int guess) {
    if (level <= reach[guess] && level > reach[guess - 1])
        return guess;
    int below = 0;
    for (int step = 128; step; step /= 2)
        below += level > reach[below + step] ? step : 0;
    return mini(maxi(below + 1, LEAST_MULTIPLIER), 255);
}

void lm_quantise(const vec3 *pixels, int32_t width, int32_t height, lm_coding coding,
                 uint8_t *bytes) {
    float reach[256];
    for (int alpha = 0; alpha < 256; alpha++)
        reach[alpha] = coding.top * powf((float)alpha / 255, coding.power);
    int alpha = 255;
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++) {
            vec3 v = upper(scale(*pixels++, coding.gain), splat(0));
            if (coding.srgb)
                v = (vec3){lm_to_srgb(v.x), lm_to_srgb(v.y), lm_to_srgb(v.z)};
            if (coding.power > 0)
                alpha = multiplier(reach, largest(v), alpha);
            v = scale(v, 1 / reach[alpha]);
            for (int k = 0; k < 3; k++)
                *bytes++ = lm_byte(component(v, k), lm_dither(x, y));
            if (coding.power > 0)
                *bytes++ = (uint8_t)alpha;
        }
}
