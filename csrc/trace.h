/* trace.h: rays against a built scene. All calls are safe from any number of threads.
 *
 * Directions need not be unit vectors; distances count in their lengths. Every ray passes the
 * holes of a masked material. `skip` is the distance up to which it also passes sheer surfaces
 * (blended or transmissive): 0 stops at the first, INFINITY at none. */
#pragma once
#include "scene.h"

typedef struct {
    int32_t triangle; /* -1 when the ray hit nothing */
    vec2 at;          /* barycentric */
    float distance;
    bool front;
} lm_hit;

/* LM_LANES rays, which are cheapest when they start close together and point the same way. */
typedef struct {
    struct RTCRayHit16 rays;
    alignas(64) int active[LM_LANES]; /* -1 or 0 */
} lm_packet;

static inline void lm_packet_set(lm_packet *packet, int lane, vec3 origin, vec3 direction,
                                 float reach, bool active) {
    struct RTCRay16 *ray = &packet->rays.ray;
    ray->org_x[lane] = origin.x;
    ray->org_y[lane] = origin.y;
    ray->org_z[lane] = origin.z;
    ray->dir_x[lane] = direction.x;
    ray->dir_y[lane] = direction.y;
    ray->dir_z[lane] = direction.z;
    ray->tfar[lane] = reach;
    packet->active[lane] = active ? -1 : 0;
}

static inline vec3 lm_packet_origin(const lm_packet *packet, int lane) {
    const struct RTCRay16 *ray = &packet->rays.ray;
    return (vec3){ray->org_x[lane], ray->org_y[lane], ray->org_z[lane]};
}

static inline vec3 lm_packet_direction(const lm_packet *packet, int lane) {
    const struct RTCRay16 *ray = &packet->rays.ray;
    return (vec3){ray->dir_x[lane], ray->dir_y[lane], ray->dir_z[lane]};
}

lm_hit lm_trace(const lm_scene *scene, vec3 origin, vec3 direction, float reach, float skip);

/* Traces the active lanes; read each with lm_packet_hit. */
void lm_trace_packet(const lm_scene *scene, lm_packet *packet, float skip);
/* The same, and quicker for rays that start far apart or point many ways. */
void lm_trace_scattered(const lm_scene *scene, lm_packet *packet);
lm_hit lm_packet_hit(const lm_scene *scene, const lm_packet *packet, int lane);

/* The share of light that gets from one end of a ray to the other. */
vec3 lm_shadow(const lm_scene *scene, vec3 origin, vec3 direction, float reach);

/* The same for each lane; 0 for those that are not active. */
void lm_shadow_packet(const lm_scene *scene, lm_packet *packet, lm_vectors *passes);

/* Whether nothing solid lies between two points. */
static inline bool lm_sees(const lm_scene *scene, vec3 from, vec3 to) {
    return lm_trace(scene, from, sub(to, from), 1, INFINITY).triangle < 0;
}

/* The `skip` that takes a ray past the sheer surface it has hit, but not past an opaque one in
 * the same plane, such as the wall under a decal. */
static inline float lm_past(const lm_hit *hit) {
    return hit->distance * (1 + 1e-5f);
}

/* Makes a geometry's alpha and transmission count. */
void lm_trace_set_filters(RTCGeometry geometry);
