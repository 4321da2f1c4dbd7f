#include "hotspots.h"

#include "raster.h"

/* Points of a pixel that tell how much of it a triangle covers. */
static constexpr int SAMPLES = 16;

/* Of the whole light for k = 0, else of layer k - 1. */
static float level(const lm_exitance *e, const lm_texel *texel, int k) {
    size_t pixel = texel->pixel;
    return mean(lm_glow_radiance(k ? e->layers[pixel * e->layer_count + k - 1] : e->pixels[pixel]));
}

void lm_hotspots_survey(const lm_exitance *exitance, int32_t step, float *levels) {
    const lm_texels *tx = exitance->texels;
    for (int32_t i = 0; i < tx->count; i += step)
        for (int k = 0; k <= exitance->layer_count; k++)
            *levels++ = level(exitance, &tx->texels[i], k);
}

/* The factor by which a texel is too bright. */
static float heat(const lm_exitance *e, const lm_texel *texel, const float *ceilings) {
    float most = 0;
    for (int k = 0; k <= e->layer_count; k++)
        most = maxf(level(e, texel, k) / ceilings[k], most);
    return minf(most, 1e6f);
}

/* Only of a texel that is all there and all in the open is it known how much rays would find. */
static bool is_hot(const lm_exitance *e, const lm_texel *texel, const float *ceilings) {
    const lm_material *material = lm_scene_material(e->texels->scene, texel->triangle);
    return heat(e, texel, ceilings) > 1 && !(texel->flags & (LM_CUT | LM_UNCOVERED)) &&
           material->alpha_mode == LM_OPAQUE && !lm_material_sheer(material);
}

/* Adds the area in the world that a triangle has in each hot texel. */
static void measure(const lm_exitance *e, int32_t triangle, const float *ceilings, float *areas) {
    const lm_texels *tx = e->texels;
    const lm_patch *patch = lm_texels_patch(tx, triangle);
    const vec2 *p = patch->corners;
    float pixels = fabsf(cross2(sub2(p[1], p[0]), sub2(p[2], p[0]))) / 2;
    float each = lm_scene_area(tx->scene, triangle) / maxf(pixels, 1e-3f) / SAMPLES;
    lm_span rows = lm_rows(p, 0.5f, tx->size);
    for (int y = rows.first; y <= rows.last; y++) {
        lm_span span = lm_columns(p, y, 0.5f, tx->size);
        for (int x = span.first; x <= span.last; x++) {
            int32_t i = tx->at_pixel[(patch->page * tx->size + y) * tx->size + x];
            if (i < 0 || !is_hot(e, &tx->texels[i], ceilings) ||
                lm_texels_patch(tx, tx->texels[i].triangle)->chart != patch->chart)
                continue;
            for (int k = 0; k < SAMPLES; k++) {
                vec2 point = {(float)x + ((float)k + 0.5f) / SAMPLES,
                              (float)y + ((float)(k * 7 % SAMPLES) + 0.5f) / SAMPLES};
                areas[i] += lm_inside(lm_barycentric(p, point), 0) ? each : 0;
            }
        }
    }
}

/* Gives hot texels their areas, and returns how many have any; -1 without memory. */
static int32_t find(const lm_exitance *e, const float *ceilings, float *areas) {
    const lm_texels *tx = e->texels;
    bool *hot_charts = lm_alloc(tx->coverage.chart_count, sizeof *hot_charts);
    if (!hot_charts)
        return -1;
    for (const lm_texel *texel = tx->texels; texel < tx->texels + tx->count; texel++)
        if (is_hot(e, texel, ceilings))
            hot_charts[lm_texels_patch(tx, texel->triangle)->chart] = true;
    for (int32_t t = 0; t < tx->scene->triangle_count; t++)
        if (lm_texels_patch(tx, t)->chart >= 0 && hot_charts[lm_texels_patch(tx, t)->chart])
            measure(e, t, ceilings, areas);
    free(hot_charts);
    int32_t count = 0;
    for (int32_t i = 0; i < tx->count; i++)
        count += areas[i] > 0;
    return count;
}

/* Scales a glow, and returns what it has lost. */
static vec3 dim(lm_glow *glow, float kept) {
    vec3 before = lm_glow_radiance(*glow);
    *glow = lm_glow_of(scale(before, kept), glow->tag);
    return sub(before, lm_glow_radiance(*glow));
}

static void add_patch(lm_exitance *e, int32_t i, float area, const float *ceilings,
                      lm_lights *lights) {
    const lm_texel *texel = &e->texels->texels[i];
    size_t layers = e->layer_count, number = lights->lamp_count++;
    vec3 whole = upper(lm_glow_radiance(e->pixels[texel->pixel]), splat(1e-30f));
    float kept = 1 / heat(e, texel, ceilings);
    for (size_t k = 0; k < layers; k++) {
        lm_glow *glow = &e->layers[texel->pixel * layers + k];
        vec3 part = lm_glow_radiance(*glow);
        lights->shares[number * layers + k] =
            (vec3){part.x / whole.x, part.y / whole.y, part.z / whole.z};
        dim(glow, kept);
    }
    lights->lamps[number] = (lm_lamp){.position = texel->origin,
                                      .direction = lights->scene->faces[texel->triangle].normal,
                                      .intensity = scale(dim(&e->pixels[texel->pixel], kept), area),
                                      .radius = sqrtf(area / LM_PI),
                                      .falloff = LM_PATCH};
    e->taken[i] = 1 / kept - 1;
}

lm_status lm_hotspots_take(lm_exitance *exitance, const float *ceilings, lm_lights *lights) {
    const lm_texels *tx = exitance->texels;
    float *areas = lm_alloc(tx->count, sizeof *areas);
    int32_t count = areas ? find(exitance, ceilings, areas) : -1;
    lights->scene = tx->scene;
    lights->layers.count = exitance->layer_count;
    lights->lamps = lm_alloc(maxi(count, 0), sizeof *lights->lamps);
    lights->shares = lm_alloc(maxi(count, 0), exitance->layer_count * sizeof *lights->shares);
    bool ready = count >= 0 && lights->lamps && lights->shares;
    for (int32_t i = 0; ready && i < tx->count; i++)
        if (areas[i] > 0)
            add_patch(exitance, i, areas[i], ceilings, lights);
    free(areas);
    return ready ? lm_lights_plant(lights, false) : LM_NO_MEMORY;
}
