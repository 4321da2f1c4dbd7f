/* Where each texel is sampled. Bilinear filtering shows a texel up to one pixel from its centre,
 * so a centre that is hidden within that reach of the open is moved out into it. */
#include "texels.h"

#include "raster.h"
#include "survey.h"
#include "trace.h"

/* All in texels. */
static constexpr float INSET = 0.02f;     /* from the triangle's edges */
static constexpr float CLEARANCE = 0.05f; /* from the wall that a texel was pushed through */
static constexpr float COVER = 0.15f;     /* anything closer above a texel hides it */
static constexpr float NEAR = 8.0f;       /* see lm_is_buried */
static constexpr float REACH = 1.02f;

/* Walls often stand exactly on pixel centres; sampling a little to one side settles which. */
static const vec2 CENTRE = {0.5031f, 0.5017f};

enum { AROUND = 8, UP = AROUND, ALL_AROUND = (1 << AROUND) - 1, ROOFED = 2 << UP };

/* A texel's sample, and what lies around it. */
typedef struct {
    int32_t triangle;
    vec2 at;
    vec3 origin, axes[2];
    lm_hit probes[AROUND + 1];
    unsigned found; /* bit k for a hit of probe k within reach; ROOFED for any hit above */
    uint8_t far_side;
} site;

static bool found(const site *s, int k) {
    return s->found >> k & 1;
}

/* What the sites of one triangle share. */
typedef struct {
    int32_t triangle;
    vec3 margins, axes[2];
} ground;

static ground ground_of(const lm_texels *tx, int32_t triangle) {
    ground g = {triangle,
                lm_scene_margins(tx->scene, triangle, INSET * lm_texels_width(tx, triangle))};
    lm_texels_axes(tx, triangle, g.axes);
    return g;
}

static void settle(const lm_texels *tx, site *s, const ground *g, vec2 at) {
    s->triangle = g->triangle;
    s->at = lm_within_margins(at, g->margins);
    s->origin = lm_scene_origin(tx->scene, g->triangle, s->at, 1);
    memcpy(s->axes, g->axes, sizeof s->axes);
}

static vec3 probe_direction(const lm_texels *tx, const site *s, int k) {
    if (k < AROUND)
        return madd(scale(s->axes[0], LM_STEPS[k].x), s->axes[1], LM_STEPS[k].y);
    return scale(tx->scene->faces[s->triangle].normal, COVER * lm_texels_width(tx, s->triangle));
}

/* A wall within reach along a diagonal is within twice that along an axis; so where those probes
 * find nothing, the diagonal ones are spared. */
LM_VECTORISED static void probe(const lm_texels *tx, site *sites, unsigned lanes) {
    if (!lanes)
        return;
    lm_vectors origins, across, down, up;
    for (int lane = 0; lane < LM_LANES; lane++) {
        site *s = &sites[lanes >> lane & 1 ? lane : 0];
        lm_set_lane(&origins, lane, s->origin);
        lm_set_lane(&across, lane, s->axes[0]);
        lm_set_lane(&down, lane, s->axes[1]);
        lm_set_lane(&up, lane, probe_direction(tx, s, UP));
        if (lanes >> lane & 1)
            s->found = 0;
    }
    unsigned crowded = 0;
    for (int k = 0; k <= UP; k++) {
        unsigned wanted = k < 4 || k == UP ? lanes : crowded, hits = 0;
        if (!wanted)
            continue;
        float reach = k == UP ? INFINITY : k < 4 ? 2 * REACH : REACH, rise = k == UP ? 1.0f : 0.0f;
        vec2 step = k == UP ? (vec2){0, 0} : LM_STEPS[k];
        lm_packet packet;
        for (int lane = 0; lane < LM_LANES; lane++) {
            vec3 along = madd(scale(lm_lane(&across, lane), step.x), lm_lane(&down, lane), step.y);
            lm_packet_set(&packet, lane, lm_lane(&origins, lane),
                          madd(along, lm_lane(&up, lane), rise), reach, wanted >> lane & 1);
        }
        lm_trace_packet(tx->scene, &packet, INFINITY);
        for (int lane = 0; lane < LM_LANES; lane++)
            hits |= (packet.rays.hit.geomID[lane] != RTC_INVALID_GEOMETRY_ID ? 1u : 0u) << lane;
        crowded |= hits;
        for (int lane = 0; hits >> lane; lane++)
            if (hits >> lane & 1) {
                sites[lane].probes[k] = lm_packet_hit(tx->scene, &packet, lane);
                sites[lane].found |= (sites[lane].probes[k].distance <= REACH ? 1u : 0u) << k;
                sites[lane].found |= k == UP ? ROOFED : 0;
            }
    }
}

/* The point of a site's own chart that lies `distance` along probe k; no triangle if the chart
 * has ended there. */
static lm_hit step_on_chart(const lm_texels *tx, const site *s, int k, float distance) {
    const lm_patch *patch = lm_texels_patch(tx, s->triangle);
    vec2 place = lm_patch_place(patch, s->at);
    place = (vec2){place.x + LM_STEPS[k].x * distance, place.y + LM_STEPS[k].y * distance};
    lm_hit hit = {.triangle = s->triangle, .at = lm_barycentric(patch->corners, place)};
    if (lm_inside(hit.at, 0))
        return hit;
    vec3 up = probe_direction(tx, s, UP);
    vec3 above = add(madd(s->origin, probe_direction(tx, s, k), distance), up);
    hit = lm_trace(tx->scene, above, scale(up, -1), 4, 0);
    if (hit.triangle >= 0 && lm_texels_patch(tx, hit.triangle)->chart != patch->chart)
        hit.triangle = -1;
    return hit;
}

static bool is_buried(const lm_texels *tx, const site *s) {
    return lm_is_buried(tx->scene, s->origin, tx->scene->faces[s->triangle].normal,
                        NEAR * lm_texels_width(tx, s->triangle));
}

/* Moves a site along probe k if that puts it on its chart and in the open. */
static bool try_move(const lm_texels *tx, site *s, int k, float distance, bool was_buried) {
    lm_hit hit = step_on_chart(tx, s, k, distance);
    if (hit.triangle < 0)
        return false;
    site moved;
    ground g = ground_of(tx, hit.triangle);
    settle(tx, &moved, &g, hit.at);
    if (lm_trace(tx->scene, moved.origin, probe_direction(tx, &moved, UP), REACH, INFINITY)
                .triangle >= 0 ||
        (was_buried && is_buried(tx, &moved)))
        return false;
    settle(tx, s, &g, hit.at);
    return true;
}

/* See lm_texel. The site has left its wall along probe `exit`. */
static uint8_t far_side(const lm_scene *scene, const site *s, int exit) {
    vec3 outward = scene->faces[s->probes[exit].triangle].normal;
    int most = 0;
    for (int k = 0; k < AROUND; k++) {
        const lm_hit *hit = &s->probes[k];
        if (!found(s, k) || hit->front || dot(scene->faces[hit->triangle].normal, outward) > -0.5f)
            continue;
        float weight = k < 4 ? 1 - hit->distance : square(maxf(1 - hit->distance, 0));
        /* Doubled, since the probe may not point to where it is greatest. */
        most = maxi(most, weight > 0 ? 8 * mini((int)(32 * sqrtf(2 * weight)) + 1, 31) + k : 0);
    }
    return (uint8_t)most;
}

/* Takes a buried site through the nearest wall that has the open behind it. */
static bool push_out(const lm_texels *tx, site *s) {
    lm_ranked exits[3 * AROUND];
    float distances[3 * AROUND];
    int count = 0;
    for (int i = 0; i < 3 * AROUND; i++) {
        const lm_hit *hit = &s->probes[i % AROUND];
        if (!found(s, i % AROUND))
            continue;
        /* The first wall may be an inner one, of two solids that overlap. Then try the rim of the
         * pixel, where a narrow chart ends, and the rim of its reach. */
        distances[i] = (float[]){hit->distance, 0.49f - CLEARANCE, REACH}[i / AROUND];
        float size = sqrtf(dot2(LM_STEPS[i % AROUND], LM_STEPS[i % AROUND]));
        if (distances[i] >= hit->distance)
            exits[count++] = (lm_ranked){(distances[i] + (i < AROUND ? 0.0f : 1.0f)) * size, i};
    }
    qsort(exits, count, sizeof *exits, lm_rank_order);
    for (int i = 0; i < count; i++) {
        int k = exits[i].index % AROUND;
        float distance = distances[exits[i].index];
        if (try_move(tx, s, k, distance + CLEARANCE, true)) {
            s->far_side = far_side(tx->scene, s, k);
            return true;
        }
    }
    return false;
}

/* Returns the flags of the move that it made, if any. */
static unsigned bring_into_the_open(const lm_texels *tx, site *s) {
    bool behind = false;
    for (int k = 0; s->found & ALL_AROUND && k < AROUND; k++)
        behind |= found(s, k) && !s->probes[k].front;
    if (behind && is_buried(tx, s))
        return push_out(tx, s) ? LM_MOVED : 0;
    for (int k = 0; found(s, UP) && k < AROUND; k++)
        if (!found(s, k) && try_move(tx, s, k, 1, false))
            return LM_MOVED | LM_UNCOVERED;
    return 0;
}

/* The mean height of the corners' tangent planes above the point (Hanika 2021). */
static float bulge(const lm_scene *scene, const site *s) {
    vec3 flat = scene->faces[s->triangle].normal, point = lm_scene_point(scene, s->triangle, s->at);
    float weights[3] = {1 - s->at.x - s->at.y, s->at.x, s->at.y}, height = 0;
    for (int k = 0; k < 3; k++) {
        vec3 n = scene->normals[scene->corners[3 * (size_t)s->triangle + k]];
        float below = dot(sub(lm_scene_corner(scene, s->triangle, k), point), n);
        if (dot(n, flat) < 0.9999f)
            height += weights[k] * maxf(below * dot(n, flat), 0);
    }
    if (height == 0)
        return 0;
    /* Never through whatever is above. */
    lm_hit hit = lm_trace(scene, s->origin, flat, 2 * height, INFINITY);
    return hit.distance / 2;
}

static vec3 mean_albedo(const lm_texels *tx, const site *s) {
    const lm_material *material = lm_scene_material(tx->scene, s->triangle);
    const lm_patch *patch = lm_texels_patch(tx, s->triangle);
    vec2 centre = lm_patch_place(patch, s->at);
    int samples = material->color_texture >= 0 ? 6 : 1;
    vec3 sum = splat(0);
    float total = 0;
    for (int i = 0; i < samples; i++) {
        vec2 at = s->at, offset = lm_plastic(i);
        if (i > 0)
            lm_nearest(patch->corners,
                       (vec2){centre.x + offset.x - 0.5f, centre.y + offset.y - 0.5f}, &at);
        lm_surface surface = lm_scene_surface(tx->scene, s->triangle, at);
        float weight = surface.coverage + 1e-3f;
        sum = madd(sum, lm_albedo(material, &surface), weight);
        total += weight;
    }
    return scale(sum, 1 / total);
}

static void describe(const lm_texels *tx, const site *s, lm_texel *texel) {
    const lm_scene *scene = tx->scene;
    texel->triangle = s->triangle;
    texel->origin = s->origin;
    texel->normal = lm_scene_normal(scene, s->triangle, s->at);
    texel->bulge = bulge(scene, s);
    texel->headroom =
        s->found & ROOFED ? (uint8_t)minf(8 * COVER * s->probes[UP].distance, 255) : 255;
    texel->far_side = s->far_side;
    texel->flags |= s->found & ROOFED && !s->probes[UP].front ? LM_UNDER : 0;
    texel->flags |= (~s->found & 15) * LM_OPEN;
    vec3 albedo = mean_albedo(tx, s);
    for (int k = 0; k < 3; k++)
        texel->albedo[k] = (uint16_t)(clampf(component(albedo, k), 0, 1) * 65535 + 0.5f);
    float half[2] = {0.5f, 0.5f};
    for (int k = 0; s->found & ALL_AROUND && k < AROUND; k++) {
        const lm_hit *hit = &s->probes[k];
        if (!found(s, k))
            continue;
        for (int axis = 0; axis < 2; axis++)
            if (k >= 4 || k % 2 == axis)
                half[axis] = minf(half[axis], 0.95f * hit->distance);
        if (fabsf(dot(scene->faces[hit->triangle].normal, scene->faces[s->triangle].normal)) > 0.8f)
            continue;
        texel->flags |= k < 4 ? LM_WALLED << k : 0;
        if (!(texel->flags & LM_CUT) && (hit->distance < 0.5f || texel->flags & LM_MOVED) &&
            step_on_chart(tx, s, k, hit->distance + CLEARANCE).triangle >= 0)
            texel->flags |= LM_CUT;
    }
    for (int axis = 0; axis < 2; axis++)
        texel->footprint[axis] = (uint8_t)(half[axis] * 510);
}

void lm_texels_place(lm_texels *tx, int32_t begin, int32_t end) {
    ground g = {.triangle = -1};
    for (int32_t block = begin; block < end; block++) {
        lm_texel *texels = tx->texels + (size_t)block * LM_LANES;
        int count = lm_block_size(tx->count, block);
        site sites[LM_LANES];
        for (int lane = 0; lane < count; lane++) {
            lm_texel *texel = &texels[lane];
            int x = texel->pixel % tx->size, y = texel->pixel / tx->size % tx->size;
            vec2 at = {0, 0}, centre = {(float)x + CENTRE.x, (float)y + CENTRE.y};
            float outside = lm_nearest(lm_texels_patch(tx, texel->triangle)->corners, centre, &at);
            texel->flags = outside > 0 ? LM_MOVED : 0;
            if (g.triangle != texel->triangle)
                g = ground_of(tx, texel->triangle);
            settle(tx, &sites[lane], &g, at);
            sites[lane].far_side = 0;
        }
        probe(tx, sites, (1u << count) - 1);
        unsigned moved = 0;
        for (int lane = 0; lane < count; lane++) {
            unsigned flags = bring_into_the_open(tx, &sites[lane]);
            texels[lane].flags |= flags;
            moved |= (flags ? 1u : 0u) << lane;
        }
        probe(tx, sites, moved);
        for (int lane = 0; lane < count; lane++)
            describe(tx, &sites[lane], &texels[lane]);
    }
}
