/* tree.h: choosing among many lights by how much each may give a point (Conty and Kulla 2018). */
#pragma once
#include "common.h"

/* One light, or a node: the bounds of several. */
typedef struct {
    vec3 centre;
    float radius;
    vec3 axis; /* its faces point within `spread` of this */
    float cos_spread, sin_spread;
    float power; /* intensity along the axis, above zero */
    bool two_sided;
    int32_t id; /* of a light, the caller's number; of a node, the lights in its first child */
} lm_bounds;

typedef struct {
    int32_t count;
    lm_bounds *nodes; /* each followed by its first child's subtree, then its second's */
    int32_t *ids;     /* by rank */
    double *before;   /* by rank, and one more: the power of the lights before it */
} lm_tree;

typedef struct {
    int32_t id;
    float weight;      /* what its light counts for in the sum over all picks; 0 for no pick */
    float probability; /* that one pick alone would choose this light */
    float u;           /* in [0, 1), stratified over the picks of one light */
} lm_pick;

/* Reorders `lights`; a light's rank is its index afterwards. Call lm_tree_release whatever the
 * status. */
lm_status lm_tree_build(lm_bounds *lights, int32_t count, lm_tree *tree);

void lm_tree_release(lm_tree *tree);

/* Shares `count` picks among the lights of a tree that has some, with u in [0, 1) for chance. */
void lm_tree_pick(const lm_tree *tree, vec3 point, vec3 normal, float u, int count, lm_pick *picks);

/* The `probability` of a pick of the light of this rank. */
float lm_tree_probability(const lm_tree *tree, vec3 point, vec3 normal, int32_t rank);
