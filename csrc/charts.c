/* Charts grow over shared edges while their triangles face about one way, and are then projected
 * along that direction. One that overlaps itself is grown again in smaller pieces. */
#include "charts.h"

#include "outline.h"
#include "weld.h"

/* Cosines of the angle to the chart's axis: up to which a chart grows, and up to which it takes
 * in a scrap that would be mostly padding on its own. */
static constexpr float GROW_COSINE = 0.75f;
static constexpr float SCRAP_COSINE = 0.3f;
/* A scrap is a chart whose mean width is under this many texels. */
static constexpr float SCRAP_WIDTH = 0.75f;
/* Light jumps where normals differ by more than this, so filtering must not cross the edge,
 * unless a face beside it is too narrow, in texels, for the jump to show. */
static constexpr float CREASE_COSINE = 0.97f;
static constexpr float CREASE_WIDTH = 2.5f;
static constexpr float FRAME_COSINE = 0.9f;

enum { FREE = -1 };

typedef struct {
    vec3 axis;
    int32_t head, count; /* its triangles, linked through `next` */
    float area;
} chart;

typedef struct {
    const lm_chart_mesh *mesh;
    int32_t *opposite; /* by edge */
    vec3 *normals;
    float *areas;
    int32_t *owner, *next, *queue; /* by triangle */
    chart *charts;
    int32_t chart_count, chart_capacity;
} builder;

static vec3 position(const builder *b, int32_t corner) {
    return b->mesh->positions[b->mesh->corners[corner]];
}

static vec3 corner_normal(const builder *b, int32_t corner) {
    return unit_or(b->mesh->normals[b->mesh->corners[corner]], b->normals[corner / 3]);
}

static float edge_length(const builder *b, int32_t edge) {
    return length(sub(position(b, lm_next_corner(edge)), position(b, edge)));
}

static bool same_way(vec3 a, vec3 b) {
    return dot(a, b) >= FRAME_COSINE * length(a) * length(b);
}

/* Directional maps jump with the frame, so filtering must not cross from one to another. */
static bool same_frame(const builder *b, int32_t corner, int32_t other) {
    const lm_frame *frames = b->mesh->frames;
    return !frames || (same_way(frames[corner].tangent, frames[other].tangent) &&
                       same_way(frames[corner].bitangent, frames[other].bitangent));
}

/* The triangle across an edge, if it is in the same zone and frame; or -1. */
static int32_t across(const builder *b, int32_t edge) {
    int32_t other = b->opposite[edge];
    return other >= 0 && b->mesh->zones[other / 3] == b->mesh->zones[edge / 3] &&
                   same_frame(b, edge, lm_next_corner(other))
               ? other / 3
               : -1;
}

static bool is_crease(const builder *b, int32_t edge) {
    int32_t other = b->opposite[edge];
    if (dot(corner_normal(b, edge), corner_normal(b, lm_next_corner(other))) > CREASE_COSINE &&
        dot(corner_normal(b, lm_next_corner(edge)), corner_normal(b, other)) > CREASE_COSINE)
        return false;
    float size = edge_length(b, edge), least = CREASE_WIDTH * b->mesh->texels[edge / 3];
    return size > least && 2 * minf(b->areas[edge / 3], b->areas[other / 3]) > least * size;
}

static bool faces_along(const builder *b, int32_t triangle, vec3 axis, float cosine) {
    return b->areas[triangle] == 0 || dot(b->normals[triangle], axis) > cosine;
}

static void enclose(const builder *b, int32_t triangle, vec3 *low, vec3 *high) {
    for (int k = 0; k < 3; k++) {
        *low = lower(*low, position(b, 3 * triangle + k));
        *high = upper(*high, position(b, 3 * triangle + k));
    }
}

/* Grows a new chart of at most `limit` free triangles, breadth first. */
static lm_status grow(builder *b, int32_t seed, int32_t limit) {
    if (b->chart_count == b->chart_capacity) {
        b->chart_capacity = 2 * b->chart_capacity + 64;
        chart *more = realloc(b->charts, b->chart_capacity * sizeof *more);
        if (!more)
            return LM_NO_MEMORY;
        b->charts = more;
    }
    int32_t id = b->chart_count++, count = 1;
    chart c = {b->normals[seed], -1, 0, 0};
    vec3 sum = splat(0), low = splat(INFINITY), high = splat(-INFINITY);
    enclose(b, seed, &low, &high);
    float extent = maxf(b->mesh->max_extent * b->mesh->texels[seed], largest(sub(high, low)));
    b->queue[0] = seed;
    b->owner[seed] = id;
    for (; c.count < count; c.count++) {
        int32_t t = b->queue[c.count];
        b->next[t] = c.head;
        c.head = t;
        c.area += b->areas[t];
        sum = madd(sum, b->normals[t], b->areas[t] / b->areas[seed]);
        c.axis = unit_or(sum, c.axis);
        for (int32_t edge = 3 * t; edge < 3 * t + 3 && count < limit; edge++) {
            int32_t other = across(b, edge);
            if (other < 0 || b->owner[other] != FREE ||
                !faces_along(b, other, c.axis, GROW_COSINE) || is_crease(b, edge))
                continue;
            vec3 new_low = low, new_high = high;
            enclose(b, other, &new_low, &new_high);
            if (largest(sub(new_high, new_low)) > extent)
                continue;
            low = new_low;
            high = new_high;
            b->owner[other] = id;
            b->queue[count++] = other;
        }
    }
    b->charts[id] = c;
    return LM_OK;
}

static bool on_border(const builder *b, int32_t edge) {
    return b->opposite[edge] < 0 || b->owner[b->opposite[edge] / 3] != b->owner[edge / 3];
}

/* A triangle without area may fold the chart, and overlaps nothing; its neighbours stand for it. */
static bool on_rim(const builder *b, int32_t edge) {
    return on_border(b, edge) || b->areas[b->opposite[edge] / 3] == 0;
}

static bool all_face_along(const builder *b, const chart *c, vec3 axis, float cosine) {
    for (int32_t t = c->head; t >= 0; t = b->next[t])
        if (!faces_along(b, t, axis, cosine))
            return false;
    return true;
}

/* Gives a scrap to the larger neighbour that faces most nearly its way. */
static void absorb(builder *b, int32_t id) {
    chart *scrap = &b->charts[id];
    float perimeter = 0, best = SCRAP_COSINE;
    int32_t host = -1, tail = -1;
    for (int32_t t = scrap->head; t >= 0; tail = t, t = b->next[t])
        for (int32_t edge = 3 * t; edge < 3 * t + 3; edge++) {
            if (!on_border(b, edge))
                continue;
            perimeter += edge_length(b, edge);
            int32_t other = across(b, edge) < 0 ? FREE : b->owner[across(b, edge)];
            if (other != FREE && b->charts[other].area >= scrap->area &&
                dot(b->charts[other].axis, scrap->axis) > best) {
                best = dot(b->charts[other].axis, scrap->axis);
                host = other;
            }
        }
    if (host < 0 || 2 * scrap->area > SCRAP_WIDTH * b->mesh->texels[tail] * perimeter ||
        !all_face_along(b, scrap, b->charts[host].axis, SCRAP_COSINE))
        return;
    for (int32_t t = scrap->head; t >= 0; t = b->next[t])
        b->owner[t] = host;
    b->next[tail] = b->charts[host].head;
    b->charts[host].head = scrap->head;
    b->charts[host].count += scrap->count;
    *scrap = (chart){.head = -1};
}

/* Projects a chart into `places`, and tells whether that is free of overlap. */
static lm_status flatten(builder *b, const chart *c, vec2 *places, bool *sound) {
    *sound = all_face_along(b, c, c->axis, SCRAP_COSINE / 2);
    if (!*sound)
        return LM_OK;
    vec3 u, v, origin = position(b, 3 * c->head);
    lm_tangents(c->axis, &u, &v);
    int32_t count = 0;
    for (int32_t t = c->head; t >= 0; t = b->next[t])
        if (on_rim(b, 3 * t) || on_rim(b, 3 * t + 1) || on_rim(b, 3 * t + 2))
            b->queue[count++] = t;
    vec3(*rim)[3] = lm_alloc(count, sizeof *rim);
    if (!rim)
        return LM_NO_MEMORY;
    for (int32_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            vec3 p = sub(position(b, 3 * b->queue[i] + k), origin);
            rim[i][k] = (vec3){dot(p, u), dot(p, v), dot(p, c->axis)};
        }
    vec2 turn = {1, 0};
    lm_status status = lm_outline_is_simple(&rim[0][0], count, b->mesh->texels[c->head], sound);
    if (status == LM_OK && *sound)
        status = lm_outline_direction(&rim[0][0], 3 * count, &turn);
    free(rim);

    vec3 along = madd(scale(u, turn.x), v, turn.y), up = cross(c->axis, along);
    vec2 low = {INFINITY, INFINITY};
    for (int32_t t = c->head; t >= 0; t = b->next[t])
        for (int32_t corner = 3 * t; corner < 3 * t + 3; corner++) {
            vec3 p = sub(position(b, corner), origin);
            places[corner] = (vec2){dot(p, along), dot(p, up)};
            low = (vec2){minf(low.x, places[corner].x), minf(low.y, places[corner].y)};
        }
    for (int32_t t = c->head; t >= 0; t = b->next[t])
        for (int32_t corner = 3 * t; corner < 3 * t + 3; corner++)
            places[corner] = sub2(places[corner], low);
    return status;
}

/* Grows charts from the given seeds in turn, largest triangle first. */
static lm_status grow_all(builder *b, lm_ranked *seeds, int32_t count, int32_t limit) {
    qsort(seeds, count, sizeof *seeds, lm_rank_order);
    lm_status status = LM_OK;
    for (int32_t i = 0; status == LM_OK && i < count; i++)
        if (b->owner[seeds[i].index] == FREE && b->areas[seeds[i].index] > 0)
            status = grow(b, seeds[i].index, limit);
    return status;
}

static lm_status split(builder *b, int32_t id, lm_ranked *seeds) {
    int32_t count = 0;
    for (int32_t t = b->charts[id].head; t >= 0; t = b->next[t]) {
        b->owner[t] = FREE;
        seeds[count++] = (lm_ranked){-b->areas[t], t};
    }
    b->charts[id] = (chart){.head = -1};
    return grow_all(b, seeds, count, (count + 1) / 2);
}

static lm_status connect_triangles(builder *b) {
    const lm_chart_mesh *mesh = b->mesh;
    vec3 *keys = lm_alloc(mesh->vertex_count, sizeof *keys);
    int32_t *first = lm_alloc(mesh->vertex_count, sizeof *first);
    int32_t *welded = lm_alloc(mesh->triangle_count, 3 * sizeof *welded);
    lm_status status = LM_NO_MEMORY;
    if (keys && first && welded) {
        for (int32_t v = 0; v < mesh->vertex_count; v++)
            keys[v] = add(mesh->positions[v], splat(0));
        status = lm_weld(keys, 3, mesh->vertex_count, first);
    }
    if (status == LM_OK) {
        for (int32_t c = 0; c < 3 * mesh->triangle_count; c++)
            welded[c] = first[mesh->corners[c]];
        status = lm_opposite_edges(welded, mesh->triangle_count, b->opposite);
    }
    free(keys);
    free(first);
    free(welded);
    return status;
}

lm_status lm_charts(const lm_chart_mesh *mesh, int32_t *charts, vec2 *places) {
    int32_t count = mesh->triangle_count;
    builder b = {.mesh = mesh,
                 .opposite = lm_alloc(count, 3 * sizeof(int32_t)),
                 .normals = lm_alloc(count, sizeof(vec3)),
                 .areas = lm_alloc(count, sizeof(float)),
                 .owner = lm_alloc(count, sizeof(int32_t)),
                 .next = lm_alloc(count, sizeof(int32_t)),
                 .queue = lm_alloc(count, sizeof(int32_t))};
    lm_ranked *seeds = lm_alloc(count, sizeof *seeds);
    lm_status status = LM_NO_MEMORY;
    if (!b.opposite || !b.normals || !b.areas || !b.owner || !b.next || !b.queue || !seeds)
        goto done;
    status = connect_triangles(&b);
    if (status != LM_OK)
        goto done;
    for (int32_t t = 0; t < count; t++) {
        b.normals[t] = lm_face_normal(position(&b, 3 * t), position(&b, 3 * t + 1),
                                      position(&b, 3 * t + 2), &b.areas[t]);
        b.owner[t] = charts[t] = FREE;
        seeds[t] = (lm_ranked){-b.areas[t], t};
    }
    status = grow_all(&b, seeds, count, count);
    for (int32_t id = b.chart_count - 1; status == LM_OK && id >= 0; id--)
        absorb(&b, id);
    for (int32_t id = 0, kept = 0; status == LM_OK && id < b.chart_count; id++) {
        if (b.charts[id].head < 0)
            continue;
        bool sound;
        status = flatten(&b, &b.charts[id], places, &sound);
        if (status == LM_OK && !sound)
            status = split(&b, id, seeds);
        for (int32_t t = b.charts[id].head; t >= 0; t = b.next[t])
            charts[t] = kept;
        kept += sound;
    }
done:
    free(b.opposite);
    free(b.normals);
    free(b.areas);
    free(b.owner);
    free(b.next);
    free(b.queue);
    free(b.charts);
    free(seeds);
    return status;
}
