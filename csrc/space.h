/* space.h: the open space around a point, and the walls that bound it. Glass is no wall. */
#pragma once
#include "trace.h"

enum { LM_MOST_WALLS = 16 };

/* A plane, with dot(normal, p) + offset above 0 on the side of the point that it was found from. */
typedef struct {
    vec3 normal;
    float offset;
    float floor; /* the weight that the point keeps behind it: next to none if it has no gaps */
} lm_wall;

/* Whether a point is inside a solid: nearly every line through it ends on the back of a surface. */
bool lm_space_buried(const lm_scene *scene, vec3 point);

/* Moves a buried point to the nearest open place that is `clearance` outside of its solid, and
 * tells whether there is one within `reach`. */
bool lm_space_escape(const lm_scene *scene, vec3 *point, float clearance, float reach);

/* Moves a probe's `place` into the open, and finds the walls that hide from it parts of the box
 * that reaches `spacing` from `node`. Returns their number, or -1 if there is no open place nearby.
 */
int lm_space_settle(const lm_scene *scene, vec3 node, float spacing, vec3 *place, lm_wall *walls);
