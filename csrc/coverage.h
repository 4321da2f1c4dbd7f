/* coverage.h: which triangle each pixel of the atlases belongs to. */
#pragma once
#include "common.h"

/* A triangle's place in the atlases. */
typedef struct {
    vec2 corners[3]; /* in pixels */
    int32_t chart;   /* its island of connected triangles; -1 when it has no texels */
    int32_t page;
} lm_patch;

typedef struct {
    int32_t triangle_count;
    const vec3 *positions;
    const int32_t *corners; /* three a triangle */
    const vec2 *places;     /* three a triangle, in pixels */
    const int32_t *pages;   /* a triangle; -1 for none */
    int32_t size, page_count;
} lm_atlas_mesh;

/* How a pixel stands to its owner. */
typedef enum {
    LM_EMPTY,
    LM_READ,    /* bilinear filtering on the triangle reads it */
    LM_TOUCHED, /* the triangle overlaps its square */
    LM_CENTRED  /* the triangle covers its centre */
} lm_claim;

typedef struct {
    lm_patch *patches; /* by triangle */
    uint8_t *borders;  /* by triangle: bit k is set when edge k is on its chart's border */
    int32_t chart_count;
    float *texel_sizes; /* by chart: the mean width of a texel in the world */
    float *areas;       /* by chart: in pixels */
    int32_t *owners;    /* by pixel: the nearest triangle */
    uint8_t *claims;    /* by pixel: an lm_claim */
    /* Pixels whose centre is covered, and covered twice; pixels that are read beside a triangle,
     * and how often such a pixel belongs to another chart. */
    int64_t centred, overlapped, fringe, contested;
} lm_coverage;

/* Fills in a zeroed coverage. Call lm_coverage_release whatever the status. */
lm_status lm_coverage_build(const lm_atlas_mesh *mesh, lm_coverage *coverage);
void lm_coverage_release(lm_coverage *coverage);
