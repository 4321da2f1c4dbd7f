/* gather.h: aiming gather rays, and following one to the texel whose light it reads. */
#pragma once
#include "block.h"
#include "lights.h"

typedef struct {
    int32_t bounces;   /* how often a ray's light may have been reflected */
    float ratio;       /* see lights.h */
    float ao_distance; /* nearer hits occlude */
    uint32_t seed;
} lm_gather_settings;

enum { LM_MOST_RAYS = 65536, LM_LONGEST_ROW = 260 };

/* A rank-1 lattice that crosses the unit square in `turns` rows of `row` points. A texel shifts it
 * within one cell, so that ray i of every texel points about the same way, and packets stay
 * together. */
typedef struct {
    int32_t rays, turns, row;
    vec2 along, outward; /* the cell's sides */
} lm_lattice;

lm_lattice lm_lattice_of(int32_t rays);

/* Sets up ray i for each texel of a block. */
void lm_gather_aim(const lm_block *block, const lm_lattice *lattice, int32_t i, lm_packet *packet);

/* Whether a block's packets are quicker by lm_trace_packet than by lm_trace_scattered. The more
 * rays, the closer their lanes stay; narrow packets gain less from that. */
static inline bool lm_gather_coheres(const lm_scene *scene, const lm_block *block, int32_t rays) {
    vec3 normals = splat(0);
    for (int lane = 0; lane < LM_LANES; lane++)
        normals = add(normals, lm_lane(&block->normal, lane));
    return length(normals) > 0.9f * LM_LANES && (scene->wide || rays >= 64);
}

/* Whether texel i is inside a solid, where the `coarse` level found no light. */
static inline bool lm_gather_skips(const lm_texels *tx, const lm_term *coarse, size_t i) {
    return tx->texels[i].flags & LM_UNDER && largest(coarse[i].light) == 0;
}

/* What one gather ray brings. */
typedef struct {
    vec3 direct;   /* from the sky and glowing surfaces */
    vec3 bounced;  /* the same and lamps' light, off surfaces that have no texel */
    int32_t texel; /* and `weight` of the light that leaves this one, unless it is -1 */
    vec3 weight;
    bool reflected; /* on its way there */
    float distance; /* to the first surface that stopped it */
} lm_path;

/* Follows a lane's ray from its first hit: through sheer surfaces, and off those that have no texel
 * (backs, slivers, excluded objects), until it reaches one that has. Unless `splits` is nullptr,
 * also adds the direct light to the first of them and the bounced light to the second. */
lm_path lm_gather_follow(const lm_texels *texels, const lm_lights *lights,
                         const lm_gather_settings *settings, lm_block *block,
                         const lm_packet *packet, int lane, lm_split *splits);
