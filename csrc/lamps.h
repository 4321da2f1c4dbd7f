/* lamps.h: suns, point lamps and spots. */
#pragma once
#include "common.h"

/* Whose formulas shape a lamp's range and cone. A patch is a small matte disc, and never a key
 * lamp. */
typedef enum { LM_GLTF, LM_HUBS, LM_PATCH } lm_falloff;

typedef struct {
    int sun;
    vec3 position;
    vec3 direction;             /* unit; the way the light travels */
    vec3 intensity;             /* irradiance for a sun; otherwise that at distance 1 */
    float radius;               /* for a sun, the tangent of its angular radius */
    float range;                /* 0 for none */
    float decay;                /* the power of the distance */
    float cos_inner, cos_outer; /* cos_outer < -1 for no cone */
    int falloff;                /* lm_falloff */
    int live;                   /* only its bounces are baked */
    int layer;
} lm_lamp;

/* A shadow ray, and the irradiance / pi that it brings if nothing is in its way. */
typedef struct {
    vec3 direction;
    float reach;
    vec3 light;
} lm_beam;

/* The share of a lamp's intensity that reaches a point `distance` away, back along `toward`. */
static inline float lm_lamp_reach(const lm_lamp *lamp, vec3 toward, float distance) {
    float cone = clampf((-dot(toward, lamp->direction) - lamp->cos_outer) /
                            maxf(lamp->cos_inner - lamp->cos_outer, 1e-3f),
                        0, 1);
    float window = maxf(1 - square(square(distance * (lamp->range > 0 ? 1 / lamp->range : 0))), 0);
    distance = maxf(distance, lamp->radius);
    float spread = lamp->decay == 2 ? square(distance) : lm_power(distance, lamp->decay);
    return lamp->falloff == LM_HUBS
               ? square(cone) * (3 - 2 * cone) * square(window) / maxf(spread, 0.01f)
               : square(cone) * window / maxf(spread, 1e-12f);
}

/* The beam from `origin` to the point `disc`, within the unit circle, of a lamp's face. Over any
 * set of points centred on the disc's middle, the mean light is that of the whole lamp. */
static inline lm_beam lm_lamp_beam(const lm_lamp *lamp, vec3 origin, vec3 normal, vec2 disc) {
    float strength = 1 / LM_PI, radius = lamp->radius, reach = INFINITY;
    vec3 ray = scale(lamp->direction, -1), t, b;
    if (!lamp->sun) {
        float distance = maxf(length(sub(lamp->position, origin)), 1e-12f);
        ray = scale(sub(lamp->position, origin), 1 / distance);
        strength *= lm_lamp_reach(lamp, ray, distance);
        radius = minf(radius / distance, 1);
        /* Short of the lamp's near side, which may lie right on a ceiling or cut into a wall. */
        reach = distance * (1 - 1e-4f) * maxf(1 - radius * sqrtf(maxf(1 - dot2(disc, disc), 0)), 0);
    }
    lm_tangents(ray, &t, &b);
    ray = madd(madd(ray, t, radius * disc.x), b, radius * disc.y);
    return (lm_beam){ray, reach, scale(lamp->intensity, strength * maxf(dot(ray, normal), 0))};
}

/* Maps the unit square evenly to the unit disc. */
static inline vec2 lm_disc_point(float u, float v) {
    vec2 around = lm_circle(v);
    return (vec2){around.x * sqrtf(u), around.y * sqrtf(u)};
}
