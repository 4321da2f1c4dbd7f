#include "bounce.h"

#include "haul.h"

/* With about this many rays or fewer, a tally misses much of the noise. */
static constexpr float FEW_RAYS = 5.0f;

/* Tallies of pairs. */
typedef struct {
    lm_tally tallies[2];
    lm_pair *above; /* the lattice's latest row */
} pair_tally;

/* All that the blocks share, and the sums of the one at hand. */
typedef struct {
    const lm_exitance *exitance;
    const lm_lights *lights;
    const lm_gather_settings *settings;
    bool leans;
    lm_block block;
    bool together; /* see lm_gather_coheres */
    int32_t wanted[LM_LANES], unoccluded[LM_LANES];
    pair_tally total, layers[LM_MOST_LAYERS];
    lm_lean_tally lean;
} job;

static inline void tally(pair_tally *t, const lm_pair *pair, const lm_lattice *lattice, int32_t i) {
    for (int k = 0; k < 2; k++) {
        lm_tally_add(&t->tallies[k], &pair->light[k], !i);
        lm_tally_across(&t->tallies[k], &t->above[i % lattice->row].light[k], i < lattice->row);
    }
}

static inline void gather(job *j, const lm_lattice *lattice, int32_t i, lm_packet *packet) {
    const lm_exitance *exitance = j->exitance;
    lm_haul c;
    lm_gather_aim(&j->block, lattice, i, packet);
    memcpy(packet->active, j->wanted, sizeof j->wanted);
    if (j->together)
        lm_trace_packet(exitance->texels->scene, packet, 0);
    else
        lm_trace_scattered(exitance->texels->scene, packet);
    lm_haul_in(exitance, j->lights, j->settings, &j->block, packet, &c);
    tally(&j->total, &c.total, lattice, i);
    for (int k = 0; k < exitance->layer_count; k++)
        tally(&j->layers[k], &c.layers[k], lattice, i);
    for (int lane = 0; lane < LM_LANES; lane++)
        j->unoccluded[lane] += c.distance[lane] > j->settings->ao_distance;
    if (j->leans) {
        lm_vectors both;
        for (int lane = 0; lane < LM_LANES; lane++)
            lm_set_lane(&both, lane,
                        add(lm_lane(&c.total.light[0], lane), lm_lane(&c.total.light[1], lane)));
        lm_lean_add(&j->lean, &j->block, packet, &both);
    }
}

/* The tally has each jump along both axes. A few rays that agree are no proof that all would. */
static inline lm_term finish(const lm_tally *tally, int lane, float share) {
    lm_term term = lm_tally_term(tally, lane, share);
    term.variance = term.variance / 2 * (1 + square(FEW_RAYS * share)) +
                    square(mean(term.light) * share * share);
    return term;
}

/* The slants of all directions cancel. Taking off what those of a few rays leave over, times the
 * `expected` light, makes even light lean no way at all. The rays' own mean would bias it. */
static inline void finish_leans(const lm_lean_tally *tally, int lane, float share, vec3 light,
                                vec3 expected, lm_lean *leans) {
    for (int k = 0; k < 3; k++) {
        vec3 sum = madd(lm_lane(&tally->by_channel[k], lane), lm_lane(&tally->slants, lane),
                        -component(expected, k));
        leans[k] = (lm_lean){scale(sum, share), component(light, k)};
    }
}

static inline void load(job *j, int32_t number, int32_t rays, const lm_term *coarse) {
    const lm_texels *tx = j->exitance->texels;
    lm_block_load(&j->block, tx, number, j->settings->seed);
    j->together = lm_gather_coheres(tx->scene, &j->block, rays);
    for (size_t lane = 0, i = (size_t)number * LM_LANES; lane < LM_LANES; lane++, i++) {
        bool idle = lane >= (size_t)j->block.count || lm_gather_skips(tx, coarse, i);
        j->wanted[lane] = idle ? 0 : -1;
        j->unoccluded[lane] = 0;
    }
    memset(j->total.tallies, 0, sizeof j->total.tallies);
    for (int k = 0; k < j->exitance->layer_count; k++)
        memset(j->layers[k].tallies, 0, sizeof j->layers[k].tallies);
    if (j->leans)
        j->lean = (lm_lean_tally){};
}

static inline void store(const job *j, int32_t number, int32_t rays, const lm_term *coarse,
                         const lm_outputs *found, const lm_outputs *bounced, float *open) {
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
        if (bounced->leans)
            finish_leans(&j->lean, lane, share, add(found->total[i].light, bounced->total[i].light),
                         coarse[i].light, bounced->leans + 3 * i);
    }
}

LM_VECTORISED lm_status lm_bounce(const lm_exitance *exitance, const lm_lights *lights,
                                  const lm_gather_settings *settings, const int32_t *rays,
                                  const lm_term *coarse, int32_t begin, int32_t end,
                                  const lm_outputs *found, const lm_outputs *bounced, float *open) {
    lm_pair *rows = malloc((size_t)(1 + exitance->layer_count) * LM_LONGEST_ROW * sizeof *rows);
    if (!rows)
        return LM_NO_MEMORY;
    job j = {exitance, lights, settings, bounced->leans != nullptr, .total.above = rows};
    for (size_t k = 0; k < (size_t)exitance->layer_count; k++)
        j.layers[k].above = rows + (k + 1) * LM_LONGEST_ROW;
    lm_packet packet = {};
    for (int32_t number = begin; number < end; number++) {
        lm_lattice lattice = lm_lattice_of(rays[number]);
        load(&j, number, lattice.rays, coarse);
        for (int32_t i = 0; i < lattice.rays; i++)
            gather(&j, &lattice, i, &packet);
        store(&j, number, lattice.rays, coarse, found, bounced, open);
    }
    free(rows);
    return LM_OK;
}
