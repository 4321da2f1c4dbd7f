#include "exitance.h"

/* Only charts that share a pixel need to be told apart. */
static uint16_t tag_of(int32_t chart) {
    return (uint16_t)(1 + chart % UINT16_MAX);
}

lm_status lm_exitance_build(const lm_texels *tx, lm_exitance *exitance) {
    const lm_scene *scene = tx->scene;
    exitance->texels = tx;
    exitance->mappings = lm_alloc(scene->triangle_count + 1, sizeof(lm_mapping));
    exitance->pixels = lm_alloc((size_t)tx->page_count * tx->size * tx->size, sizeof(lm_glow));
    if (!exitance->mappings || !exitance->pixels)
        return LM_NO_MEMORY;
    exitance->mappings[0].tag = -1;
    for (int32_t t = 0; t < scene->triangle_count; t++) {
        const lm_patch *patch = lm_texels_patch(tx, t);
        const lm_material *material = lm_scene_material(scene, t);
        const vec2 *p = patch->corners;
        exitance->mappings[t + 1] = exitance->mappings[0];
        if (patch->chart >= 0 && !lm_material_glows(material) && !lm_material_sheer(material))
            exitance->mappings[t + 1] =
                (lm_mapping){p[0], sub2(p[1], p[0]), sub2(p[2], p[0]),
                             patch->page * tx->size * tx->size, tag_of(patch->chart)};
    }
    return LM_OK;
}

void lm_exitance_release(lm_exitance *exitance) {
    free(exitance->mappings);
    free(exitance->pixels);
}

static uint16_t narrow(float value) {
    return (uint16_t)(((lm_float_bits){clampf(value, 0, 1e30f)}.bits + (1 << 14)) >> 15);
}

void lm_exitance_set(lm_exitance *exitance, const lm_term *first, const lm_term *second,
                     int32_t begin, int32_t end) {
    const lm_texels *tx = exitance->texels;
    for (int32_t i = begin * LM_LANES; i < mini(end * LM_LANES, tx->count); i++) {
        const lm_texel *texel = &tx->texels[i];
        vec3 radiance = mul(lm_texel_albedo(texel), add(first[i].light, second[i].light));
        exitance->pixels[texel->pixel] = (lm_glow){
            {narrow(radiance.x), narrow(radiance.y), narrow(radiance.z)},
            texel->flags & LM_CUT ? 0 : tag_of(lm_texels_patch(tx, texel->triangle)->chart)};
    }
}
