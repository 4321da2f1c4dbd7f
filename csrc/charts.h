/* charts.h: the first half of the layout, which cuts a mesh into flat pieces. */
#pragma once
#include "tangents.h"

typedef struct {
    int32_t vertex_count, triangle_count;
    const vec3 *positions;
    const vec3 *normals;    /* zero means flat */
    const int32_t *corners; /* three a triangle */
    const int32_t *zones;   /* a triangle; no chart spans two zones */
    const float *texels;    /* a triangle: roughly how wide its texels will be, above zero */
    const lm_frame *frames; /* three a triangle, or nullptr; no chart spans a jump in them */
    float max_extent;       /* in texels; a chart stops growing there */
} lm_chart_mesh;

/* Writes each triangle's chart, numbered from 0, and its three corners' places in that chart, in
 * the units of the positions. A chart does not overlap itself, is turned to its smallest
 * bounding rectangle, and starts at (0, 0). Triangles without area and without a neighbour get
 * chart -1. */
lm_status lm_charts(const lm_chart_mesh *mesh, int32_t *charts, vec2 *places);
