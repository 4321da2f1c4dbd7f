/* directional.h: radiosity normal maps (McTaggart 2004), from the leans that tracing notes.
 *
 * A slope is a lean divided by its light: a normal that is tilted by t gets 1 + dot(t, slope) times
 * the flat light. Kernels run over ranges of texels unless they say otherwise. */
#pragma once
#include "lean.h"
#include "tangents.h"

/* Added to slopes, so that they are stitched as light is: by ratios, and above zero. */
static constexpr float LM_SLOPE_BIAS = 16.0f;

/* Writes each texel's frame, square to its normal, from those of the triangles' `corners`. One
 * without gets the axes of the atlas. */
void lm_texel_frames(const lm_texels *texels, const lm_frame *corners, int32_t begin, int32_t end,
                     lm_frame *frames);

typedef struct {
    const vec2 *uvs;        /* three a triangle */
    const int32_t *numbers; /* a triangle: its normal map, or -1 */
    const lm_texture *maps;
    const float *scales; /* a map: glTF's factor for red and green */
} lm_bumps;

/* Writes the weights that a shader gives the three maps, averaged over each texel. */
void lm_bump_weights(const lm_texels *texels, const lm_bumps *bumps, int32_t begin, int32_t end,
                     vec3 *weights);

/* One colour channel of all the light, and of its two parts. */
typedef struct {
    const lm_lean *shadowed, *gathered; /* a texel */
    const float *shadowed_light;        /* a texel, four floats apart */
    const float *total;                 /* a pixel of the first `pages`, three floats apart */
    int32_t pages;
    float gain;           /* what `shadowed_light` counts for in `total` */
    const int32_t *shown; /* as from lm_compose_sides, or nullptr */
} lm_leaning;

/* Writes each texel's slope, plus LM_SLOPE_BIAS. */
void lm_slopes(const lm_texels *texels, const lm_leaning *light, int32_t begin, int32_t end,
               vec3 *slopes);

/* For pixels [begin, end) of `count`: writes three images of factors, whose mean is 1, that turn
 * the lightmap into the three maps. `slopes` has an image for each channel, and `sources` each
 * pixel's place in `frames`, or -1. */
void lm_directional_shares(const vec3 *const *slopes, const int32_t *sources,
                           const lm_frame *frames, int32_t count, int32_t begin, int32_t end,
                           vec3 *shares);
