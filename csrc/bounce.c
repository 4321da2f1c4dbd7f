#include "bounce.h"

void lm_bounce_exitance(const lm_texels *tx, const lm_term *first, const lm_term *second,
                        int32_t begin, int32_t end, lm_exitance *exitance) {
    for (int32_t i = begin * LM_LANES; i < mini(end * LM_LANES, tx->count); i++) {
        const lm_texel *texel = &tx->texels[i];
        exitance[i] =
            (lm_exitance){mul(lm_texel_albedo(texel), add(first[i].light, second[i].light)),
                          texel->flags & LM_CUT ? -1 : lm_texels_patch(tx, texel->triangle)->chart};
    }
}

/* The exitance at the usual hit, on the front of a plain surface with texels; else NULL. */
static inline const lm_exitance *look_up(const lm_texels *tx, const lm_exitance *exitance,
                                         const lm_packet *packet, int lane) {
    const struct RTCHit16 *hit = &packet->rays.hit;
    int32_t triangle = (int32_t)hit->primID[lane];
    const lm_patch *patch = lm_texels_patch(tx, triangle);
    const lm_material *material = lm_scene_material(tx->scene, triangle);
    vec3 normal = {hit->Ng_x[lane], hit->Ng_y[lane], hit->Ng_z[lane]};
    if (patch->chart < 0 || dot(normal, lm_packet_direction(packet, lane)) >= 0 ||
        lm_material_glows(material) || lm_material_sheer(material))
        return NULL;
    int32_t texel = lm_texels_under(tx, patch, (vec2){hit->u[lane], hit->v[lane]});
    return texel >= 0 && exitance[texel].chart == patch->chart ? &exitance[texel] : NULL;
}

void lm_bounce(const lm_texels *tx, const lm_lights *lights, const lm_exitance *exitance,
               const lm_gather_settings *settings, int32_t begin, int32_t end, lm_term *found,
               lm_term *bounced, float *open) {
    lm_spiral spiral = lm_spiral_of(settings->rays);
    for (int32_t number = begin; number < end; number++) {
        lm_block block;
        lm_packet packet;
        lm_tally direct[LM_LANES] = {0}, indirect[LM_LANES] = {0};
        int32_t unoccluded[LM_LANES] = {0};
        lm_block_load(&block, tx, number, settings->seed);
        for (int32_t i = 0; i < settings->rays; i++) {
            lm_gather_aim(&block, &spiral, i, &packet);
            lm_trace_packet(tx->scene, &packet, 0);
            for (int lane = 0; lane < block.count; lane++) {
                lm_path path = {.distance = packet.rays.ray.tfar[lane]};
                const lm_exitance *quick;
                if (packet.rays.hit.geomID[lane] == RTC_INVALID_GEOMETRY_ID) {
                    path.direct = lm_sky_even(&lights->sky, lm_packet_direction(&packet, lane));
                } else if (settings->bounces && (quick = look_up(tx, exitance, &packet, lane))) {
                    path.bounced = quick->radiance;
                } else {
                    path = lm_gather_follow(tx, lights, settings, &block, &packet, lane);
                    if (path.texel >= 0)
                        path.bounced =
                            add(path.bounced, mul(path.weight, exitance[path.texel].radiance));
                }
                lm_tally_add(&direct[lane], path.direct, !i);
                lm_tally_add(&indirect[lane], path.bounced, !i);
                unoccluded[lane] += path.distance > settings->ao_distance;
            }
        }
        float share = 1 / (float)settings->rays;
        for (int lane = 0; lane < block.count; lane++) {
            size_t texel = (size_t)number * LM_LANES + lane;
            found[texel] = lm_tally_term(&direct[lane], share);
            bounced[texel] = lm_tally_term(&indirect[lane], share);
            open[texel] = (float)unoccluded[lane] * share;
        }
    }
}
