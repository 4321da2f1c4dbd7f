#include "gather.h"

/* Surfaces that one ray may meet; roulette ends nearly all much sooner. */
static constexpr int MAX_STEPS = 256;

static int32_t common_factor(int32_t a, int32_t b) {
    return b ? common_factor(b, a % b) : a;
}

lm_lattice lm_lattice_of(int32_t rays) {
    /* With no common factor, no two points share a u or a v. */
    int32_t turns = (int32_t)(sqrtf((float)rays) + 0.5f);
    while (common_factor(rays, turns) > 1)
        turns++;
    float n = (float)rays, per_turn = roundf(n / (float)turns);
    return (lm_lattice){rays,
                        turns,
                        (int32_t)per_turn,
                        {1 / n, (float)turns / n},
                        {per_turn / n, per_turn * (float)turns / n - 1}};
}

/* A smooth normal sends some rays under their own triangle; those are mirrored back above it. */
static inline vec3 above_face(vec3 direction, vec3 face_normal) {
    return madd(direction, face_normal, -2 * minf(dot(direction, face_normal), 0));
}

LM_VECTORISED void lm_gather_aim(const lm_block *restrict block, const lm_lattice *restrict lattice,
                                 int32_t i, lm_packet *restrict packet) {
    float u = (float)i / (float)lattice->rays;
    float v = 1 + (float)((int64_t)i * lattice->turns % lattice->rays) / (float)lattice->rays;
    for (int lane = 0; lane < LM_LANES; lane++) {
        float s = block->shift_u[lane], t = block->shift_v[lane];
        vec3 direction =
            lm_cosine_direction(lm_lane(&block->normal, lane),
                                fraction(u + s * lattice->along.x + t * lattice->outward.x),
                                fraction(v + s * lattice->along.y + t * lattice->outward.y));
        lm_packet_set(packet, lane, lm_lane(&block->origin, lane),
                      above_face(direction, lm_lane(&block->face_normal, lane)), INFINITY,
                      lane < block->count);
    }
}

/* The texel that holds the light at a hit, or -1. One that a wall cuts counts only on its side. */
static int32_t texel_at(const lm_texels *tx, const lm_hit *hit) {
    int32_t i = hit->front ? lm_texels_find(tx, hit->triangle, hit->at) : -1;
    if (i >= 0 && tx->texels[i].flags & LM_CUT &&
        !lm_sees(tx->scene, lm_scene_origin(tx->scene, hit->triangle, hit->at, 1),
                 tx->texels[i].origin))
        return -1;
    return i;
}

lm_path lm_gather_follow(const lm_texels *tx, const lm_lights *lights,
                         const lm_gather_settings *settings, lm_block *block,
                         const lm_packet *packet, int lane, lm_split *splits) {
    const lm_scene *scene = tx->scene;
    uint32_t *random = &block->random[lane];
    vec3 origin = lm_packet_origin(packet, lane), normal = lm_lane(&block->normal, lane);
    vec3 direction = lm_packet_direction(packet, lane);
    lm_hit hit = lm_packet_hit(scene, packet, lane);
    lm_path path = {.texel = -1, .weight = {1, 1, 1}, .distance = INFINITY};
    for (int step = 0, bounces = 0; step < MAX_STEPS; step++) {
        vec3 *sum = bounces ? &path.bounced : &path.direct;
        lm_split *split = splits && bounces ? splits + 1 : splits;
        if (hit.triangle < 0) {
            lm_credit(sum, split, lights->layers.sky,
                      mul(path.weight, lm_sky_even(&lights->sky, direction)));
            break;
        }
        const lm_material *material = lm_scene_material(scene, hit.triangle);
        if (lm_material_glows(material))
            lm_credit(sum, split, lm_lights_layer(lights, hit.triangle),
                      mul(path.weight, lm_lights_glow(lights, origin, normal, direction, &hit,
                                                      bounces ? 1 : settings->ratio)));
        bool reflects = bounces < settings->bounces && !material->unlit;
        if (lm_material_sheer(material)) {
            lm_surface surface = lm_scene_surface(scene, hit.triangle, hit.at);
            float passes = largest(surface.passes), both = passes + surface.diffuse;
            if (lm_random(random) * both < passes) {
                path.weight = scale(mul(path.weight, surface.passes), both / passes);
                hit = lm_trace(scene, origin, direction, INFINITY, lm_past(&hit));
                continue;
            }
            path.weight = scale(path.weight, both);
        }
        if (!bounces)
            path.distance = hit.distance;
        path.texel = reflects ? texel_at(tx, &hit) : -1;
        if (!reflects || path.texel >= 0)
            break;

        lm_surface surface = lm_scene_surface(scene, hit.triangle, hit.at);
        float side = hit.front ? 1.0f : -1.0f;
        normal = scale(scene->faces[hit.triangle].normal, side);
        origin = lm_scene_origin(scene, hit.triangle,
                                 lm_scene_inset(scene, hit.triangle, hit.at, 0), side);
        path.weight = mul(path.weight, lm_albedo(material, &surface));
        path.reflected = true;
        lm_lights_estimate(lights, origin, normal, path.weight, random, &path.bounced,
                           splits ? splits + 1 : nullptr);
        float survival = bounces++ ? largest(path.weight) : 1, u = lm_random(random);
        if (lm_random(random) >= survival)
            break;
        path.weight = scale(path.weight, 1 / survival);
        direction = lm_cosine_direction(normal, u, lm_random(random));
        hit = lm_trace(scene, origin, direction, INFINITY, 0);
    }
    return path;
}
