#include "links.h"

#include "trace.h"

/* Neighbours' normals agree at least this well. */
#define CREASE_COSINE 0.9f
/* How far above and below its own plane, in texels, a texel looks for another chart. */
#define STEP_HEIGHT 0.4f
/* Texels that differ more than this in size are no neighbours: one step would go too far. */
#define SIZE_RATIO 3.0f

static vec3 along(const vec3 *axes, int direction) {
    return scale(axes[direction % 2], direction < 2 ? 1.0f : -1.0f);
}

static bool can_step(const lm_texels *tx, const lm_texel *from, const lm_texel *to, bool open) {
    if (dot(from->normal, to->normal) < CREASE_COSINE)
        return false;
    if (open)
        return true;
    /* Raised just enough to clear a ridge between the two. */
    vec3 a = tx->scene->faces[from->triangle].normal, b = tx->scene->faces[to->triangle].normal;
    float rise = length(sub(to->origin, from->origin)) * length(sub(a, b)) / 2;
    return lm_sees(tx->scene, madd(from->origin, a, rise), madd(to->origin, b, rise));
}

/* The link to the texel under a hit, which was reached along `step`; or `blocked`. */
static lm_link link_across(const lm_texels *tx, const lm_texel *from, const lm_hit *hit, vec3 step,
                           lm_link blocked) {
    int32_t to = hit->triangle >= 0 && hit->front ? lm_texels_find(tx, hit->triangle, hit->at) : -1;
    if (to < 0 || to == lm_link_texel(blocked) ||
        lm_texels_width(tx, hit->triangle) > SIZE_RATIO * lm_texels_width(tx, from->triangle) ||
        !can_step(tx, from, &tx->texels[to], false))
        return blocked;
    vec3 axes[2];
    lm_texels_axes(tx, hit->triangle, axes);
    float x = dot(unit_or(axes[0], splat(0)), step), y = dot(unit_or(axes[1], splat(0)), step);
    return 4 * (lm_link)to + (fabsf(x) > fabsf(y) ? (x > 0 ? 0 : 2) : (y > 0 ? 1 : 3));
}

static void link_block(lm_texels *tx, int32_t block, int direction, lm_link *links) {
    lm_packet packet;
    vec3 steps[LM_LANES];
    int32_t first = block * LM_LANES, count = lm_block_size(tx->count, block);
    for (int lane = 0; lane < LM_LANES; lane++)
        lm_packet_set(&packet, lane, splat(0), splat(1), 0, false);
    for (int lane = 0; lane < count; lane++) {
        lm_texel *texel = &tx->texels[first + lane];
        lm_link *link = &links[4 * (size_t)(first + lane) + direction];
        *link = 4 * (lm_link)(first + lane) + (direction ^ 2);
        int32_t next = lm_texels_beside(tx, texel, direction);
        if (next >= 0) {
            const lm_texel *other = &tx->texels[next];
            bool open =
                texel->flags & LM_OPEN << direction && !((texel->flags | other->flags) & LM_MOVED);
            if (can_step(tx, texel, other, open))
                *link = 4 * (lm_link)next + direction;
            if ((texel->flags | other->flags) & LM_UNCOVERED)
                texel->footprint[0] = texel->footprint[1] = 0;
        } else if (!(texel->flags & LM_WALLED << direction)) {
            vec3 axes[2], up = scale(tx->scene->faces[texel->triangle].normal,
                                     STEP_HEIGHT * lm_texels_width(tx, texel->triangle));
            lm_texels_axes(tx, texel->triangle, axes);
            steps[lane] = along(axes, direction);
            lm_packet_set(&packet, lane, add(add(texel->origin, steps[lane]), up), scale(up, -1), 2,
                          true);
        }
    }
    lm_trace_packet(tx->scene, &packet, 0);
    for (int lane = 0; lane < count; lane++)
        if (packet.active[lane]) {
            lm_link *link = &links[4 * (size_t)(first + lane) + direction];
            lm_hit hit = lm_packet_hit(tx->scene, &packet, lane);
            *link = link_across(tx, &tx->texels[first + lane], &hit, steps[lane], *link);
        }
}

void lm_links(lm_texels *tx, int32_t begin, int32_t end, lm_link *links) {
    for (int32_t block = begin; block < end; block++)
        for (int direction = 0; direction < 4; direction++)
            link_block(tx, block, direction, links);
}

void lm_links_double(const lm_link *links, int32_t count, int32_t begin, int32_t end,
                     lm_link *doubled) {
    size_t last = 4 * (size_t)mini(end * LM_LANES, count);
    for (size_t i = 4 * (size_t)begin * LM_LANES; i < last; i++)
        doubled[i] = links[links[i]];
}
