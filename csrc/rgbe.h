/* rgbe.h: the pixels of a Radiance file. stb_image reads a file that is cut off as black, which
 * would bake as a night sky; so this is done here. */
#pragma once
#include "common.h"

/* `data` is what follows the size line. Writes height x width pixels, decoded as three.js does.
 * Returns false if the data ends early or a run overshoots its row. */
bool lm_rgbe_decode(const uint8_t *data, size_t size, int32_t width, int32_t height, vec3 *pixels);
