#include "bounce.h"

/* What one packet of gather rays brings. */
typedef struct {
    lm_vectors direct, bounced;
    float distance[LM_LANES];
    int32_t unusual[LM_LANES]; /* whether the ray has to be followed on its own */
    int32_t pixels[LM_LANES];  /* that it reads, if `reads` is 1 rather than 0 */
    float reads[LM_LANES];
} haul;

/* The direct and the bounced light of a packet, or of one layer of it. */
typedef struct {
    lm_vectors light[2];
} pair;

/* Tallies of pairs. */
typedef struct {
    lm_tally tallies[2];
    pair *above; /* the lattice's latest row */
} pair_tally;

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
        c->reads[lane] = (usual & reflects) ? 1.0f : 0.0f;
        lm_set_lane(&c->bounced, lane, scale(lm_glow_radiance(glows[lane]), c->reads[lane]));
        c->distance[lane] = packet->rays.ray.tfar[lane];
        c->unusual[lane] = !usual & (hit->geomID[lane] != RTC_INVALID_GEOMETRY_ID);
    }
}

/* Splits what the usual rays bring. */
static inline void look_up_layers(const lm_exitance *exitance, int sky, const haul *restrict c,
                                  pair *restrict layers) {
    size_t count = exitance->layer_count;
    for (size_t k = 0; k < count; k++) {
        lm_glow glows[LM_LANES];
        for (int lane = 0; lane < LM_LANES; lane++)
            glows[lane] = exitance->layers[c->pixels[lane] * count + k];
        layers[k].light[0] = k == (size_t)sky ? c->direct : (lm_vectors){0};
        for (int lane = 0; lane < LM_LANES; lane++)
            lm_set_lane(&layers[k].light[1], lane,
                        scale(lm_glow_radiance(glows[lane]), c->reads[lane]));
    }
}

/* All that the blocks share, and the sums of the one at hand. */
typedef struct {
    const lm_exitance *exitance;
    const lm_lights *lights;
    const lm_gather_settings *settings;
    bool leans;
    lm_block block;
    bool together; /* whether its texels face one way */
    int32_t wanted[LM_LANES], unoccluded[LM_LANES];
    pair_tally total, layers[LM_MOST_LAYERS];
    lm_lean_tally lean;
} job;

static void follow(job *j, const lm_packet *packet, int lane, haul *c, pair *layers) {
    const lm_exitance *exitance = j->exitance;
    size_t count = exitance->layer_count;
    lm_split splits[2];
    lm_path path = lm_gather_follow(exitance->texels, j->lights, j->settings, &j->block, packet,
                                    lane, count ? memset(splits, 0, sizeof splits) : NULL);
    size_t pixel = path.texel < 0 ? 0 : exitance->texels->texels[path.texel].pixel;
    vec3 weight = path.texel < 0 ? splat(0) : path.weight;
    lm_set_lane(&c->direct, lane, path.direct);
    lm_set_lane(&c->bounced, lane,
                add(path.bounced, mul(weight, lm_glow_radiance(exitance->pixels[pixel]))));
    c->distance[lane] = path.distance;
    for (size_t k = 0; k < count; k++) {
        vec3 read = mul(weight, lm_glow_radiance(exitance->layers[pixel * count + k]));
        lm_set_lane(&layers[k].light[0], lane, splits[0].of[k]);
        lm_set_lane(&layers[k].light[1], lane, add(splits[1].of[k], read));
    }
}

static inline void tally(pair_tally *t, int which, const lm_vectors *light,
                         const lm_lattice *lattice, int32_t i) {
    lm_tally_add(&t->tallies[which], light, !i);
    lm_tally_across(&t->tallies[which], &t->above[i % lattice->row].light[which], i < lattice->row);
}

static inline void gather(job *j, const lm_lattice *lattice, int32_t i, lm_packet *packet) {
    const lm_exitance *exitance = j->exitance;
    haul c;
    pair layers[LM_MOST_LAYERS];
    lm_gather_aim(&j->block, lattice, i, packet);
    memcpy(packet->active, j->wanted, sizeof j->wanted);
    if (j->together)
        lm_trace_packet(exitance->texels->scene, packet, 0);
    else
        lm_trace_scattered(exitance->texels->scene, packet);
    see_sky(&j->lights->sky, packet, &c);
    look_up(exitance, j->settings->bounces > 0, packet, &c);
    look_up_layers(exitance, j->lights->layers.sky, &c, layers);
    int32_t any = 0;
    for (int lane = 0; lane < LM_LANES; lane++)
        any |= c.unusual[lane];
    for (int lane = 0; any && lane < j->block.count; lane++)
        if (c.unusual[lane])
            follow(j, packet, lane, &c, layers);
    tally(&j->total, 0, &c.direct, lattice, i);
    tally(&j->total, 1, &c.bounced, lattice, i);
    for (int k = 0; k < exitance->layer_count; k++)
        for (int which = 0; which < 2; which++)
            tally(&j->layers[k], which, &layers[k].light[which], lattice, i);
    for (int lane = 0; lane < LM_LANES; lane++)
        j->unoccluded[lane] += c.distance[lane] > j->settings->ao_distance;
    if (j->leans) {
        for (int lane = 0; lane < LM_LANES; lane++)
            lm_set_lane(&c.direct, lane, add(lm_lane(&c.direct, lane), lm_lane(&c.bounced, lane)));
        lm_lean_add(&j->lean, &j->block, packet, &c.direct);
    }
}

/* The tally has each jump along both axes. A few rays that agree are no proof that all would. */
static inline lm_term finish(const lm_tally *tally, int lane, float share) {
    lm_term term = lm_tally_term(tally, lane, share);
    term.variance = term.variance / 2 + square(mean(term.light) * share * share);
    return term;
}

/* The slants of all directions cancel. Taking off what those of a few rays leave over makes even
 * light lean no way at all. */
static inline void finish_leans(const lm_lean_tally *tally, int lane, float share, vec3 light,
                                lm_lean *leans) {
    for (int k = 0; k < 3; k++) {
        vec3 sum = madd(lm_lane(&tally->by_channel[k], lane), lm_lane(&tally->slants, lane),
                        -component(light, k));
        leans[k] = (lm_lean){scale(sum, share), component(light, k)};
    }
}

static inline void load(job *j, int32_t number, const lm_term *coarse) {
    const lm_texels *tx = j->exitance->texels;
    lm_block_load(&j->block, tx, number, j->settings->seed);
    vec3 normals = splat(0);
    for (int lane = 0; lane < LM_LANES; lane++)
        normals = add(normals, lm_lane(&j->block.normal, lane));
    j->together = length(normals) > 0.9f * LM_LANES;
    for (size_t lane = 0, i = (size_t)number * LM_LANES; lane < LM_LANES; lane++, i++) {
        bool idle = lane >= (size_t)j->block.count ||
                    (tx->texels[i].flags & LM_UNDER && largest(coarse[i].light) == 0);
        j->wanted[lane] = idle ? 0 : -1;
        j->unoccluded[lane] = 0;
    }
    memset(j->total.tallies, 0, sizeof j->total.tallies);
    for (int k = 0; k < j->exitance->layer_count; k++)
        memset(j->layers[k].tallies, 0, sizeof j->layers[k].tallies);
    if (j->leans)
        j->lean = (lm_lean_tally){0};
}

static inline void store(const job *j, int32_t number, int32_t rays, const lm_outputs *found,
                         const lm_outputs *bounced, float *open) {
    size_t count = j->exitance->layer_count;
    for (int lane = 0; lane < j->block.count; lane++) {
        float share = j->wanted[lane] ? 1 / (float)rays : 0;
        size_t i = (size_t)number * LM_LANES + lane;
        found->total[i] = finish(&j->total.tallies[0], lane, share);
        bounced->total[i] = finish(&j->total.tallies[1], lane, share);
        open[i] = (float)j->unoccluded[lane] * share;
        for (size_t k = 0; k < count; k++) {
            found->layers[i * count + k] = finish(&j->layers[k].tallies[0], lane, share);
            bounced->layers[i * count + k] = finish(&j->layers[k].tallies[1], lane, share);
        }
        if (j->leans)
            finish_leans(&j->lean, lane, share, add(found->total[i].light, bounced->total[i].light),
                         bounced->leans + 3 * i);
    }
}

LM_VECTORISED lm_status lm_bounce(const lm_exitance *exitance, const lm_lights *lights,
                                  const lm_gather_settings *settings, const int32_t *rays,
                                  const lm_term *coarse, int32_t begin, int32_t end,
                                  const lm_outputs *found, const lm_outputs *bounced, float *open) {
    pair *rows = malloc((size_t)(1 + exitance->layer_count) * LM_LONGEST_ROW * sizeof *rows);
    if (!rows)
        return LM_NO_MEMORY;
    job j = {exitance, lights, settings, bounced->leans != NULL, .total.above = rows};
    for (size_t k = 0; k < (size_t)exitance->layer_count; k++)
        j.layers[k].above = rows + (k + 1) * LM_LONGEST_ROW;
    lm_packet packet = {0};
    for (int32_t number = begin; number < end; number++) {
        lm_lattice lattice = lm_lattice_of(rays[number]);
        load(&j, number, coarse);
        for (int32_t i = 0; i < lattice.rays; i++)
            gather(&j, &lattice, i, &packet);
        store(&j, number, lattice.rays, found, bounced, open);
    }
    free(rows);
    return LM_OK;
}
