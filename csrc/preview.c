#include "preview.h"

#include "sky.h"
#include "trace.h"

/* Surfaces that one ray may pass. */
static constexpr int MAX_LAYERS = 64;

static vec3 light_at(const lm_view *view, const lm_hit *hit) {
    const lm_patch *patch = view->pages ? lm_texels_patch(view->texels, hit->triangle) : nullptr;
    if (!patch || patch->chart < 0)
        return view->ambient;
    int32_t pixels[4];
    float weights[4];
    lm_bilinear(view->texels->size, patch->page % view->pages, lm_patch_place(patch, hit->at),
                pixels, weights);
    vec3 sum = splat(0);
    for (int k = 0; k < 4; k++)
        sum = madd(sum, view->lightmap[pixels[k]], weights[k]);
    return sum;
}

static vec3 look(const lm_scene *scene, const lm_view *view, vec3 origin, vec3 direction) {
    vec3 sum = splat(0), weight = splat(1);
    lm_hit hit = lm_trace(scene, origin, direction, INFINITY, 0);
    for (int layer = 0; hit.triangle >= 0; layer++) {
        if (layer == MAX_LAYERS || largest(weight) == 0)
            return sum;
        const lm_material *material = lm_scene_material(scene, hit.triangle);
        lm_surface surface = lm_scene_surface(scene, hit.triangle, hit.at);
        bool shown = hit.front || material->two_sided;
        if (shown) {
            vec3 radiance = lm_scene_emission(scene, hit.triangle, hit.at);
            if (view->glows)
                radiance = mul(radiance, view->glows[hit.triangle]);
            if (!material->unlit)
                radiance =
                    madd(radiance, mul(surface.color, light_at(view, &hit)), surface.diffuse);
            sum = add(sum, mul(weight, radiance));
            weight = mul(weight, surface.passes);
        }
        if (largest(surface.passes) > 0) {
            hit = lm_trace(scene, origin, direction, INFINITY, lm_past(&hit));
        } else if (!shown) {
            /* A viewer does not draw the back of a one-sided surface. */
            origin = lm_scene_origin(scene, hit.triangle, hit.at, 1);
            hit = lm_trace(scene, origin, direction, INFINITY, 0);
        }
    }
    vec3 sky = view->sky[lm_sky_pixel(view->sky_width, view->sky_height, direction)];
    return add(sum, mul(weight, sky));
}

void lm_preview(const lm_scene *scene, const lm_view *view, vec3 eye, const vec3 *directions,
                int32_t begin, int32_t end, vec3 *radiance) {
    for (int32_t i = begin; i < end; i++)
        radiance[i] = look(scene, view, eye, directions[i]);
}
