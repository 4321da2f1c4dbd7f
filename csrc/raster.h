/* raster.h: triangles against the pixel grid. Pixel (x, y) has its centre at (x + 0.5, y + 0.5). */
#pragma once
#include "common.h"

/* Just under half a pixel: the reach at which a pixel's square overlaps a triangle. The slack
 * keeps an edge that lies on a pixel border from claiming the next pixel through rounding. */
static constexpr float LM_HALF_PIXEL = 0.495f;

/* An inclusive range of pixels; empty when last < first. */
typedef struct {
    int first, last;
} lm_span;

static inline lm_span lm_pixels_between(float low, float high, int size) {
    return (lm_span){(int)ceilf(clampf(low - 0.5f, 0, (float)size)),
                     (int)floorf(clampf(high - 0.5f, -1, (float)size - 1))};
}

/* The rows, of `height`, whose centres are within `reach` of a triangle. */
static inline lm_span lm_rows(const vec2 *p, float reach, int height) {
    return lm_pixels_between(minf(p[0].y, minf(p[1].y, p[2].y)) - reach,
                             maxf(p[0].y, maxf(p[1].y, p[2].y)) + reach, height);
}

/* The same for columns. */
static inline lm_span lm_box_columns(const vec2 *p, float reach, int width) {
    return lm_pixels_between(minf(p[0].x, minf(p[1].x, p[2].x)) - reach,
                             maxf(p[0].x, maxf(p[1].x, p[2].x)) + reach, width);
}

/* The pixels of row y, of `width`, whose centres are within `reach` of it along both axes. */
static inline lm_span lm_columns(const vec2 *p, int y, float reach, int width) {
    float top = (float)y + 0.5f - reach, bottom = (float)y + 0.5f + reach;
    float left = INFINITY, right = -INFINITY;
    for (int k = 0; k < 3; k++) {
        vec2 a = p[k], b = p[k == 2 ? 0 : k + 1];
        if (maxf(a.y, b.y) < top || minf(a.y, b.y) > bottom)
            continue;
        float from = a.x, to = b.x;
        if (a.y != b.y) {
            float slope = (b.x - a.x) / (b.y - a.y);
            from += slope * (clampf(a.y, top, bottom) - a.y);
            to += slope * (clampf(b.y, top, bottom) - b.y);
        }
        left = minf(minf(from, to), left);
        right = maxf(maxf(from, to), right);
    }
    return lm_pixels_between(left - reach, right + reach, width);
}

/* Barycentric coordinates of q; not finite when the triangle has no area. */
static inline vec2 lm_barycentric(const vec2 *p, vec2 q) {
    vec2 a = sub2(p[1], p[0]), b = sub2(p[2], p[0]), d = sub2(q, p[0]);
    float inverse = 1 / cross2(a, b);
    return (vec2){cross2(d, b) * inverse, cross2(a, d) * inverse};
}

static inline bool lm_inside(vec2 at, float margin) {
    return at.x >= margin && at.y >= margin && at.x + at.y <= 1 - margin;
}

/* The point a share t of the way along edge k, in barycentric coordinates. */
static inline vec2 lm_along_edge(int k, float t) {
    return k == 0 ? (vec2){t, 0} : k == 1 ? (vec2){1 - t, t} : (vec2){0, 1 - t};
}

/* Writes the barycentric coordinates of the triangle's point nearest to q, and returns the
 * squared distance to it. */
static inline float lm_nearest(const vec2 *p, vec2 q, vec2 *at) {
    *at = lm_barycentric(p, q);
    if (lm_inside(*at, 0))
        return 0;
    float best = INFINITY;
    for (int k = 0; k < 3; k++) {
        vec2 edge = sub2(p[k == 2 ? 0 : k + 1], p[k]), d = sub2(q, p[k]);
        float t = clampf(dot2(d, edge) / dot2(edge, edge), 0, 1);
        float distance = square(d.x - t * edge.x) + square(d.y - t * edge.y);
        if (distance < best) {
            best = distance;
            *at = lm_along_edge(k, t);
        }
    }
    return best;
}
