#include "haul.h"

static inline void see_sky(const lm_sky *sky, const lm_packet *restrict packet,
                           lm_haul *restrict c) {
    vec3 seen[LM_LANES];
    int32_t pixels[LM_LANES] = {}, width = sky->width, height = sky->height;
    for (int lane = 0; width * height > 1 && lane < LM_LANES; lane++)
        pixels[lane] = lm_sky_pixel(width, height, lm_packet_direction(packet, lane));
    for (int lane = 0; lane < LM_LANES; lane++)
        seen[lane] =
            sky->even[packet->rays.hit.geomID[lane] == RTC_INVALID_GEOMETRY_ID ? pixels[lane] : 0];
    for (int lane = 0; lane < LM_LANES; lane++) {
        bool escapes = packet->rays.hit.geomID[lane] == RTC_INVALID_GEOMETRY_ID;
        lm_set_lane(&c->total.light[0], lane, scale(seen[lane], escapes ? 1.0f : 0.0f));
    }
}

/* The usual hit is on the front of a plain surface with texels. No branch depends on the hits, so
 * all lanes' reads are under way at once. `unusual` rays have to be followed on their own. */
static inline void look_up(const lm_exitance *exitance, bool reflects,
                           const lm_packet *restrict packet, lm_haul *restrict c,
                           int32_t *restrict unusual) {
    const struct RTCHit16 *hit = &packet->rays.hit;
    int32_t size = exitance->texels->size, rows[LM_LANES], tags[LM_LANES];
    vec2 places[LM_LANES];
    int32_t *pixels = c->pixels;
    lm_glow glows[LM_LANES];
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec3 normal = {hit->Ng_x[lane], hit->Ng_y[lane], hit->Ng_z[lane]};
        bool front = (hit->geomID[lane] != RTC_INVALID_GEOMETRY_ID) &
                     (dot(normal, lm_packet_direction(packet, lane)) < 0);
        rows[lane] = (int32_t)(hit->primID[lane] + 1) & -(int32_t)front;
    }
    for (int lane = 0; lane < LM_LANES; lane++) {
        const lm_mapping *m = &exitance->mappings[rows[lane]];
        float u = hit->u[lane], v = hit->v[lane];
        places[lane] = (vec2){m->corner.x + m->along_u.x * u + m->along_v.x * v,
                              m->corner.y + m->along_u.y * u + m->along_v.y * v};
        pixels[lane] = m->first_pixel;
        tags[lane] = m->tag;
    }
    for (int lane = 0; lane < LM_LANES; lane++)
        pixels[lane] += (int32_t)clampf(places[lane].y, 0, (float)(size - 1)) * size +
                        (int32_t)clampf(places[lane].x, 0, (float)(size - 1));
    for (int lane = 0; lane < LM_LANES; lane++)
        glows[lane] = exitance->pixels[pixels[lane]];
    for (int lane = 0; lane < LM_LANES; lane++) {
        bool usual = glows[lane].tag == tags[lane];
        float reads = (usual & reflects) ? 1.0f : 0.0f;
        lm_set_lane(&c->weight, lane, splat(reads));
        lm_set_lane(&c->total.light[1], lane, scale(lm_glow_radiance(glows[lane]), reads));
        c->distance[lane] = packet->rays.ray.tfar[lane];
        unusual[lane] = !usual & (hit->geomID[lane] != RTC_INVALID_GEOMETRY_ID);
    }
}

/* Splits what the usual rays bring. */
static inline void look_up_layers(const lm_exitance *exitance, int sky, lm_haul *restrict c) {
    lm_pair *layers = c->layers;
    size_t count = exitance->layer_count;
    for (size_t k = 0; k < count; k++) {
        lm_glow glows[LM_LANES];
        for (int lane = 0; lane < LM_LANES; lane++)
            glows[lane] = exitance->layers[c->pixels[lane] * count + k];
        layers[k].light[0] = k == (size_t)sky ? c->total.light[0] : (lm_vectors){};
        for (int lane = 0; lane < LM_LANES; lane++)
            lm_set_lane(&layers[k].light[1], lane,
                        scale(lm_glow_radiance(glows[lane]), c->weight.x[lane]));
    }
}

static void follow(const lm_exitance *exitance, const lm_path *path, const lm_split *splits,
                   int lane, lm_haul *c) {
    size_t count = exitance->layer_count;
    size_t pixel = path->texel < 0 ? 0 : exitance->texels->texels[path->texel].pixel;
    vec3 weight = path->texel < 0 ? splat(0) : path->weight;
    /* Shadow rays bring a hot spot's light to texels, but not to where this ray was reflected. */
    if (path->reflected && path->texel >= 0)
        weight = scale(weight, 1 + exitance->taken[path->texel]);
    vec3 read = mul(weight, lm_glow_radiance(exitance->pixels[pixel]));
    lm_set_lane(&c->total.light[0], lane, path->direct);
    lm_set_lane(&c->total.light[1], lane, add(path->bounced, read));
    lm_set_lane(&c->weight, lane, weight);
    c->pixels[lane] = (int32_t)pixel;
    c->distance[lane] = path->distance;
    for (size_t k = 0; k < count; k++) {
        read = mul(weight, lm_glow_radiance(exitance->layers[pixel * count + k]));
        lm_set_lane(&c->layers[k].light[0], lane, splits[0].of[k]);
        lm_set_lane(&c->layers[k].light[1], lane, add(splits[1].of[k], read));
    }
}

LM_VECTORISED void lm_haul_in(const lm_exitance *exitance, const lm_lights *lights,
                              const lm_gather_settings *settings, lm_block *block,
                              const lm_packet *packet, lm_haul *haul) {
    int32_t unusual[LM_LANES], any = 0;
    see_sky(&lights->sky, packet, haul);
    look_up(exitance, settings->bounces > 0, packet, haul, unusual);
    look_up_layers(exitance, lights->layers.sky, haul);
    for (int lane = 0; lane < LM_LANES; lane++)
        any |= unusual[lane];
    for (int lane = 0; any && lane < block->count; lane++)
        if (unusual[lane]) {
            lm_split splits[2];
            lm_path path = lm_gather_follow(exitance->texels, lights, settings, block, packet, lane,
                                            exitance->layer_count ? memset(splits, 0, sizeof splits)
                                                                  : nullptr);
            follow(exitance, &path, splits, lane, haul);
        }
}
