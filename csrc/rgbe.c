#include "rgbe.h"

/* Unpacks one channel of a row into every fourth byte; returns where it ends, or nullptr. */
static const uint8_t *unpack(const uint8_t *data, const uint8_t *end, int32_t width, uint8_t *to) {
    for (size_t x = 0; x < (size_t)width;) {
        if (end - data < 2)
            return nullptr;
        bool repeats = *data > 128;
        int count = repeats ? *data - 128 : *data, used = repeats ? 1 : count;
        if (count == 0 || x + count > (size_t)width || end - data <= used)
            return nullptr;
        for (int i = 0; i < count; i++)
            to[4 * x++] = data[repeats ? 1 : 1 + i];
        data += 1 + used;
    }
    return data;
}

bool lm_rgbe_decode(const uint8_t *data, size_t size, int32_t width, int32_t height, vec3 *pixels) {
    const uint8_t *end = data + size;
    float steps[256] = {};
    for (int exponent = 1; exponent < 256; exponent++)
        steps[exponent] = ldexpf(1.0f / 255, exponent - 128);
    for (vec3 *row = pixels; row < pixels + (size_t)width * height; row += width) {
        /* The row's own floats hold its bytes until they are expanded, from the far end. */
        uint8_t *bytes = (uint8_t *)row;
        if (end - data >= 4 && data[0] == 2 && data[1] == 2 && (data[2] << 8 | data[3]) == width) {
            data += 4;
            for (int channel = 0; data && channel < 4; channel++)
                data = unpack(data, end, width, bytes + channel);
            if (!data)
                return false;
        } else if (end - data >= 4 * (ptrdiff_t)width) {
            memcpy(bytes, data, 4 * (size_t)width);
            data += 4 * (size_t)width;
        } else {
            return false;
        }
        for (ptrdiff_t x = width - 1; x >= 0; x--) {
            const uint8_t *p = bytes + 4 * x;
            row[x] = scale((vec3){p[0], p[1], p[2]}, steps[p[3]]);
        }
    }
    return true;
}
