#include "direct.h"

#include "block.h"

/* Rays that look for the edge of a shadow in a block, at opposite points of the footprint and of
 * the lamp, so that their mean is the answer where they find none. */
#define SCOUTS 4
static const vec2 SCOUT_SPOTS[SCOUTS] = {
    {-0.375f, -0.125f}, {0.125f, -0.375f}, {0.375f, 0.125f}, {-0.125f, 0.375f}};
/* Picks made at once. */
#define BATCH 32
/* The sine of the angle to the triangle under which a ray starts from the bulge. */
#define GRAZING 0.2f

typedef struct {
    const lm_lights *lights;
    const lm_direct_settings *settings;
    lm_block block;
    lm_vectors across, down; /* the footprint's sides */
    float bulge[LM_LANES];
    lm_term sums[LM_LANES];
} job;

static inline vec3 footprint_point(const job *j, int lane, vec2 spot) {
    vec3 origin = madd(lm_lane(&j->block.origin, lane), lm_lane(&j->across, lane), spot.x);
    return madd(origin, lm_lane(&j->down, lane), spot.y);
}

/* Where normals are smooth, light goes on past the point at which a flat triangle would shade
 * itself; so rays that graze the triangle start from the curved surface. */
static inline void aim(const job *j, lm_packet *packet, int lane, vec3 origin, vec3 direction,
                       float reach, bool active) {
    if (j->bulge[lane] > 0) {
        vec3 up = lm_lane(&j->block.face_normal, lane);
        float lift =
            j->bulge[lane] * clampf(1 - dot(up, direction) / length(direction) / GRAZING, 0, 1);
        origin = madd(origin, up, lift);
        direction = madd(direction, up, -lift / maxf(reach, 1e-12f));
    }
    lm_packet_set(packet, lane, origin, direction, reach, active && lane < j->block.count);
}

/* Traces sample i of n of a key lamp. Writes the unshadowed shares, and what passes of them. */
static void trace_lamp(const job *j, const lm_lamp *lamp, int i, int n, bool scout, float *shares,
                       float passes[3][LM_LANES]) {
    const lm_block *block = &j->block;
    vec2 spot = scout ? SCOUT_SPOTS[i] : lm_plastic(i);
    if (!scout && lamp->radius == 0)
        spot = (vec2){((float)i + 0.5f) / (float)n, fraction(lm_golden(i) + 0.5f / (float)n)};
    if (!scout)
        spot = (vec2){spot.x - 0.5f, spot.y - 0.5f};
    lm_packet packet;
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec2 disc = {0, 0};
        if (lamp->radius > 0)
            disc = lm_disc_point(
                scout ? 0.9f : ((float)i + block->shift_u[lane]) / (float)n,
                fraction(block->shift_v[lane] + (scout ? (float)i / SCOUTS : lm_golden(i))));
        vec3 origin = footprint_point(j, lane, spot), direction;
        float reach;
        shares[lane] =
            lm_lamp_aim(lamp, origin, lm_lane(&block->normal, lane), disc, &direction, &reach);
        aim(j, &packet, lane, origin, direction, reach, shares[lane] > 0);
    }
    lm_shadow_packet(j->lights->scene, &packet, passes);
}

/* Adds a key lamp's light from n samples. Scouts add nothing, and return false, if they differ. */
static bool sample_lamp(job *j, const lm_lamp *lamp, int n, bool scout) {
    lm_tally tallies[LM_LANES] = {0};
    float least = 1, most = 0;
    unsigned lit = 0, unlit = 0;
    for (int i = 0; i < n; i++) {
        float shares[LM_LANES], passes[3][LM_LANES];
        trace_lamp(j, lamp, i, n, scout, shares, passes);
        for (int lane = 0; lane < j->block.count; lane++) {
            vec3 through = {passes[0][lane], passes[1][lane], passes[2][lane]};
            lm_tally_add(&tallies[lane], scale(mul(lamp->intensity, through), shares[lane]), !i);
            lit |= (mean(through) > 0 ? 1u : 0u) << lane;
            unlit |= (shares[lane] > 0 ? 0u : 1u) << lane;
            if (shares[lane] > 0) {
                least = minf(least, mean(through));
                most = maxf(most, mean(through));
            }
        }
        if (scout && (most - least > 0.02f || lit & unlit))
            return false;
    }
    for (int lane = 0; lane < j->block.count; lane++) {
        lm_term term = lm_tally_term(&tallies[lane], 1 / (float)n);
        j->sums[lane].light = add(j->sums[lane].light, term.light);
        /* A hard edge is smoothed, not noisy. In a soft one, successive samples lie on opposite
         * sides of the lamp, so their differences overstate the error. */
        if (!scout && lamp->radius > 0)
            j->sums[lane].variance += term.variance / 8;
    }
    return true;
}

static void add_sampled(job *j, bool sky) {
    const lm_block *block = &j->block;
    int n = j->settings->picks;
    lm_tally tallies[LM_LANES] = {0};
    for (int first = 0; first < n; first += BATCH) {
        int count = mini(BATCH, n - first);
        lm_pick picks[LM_LANES][BATCH];
        for (int lane = 0; !sky && lane < LM_LANES; lane++)
            lm_tree_pick(
                &j->lights->tree, lm_lane(&block->origin, lane), lm_lane(&block->normal, lane),
                fraction(block->shift_u[lane] + lm_golden(first / BATCH)), count, picks[lane]);
        for (int i = first; i < first + count; i++) {
            lm_packet packet;
            vec3 light[LM_LANES];
            vec2 spot = lm_plastic(i);
            for (int lane = 0; lane < LM_LANES; lane++) {
                vec3 origin = footprint_point(j, lane, (vec2){spot.x - 0.5f, spot.y - 0.5f});
                vec3 normal = lm_lane(&block->normal, lane);
                float u = ((float)i + block->shift_u[lane]) / (float)n;
                float v = fraction(block->shift_v[lane] + lm_golden(i));
                lm_beam beam =
                    sky ? lm_lights_sky_beam(j->lights, u, v, normal)
                        : lm_lights_beam(j->lights, &picks[lane][i - first], v, origin, normal,
                                         j->settings->ratio, j->settings->with_live);
                light[lane] = scale(beam.light, sky ? 1 : (float)count);
                aim(j, &packet, lane, origin, beam.direction, beam.reach, largest(beam.light) > 0);
            }
            float passes[3][LM_LANES];
            lm_shadow_packet(j->lights->scene, &packet, passes);
            for (int lane = 0; lane < LM_LANES; lane++) {
                vec3 through = {passes[0][lane], passes[1][lane], passes[2][lane]};
                lm_tally_add(&tallies[lane], mul(light[lane], through), !i);
            }
        }
    }
    for (int lane = 0; lane < LM_LANES; lane++) {
        lm_term term = lm_tally_term(&tallies[lane], 1 / (float)n);
        j->sums[lane].light = add(j->sums[lane].light, term.light);
        j->sums[lane].variance += term.variance / 2;
    }
}

static void load(job *j, const lm_texels *tx, int32_t number) {
    lm_block_load(&j->block, tx, number, j->settings->seed);
    int32_t triangle = -1;
    vec3 axes[2] = {{0}};
    for (int lane = 0; lane < LM_LANES; lane++) {
        const lm_texel *texel = &tx->texels[number * LM_LANES + mini(lane, j->block.count - 1)];
        if (texel->triangle != triangle)
            lm_texels_axes(tx, triangle = texel->triangle, axes);
        lm_set_lane(&j->across, lane, scale(axes[0], (float)texel->footprint[0] / 255));
        lm_set_lane(&j->down, lane, scale(axes[1], (float)texel->footprint[1] / 255));
        j->bulge[lane] = texel->bulge;
        j->sums[lane] = (lm_term){{0, 0, 0}, 0};
    }
}

void lm_direct(const lm_texels *tx, const lm_lights *lights, const lm_direct_settings *settings,
               int32_t begin, int32_t end, lm_term *term) {
    job j = {.lights = lights, .settings = settings};
    for (int32_t number = begin; number < end; number++) {
        load(&j, tx, number);
        for (const lm_lamp *lamp = lights->lamps; lamp < lights->lamps + lights->key_count; lamp++)
            if ((settings->with_live || !lamp->live) && !sample_lamp(&j, lamp, SCOUTS, true))
                sample_lamp(&j, lamp, settings->rays, false);
        if (lights->tree.count)
            add_sampled(&j, false);
        if (lights->sky.peak_count)
            add_sampled(&j, true);
        memcpy(term + (size_t)number * LM_LANES, j.sums, j.block.count * sizeof *term);
    }
}
