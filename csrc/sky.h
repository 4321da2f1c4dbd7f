/* sky.h: a panorama, split in two. Gather rays that escape see its even part; shadow rays are
 * aimed at its peaks. Neither needs to know of the other. */
#pragma once
#include "common.h"

typedef struct {
    vec3 weight;  /* its radiance above the even part, over the density of picking it */
    float before; /* the summed probability of the peaks before it */
    int32_t x, y;
} lm_sky_peak;

typedef struct {
    int32_t width, height;
    vec3 *even;
    int32_t peak_count;
    lm_sky_peak *peaks; /* and one more, to end the last */
} lm_sky;

/* `radiance` is equirectangular: u = atan2(z, x) / 2 pi + 0.5, and +Y is the first row. One pixel
 * is a uniform sky. Call lm_sky_release whatever the status. */
lm_status lm_sky_build(const vec3 *radiance, int32_t width, int32_t height, lm_sky *sky);
void lm_sky_release(lm_sky *sky);

/* atan2(y, x) in half turns, to 1e-5, in a form that vectorises. */
static inline float lm_half_turns(float y, float x) {
    float a = fabsf(x), b = fabsf(y), t = minf(a, b) / maxf(maxf(a, b), 1e-30f), q = t * t;
    float angle =
        t *
        (0.9998660f + q * (-0.3302995f + q * (0.1801410f + q * (-0.0851330f + q * 0.0208351f)))) /
        LM_PI;
    angle = b > a ? 0.5f - angle : angle;
    return copysignf(x < 0 ? 1 - angle : angle, y);
}

/* The pixel that a unit direction points at. */
static inline int32_t lm_sky_pixel(int32_t width, int32_t height, vec3 d) {
    float u = lm_half_turns(d.z, d.x) / 2 + 0.5f,
          v = lm_half_turns(sqrtf(d.x * d.x + d.z * d.z), d.y);
    return mini((int)(clampf(v, 0, 1) * (float)height), height - 1) * width +
           mini((int)(clampf(u, 0, 1) * (float)width), width - 1);
}

static inline vec3 lm_sky_even(const lm_sky *sky, vec3 direction) {
    bool uniform = sky->width * sky->height == 1;
    return sky->even[uniform ? 0 : lm_sky_pixel(sky->width, sky->height, direction)];
}

/* Picks a direction among the peaks, of which there must be some, from a point of the unit square.
 * Returns their radiance there over its probability density. */
vec3 lm_sky_sample(const lm_sky *sky, float u, float v, vec3 *direction);
