/* outline.h: plane geometry on the rim of a projected chart. A point holds its place in the
 * chart as x and y, and its height above the chart's plane as z. */
#pragma once
#include "common.h"

/* `rim` holds three points for each of the triangles that touch the chart's border. Tells whether
 * none overlaps another, or comes within filtering reach of one at a different height, as the
 * ends of a lattice ramp do. When all triangles face up and the rim is simple, so is the chart. */
lm_status lm_outline_is_simple(const vec3 *rim, int32_t triangles, float texel, bool *simple);

/* Writes the unit direction of the long side of the smallest rectangle around the points. */
lm_status lm_outline_direction(const vec3 *points, int32_t count, vec2 *direction);
