/* compose.h: from the list of texels to whole atlases. */
#pragma once
#include "texels.h"

/* Writes each texel's value to its pixel of a zeroed image, then pads the charts. A texel has
 * `stride` floats, of which the image takes the first `channels`. */
void lm_compose_image(const lm_texels *texels, const float *values, int stride, int channels,
                      float *image);

/* Writes for each texel the one whose light it shows: itself, unless it is on a card whose back is
 * brighter by `light`. Backs lie at the same place `pages` pages further on. */
void lm_compose_sides(const lm_texels *texels, const lm_term *light, int32_t pages, int32_t *shown);

/* Writes for each pixel the texel that it holds or is padded with, or -1. */
void lm_compose_sources(const lm_texels *texels, int32_t *sources);
