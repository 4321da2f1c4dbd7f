/* exitance.h: the light that leaves each texel, laid out so that a hit finds it in two reads. */
#pragma once
#include "texels.h"

/* Three floats without their signs and low bits, and its chart's tag; 0 if a hit needs more care.
 */
typedef struct {
    uint16_t radiance[3], tag;
} lm_glow;

/* The pixel at barycentric coordinates (u, v) of a triangle, and the tag that it must have. */
typedef struct {
    vec2 corner, along_u, along_v;
    int32_t first_pixel, tag; /* the tag is -1 unless it is a plain surface with texels */
} lm_mapping;

typedef struct {
    const lm_texels *texels;
    lm_mapping *mappings; /* one that is not plain, then one for each triangle */
    lm_glow *pixels;
    int32_t layer_count;
    lm_glow *layers; /* that many for each pixel; their tags are unused */
    float *taken;    /* by texel: what hotspots.h has taken, over what it has left */
} lm_exitance;

/* Fills in a zeroed exitance, all black. The texels must outlive it. Call lm_exitance_release
 * whatever the status. */
lm_status lm_exitance_build(const lm_texels *texels, int32_t layer_count, lm_exitance *exitance);
void lm_exitance_release(lm_exitance *exitance);

/* Sets the exitance of blocks [begin, end) from two terms that add up to their light.
 * The second may be nullptr. */
void lm_exitance_set(lm_exitance *exitance, const lm_term *first, const lm_term *second,
                     int32_t begin, int32_t end);

/* The same for the layers: from those of `direct`, and from `coarse` split as the `shares` of each
 * texel's cell say, unless it is nullptr. */
void lm_exitance_set_layers(lm_exitance *exitance, const lm_term *direct, const lm_term *coarse,
                            const int32_t *cells, const vec3 *shares, int32_t begin, int32_t end);

static inline float lm_widen(uint32_t half) {
    return (lm_float_bits){.bits = half << 15}.number;
}

static inline vec3 lm_glow_radiance(lm_glow glow) {
    return (vec3){lm_widen(glow.radiance[0]), lm_widen(glow.radiance[1]),
                  lm_widen(glow.radiance[2])};
}

static inline uint16_t lm_narrow(float value) {
    return (uint16_t)(((lm_float_bits){clampf(value, 0, 1e30f)}.bits + (1 << 14)) >> 15);
}

static inline lm_glow lm_glow_of(vec3 radiance, uint16_t tag) {
    return (lm_glow){{lm_narrow(radiance.x), lm_narrow(radiance.y), lm_narrow(radiance.z)}, tag};
}
