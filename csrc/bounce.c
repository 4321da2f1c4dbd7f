#include "bounce.h"

/* What one packet of gather rays brings. */
typedef struct {
    lm_vectors direct, bounced;
    float distance[LM_LANES];
    int32_t unusual[LM_LANES]; /* whether the ray has to be followed on its own */
} haul;

static inline void see_sky(const lm_sky *sky, const lm_packet *restrict packet, haul *restrict c) {
    vec3 seen[LM_LANES];
    int32_t pixels[LM_LANES] = {0}, width = sky->width, height = sky->height;
    for (int lane = 0; width * height > 1 && lane < LM_LANES; lane++)
        pixels[lane] = lm_sky_pixel(width, height, lm_packet_direction(packet, lane));
    for (int lane = 0; lane < LM_LANES; lane++)
        seen[lane] =
            sky->even[packet->rays.hit.geomID[lane] == RTC_INVALID_GEOMETRY_ID ? pixels[lane] : 0];
    for (int lane = 0; lane < LM_LANES; lane++) {
        bool escapes = packet->rays.hit.geomID[lane] == RTC_INVALID_GEOMETRY_ID;
        lm_set_lane(&c->direct, lane, scale(seen[lane], escapes ? 1.0f : 0.0f));
    }
}

/* The usual hit is on the front of a plain surface with texels. No branch depends on the hits, so
 * all lanes' reads are under way at once. */
static inline void look_up(const lm_exitance *exitance, bool reflects,
                           const lm_packet *restrict packet, haul *restrict c) {
    const struct RTCHit16 *hit = &packet->rays.hit;
    int32_t size = exitance->texels->size, rows[LM_LANES], tags[LM_LANES];
    vec2 places[LM_LANES];
    int32_t pixels[LM_LANES];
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
        lm_set_lane(&c->bounced, lane,
                    scale(lm_glow_radiance(glows[lane]), (usual & reflects) ? 1.0f : 0.0f));
        c->distance[lane] = packet->rays.ray.tfar[lane];
        c->unusual[lane] = !usual & (hit->geomID[lane] != RTC_INVALID_GEOMETRY_ID);
    }
}

static void follow(const lm_exitance *exitance, const lm_lights *lights,
                   const lm_gather_settings *settings, lm_block *block, const lm_packet *packet,
                   int lane, haul *c) {
    const lm_texels *tx = exitance->texels;
    lm_path path = lm_gather_follow(tx, lights, settings, block, packet, lane);
    if (path.texel >= 0)
        path.bounced =
            add(path.bounced,
                mul(path.weight, lm_glow_radiance(exitance->pixels[tx->texels[path.texel].pixel])));
    lm_set_lane(&c->direct, lane, path.direct);
    lm_set_lane(&c->bounced, lane, path.bounced);
    c->distance[lane] = path.distance;
}

/* The tally has each jump along both axes. A few rays that agree are no proof that all would. */
static inline lm_term finish(const lm_tally *tally, int lane, float share) {
    lm_term term = lm_tally_term(tally, lane, share);
    term.variance = term.variance / 2 + square(mean(term.light) * share * share);
    return term;
}

LM_VECTORISED void lm_bounce(const lm_exitance *exitance, const lm_lights *lights,
                             const lm_gather_settings *settings, const int32_t *rays,
                             const lm_term *coarse, int32_t begin, int32_t end, lm_term *found,
                             lm_term *bounced, float *open) {
    lm_packet packet = {0};
    lm_vectors above[LM_LONGEST_ROW][2];
    for (int32_t number = begin; number < end; number++) {
        lm_lattice lattice = lm_lattice_of(rays[number]);
        lm_block block;
        lm_tally direct = {0}, indirect = {0};
        int32_t unoccluded[LM_LANES] = {0};
        lm_block_load(&block, exitance->texels, number, settings->seed);
        int32_t wanted[LM_LANES] = {0};
        for (size_t lane = 0, i = (size_t)number * LM_LANES; lane < (size_t)block.count;
             lane++, i++)
            wanted[lane] =
                exitance->texels->texels[i].flags & LM_UNDER && largest(coarse[i].light) == 0 ? 0
                                                                                              : -1;
        for (int32_t i = 0; i < lattice.rays; i++) {
            haul c;
            lm_gather_aim(&block, &lattice, i, &packet);
            memcpy(packet.active, wanted, sizeof wanted);
            lm_trace_packet(exitance->texels->scene, &packet, 0);
            see_sky(&lights->sky, &packet, &c);
            look_up(exitance, settings->bounces > 0, &packet, &c);
            int32_t any = 0;
            for (int lane = 0; lane < LM_LANES; lane++)
                any |= c.unusual[lane];
            for (int lane = 0; any && lane < block.count; lane++)
                if (c.unusual[lane])
                    follow(exitance, lights, settings, &block, &packet, lane, &c);
            lm_tally_add(&direct, &c.direct, !i);
            lm_tally_add(&indirect, &c.bounced, !i);
            lm_tally_across(&direct, &above[i % lattice.row][0], i < lattice.row);
            lm_tally_across(&indirect, &above[i % lattice.row][1], i < lattice.row);
            for (int lane = 0; lane < LM_LANES; lane++)
                unoccluded[lane] += c.distance[lane] > settings->ao_distance;
        }
        for (int lane = 0; lane < block.count; lane++) {
            float share = wanted[lane] ? 1 / (float)lattice.rays : 0;
            size_t texel = (size_t)number * LM_LANES + lane;
            found[texel] = finish(&direct, lane, share);
            bounced[texel] = finish(&indirect, lane, share);
            open[texel] = (float)unoccluded[lane] * share;
        }
    }
}
