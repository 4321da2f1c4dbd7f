/* transfer.h: what a light-contribution volume stores of its object. The object is a scene of its
 * own, within `radius` of the origin, and its triangles are divided among LM_PARTS parts. */
#pragma once
#include "cube.h"
#include "trace.h"

enum {
    LM_PARTS = 8,
    LM_VOLUME_SIDE = 21,
    LM_VOLUME_POINTS = LM_VOLUME_SIDE * LM_VOLUME_SIDE * LM_VOLUME_SIDE,
    /* A silhouette is kept for each pixel of a cube. */
    LM_OUTLINE_CUBE = 8,
    LM_SILHOUETTES = 6 * LM_OUTLINE_CUBE * LM_OUTLINE_CUBE,
    LM_SILHOUETTE_SIDE = 40
};

/* The grid ends at `reach`, and its points thin out beyond `knee`. */
typedef struct {
    float radius, knee, reach;
} lm_volume_shape;

/* The place along an axis of the grid's points with this number, and the inverse. */
static inline float lm_volume_place(const lm_volume_shape *s, int number) {
    float u = ((float)(2 * number) / (LM_VOLUME_SIDE - 1) - 1) * s->reach / (s->reach + s->knee);
    return s->knee * u / (1 - fabsf(u));
}

static inline float lm_volume_number(const lm_volume_shape *s, float place) {
    float u = place / (fabsf(place) + s->knee) * ((s->reach + s->knee) / s->reach);
    return clampf((u + 1) * (0.5f * (LM_VOLUME_SIDE - 1)), 0, LM_VOLUME_SIDE - 1.001f);
}

/* Half the width of a silhouette, which has an empty border. */
static inline float lm_silhouette_extent(const lm_volume_shape *s) {
    return s->radius * LM_SILHOUETTE_SIDE / (LM_SILHOUETTE_SIDE - 3);
}

/* Writes, for points [begin, end) of the grid, each part's vector form factor. A point inside the
 * object gets those of the nearest one outside. `parts` is by triangle. */
void lm_transfer_points(const lm_scene *object, const int32_t *parts, const lm_volume_shape *shape,
                        int32_t begin, int32_t end, vec3 *transfer);

/* Writes silhouettes [begin, end): how much of 255 the object stops of parallel light, on the
 * tangents of each direction. */
void lm_transfer_silhouettes(const lm_scene *object, const lm_volume_shape *shape, int32_t begin,
                             int32_t end, uint8_t *silhouettes);

typedef struct {
    vec3 normal, albedo, emission;
} lm_finish;

/* Writes what the surface is like at points [begin, end), each on one of `triangles`. */
void lm_transfer_finishes(const lm_scene *object, const int32_t *triangles, const vec3 *points,
                          int32_t begin, int32_t end, lm_finish *finishes);
