#include "transfer.h"

#include "space.h"

/* Rays from a point outside the bounding sphere, which are aimed at it; and from one within. */
enum { FAR_RAYS = 192, NEAR_RAYS = 768 };

static void form_factors(const lm_scene *object, const int32_t *parts, float radius, vec3 point,
                         vec3 *factors) {
    float distance = length(point);
    bool near = distance <= radius;
    if (near && lm_space_buried(object, point))
        lm_space_escape(object, &point, 0.01f * radius, INFINITY);
    float span = near ? 2 : 1 - sqrtf(1 - square(radius / distance));
    int rays = near ? NEAR_RAYS : FAR_RAYS;
    vec3 axis = unit_or(scale(point, -1), (vec3){0, 1, 0}), t, b;
    lm_tangents(axis, &t, &b);
    memset(factors, 0, LM_PARTS * sizeof *factors);
    for (int i = 0; i < rays; i++) {
        float drop = span * ((float)i + 0.5f) / (float)rays, ring = sqrtf(drop * (2 - drop));
        vec2 around = lm_circle(lm_golden(i));
        vec3 d = madd(madd(scale(axis, 1 - drop), t, ring * around.x), b, ring * around.y);
        lm_hit hit = lm_trace(object, point, d, INFINITY, 0);
        if (hit.triangle < 0)
            continue;
        float stopped = 1 - mean(lm_scene_surface(object, hit.triangle, hit.at).passes);
        vec3 *factor = &factors[parts[hit.triangle]];
        *factor = madd(*factor, d, stopped * 2 * span / (float)rays);
    }
}

void lm_transfer_points(const lm_scene *object, const int32_t *parts, const lm_volume_shape *shape,
                        int32_t begin, int32_t end, vec3 *transfer) {
    const int side = LM_VOLUME_SIDE;
    for (int32_t i = begin; i < end; i++) {
        vec3 point = {lm_volume_place(shape, i % side), lm_volume_place(shape, i / side % side),
                      lm_volume_place(shape, i / (side * side))};
        form_factors(object, parts, shape->radius, point, transfer + (size_t)i * LM_PARTS);
    }
}

void lm_transfer_silhouettes(const lm_scene *object, const lm_volume_shape *shape, int32_t begin,
                             int32_t end, uint8_t *silhouettes) {
    enum { SPOTS = 4 };
    static const vec2 spots[SPOTS] = {
        {0.125f, 0.375f}, {0.625f, 0.125f}, {0.875f, 0.625f}, {0.375f, 0.875f}};
    const int side = LM_SILHOUETTE_SIDE;
    float extent = lm_silhouette_extent(shape);
    for (int32_t i = begin; i < end; i++) {
        vec3 axis = lm_cube_axis(LM_OUTLINE_CUBE, i), t, b;
        lm_tangents(axis, &t, &b);
        for (int first = 0; first < side * side; first += LM_LANES / SPOTS) {
            lm_packet packet;
            lm_vectors passes;
            for (int lane = 0; lane < LM_LANES; lane++) {
                int pixel = first + lane / SPOTS, row = pixel / side;
                vec2 spot = spots[lane % SPOTS];
                float u = 2 * ((float)(pixel % side) + spot.x) / (float)side - 1;
                float v = 2 * ((float)row + spot.y) / (float)side - 1;
                vec3 origin = scale(madd(madd(scale(axis, -1), t, u), b, v), extent);
                lm_packet_set(&packet, lane, origin, axis, INFINITY, true);
            }
            lm_shadow_packet(object, &packet, &passes);
            for (int pixel = 0; pixel < LM_LANES / SPOTS; pixel++) {
                float stopped = 1;
                for (int k = 0; k < SPOTS; k++)
                    stopped -= mean(lm_lane(&passes, pixel * SPOTS + k)) / SPOTS;
                silhouettes[i * side * side + first + pixel] =
                    (uint8_t)lroundf(255 * clampf(stopped, 0, 1));
            }
        }
    }
}

void lm_transfer_finishes(const lm_scene *object, const int32_t *triangles, const vec3 *points,
                          int32_t begin, int32_t end, lm_finish *finishes) {
    for (int32_t i = begin; i < end; i++) {
        int32_t t = triangles[i];
        vec3 corner = lm_scene_corner(object, t, 0), normal = object->faces[t].normal;
        vec3 u = sub(lm_scene_corner(object, t, 1), corner), p = sub(points[i], corner);
        vec3 v = sub(lm_scene_corner(object, t, 2), corner);
        float whole = dot(cross(u, v), normal);
        vec2 at = {clampf(dot(cross(p, v), normal) / whole, 0, 1),
                   clampf(dot(cross(u, p), normal) / whole, 0, 1)};
        lm_surface surface = lm_scene_surface(object, t, at);
        finishes[i] = (lm_finish){lm_scene_normal(object, t, at),
                                  lm_albedo(lm_scene_material(object, t), &surface),
                                  lm_scene_emission(object, t, at)};
    }
}
