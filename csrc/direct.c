#include "direct.h"

/* Rays that look for the edge of a shadow in a block, at opposite points of the footprint and of
 * the lamp, so that their mean is the answer where they find none. */
static constexpr int SCOUTS = 4;
static const vec2 SCOUT_SPOTS[SCOUTS] = {
    {-0.375f, -0.125f}, {0.125f, -0.375f}, {0.375f, 0.125f}, {-0.125f, 0.375f}};
/* Picks made at once. */
static constexpr int BATCH = 32;
/* The sine of the angle to the triangle under which a ray starts from the bulge. */
static constexpr float GRAZING = 0.2f;

typedef struct {
    const lm_lights *lights;
    const lm_direct_settings *settings;
    const lm_outputs *out;
    lm_block block;
    float bulge[LM_LANES];
    lm_term sums[LM_LANES], layers[LM_MOST_LAYERS][LM_LANES];
    lm_vectors toward[3];
} job;

/* The samples of one lamp, or the picks. */
typedef struct {
    lm_tally light;
    lm_lean_tally lean;
} samples;

/* Where normals are smooth, light goes on past the point at which a flat triangle would shade
 * itself; so rays that graze the triangle start from the curved surface. */
static inline void aim(const job *j, lm_packet *packet, int lane, vec3 origin, vec3 direction,
                       float reach, bool active) {
    vec3 up = lm_lane(&j->block.face_normal, lane);
    float grazes = clampf(1 - dot(up, direction) / length(direction) / GRAZING, 0, 1);
    float lift = j->bulge[lane] * grazes;
    /* The bulge is that of the texel's centre. */
    origin = madd(origin, sub(lm_lane(&j->block.origin, lane), origin),
                  j->bulge[lane] > 0 && reach == INFINITY ? grazes : 0);
    lm_packet_set(packet, lane, madd(origin, up, lift),
                  madd(direction, up, -lift / maxf(reach, 1e-12f)), reach,
                  active & (lane < j->block.count));
}

static inline void begin_samples(const job *j, samples *s) {
    s->light = (lm_tally){};
    if (j->out->leans)
        s->lean = (lm_lean_tally){};
}

/* Traces the packet, leaves what passes of each lane's `light`, and adds that to the samples. */
static inline void add_passing(const job *j, lm_packet *packet, lm_vectors *restrict light,
                               lm_vectors *restrict passes, samples *s, bool first) {
    lm_shadow_packet(j->lights->scene, packet, passes);
    for (int lane = 0; lane < LM_LANES; lane++)
        lm_set_lane(light, lane, mul(lm_lane(light, lane), lm_lane(passes, lane)));
    lm_tally_add(&s->light, light, first);
    if (j->out->leans)
        lm_lean_add(&s->lean, &j->block, packet, light);
}

static inline void add_tally(lm_term *sums, const lm_tally *tally, int count, float noise) {
    for (int lane = 0; lane < LM_LANES; lane++) {
        lm_term term = lm_tally_term(tally, lane, 1 / (float)count);
        sums[lane].light = add(sums[lane].light, term.light);
        sums[lane].variance += noise * term.variance;
    }
}

static inline void add_samples(job *j, const samples *s, int count, float noise) {
    add_tally(j->sums, &s->light, count, noise);
    for (int k = 0; j->out->leans && k < 3; k++)
        for (int lane = 0; lane < LM_LANES; lane++)
            lm_set_lane(&j->toward[k], lane,
                        madd(lm_lane(&j->toward[k], lane), lm_lane(&s->lean.by_channel[k], lane),
                             1 / (float)count));
}

/* Aims sample i of n at a key lamp, and writes the light that it would bring. */
static inline void aim_at_lamp(const job *restrict j, lm_lamp lamp, int i, int n, bool scout,
                               lm_packet *restrict packet, lm_vectors *restrict light) {
    const lm_block *block = &j->block;
    vec2 spot = lamp.radius > 0 ? lm_plastic(i)
                                : (vec2){((float)i + 0.5f) / (float)n,
                                         fraction(lm_golden(i) + 0.5f / (float)n)};
    spot = scout ? SCOUT_SPOTS[i] : (vec2){spot.x - 0.5f, spot.y - 0.5f};
    float ring = scout ? 0.9f : (float)i / (float)n, width = scout ? 0 : 1 / (float)n;
    float turn = scout ? (float)i / SCOUTS : lm_golden(i);
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec2 disc = lm_disc_point(ring + width * block->shift_u[lane],
                                  fraction(block->shift_v[lane] + turn));
        vec3 origin = lm_block_point(block, lane, spot);
        lm_beam beam = lm_lamp_beam(&lamp, origin, lm_lane(&block->normal, lane), disc);
        lm_set_lane(light, lane, beam.light);
        aim(j, packet, lane, origin, beam.direction, beam.reach, largest(beam.light) > 0);
    }
}

/* Adds a key lamp's light from n samples. Scouts add nothing, and return false, if they differ. */
LM_VECTORISED static bool sample_lamp(job *j, const lm_lamp *lamp, int n, bool scout) {
    samples s;
    begin_samples(j, &s);
    float least = 1, most = 0;
    unsigned lit = 0, unlit = 0;
    for (int i = 0; i < n; i++) {
        lm_packet packet;
        lm_vectors light, passes;
        /* The same call thrice: knowing the kind of lamp lets each loop vectorise. */
        lm_lamp known = *lamp;
        if (known.sun) { // NOLINT(bugprone-branch-clone)
            aim_at_lamp(j, known, i, n, scout, &packet, &light);
        } else if (known.decay == 2 && known.falloff == LM_GLTF) {
            aim_at_lamp(j, known, i, n, scout, &packet, &light);
        } else {
            aim_at_lamp(j, known, i, n, scout, &packet, &light);
        }
        add_passing(j, &packet, &light, &passes, &s, !i);
        for (int lane = 0; scout && lane < j->block.count; lane++) {
            float through = mean(lm_lane(&passes, lane));
            lit |= (through > 0 ? 1u : 0u) << lane;
            unlit |= (packet.active[lane] ? 0u : 1u) << lane;
            least = minf(least, packet.active[lane] ? through : 1);
            most = maxf(most, through);
        }
        if (scout && (most - least > 0.02f || lit & unlit))
            return false;
    }
    /* A hard edge is smoothed, not noisy. In a soft one, successive samples lie on opposite
     * sides of the lamp, so their differences overstate the error. */
    float noise = !scout && lamp->radius > 0 ? 0.125f : 0;
    add_samples(j, &s, n, noise);
    if (j->out->layers)
        add_tally(j->layers[lamp->layer], &s.light, n, noise);
    return true;
}

LM_VECTORISED static void add_picks(job *j, int n, bool sky) {
    const lm_block *block = &j->block;
    int layers = j->out->layers ? j->lights->layers.count : 0;
    lm_tally parts[LM_MOST_LAYERS];
    memset(parts, 0, layers * sizeof *parts);
    samples s;
    begin_samples(j, &s);
    for (int first = 0; first < n; first += BATCH) {
        int count = mini(BATCH, n - first);
        lm_pick picks[LM_LANES][BATCH];
        for (int lane = 0; !sky && lane < LM_LANES; lane++)
            lm_tree_pick(
                &j->lights->tree, lm_lane(&block->origin, lane), lm_lane(&block->normal, lane),
                fraction(block->shift_u[lane] + lm_golden(first / BATCH)), count, picks[lane]);
        for (int i = first; i < first + count; i++) {
            lm_packet packet;
            lm_vectors light, passes;
            vec2 spot = lm_plastic(i);
            for (int lane = 0; lane < LM_LANES; lane++) {
                vec3 origin = lm_block_point(block, lane, (vec2){spot.x - 0.5f, spot.y - 0.5f});
                vec3 normal = lm_lane(&block->normal, lane);
                float u = ((float)i + block->shift_u[lane]) / (float)n;
                float v = fraction(block->shift_v[lane] + lm_golden(i));
                lm_beam beam =
                    sky ? lm_lights_sky_beam(j->lights, u, v, normal)
                        : lm_lights_beam(j->lights, &picks[lane][i - first], v, origin, normal,
                                         j->settings->ratio, j->settings->with_live);
                lm_set_lane(&light, lane, scale(beam.light, sky ? 1 : (float)count));
                aim(j, &packet, lane, origin, beam.direction, beam.reach, largest(beam.light) > 0);
            }
            add_passing(j, &packet, &light, &passes, &s, !i);
            for (int k = 0; k < layers; k++) {
                lm_vectors own;
                for (int lane = 0; lane < LM_LANES; lane++) {
                    vec3 share = sky ? splat(j->lights->layers.sky == k ? 1.0f : 0.0f)
                                     : lm_lights_share(j->lights, picks[lane][i - first].id, k);
                    lm_set_lane(&own, lane, mul(lm_lane(&light, lane), share));
                }
                lm_tally_add(&parts[k], &own, !i);
            }
        }
    }
    add_samples(j, &s, n, 0.5f);
    for (int k = 0; k < layers; k++)
        add_tally(j->layers[k], &parts[k], n, 0.5f);
}

static void load(job *j, const lm_texels *tx, int32_t number) {
    lm_block_load(&j->block, tx, number, j->settings->seed);
    for (int lane = 0; lane < LM_LANES; lane++) {
        const lm_texel *texel = &tx->texels[number * LM_LANES + mini(lane, j->block.count - 1)];
        j->bulge[lane] = texel->bulge;
    }
    memset(j->sums, 0, sizeof j->sums);
    memset(j->layers, 0, j->lights->layers.count * sizeof *j->layers);
    memset(j->toward, 0, sizeof j->toward);
}

static void store(const job *j, int32_t number) {
    const lm_outputs *out = j->out;
    size_t first = (size_t)number * LM_LANES, layers = j->lights->layers.count;
    memcpy(out->total + first, j->sums, j->block.count * sizeof *out->total);
    for (int lane = 0; out->layers && lane < j->block.count; lane++)
        for (size_t k = 0; k < layers; k++)
            out->layers[(first + lane) * layers + k] = j->layers[k][lane];
    for (int lane = 0; out->leans && lane < j->block.count; lane++)
        for (int k = 0; k < 3; k++)
            out->leans[3 * (first + lane) + k] =
                (lm_lean){lm_lane(&j->toward[k], lane), component(j->sums[lane].light, k)};
}

void lm_direct_lamps(const lm_texels *tx, const lm_lights *lights,
                     const lm_direct_settings *settings, int32_t rays, int32_t begin, int32_t end,
                     const lm_outputs *out) {
    job j = {.lights = lights, .settings = settings, .out = out};
    for (int32_t number = begin; number < end; number++) {
        load(&j, tx, number);
        for (const lm_lamp *lamp = lights->lamps; lamp < lights->lamps + lights->key_count; lamp++)
            if ((settings->with_live || !lamp->live) &&
                (rays <= SCOUTS || !sample_lamp(&j, lamp, SCOUTS, true)))
                sample_lamp(&j, lamp, rays, false);
        store(&j, number);
    }
}

void lm_direct_picks(const lm_texels *tx, const lm_lights *lights,
                     const lm_direct_settings *settings, const int32_t *picks, int32_t begin,
                     int32_t end, const lm_outputs *out) {
    job j = {.lights = lights, .settings = settings, .out = out};
    for (int32_t number = begin; number < end; number++) {
        if (!picks[number])
            continue;
        load(&j, tx, number);
        if (lights->tree.count)
            add_picks(&j, picks[number], false);
        if (lights->sky.peak_count)
            add_picks(&j, picks[number], true);
        store(&j, number);
    }
}
