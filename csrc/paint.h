/* paint.h: colour times light plus emission, as one sRGB picture in the lightmap's layout. */
#pragma once
#include "texture.h"

/* The textures that a triangle may have. */
enum { LM_COLOR_COAT, LM_GLOW_COAT, LM_COATS };

typedef struct {
    vec3 rgb;
    float alpha;
} lm_rgba;

typedef struct {
    int32_t triangle_count;
    const vec2 *places;       /* triangles x 3: corners in the picture's pixels */
    const lm_rgba *tints;     /* triangles x 3: what multiplies the colour texture */
    const vec3 *glows;        /* triangles: what multiplies the emission texture */
    const vec2 *uvs;          /* triangles x LM_COATS x 3 */
    const int32_t *coats;     /* triangles x LM_COATS: a texture, or -1 for white */
    lm_texture *textures;     /* a pixel should span no more than LM_MOST_TAPS of their texels */
    const uint8_t *sharp;     /* textures: whether it is magnified without interpolation */
    const vec3 *light;        /* light_side x light_side */
    int32_t light_side, side; /* `side` is the picture's */
    int32_t channels;         /* 3, or 4 with alpha */
    int dithered;             /* against banding, at the cost of a larger file */
    uint8_t *pixels;          /* side x side x channels */
    int32_t *counts;          /* side x 2: each row's pixels on triangles, and those clipped */
} lm_painting;

/* The most samples of a texture along each side of a pixel. */
static constexpr int LM_MOST_TAPS = 8;

/* Writes rows [begin, end) of the pixels and counts. A pixel beside the triangles shows the nearest
 * point of them, and one further off its neighbour in the row. Any split gives the same bytes. */
lm_status lm_paint(const lm_painting *painting, int32_t begin, int32_t end);
