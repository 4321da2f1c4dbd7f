#include "texels.h"

/* Rings of empty pixels filled around each chart. Bilinear filtering needs one; the others keep
 * black out of a smaller or compressed copy of the atlas. */
static constexpr int FILL_RINGS = 3;
static constexpr int TILE = 32;

static int32_t chart_at(const lm_coverage *cover, size_t pixel) {
    return cover->patches[cover->owners[pixel]].chart;
}

/* Bits 0, 2, 4, 6 and 8 of i. */
static int even_bits(int i) {
    return (i & 1) | (i >> 1 & 2) | (i >> 2 & 4) | (i >> 3 & 8) | (i >> 4 & 16);
}

static void number_tile(lm_texels *tx, int page, int left, int top, int32_t *next) {
    const lm_coverage *cover = &tx->coverage;
    for (int i = 0; i < TILE * TILE; i++) {
        int x = left + even_bits(i), y = top + even_bits(i >> 1);
        if (x >= tx->size || y >= tx->size)
            continue;
        int32_t pixel = (page * tx->size + y) * tx->size + x, triangle = cover->owners[pixel];
        int32_t texel = cover->claims[pixel] >= LM_TOUCHED ? next[chart_at(cover, pixel)]++ : -1;
        if (texel >= 0)
            tx->texels[texel] = (lm_texel){.triangle = triangle, .pixel = pixel};
        tx->at_pixel[pixel] = texel;
    }
}

static lm_status number_texels(lm_texels *tx) {
    const lm_coverage *cover = &tx->coverage;
    size_t pixels = (size_t)tx->page_count * tx->size * tx->size;
    int32_t *next = lm_alloc(cover->chart_count + 1, sizeof *next);
    if (!next)
        return LM_NO_MEMORY;
    for (size_t pixel = 0; pixel < pixels; pixel++)
        if (cover->claims[pixel] >= LM_TOUCHED)
            next[chart_at(cover, pixel) + 1]++;
    for (int32_t chart = 0; chart < cover->chart_count; chart++)
        next[chart + 1] += next[chart];
    tx->count = next[cover->chart_count];
    tx->texels = lm_alloc(tx->count, sizeof *tx->texels);
    tx->at_pixel = lm_alloc(pixels, sizeof *tx->at_pixel);
    for (int page = 0; tx->texels && tx->at_pixel && page < tx->page_count; page++)
        for (int top = 0; top < tx->size; top += TILE)
            for (int left = 0; left < tx->size; left += TILE)
                number_tile(tx, page, left, top, next);
    for (int32_t chart = 0, first = 0; tx->texels && tx->at_pixel && chart < cover->chart_count;
         first = next[chart++]) {
        float share = cover->areas[chart] / (float)maxi(next[chart] - first, 1);
        for (int32_t i = first; i < next[chart]; i++)
            tx->texels[i].usage = (uint8_t)clampf(255 * share + 0.5f, 1, 255);
    }
    free(next);
    return tx->texels && tx->at_pixel ? LM_OK : LM_NO_MEMORY;
}

/* Makes the empty neighbours of a pixel copy it; those along the axes, or the diagonal ones. A
 * pixel that a chart reads copies only that chart. */
static void spread(lm_texels *tx, int32_t from, bool diagonal, bool first_ring) {
    static const int steps[2][5] = {{1, 0, -1, 0, 1}, {1, 1, -1, -1, 1}};
    lm_coverage *cover = &tx->coverage;
    int row = from / tx->size, x = from - row * tx->size, y = row % tx->size;
    for (int k = 0; k < 4; k++) {
        int dx = steps[diagonal][k], dy = steps[diagonal][k + 1];
        if (x + dx < 0 || x + dx >= tx->size || y + dy < 0 || y + dy >= tx->size)
            continue;
        int32_t to = from + dy * tx->size + dx;
        if (cover->claims[to] >= LM_TOUCHED || (first_ring && cover->claims[to] == LM_READ &&
                                                chart_at(cover, to) != chart_at(cover, from)))
            continue;
        cover->claims[to] = LM_TOUCHED;
        tx->fills[tx->fill_count++] = (lm_fill){to, from};
    }
}

static lm_status list_fills(lm_texels *tx) {
    size_t pixels = (size_t)tx->page_count * tx->size * tx->size;
    tx->fills = lm_alloc(pixels - tx->count, sizeof *tx->fills);
    if (!tx->fills)
        return LM_NO_MEMORY;
    for (int diagonal = 0; diagonal < 2; diagonal++)
        for (int32_t i = 0; i < tx->count; i++)
            spread(tx, tx->texels[i].pixel, diagonal, true);
    for (int32_t ring = 1, i = 0; ring < FILL_RINGS; ring++)
        for (int32_t end = tx->fill_count; i < end; i++)
            spread(tx, tx->fills[i].to, false, false);
    return LM_OK;
}

lm_status lm_texels_build(const lm_scene *scene, const lm_atlas_mesh *mesh, lm_texels *tx) {
    tx->scene = scene;
    tx->size = mesh->size;
    tx->page_count = mesh->page_count;
    lm_status status = lm_coverage_build(mesh, &tx->coverage);
    if (status == LM_OK)
        status = number_texels(tx);
    if (status == LM_OK)
        status = list_fills(tx);
    free(tx->coverage.owners);
    free(tx->coverage.claims);
    tx->coverage.owners = nullptr;
    tx->coverage.claims = nullptr;
    return status;
}

void lm_texels_release(lm_texels *tx) {
    lm_coverage_release(&tx->coverage);
    free(tx->texels);
    free(tx->at_pixel);
    free(tx->fills);
}

void lm_texels_axes(const lm_texels *tx, int32_t triangle, vec3 *axes) {
    const vec2 *p = lm_texels_patch(tx, triangle)->corners;
    vec2 a = sub2(p[1], p[0]), b = sub2(p[2], p[0]);
    vec3 origin = lm_scene_corner(tx->scene, triangle, 0);
    vec3 first = sub(lm_scene_corner(tx->scene, triangle, 1), origin);
    vec3 second = sub(lm_scene_corner(tx->scene, triangle, 2), origin);
    float inverse = 1 / cross2(a, b), width = lm_texels_width(tx, triangle);
    axes[0] = scale(madd(scale(first, b.y), second, -a.y), inverse);
    axes[1] = scale(madd(scale(second, a.x), first, -b.x), inverse);
    /* A sliver's own axes are mostly rounding error, and may be infinite. */
    if (!(dot(axes[0], axes[0]) + dot(axes[1], axes[1]) < square(8 * width))) {
        lm_tangents(tx->scene->faces[triangle].normal, &axes[0], &axes[1]);
        axes[0] = scale(axes[0], width);
        axes[1] = scale(axes[1], width);
    }
}
