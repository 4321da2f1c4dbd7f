/* probe.h: the light that a baked scene sends to a point (radiosity mapping, Vegdahl 2000).
 *
 * It is gathered as for a texel: rays read the lightmap, and small emitters and the peaks of the
 * sky get shadow rays, so that they do not flicker as the point moves. */
#pragma once
#include "cube.h"
#include "exitance.h"
#include "lights.h"

/* A scene with its finished lightmap. All is borrowed. */
typedef struct {
    const lm_texels *texels;
    const lm_lights *lights;
    const lm_exitance *exitance; /* under the lightmap's light */
    const vec3 *lightmap;        /* `pages` whole atlases */
    int32_t pages;
    vec3 tints[LM_MOST_LAYERS]; /* by layer: the factor that the lightmap has on its sources */
} lm_baked;

static inline int32_t lm_baked_pixels(const lm_baked *baked) {
    return baked->pages * baked->texels->size * baked->texels->size;
}

/* The irradiance that a lamp gives a surface facing it, shadows included, and the way to it. */
vec3 lm_probe_lamp(const lm_baked *baked, const lm_lamp *lamp, vec3 point, vec3 *toward);

/* Writes the cube of radiance around a point, with the baked lamps in it if `lamps`. `depths`,
 * which may be nullptr, gets each pixel's distance to the first surface. */
void lm_probe_view(const lm_baked *baked, vec3 point, int side, bool lamps, vec3 *view,
                   float *depths);

/* Writes the nine spherical harmonics of the radiance around a point, baked lamps included. */
void lm_probe_harmonics(const lm_baked *baked, vec3 point, int side, vec3 *harmonics);

/* Irradiance / pi at a point for one unit normal, with all lamps, even those that stay live. */
vec3 lm_probe_light(const lm_baked *baked, vec3 point, int side, vec3 normal);
