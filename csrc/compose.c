#include "compose.h"

void lm_compose_image(const lm_texels *tx, const float *values, int stride, int channels,
                      float *image) {
    for (size_t i = 0; i < (size_t)tx->count; i++)
        for (int k = 0; k < channels; k++)
            image[(size_t)tx->texels[i].pixel * channels + k] = maxf(values[i * stride + k], 0);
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
