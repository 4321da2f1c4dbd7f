#include "cache.h"

/* A cell's normals stay this close to its first texel's. */
#define CELL_COSINE 0.8f
#define WEIGHT_ONE 1023
/* Rays from one member before the next takes over. */
#define RAYS_EACH 4

lm_status lm_cache_build(const lm_texels *tx, const lm_link *links, int32_t size, int32_t rays,
                         lm_cache *cache) {
    cache->texels = tx;
    cache->rays = rays;
    cache->cells = lm_alloc(tx->count, sizeof(int32_t));
    cache->members = lm_alloc(tx->count, sizeof(int32_t));
    cache->starts = lm_alloc(tx->count + 1, sizeof(int32_t));
    if (!cache->cells || !cache->members || !cache->starts)
        return LM_NO_MEMORY;
    memset(cache->cells, -1, tx->count * sizeof(int32_t));
    int32_t listed = 0;
    for (int32_t seed = 0; seed < tx->count; seed++) {
        if (cache->cells[seed] >= 0)
            continue;
        int32_t start = listed;
        cache->members[listed++] = seed;
        cache->cells[seed] = cache->count;
        for (int32_t i = start; i < listed; i++)
            for (int k = 0; k < 4 && listed - start < size; k++) {
                int32_t next = lm_link_texel(links[4 * (size_t)cache->members[i] + k]);
                if (cache->cells[next] < 0 &&
                    dot(tx->texels[next].normal, tx->texels[seed].normal) > CELL_COSINE) {
                    cache->cells[next] = cache->count;
                    cache->members[listed++] = next;
                }
            }
        cache->starts[++cache->count] = listed;
    }
    cache->records = lm_alloc(cache->count, rays * sizeof *cache->records);
    return cache->records ? LM_OK : LM_NO_MEMORY;
}

void lm_cache_release(lm_cache *cache) {
    free(cache->cells);
    free(cache->members);
    free(cache->starts);
    free(cache->records);
}

/* Rounds by chance, so that many bounces add up no bias. */
static uint32_t pack_weight(vec3 weight, float chance) {
    uint32_t bits = 0;
    for (int k = 0; k < 3; k++)
        bits |= (uint32_t)mini((int)(clampf(component(weight, k), 0, 1) * WEIGHT_ONE + chance),
                               WEIGHT_ONE)
                << (10 * k);
    return bits;
}

/* Moves each lane to another member of its cell. The shifts stay, so the spiral stays whole. */
static void load_members(const lm_cache *cache, int32_t number, int32_t round, uint32_t seed,
                         lm_block *block) {
    block->count = lm_block_size(cache->count, number);
    for (int lane = 0; lane < LM_LANES; lane++) {
        int32_t cell = number * LM_LANES + mini(lane, block->count - 1);
        int32_t start = cache->starts[cell], size = cache->starts[cell + 1] - start;
        uint32_t random = lm_hash(seed, cell);
        float pick = fraction(lm_unit(random) + lm_golden(round));
        lm_block_set(block, lane, cache->texels,
                     cache->members[start + mini((int)(pick * (float)size), size - 1)],
                     lm_hash(seed, round));
        block->shift_u[lane] = lm_random(&random);
        block->shift_v[lane] = lm_random(&random);
    }
}

void lm_cache_trace(lm_cache *cache, const lm_lights *lights, const lm_gather_settings *settings,
                    const lm_term *direct, int32_t begin, int32_t end, vec3 *found, vec3 *bounced) {
    const lm_texels *tx = cache->texels;
    lm_spiral spiral = lm_spiral_of(cache->rays);
    float share = 1 / (float)cache->rays;
    for (int32_t number = begin; number < end; number++) {
        lm_block block;
        lm_packet packet;
        for (int32_t i = 0; i < cache->rays; i++) {
            if (i % RAYS_EACH == 0)
                load_members(cache, number, i / RAYS_EACH, settings->seed, &block);
            lm_gather_aim(&block, &spiral, i, &packet);
            lm_trace_packet(tx->scene, &packet, 0);
            for (int lane = 0; lane < block.count; lane++) {
                size_t cell = (size_t)number * LM_LANES + lane;
                lm_path path = lm_gather_follow(tx, lights, settings, &block, &packet, lane);
                lm_record record = {(int32_t)cell, 0};
                if (path.texel >= 0) {
                    vec3 weight = mul(path.weight, lm_texel_albedo(&tx->texels[path.texel]));
                    record = (lm_record){cache->cells[path.texel],
                                         pack_weight(weight, lm_random(&block.random[lane]))};
                    path.bounced = add(path.bounced, mul(weight, direct[path.texel].light));
                }
                cache->records[cell * cache->rays + i] = record;
                found[cell] = madd(i ? found[cell] : splat(0), path.direct, share);
                bounced[cell] = madd(i ? bounced[cell] : splat(0), path.bounced, share);
            }
        }
    }
}

void lm_cache_bounce(const lm_cache *cache, const vec3 *light, int32_t begin, int32_t end,
                     vec3 *bounced) {
    for (int32_t cell = begin * LM_LANES; cell < mini(end * LM_LANES, cache->count); cell++) {
        const lm_record *records = cache->records + (size_t)cell * cache->rays;
        vec3 sum = splat(0);
        for (int32_t i = 0; i < cache->rays; i++) {
            int32_t bits = (int32_t)records[i].weight;
            vec3 weight = {(float)(bits & WEIGHT_ONE), (float)(bits >> 10 & WEIGHT_ONE),
                           (float)(bits >> 20)};
            sum = add(sum, mul(weight, light[records[i].cell]));
        }
        bounced[cell] = scale(sum, 1 / (WEIGHT_ONE * (float)cache->rays));
    }
}
