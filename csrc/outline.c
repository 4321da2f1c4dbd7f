#include "outline.h"

/* In texels: the overlap that is only rounding, the reach of filtering with its padding, and the
 * difference in height from which two triangles that close are different surfaces. */
static constexpr float TOUCH = 1e-3f;
static constexpr float REACH = 2.0f;
static constexpr float STOREY = 8.0f;
/* Pairs tried for each triangle before a rim counts as too tangled; it keeps the time linear. */
static constexpr int PAIRS_EACH = 4096;
/* Hull edges tried as the rectangle's direction. */
static constexpr int DIRECTIONS = 64;

static vec2 flat(vec3 p) {
    return (vec2){p.x, p.y};
}

static float least(const vec3 *p, int axis) {
    return minf(component(p[0], axis), minf(component(p[1], axis), component(p[2], axis)));
}

static float most(const vec3 *p, int axis) {
    return maxf(component(p[0], axis), maxf(component(p[1], axis), component(p[2], axis)));
}

/* Whether all of b lies at least `gap` outside one edge of the counter-clockwise triangle a. */
static bool separates(const vec3 *a, const vec3 *b, float gap) {
    for (int k = 0; k < 3; k++) {
        double x = (double)a[(k + 1) % 3].x - a[k].x, y = (double)a[(k + 1) % 3].y - a[k].y;
        double limit = -gap * sqrt(x * x + y * y);
        int outside = 0;
        for (int i = 0; i < 3; i++)
            outside += x * ((double)b[i].y - a[k].y) - y * ((double)b[i].x - a[k].x) <= limit;
        if (outside == 3)
            return true;
    }
    return false;
}

static float thickness(const vec3 *p) {
    vec2 a = sub2(flat(p[1]), flat(p[0])), b = sub2(flat(p[2]), flat(p[0]));
    return fabsf(a.x * b.y - a.y * b.x) / sqrtf(maxf(dot2(a, a) + dot2(b, b), 1e-37f));
}

static bool clash(const vec3 *a, const vec3 *b, float texel) {
    if (least(a, 1) > most(b, 1) + REACH * texel || least(b, 1) > most(a, 1) + REACH * texel)
        return false;
    float rise = maxf(least(a, 2) - most(b, 2), least(b, 2) - most(a, 2));
    /* A chart of slivers is widened to a texel, and any overlap with it. */
    float size = maxf(thickness(a), thickness(b));
    float gap = rise > STOREY * texel ? REACH * texel : -TOUCH * minf(texel, size);
    return !separates(a, b, gap) && !separates(b, a, gap);
}

lm_status lm_outline_is_simple(const vec3 *rim, int32_t triangles, float texel, bool *simple) {
    lm_ranked *order = lm_alloc(triangles, sizeof *order);
    if (!order)
        return LM_NO_MEMORY;
    for (int32_t t = 0; t < triangles; t++)
        order[t] = (lm_ranked){least(rim + 3 * (size_t)t, 0), t};
    qsort(order, triangles, sizeof *order, lm_rank_order);
    int64_t budget = (int64_t)triangles * PAIRS_EACH;
    *simple = true;
    for (int32_t i = 0; *simple && i < triangles; i++) {
        const vec3 *a = rim + 3 * (size_t)order[i].index;
        float end = most(a, 0) + REACH * texel;
        for (int32_t j = i + 1; *simple && j < triangles && order[j].key < end; j++)
            *simple = budget-- > 0 && !clash(a, rim + 3 * (size_t)order[j].index, texel);
    }
    free(order);
    return LM_OK;
}

static int left_to_right(const void *first, const void *second) {
    const vec2 *a = first, *b = second;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* Andrew's monotone chain. Returns the number of edges; the first point is repeated at the end. */
static int32_t convex_hull(vec2 *points, int32_t count, vec2 *hull) {
    qsort(points, count, sizeof *points, left_to_right);
    int32_t size = 0, base = 0;
    for (int32_t i = 0; i < 2 * count - 1; i++) {
        vec2 p = points[i < count ? i : 2 * count - 2 - i];
        if (i == count)
            base = size - 1;
        while (size >= base + 2 &&
               cross2(sub2(hull[size - 1], hull[size - 2]), sub2(p, hull[size - 2])) <= 0)
            size--;
        hull[size++] = p;
    }
    return size - 1;
}

lm_status lm_outline_direction(const vec3 *points, int32_t count, vec2 *direction) {
    vec2 *sorted = lm_alloc(count, 3 * sizeof *sorted);
    if (!sorted)
        return LM_NO_MEMORY;
    for (int32_t i = 0; i < count; i++)
        sorted[i] = flat(points[i]);
    vec2 *hull = sorted + count;
    int32_t edges = convex_hull(sorted, count, hull);
    float best = INFINITY;
    *direction = (vec2){1, 0};
    for (int32_t e = 0; e < edges; e += 1 + edges / DIRECTIONS) {
        vec2 d = sub2(hull[e + 1], hull[e]);
        float size = hypotf(d.x, d.y);
        d = (vec2){d.x / size, d.y / size};
        vec3 low = splat(INFINITY), high = splat(-INFINITY);
        for (int32_t i = 0; i < edges; i++) {
            vec3 p = {dot2(d, hull[i]), cross2(d, hull[i]), 0};
            low = lower(p, low);
            high = upper(p, high);
        }
        vec3 sides = sub(high, low);
        /* The perimeter breaks the tie between a right triangle's legs and its long side. */
        float cost = sides.x * sides.y + 0.01f * square(sides.x + sides.y);
        if (size > 0 && cost < best) {
            best = cost;
            *direction = sides.x >= sides.y ? d : (vec2){-d.y, d.x};
        }
    }
    free(sorted);
    return LM_OK;
}
