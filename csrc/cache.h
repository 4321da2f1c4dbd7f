/* cache.h: the coarse level on which all bounces are solved.
 *
 * Linked texels form cells. Each cell traces a few rays once and keeps the cells they hit, so a
 * further bounce is a sum over that list, with no tracing. Kernels run over blocks of cells. */
#pragma once
#include "exitance.h"
#include "gather.h"
#include "links.h"

typedef struct {
    int32_t cell;
    uint32_t weight; /* three channels of 10 bits */
    float own;       /* the channel mean of what the ray brings besides that cell's light */
} lm_record;

typedef struct {
    int32_t first, count; /* its members */
    int32_t sweeps;       /* see lm_cache */
} lm_cell;

typedef struct {
    const lm_texels *texels;
    /* A cell has 1, 2 or 4 sweeps of a quarter of `rays`, by how much surface it stands for.
     * Those with more come first, and all of a block's have as many as its first. */
    int32_t count, rays;
    lm_cell *list;
    int32_t *cells;     /* by texel */
    int32_t *members;   /* texels, cell after cell */
    lm_record *records; /* one for each ray, cell after cell */
    size_t *starts;     /* by block: where its records begin */
} lm_cache;

/* Fills in a zeroed cache with cells of up to `size` texels. The texels must outlive it. Call
 * lm_cache_release whatever the status. */
lm_status lm_cache_build(const lm_texels *texels, const lm_link *links, int32_t size, int32_t rays,
                         lm_cache *cache);
void lm_cache_release(lm_cache *cache);

/* For each cell: the direct light that its rays find, and the first bounce of everything else. */
typedef struct {
    vec3 *found, *bounced;
} lm_cache_light;

/* Traces the cells' rays against the exitance of shadow rays' light, for the `total` light, and for
 * its `layers` if the lights have any. Also writes the harmonic mean of each cell's rays' lengths
 * in texels (`room`), over which its light changes little. */
void lm_cache_trace(lm_cache *cache, const lm_exitance *exitance, const lm_lights *lights,
                    const lm_gather_settings *settings, const lm_cache_light *total,
                    const lm_cache_light *layers, int32_t begin, int32_t end, float *room);

/* Writes the variance of what the full number of rays would gather when the cells have this
 * `light`. */
void lm_cache_noise(const lm_cache *cache, const vec3 *light, int32_t begin, int32_t end,
                    float *variance);

/* Writes what each cell gets from one bounce of the cells' `light`, which has `layers` for each. */
void lm_cache_bounce(const lm_cache *cache, const vec3 *light, int layers, int32_t begin,
                     int32_t end, vec3 *bounced);
