#include "exitance.h"

/* Only charts that share a pixel need to be told apart. */
static uint16_t tag_of(int32_t chart) {
    return (uint16_t)(1 + chart % UINT16_MAX);
}

lm_status lm_exitance_build(const lm_texels *tx, int32_t layer_count, lm_exitance *exitance) {
    const lm_scene *scene = tx->scene;
    exitance->texels = tx;
    exitance->mappings = lm_alloc(scene->triangle_count + 1, sizeof(lm_mapping));
    size_t pixels = (size_t)tx->page_count * tx->size * tx->size;
    exitance->pixels = lm_alloc(pixels, sizeof(lm_glow));
    exitance->layer_count = layer_count;
    exitance->layers = lm_alloc(pixels * layer_count, sizeof(lm_glow));
    exitance->taken = lm_alloc(tx->count, sizeof(float));
    if (!exitance->mappings || !exitance->pixels || !exitance->layers || !exitance->taken)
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
    free(exitance->layers);
    free(exitance->taken);
}

static lm_glow glow_of(const lm_texel *texel, vec3 light, uint16_t tag) {
    return lm_glow_of(mul(lm_texel_albedo(texel), light), tag);
}

void lm_exitance_set(lm_exitance *exitance, const lm_term *first, const lm_term *second,
                     int32_t begin, int32_t end) {
    const lm_texels *tx = exitance->texels;
    for (int32_t i = begin * LM_LANES; i < mini(end * LM_LANES, tx->count); i++) {
        const lm_texel *texel = &tx->texels[i];
        uint16_t tag =
            texel->flags & LM_CUT ? 0 : tag_of(lm_texels_patch(tx, texel->triangle)->chart);
        exitance->pixels[texel->pixel] =
            glow_of(texel, second ? add(first[i].light, second[i].light) : first[i].light, tag);
    }
}

void lm_exitance_set_layers(lm_exitance *exitance, const lm_term *direct, const lm_term *coarse,
                            const int32_t *cells, const vec3 *shares, int32_t begin, int32_t end) {
    const lm_texels *tx = exitance->texels;
    size_t count = exitance->layer_count;
    for (int32_t i = begin * LM_LANES; i < mini(end * LM_LANES, tx->count); i++)
        for (size_t k = 0; k < count; k++) {
            vec3 light = direct[i * count + k].light;
            if (coarse)
                light = add(light, mul(coarse[i].light, shares[cells[i] * count + k]));
            exitance->layers[tx->texels[i].pixel * count + k] = glow_of(&tx->texels[i], light, 0);
        }
}
