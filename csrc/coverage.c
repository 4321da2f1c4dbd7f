#include "coverage.h"

#include "raster.h"
#include "weld.h"

/* Filtering gives a pixel this far away so little weight that it does not count as read. */
static constexpr float READ_REACH = 0.95f;

typedef struct {
    vec3 position;
    vec2 place;
    int32_t page;
} vertex;

/* Numbers corners alike when they share both their position and their place in the atlas. */
static lm_status weld_corners(const lm_atlas_mesh *mesh, int32_t *welded) {
    int32_t count = 3 * mesh->triangle_count;
    vertex *keys = lm_alloc(count, sizeof *keys);
    if (!keys)
        return LM_NO_MEMORY;
    for (int32_t c = 0; c < count; c++)
        keys[c] = (vertex){add(mesh->positions[mesh->corners[c]], splat(0)), mesh->places[c],
                           mesh->pages[c / 3]};
    lm_status status = lm_weld(keys, sizeof *keys / sizeof(int32_t), count, welded);
    free(keys);
    return status;
}

static void number_charts(const lm_atlas_mesh *mesh, const int32_t *welded, int32_t *parent,
                          lm_coverage *cover) {
    for (int32_t t = 0; t < mesh->triangle_count; t++) {
        parent[t] = t;
        for (int32_t c = 3 * t; c < 3 * t + 3; c++) {
            int32_t a = lm_root(parent, t), b = lm_root(parent, welded[c] / 3);
            parent[maxi(a, b)] = mini(a, b);
        }
    }
    for (int32_t t = 0; t < mesh->triangle_count; t++) {
        lm_patch *patch = &cover->patches[t];
        int32_t root = lm_root(parent, t);
        memcpy(patch->corners, mesh->places + 3 * (size_t)t, sizeof patch->corners);
        patch->page = mesh->pages[t];
        patch->chart = patch->page < 0 ? -1
                       : root == t     ? cover->chart_count++
                                       : cover->patches[root].chart;
    }
}

static lm_status measure_charts(const lm_atlas_mesh *mesh, lm_coverage *cover) {
    double (*sums)[3] = lm_alloc(cover->chart_count, sizeof *sums);
    cover->texel_sizes = lm_alloc(cover->chart_count, sizeof(float));
    cover->areas = lm_alloc(cover->chart_count, sizeof(float));
    lm_status status = sums && cover->texel_sizes && cover->areas ? LM_OK : LM_NO_MEMORY;
    for (int32_t c = 0; status == LM_OK && c < 3 * mesh->triangle_count; c++) {
        int32_t chart = cover->patches[c / 3].chart, next = lm_next_corner(c);
        if (chart < 0)
            continue;
        vec2 edge = sub2(mesh->places[next], mesh->places[c]);
        sums[chart][0] +=
            length(sub(mesh->positions[mesh->corners[next]], mesh->positions[mesh->corners[c]]));
        sums[chart][1] += sqrtf(dot2(edge, edge));
        if (c % 3 == 0)
            sums[chart][2] += fabsf(cross2(edge, sub2(mesh->places[c + 2], mesh->places[c]))) / 2;
    }
    for (int32_t chart = 0; status == LM_OK && chart < cover->chart_count; chart++) {
        cover->texel_sizes[chart] = (float)(sums[chart][0] / fmax(sums[chart][1], 3));
        cover->areas[chart] = (float)sums[chart][2];
    }
    free(sums);
    return status;
}

static lm_status find_charts(const lm_atlas_mesh *mesh, lm_coverage *cover) {
    int32_t *welded = lm_alloc(mesh->triangle_count, 3 * sizeof *welded);
    int32_t *scratch = lm_alloc(mesh->triangle_count, 3 * sizeof *scratch);
    lm_status status = welded && scratch ? weld_corners(mesh, welded) : LM_NO_MEMORY;
    if (status == LM_OK) {
        number_charts(mesh, welded, scratch, cover);
        status = lm_opposite_edges(welded, mesh->triangle_count, scratch);
    }
    for (int32_t edge = 0; status == LM_OK && edge < 3 * mesh->triangle_count; edge++)
        cover->borders[edge / 3] |= (scratch[edge] < 0) << (edge % 3);
    free(welded);
    free(scratch);
    return status == LM_OK ? measure_charts(mesh, cover) : status;
}

/* Whether q is more than rounding inside every edge. */
static bool well_inside(const vec2 *p, vec2 q) {
    float turn = cross2(sub2(p[1], p[0]), sub2(p[2], p[0])) > 0 ? 1.0f : -1.0f;
    for (int k = 0; k < 3; k++) {
        vec2 edge = sub2(p[(k + 1) % 3], p[k]);
        if (turn * cross2(edge, sub2(q, p[k])) <= 0.01f * sqrtf(dot2(edge, edge)))
            return false;
    }
    return true;
}

static void claim_pixel(lm_coverage *cover, int32_t triangle, size_t pixel, vec2 centre,
                        lm_claim claim) {
    const lm_patch *patch = &cover->patches[triangle];
    lm_claim before = cover->claims[pixel];
    if (before != LM_EMPTY) {
        const lm_patch *owner = &cover->patches[cover->owners[pixel]];
        vec2 at;
        if (claim == LM_CENTRED) {
            cover->overlapped +=
                well_inside(patch->corners, centre) && well_inside(owner->corners, centre);
            return;
        }
        cover->contested += claim == LM_READ && owner->chart != patch->chart;
        if (before > claim ||
            lm_nearest(owner->corners, centre, &at) <= lm_nearest(patch->corners, centre, &at))
            return;
    } else {
        cover->centred += claim == LM_CENTRED;
        cover->fringe += claim != LM_CENTRED;
    }
    cover->claims[pixel] = (uint8_t)claim;
    cover->owners[pixel] = triangle;
}

static void claim_triangle(lm_coverage *cover, int32_t triangle, int size, lm_claim claim) {
    const lm_patch *patch = &cover->patches[triangle];
    /* A triangle without area may lie on a pixel border, and still needs a texel. */
    float reach = claim == LM_CENTRED ? 0 : claim == LM_TOUCHED ? LM_HALF_PIXEL : READ_REACH;
    const vec2 *p = patch->corners;
    if (claim == LM_TOUCHED && cover->borders[triangle] == 7 &&
        cross2(sub2(p[1], p[0]), sub2(p[2], p[0])) == 0)
        reach = 0.5f;
    lm_span rows = lm_rows(p, reach, size);
    for (int y = rows.first; y <= rows.last; y++) {
        lm_span span = lm_columns(p, y, reach, size);
        size_t row = ((size_t)patch->page * size + y) * size;
        for (int x = span.first; x <= span.last; x++)
            if (claim != LM_TOUCHED || cover->claims[row + x] != LM_CENTRED)
                claim_pixel(cover, triangle, row + x, (vec2){(float)x + 0.5f, (float)y + 0.5f},
                            claim);
    }
}

lm_status lm_coverage_build(const lm_atlas_mesh *mesh, lm_coverage *cover) {
    size_t pixels = (size_t)mesh->page_count * mesh->size * mesh->size;
    cover->patches = lm_alloc(mesh->triangle_count, sizeof *cover->patches);
    cover->borders = lm_alloc(mesh->triangle_count, 1);
    cover->owners = lm_alloc(pixels, sizeof *cover->owners);
    cover->claims = lm_alloc(pixels, 1);
    if (!cover->patches || !cover->borders || !cover->owners || !cover->claims ||
        find_charts(mesh, cover) != LM_OK)
        return LM_NO_MEMORY;
    for (int claim = LM_CENTRED; claim >= LM_READ; claim--)
        for (int32_t t = 0; t < mesh->triangle_count; t++)
            if (cover->patches[t].chart >= 0 && (claim != LM_READ || cover->borders[t]))
                claim_triangle(cover, t, mesh->size, claim);
    return LM_OK;
}

void lm_coverage_release(lm_coverage *cover) {
    free(cover->patches);
    free(cover->borders);
    free(cover->texel_sizes);
    free(cover->areas);
    free(cover->owners);
    free(cover->claims);
}
