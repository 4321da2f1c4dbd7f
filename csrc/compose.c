#include "compose.h"

/* The share of its own light that the dark side of a wall may gain from a texel inside the wall. A
 * little shade at the foot of the bright side shows far less than a leak does. */
static constexpr float SPILL = 0.5f;

void lm_compose_image(const lm_texels *tx, const float *values, int stride, int channels,
                      float *image) {
    for (size_t i = 0; i < (size_t)tx->count; i++) {
        const lm_texel *texel = &tx->texels[i];
        int32_t far = texel->far_side ? lm_texels_beside(tx, texel, texel->far_side & 7) : -1;
        for (int k = 0; k < channels; k++) {
            float value = values[i * stride + k];
            if (far >= 0)
                value = minf(value, values[(size_t)far * stride + k] *
                                        (1 + SPILL * square(32 / (float)(texel->far_side >> 3))));
            image[(size_t)texel->pixel * channels + k] = maxf(value, 0);
        }
    }
    for (const lm_fill *fill = tx->fills; fill < tx->fills + tx->fill_count; fill++)
        for (int k = 0; k < channels; k++)
            image[(size_t)fill->to * channels + k] = image[(size_t)fill->from * channels + k];
}

void lm_compose_sides(const lm_texels *tx, const lm_term *light, int32_t pages, int32_t *shown) {
    int32_t area = tx->size * tx->size;
    for (int32_t i = 0; i < tx->count; i++) {
        int32_t pixel = tx->texels[i].pixel;
        int32_t back =
            pixel / area + pages < tx->page_count ? tx->at_pixel[pixel + pages * area] : -1;
        shown[i] = back >= 0 && mean(light[back].light) > mean(light[i].light) ? back : i;
    }
}

void lm_compose_sources(const lm_texels *tx, int32_t *sources) {
    memcpy(sources, tx->at_pixel, (size_t)tx->page_count * tx->size * tx->size * sizeof *sources);
    for (const lm_fill *fill = tx->fills; fill < tx->fills + tx->fill_count; fill++)
        sources[fill->to] = sources[fill->from];
}
