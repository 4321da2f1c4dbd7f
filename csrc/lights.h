/* lights.h: every source of light in a scene: lamps, glowing triangles and the sky.
 *
 * Suns, and the other lamps while they are few, are key lamps: each gets rays of its own from
 * every texel. The rest share rays through a tree. Gather rays find glowing triangles too, and
 * the two ways are weighed by the power heuristic (Veach 1997); `ratio` is how many picks from the
 * tree there are for each gather ray, and must be the same on both sides. */
#pragma once
#include "lamps.h"
#include "layers.h"
#include "sky.h"
#include "trace.h"
#include "tree.h"

typedef struct {
    const lm_scene *scene;
    int32_t lamp_count, key_count;
    lm_lamp *lamps; /* key lamps first */
    lm_tree tree;   /* ids: a triangle, or -1 - a lamp */
    int32_t *ranks; /* by triangle: its rank in the tree, or -1 */
    lm_sky sky;
    lm_layers layers;
    vec3 *shares; /* for patches, which mix layers: by lamp, each layer's share of its light */
} lm_lights;

/* The layer of a light, by its id as in the tree. */
static inline int lm_lights_layer(const lm_lights *lights, int32_t id) {
    return !lights->layers.count ? 0
           : id < 0              ? lights->lamps[-1 - id].layer
                                 : lights->layers.triangles[id];
}

/* A layer's share of that light. */
static inline vec3 lm_lights_share(const lm_lights *lights, int32_t id, int layer) {
    return lights->shares ? lights->shares[(size_t)(-1 - id) * lights->layers.count + layer]
                          : splat(lm_lights_layer(lights, id) == layer ? 1.0f : 0.0f);
}

/* Fills in zeroed `lights`, except the sky and the layers. The scene must outlive them. Call
 * lm_lights_release whatever the status. */
lm_status lm_lights_build(const lm_scene *scene, const lm_lamp *lamps, int32_t lamp_count,
                          lm_lights *lights);
void lm_lights_release(lm_lights *lights);

/* Builds the tree of the lamps that are not key lamps, and perhaps of the glowing triangles. */
lm_status lm_lights_plant(lm_lights *lights, bool with_triangles);

/* The beam to a pick from the tree; v in [0, 1) chooses the point with the pick's own u. */
lm_beam lm_lights_beam(const lm_lights *lights, const lm_pick *pick, float v, vec3 origin,
                       vec3 normal, float ratio, bool with_live);

/* The beam to a peak of the sky, from a point of the unit square. */
lm_beam lm_lights_sky_beam(const lm_lights *lights, float u, float v, vec3 normal);

/* The radiance that a gather ray, of unit direction, takes from the glowing triangle it hit. */
vec3 lm_lights_glow(const lm_lights *lights, vec3 origin, vec3 normal, vec3 direction,
                    const lm_hit *hit, float ratio);

/* Credits `weight` times a quick estimate of the irradiance / pi that shadow rays bring to a point,
 * at a ratio of 1. */
void lm_lights_estimate(const lm_lights *lights, vec3 origin, vec3 normal, vec3 weight,
                        uint32_t *random, vec3 *sum, lm_split *split);
