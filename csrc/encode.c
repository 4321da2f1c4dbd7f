#include "encode.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

/* Just under the largest half float, which is what browsers hold an RGBE texture in. */
#define BRIGHTEST 65024.0f
#define JPEG_QUALITY 90

/* Trying all five filters on each row doubles the time, and saves nothing on dithered light. */
void lm_encode_setup(void) {
    stbi_write_force_png_filter = 1;
}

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
    uint32_t bits;
    float power = largest(light);
    memcpy(&bits, &power, sizeof bits);
    bits &= 0x7f800000;
    memcpy(&power, &bits, sizeof bits);
    return add(light, splat(power / 256));
}

static bool write_hdr(const vec3 *pixels, int width, int height, float gain, lm_file *file) {
    size_t count = (size_t)width * height;
    vec3 *clean = lm_alloc(count, sizeof *clean);
    for (size_t i = 0; clean && i < count; i++)
        clean[i] = for_rgbe(scale(pixels[i], gain));
    bool written = clean && stbi_write_hdr_to_func(append, file, width, height, 3, &clean->x);
    free(clean);
    return written;
}

static bool write_bytes(const float *values, int width, int height, float gain, lm_format format,
                        lm_file *file) {
    uint8_t *bytes = lm_alloc((size_t)width * height, 3);
    if (!bytes)
        return false;
    for (size_t y = 0, i = 0; y < (size_t)height; y++)
        for (size_t x = 0; x < (size_t)width; x++) {
            /* An even dither in place of rounding, so that dark gradients do not band. */
            float dither = lm_unit((uint32_t)x * 0xc13fa9a9u + (uint32_t)y * 0x91e10da5u);
            for (int k = 0; k < 3; k++, i++) {
                float v = clampf(values[i] * gain, 0, 1);
                if (format != LM_PNG_LINEAR)
                    v = v <= 0.0031308f ? 12.92f * v : 1.055f * powf(v, 1 / 2.4f) - 0.055f;
                bytes[i] = (uint8_t)mini((int)(v * 255 + dither), 255);
            }
        }
    bool written = format == LM_JPEG_SRGB
                       ? stbi_write_jpg_to_func(append, file, width, height, 3, bytes, JPEG_QUALITY)
                       : stbi_write_png_to_func(append, file, width, height, 3, bytes, 0);
    free(bytes);
    return written;
}

lm_status lm_encode(const vec3 *pixels, int32_t width, int32_t height, float gain, lm_format format,
                    lm_file *file) {
    const float *values = (const float *)pixels;
    bool written = format == LM_HDR ? write_hdr(pixels, width, height, gain, file)
                                    : write_bytes(values, width, height, gain, format, file);
    return written && !file->failed ? LM_OK : LM_NO_MEMORY;
}
