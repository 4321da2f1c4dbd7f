/* preview.h: the baked scene as a viewer would show it. */
#pragma once
#include "texels.h"

typedef struct {
    const lm_texels *texels;
    const vec3 *lightmap; /* `pages` whole atlases; may be nullptr with 0 pages */
    int32_t pages;
    vec3 ambient;      /* the light on surfaces that have no lightmap */
    const vec3 *glows; /* by triangle: a factor on its emission; may be nullptr */
    const vec3 *sky;   /* a panorama as in sky.h */
    int32_t sky_width, sky_height;
} lm_view;

/* Writes the radiance seen from `eye` along unit directions [begin, end).
 * `texels` may be nullptr. */
void lm_preview(const lm_scene *scene, const lm_view *view, vec3 eye, const vec3 *directions,
                int32_t begin, int32_t end, vec3 *radiance);
