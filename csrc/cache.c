#include "cache.h"

#include "budget.h"
#include "haul.h"

/* A cell's normals stay this close to its first texel's. */
static constexpr float CELL_COSINE = 0.8f;
static constexpr int WEIGHT_ONE = 1023;
/* Rays from one member before the next takes over. */
static constexpr int RAYS_EACH = 4;
static constexpr int SWEEPS = 4;
/* The shares of a full cell's surface from which one gets all sweeps, and two. */
static constexpr float LARGE_CELL = 0.3f;
static constexpr float SMALL_CELL = 0.08f;
/* In texels: how far away the sky counts as being. */
static constexpr float FARTHEST = 1000.0f;

/* Light fades quickly along a narrow gap between texels, so a cell is no wider than that. */
static int32_t largest_cell(const lm_texel *texel, int32_t size) {
    return texel->flags & LM_UNDER ? size : mini(texel->headroom * texel->headroom / 64, size);
}

/* Grows a cell from a free texel, and lists its members from `first` on. */
static lm_cell grow(lm_cache *cache, const lm_link *links, int32_t seed, int32_t first,
                    int32_t size) {
    const lm_texel *texels = cache->texels->texels;
    int32_t *members = cache->members + first, count = 1, most = largest_cell(&texels[seed], size);
    int32_t usage = 0;
    members[0] = seed;
    cache->cells[seed] = 0;
    for (int32_t i = 0; i < count; i++) {
        usage += texels[members[i]].usage;
        for (int k = 0; k < 4 && count < most; k++) {
            int32_t next = lm_link_texel(links[4 * (size_t)members[i] + k]);
            if (cache->cells[next] < 0 && !((texels[next].flags ^ texels[seed].flags) & LM_UNDER) &&
                largest_cell(&texels[next], size) > count &&
                dot(texels[next].normal, texels[seed].normal) > CELL_COSINE) {
                cache->cells[next] = 0;
                members[count++] = next;
            }
        }
    }
    float share = (float)usage / 255 / (float)size;
    return (lm_cell){first, count, share > LARGE_CELL ? SWEEPS : share > SMALL_CELL ? 2 : 1};
}

static int32_t block_sweeps(const lm_cache *cache, int32_t block) {
    return cache->list[(size_t)block * LM_LANES].sweeps;
}

static int32_t block_rays(const lm_cache *cache, int32_t block) {
    return (cache->rays * block_sweeps(cache, block) + SWEEPS - 1) / SWEEPS;
}

static lm_record *records_of(const lm_cache *cache, int32_t cell) {
    int32_t block = cell / LM_LANES;
    return cache->records + cache->starts[block] +
           (size_t)(cell % LM_LANES) * block_rays(cache, block);
}

static lm_status number_cells(lm_cache *cache, const lm_cell *grown) {
    int32_t blocks = (cache->count + LM_LANES - 1) / LM_LANES, number = 0;
    cache->list = lm_alloc(cache->count, sizeof *cache->list);
    cache->starts = lm_alloc(blocks + 1, sizeof *cache->starts);
    if (!cache->list || !cache->starts)
        return LM_NO_MEMORY;
    for (int32_t sweeps = SWEEPS; sweeps; sweeps /= 2)
        for (const lm_cell *cell = grown; cell < grown + cache->count; cell++) {
            if (cell->sweeps != sweeps)
                continue;
            for (int32_t i = cell->first; i < cell->first + cell->count; i++)
                cache->cells[cache->members[i]] = number;
            cache->list[number++] = *cell;
        }
    for (int32_t block = 0; block < blocks; block++)
        cache->starts[block + 1] =
            cache->starts[block] + (size_t)LM_LANES * block_rays(cache, block);
    cache->records = lm_alloc(cache->starts[blocks], sizeof *cache->records);
    return cache->records ? LM_OK : LM_NO_MEMORY;
}

lm_status lm_cache_build(const lm_texels *tx, const lm_link *links, int32_t size, int32_t rays,
                         lm_cache *cache) {
    cache->texels = tx;
    cache->rays = rays;
    cache->cells = lm_alloc(tx->count, sizeof(int32_t));
    cache->members = lm_alloc(tx->count, sizeof(int32_t));
    lm_cell *grown = lm_alloc(tx->count, sizeof *grown);
    lm_status status = LM_NO_MEMORY;
    if (cache->cells && cache->members && grown) {
        memset(cache->cells, -1, tx->count * sizeof(int32_t));
        for (int32_t seed = 0, listed = 0; seed < tx->count; seed++)
            if (cache->cells[seed] < 0) {
                grown[cache->count] = grow(cache, links, seed, listed, size);
                listed += grown[cache->count++].count;
            }
        status = number_cells(cache, grown);
    }
    free(grown);
    return status;
}

void lm_cache_release(lm_cache *cache) {
    free(cache->list);
    free(cache->cells);
    free(cache->members);
    free(cache->starts);
    free(cache->records);
}

/* Rounds by chance, so that many bounces add up no bias. */
static uint32_t pack_weight(vec3 weight, float chance) {
    vec3 steps = madd(splat(chance), lower(weight, splat(1)), WEIGHT_ONE);
    return mini((int)steps.x, WEIGHT_ONE) | mini((int)steps.y, WEIGHT_ONE) << 10 |
           mini((int)steps.z, WEIGHT_ONE) << 20;
}

/* Moves each lane to another member of its cell. The shifts stay, so the lattice stays whole. */
static void load_members(const lm_cache *cache, int32_t number, int32_t round, uint32_t seed,
                         lm_block *block) {
    block->count = lm_block_size(cache->count, number);
    for (int lane = 0; lane < LM_LANES; lane++) {
        int32_t cell = number * LM_LANES + mini(lane, block->count - 1);
        int32_t start = cache->list[cell].first, size = cache->list[cell].count;
        uint32_t random = lm_hash(seed, cell);
        float pick = fraction(lm_unit(random) + lm_golden(round));
        lm_block_set(block, lane, cache->texels,
                     cache->members[start + mini((int)(pick * (float)size), size - 1)],
                     lm_hash(seed, round));
        block->shift_u[lane] = lm_random(&random);
        block->shift_v[lane] = lm_random(&random);
    }
}

/* What a block of cells has gathered so far. */
typedef struct {
    lm_pair total, layers[LM_MOST_LAYERS];
    float nearness[LM_LANES];
} sums;

static inline void add_pair(lm_pair *restrict sum, const lm_pair *restrict pair,
                            const float *restrict counts) {
    for (int k = 0; k < 2; k++)
        for (int lane = 0; lane < LM_LANES; lane++)
            lm_set_lane(
                &sum->light[k], lane,
                madd(lm_lane(&sum->light[k], lane), lm_lane(&pair->light[k], lane), counts[lane]));
}

static inline void note_haul(const lm_cache *cache, const lm_haul *restrict haul,
                             uint32_t *restrict random, lm_record *restrict records) {
    const lm_texels *tx = cache->texels;
    int32_t hit[LM_LANES];
    lm_vectors albedo;
    for (int lane = 0; lane < LM_LANES; lane++)
        hit[lane] = maxi(tx->at_pixel[haul->pixels[lane]], 0);
    for (int lane = 0; lane < LM_LANES; lane++) {
        lm_set_lane(&albedo, lane, lm_texel_albedo(&tx->texels[hit[lane]]));
        hit[lane] = cache->cells[hit[lane]];
    }
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec3 weight = mul(lm_lane(&haul->weight, lane), lm_lane(&albedo, lane));
        vec3 light =
            add(lm_lane(&haul->total.light[0], lane), lm_lane(&haul->total.light[1], lane));
        records[lane] =
            (lm_record){hit[lane], pack_weight(weight, lm_random(&random[lane])), mean(light)};
    }
}

/* The first sweep takes rays all over the lattice. A cell that may be inside a solid, and has found
 * no light by then, lets those stand for the rest; its rays are the dearest, and of no use. */
LM_VECTORISED static void trace_block(lm_cache *cache, const lm_exitance *exitance,
                                      const lm_lights *lights, const lm_gather_settings *settings,
                                      int32_t number, sums *s) {
    const lm_texels *tx = cache->texels;
    int32_t rays = block_rays(cache, number), sweeps = block_sweeps(cache, number);
    lm_lattice lattice = lm_lattice_of(rays);
    lm_record *records = records_of(cache, number * LM_LANES);
    float widths[LM_LANES];
    bool under[LM_LANES];
    lm_block block;
    lm_packet packet = {};
    for (int lane = 0; lane < LM_LANES; lane++) {
        const lm_cell *cell = &cache->list[mini(number * LM_LANES + lane, cache->count - 1)];
        const lm_texel *first = &tx->texels[cache->members[cell->first]];
        widths[lane] = maxf(lm_texels_width(tx, first->triangle), 1e-30f);
        under[lane] = first->flags & LM_UNDER;
    }
    for (int32_t sweep = 0, done = 0; sweep < sweeps; sweep++)
        for (int32_t i = sweep; i < rays; i += sweeps, done++) {
            if (done % RAYS_EACH == 0)
                load_members(cache, number, done / RAYS_EACH, settings->seed, &block);
            lm_gather_aim(&block, &lattice, i, &packet);
            for (int lane = 0; sweep && lane < block.count; lane++)
                packet.active[lane] = under[lane] ? 0 : -1;
            lm_trace_scattered(tx->scene, &packet);
            lm_haul haul;
            lm_record noted[LM_LANES];
            float counts[LM_LANES];
            lm_haul_in(exitance, lights, settings, &block, &packet, &haul);
            note_haul(cache, &haul, block.random, noted);
            for (int lane = 0; lane < LM_LANES; lane++) {
                float nearness = 1 / (1 + minf(haul.distance[lane] / widths[lane], FARTHEST));
                s->nearness[lane] +=
                    packet.active[lane] ? nearness : s->nearness[lane] / maxf((float)done, 1);
                counts[lane] = packet.active[lane] ? 1.0f : 0.0f;
            }
            for (int lane = 0; lane < block.count; lane++) {
                lm_record *record = &records[(size_t)lane * rays + i];
                *record = packet.active[lane] ? noted[lane] : record[-sweep];
                under[lane] &= record->own == 0;
            }
            add_pair(&s->total, &haul.total, counts);
            for (int k = 0; k < exitance->layer_count; k++)
                add_pair(&s->layers[k], &haul.layers[k], counts);
        }
}

static void store_pair(const lm_pair *sum, int lane, float rays, const lm_cache_light *light,
                       size_t place) {
    light->found[place] = scale(lm_lane(&sum->light[0], lane), 1 / rays);
    light->bounced[place] = scale(lm_lane(&sum->light[1], lane), 1 / rays);
}

void lm_cache_trace(lm_cache *cache, const lm_exitance *exitance, const lm_lights *lights,
                    const lm_gather_settings *settings, const lm_cache_light *total,
                    const lm_cache_light *layers, int32_t begin, int32_t end, float *room) {
    int count = exitance->layer_count;
    for (int32_t number = begin; number < end; number++) {
        float rays = (float)block_rays(cache, number);
        sums s = {};
        trace_block(cache, exitance, lights, settings, number, &s);
        for (int lane = 0; lane < lm_block_size(cache->count, number); lane++) {
            size_t cell = (size_t)number * LM_LANES + lane;
            room[cell] = maxf(rays / s.nearness[lane] - 1, 0);
            store_pair(&s.total, lane, rays, total, cell);
            for (int k = 0; k < count; k++)
                store_pair(&s.layers[k], lane, rays, layers, cell * count + k);
        }
    }
}

static inline vec3 weight_of(const lm_record *record) {
    int32_t bits = (int32_t)record->weight;
    return (vec3){(float)(bits & WEIGHT_ONE), (float)(bits >> 10 & WEIGHT_ONE),
                  (float)(bits >> 20)};
}

/* A cell's layers, four at a time, since that many channels fill whole vectors. */
static inline void bounce_layers(const lm_record *records, int32_t rays, const vec3 *light,
                                 int layers, int width, vec3 *bounced) {
    float sums[12] = {};
    for (int32_t i = 0; i < rays; i++) {
        vec3 w = weight_of(&records[i]);
        float weights[12] = {w.x, w.y, w.z, w.x, w.y, w.z, w.x, w.y, w.z, w.x, w.y, w.z};
        const float *from = &light[(size_t)records[i].cell * layers].x;
        for (int k = 0; k < 3 * width; k++)
            sums[k] += weights[k] * from[k];
    }
    for (int k = 0; k < 3 * width; k++)
        ((float *)bounced)[k] = sums[k] * (1 / (WEIGHT_ONE * (float)rays));
}

LM_VECTORISED void lm_cache_bounce(const lm_cache *cache, const vec3 *light, int layers,
                                   int32_t begin, int32_t end, vec3 *bounced) {
    for (int32_t cell = begin * LM_LANES; cell < mini(end * LM_LANES, cache->count); cell++) {
        const lm_record *records = records_of(cache, cell);
        int32_t rays = block_rays(cache, cell / LM_LANES);
        vec3 *own = bounced + (size_t)cell * layers;
        int k = 0;
        for (; k + 4 <= layers; k += 4)
            bounce_layers(records, rays, light + k, layers, 4, own + k);
        for (; k < layers; k++)
            bounce_layers(records, rays, light + k, layers, 1, own + k);
    }
}

void lm_cache_noise(const lm_cache *cache, const vec3 *light, int32_t begin, int32_t end,
                    float *variance) {
    for (int32_t cell = begin * LM_LANES; cell < mini(end * LM_LANES, cache->count); cell++) {
        const lm_record *records = records_of(cache, cell);
        int32_t rays = block_rays(cache, cell / LM_LANES);
        float last = 0, jumps = 0;
        for (int32_t i = 0; i < rays; i++) {
            float sample = records[i].own +
                           mean(mul(weight_of(&records[i]), light[records[i].cell])) / WEIGHT_ONE;
            jumps += i ? square(sample - last) : 0;
            last = sample;
        }
        variance[cell] = jumps / (2 * square((float)rays)) *
                         lm_power((float)rays / (float)cache->rays, LM_CONVERGENCE);
    }
}
