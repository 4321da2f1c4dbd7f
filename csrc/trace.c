#include "trace.h"

#include <float.h>

typedef struct {
    lm_embree_context embree; /* first: filters receive its address */
    const lm_scene *scene;
    float skip;
    lm_vectors *passes;
} query;

/* Lane i of a field of the N rays or hits that a filter gets. Embree's own accessors are C++. */
#define LANE(type, packet, single, field)                                                          \
    ((const type *)(packet))[offsetof(struct single, field) / sizeof(type) * args->N + i]

static lm_surface candidate(const struct RTCFilterFunctionNArguments *args, unsigned i) {
    vec2 at = {LANE(float, args->hit, RTCHit, u), LANE(float, args->hit, RTCHit, v)};
    return lm_scene_surface(((const query *)args->context)->scene,
                            LANE(int32_t, args->hit, RTCHit, primID), at);
}

static void filter_hits(const struct RTCFilterFunctionNArguments *args) {
    float skip = ((const query *)args->context)->skip;
    for (unsigned i = 0; i < args->N; i++) {
        if (!args->valid[i])
            continue;
        lm_surface surface = candidate(args, i);
        if (surface.coverage == 0 ||
            (largest(surface.passes) > 0 && LANE(float, args->ray, RTCRay, tfar) <= skip))
            args->valid[i] = 0;
    }
}

static void filter_shadows(const struct RTCFilterFunctionNArguments *args) {
    lm_vectors *passes = ((const query *)args->context)->passes;
    for (unsigned i = 0; i < args->N; i++) {
        if (!args->valid[i])
            continue;
        vec3 through = candidate(args, i).passes;
        int lane = LANE(int, args->ray, RTCRay, id);
        lm_set_lane(passes, lane, mul(lm_lane(passes, lane), through));
        if (largest(through) > 0)
            args->valid[i] = 0;
    }
}

void lm_trace_set_filters(RTCGeometry geometry) {
    rtcSetGeometryIntersectFilterFunction(geometry, filter_hits);
    rtcSetGeometryOccludedFilterFunction(geometry, filter_shadows);
}

static void begin(query *q, const lm_scene *scene, bool coherent, float skip, lm_vectors *passes) {
    lm_embree_begin(&q->embree, coherent);
    q->scene = scene;
    q->skip = skip;
    q->passes = passes;
}

static struct RTCRay make_ray(vec3 origin, vec3 direction, float reach) {
    return (struct RTCRay){.org_x = origin.x,
                           .org_y = origin.y,
                           .org_z = origin.z,
                           .dir_x = direction.x,
                           .dir_y = direction.y,
                           .dir_z = direction.z,
                           .tfar = reach,
                           .mask = UINT32_MAX};
}

/* The BVH holds one of two twins; a ray that meets its back has met the other's front. */
static lm_hit make_hit(const lm_scene *scene, int32_t triangle, vec2 at, float distance,
                       vec3 direction) {
    lm_hit hit = {triangle, at, distance, dot(scene->faces[triangle].normal, direction) < 0};
    if (hit.front || scene->twins[triangle] < 0)
        return hit;
    hit = (lm_hit){scene->twins[triangle], {0, 0}, distance, true};
    float weight[3] = {1 - at.x - at.y, at.x, at.y};
    for (int k = 0; k < 3; k++) {
        vec3 p = lm_scene_corner(scene, triangle, k);
        if (largest(absolute(sub(p, lm_scene_corner(scene, hit.triangle, 1)))) == 0)
            hit.at.x = weight[k];
        if (largest(absolute(sub(p, lm_scene_corner(scene, hit.triangle, 2)))) == 0)
            hit.at.y = weight[k];
    }
    return hit;
}

lm_hit lm_trace(const lm_scene *scene, vec3 origin, vec3 direction, float reach, float skip) {
    query q;
    begin(&q, scene, false, skip, nullptr);
    struct RTCRayHit ray = {.ray = make_ray(origin, direction, reach)};
    ray.hit.geomID = RTC_INVALID_GEOMETRY_ID;
    lm_embree_intersect1(scene->bvh, &q.embree, &ray);
    if (ray.hit.geomID == RTC_INVALID_GEOMETRY_ID)
        return (lm_hit){.triangle = -1, .distance = reach};
    return make_hit(scene, (int32_t)ray.hit.primID, (vec2){ray.hit.u, ray.hit.v}, ray.ray.tfar,
                    direction);
}

/* Where Embree has no packets of a width, it may ignore `active`; so idle rays are made empty. */
static inline bool prepare(lm_packet *packet) {
    struct RTCRay16 *ray = &packet->rays.ray;
    int any = 0;
    for (int lane = 0; lane < LM_LANES; lane++) {
        ray->tnear[lane] = packet->active[lane] ? 0 : INFINITY;
        ray->tfar[lane] = minf(ray->tfar[lane], packet->active[lane] ? INFINITY : FLT_MAX);
        ray->time[lane] = 0;
        ray->mask[lane] = UINT32_MAX;
        ray->id[lane] = lane;
        ray->flags[lane] = 0;
        packet->rays.hit.geomID[lane] = RTC_INVALID_GEOMETRY_ID;
        any |= packet->active[lane];
    }
    return any != 0;
}

/* Packets of any width have the same fields, each of four bytes a lane. */
static constexpr int HALF = LM_LANES / 2;
static constexpr size_t FIELD = sizeof(float[LM_LANES]);
static constexpr size_t HALF_FIELD = FIELD / 2;

static inline void trace_half(query *q, lm_packet *packet, int first) {
    const int *active = packet->active + first;
    int any = 0;
    for (int lane = 0; lane < HALF; lane++)
        any |= active[lane];
    if (!any)
        return;
    struct RTCRayHit8 half;
    char *own = (char *)&half, *whole = (char *)&packet->rays + first * sizeof(float);
    for (size_t k = 0; k < sizeof half / HALF_FIELD; k++)
        memcpy(own + k * HALF_FIELD, whole + k * FIELD, HALF_FIELD);
    if (q->passes)
        lm_embree_occluded(8, active, q->scene->bvh, &q->embree, &half.ray);
    else
        lm_embree_intersect(8, active, q->scene->bvh, &q->embree, &half);
    for (size_t k = offsetof(struct RTCRay8, tfar) / HALF_FIELD; k < sizeof half / HALF_FIELD; k++)
        memcpy(whole + k * FIELD, own + k * HALF_FIELD, HALF_FIELD);
}

/* Finds the nearest hits or, given `passes`, whether there are any. */
LM_VECTORISED static void trace_lanes(const lm_scene *scene, lm_packet *packet, bool coherent,
                                      float skip, lm_vectors *passes) {
    if (!prepare(packet))
        return;
    query q;
    begin(&q, scene, coherent, skip, passes);
    if (!scene->wide) {
        trace_half(&q, packet, 0);
        trace_half(&q, packet, HALF);
    } else if (passes) {
        lm_embree_occluded(16, packet->active, scene->bvh, &q.embree, &packet->rays.ray);
    } else {
        lm_embree_intersect(16, packet->active, scene->bvh, &q.embree, &packet->rays);
    }
}

void lm_trace_packet(const lm_scene *scene, lm_packet *packet, float skip) {
    trace_lanes(scene, packet, true, skip, nullptr);
}

void lm_trace_scattered(const lm_scene *scene, lm_packet *packet) {
    trace_lanes(scene, packet, false, 0, nullptr);
}

lm_hit lm_packet_hit(const lm_scene *scene, const lm_packet *packet, int lane) {
    const struct RTCHit16 *hit = &packet->rays.hit;
    float distance = packet->rays.ray.tfar[lane];
    if (hit->geomID[lane] == RTC_INVALID_GEOMETRY_ID)
        return (lm_hit){.triangle = -1, .distance = distance};
    return make_hit(scene, (int32_t)hit->primID[lane], (vec2){hit->u[lane], hit->v[lane]}, distance,
                    lm_packet_direction(packet, lane));
}

vec3 lm_shadow(const lm_scene *scene, vec3 origin, vec3 direction, float reach) {
    lm_vectors passes;
    lm_set_lane(&passes, 0, splat(1));
    query q;
    begin(&q, scene, false, 0, &passes);
    struct RTCRay ray = make_ray(origin, direction, reach);
    lm_embree_occluded1(scene->bvh, &q.embree, &ray);
    return ray.tfar < 0 ? splat(0) : lm_lane(&passes, 0);
}

LM_VECTORISED void lm_shadow_packet(const lm_scene *scene, lm_packet *restrict packet,
                                    lm_vectors *restrict passes) {
    for (int lane = 0; lane < LM_LANES; lane++)
        lm_set_lane(passes, lane, splat(packet->active[lane] ? 1.0f : 0.0f));
    trace_lanes(scene, packet, true, 0, passes);
    for (int lane = 0; lane < LM_LANES; lane++)
        lm_set_lane(passes, lane,
                    scale(lm_lane(passes, lane), packet->rays.ray.tfar[lane] < 0 ? 0.0f : 1.0f));
}
