#include "links.h"

#include "trace.h"

/* Neighbours' normals agree at least this well. */
static constexpr float CREASE_COSINE = 0.9f;
/* How far above and below its own plane, in texels, a texel looks for another chart. */
static constexpr float STEP_HEIGHT = 0.4f;
/* Texels that differ more than this in size are no neighbours: one step would go too far. */
static constexpr float SIZE_RATIO = 3.0f;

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

/* Links a texel to the next of its chart. Returns whether to look for another chart instead. */
static bool link_within(lm_texels *tx, int32_t i, int direction, int32_t next, lm_link *link) {
    lm_texel *texel = &tx->texels[i];
    *link = 4 * (lm_link)i + (direction ^ 2);
    if (next < 0)
        return !(texel->flags & LM_WALLED << direction);
    const lm_texel *other = &tx->texels[next];
    unsigned either = texel->flags | other->flags;
    if (can_step(tx, texel, other, texel->flags & LM_OPEN << direction && !(either & LM_MOVED)))
        *link = 4 * (lm_link)next + direction;
    if (either & LM_UNCOVERED)
        texel->footprint[0] = texel->footprint[1] = 0;
    return false;
}

/* Up to LM_LANES links that leave their charts, each as 4 x its texel + its direction. */
static void link_outward(const lm_texels *tx, const size_t *leaving, int count, lm_link *links) {
    lm_packet packet;
    vec3 steps[LM_LANES];
    for (int lane = 0; lane < LM_LANES; lane++) {
        size_t own = leaving[mini(lane, count - 1)];
        const lm_texel *texel = &tx->texels[own / 4];
        vec3 axes[2], up = scale(tx->scene->faces[texel->triangle].normal,
                                 STEP_HEIGHT * lm_texels_width(tx, texel->triangle));
        lm_texels_axes(tx, texel->triangle, axes);
        steps[lane] = along(axes, (int)(own % 4));
        lm_packet_set(&packet, lane, add(add(texel->origin, steps[lane]), up), scale(up, -1), 2,
                      lane < count);
    }
    lm_trace_scattered(tx->scene, &packet);
    for (int lane = 0; lane < count; lane++) {
        lm_hit hit = lm_packet_hit(tx->scene, &packet, lane);
        lm_link *link = &links[leaving[lane]];
        *link = link_across(tx, &tx->texels[leaving[lane] / 4], &hit, steps[lane], *link);
    }
}

void lm_links(lm_texels *tx, int32_t begin, int32_t end, lm_link *links) {
    for (int32_t block = begin; block < end; block++) {
        size_t leaving[4 * LM_LANES];
        int count = 0;
        for (int32_t i = block * LM_LANES; i < mini((block + 1) * LM_LANES, tx->count); i++) {
            int32_t beside[4];
            lm_texels_around(tx, &tx->texels[i], beside);
            for (int direction = 0; direction < 4; direction++) {
                size_t own = 4 * (size_t)i + direction;
                if (link_within(tx, i, direction, beside[direction], &links[own]))
                    leaving[count++] = own;
            }
        }
        for (int first = 0; first < count; first += LM_LANES)
            link_outward(tx, leaving + first, mini(count - first, LM_LANES), links);
    }
}

void lm_links_double(const lm_link *links, int32_t count, int32_t begin, int32_t end,
                     lm_link *doubled) {
    size_t last = 4 * (size_t)mini(end * LM_LANES, count);
    for (size_t i = 4 * (size_t)begin * LM_LANES; i < last; i++)
        doubled[i] = links[links[i]];
}

LM_VECTORISED lm_link lm_links_highest(const lm_link *links, size_t count) {
    lm_link highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = links[i] > highest ? links[i] : highest;
    return highest;
}
