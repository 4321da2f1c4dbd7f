#include "survey.h"

#include "trace.h"

/* Of this many rays, a far front costs one strike and open sky two. */
static constexpr int RAYS = 16;
static constexpr int STRIKES = 3;
static constexpr int LEAST_BACKS = 5;
/* With this many backs that nobody is meant to see, it is inside a hollow shell, whatever else is.
 */
static constexpr int LEAST_UNSEEN = 8;

bool lm_is_buried(const lm_scene *scene, vec3 origin, vec3 normal, float near) {
    int open = 0, far = 0, backs = 0, unseen = 0;
    for (int i = 0; i < RAYS; i++) {
        vec3 direction = lm_cosine_direction(normal, ((float)i + 0.5f) / RAYS, lm_golden(i + 1));
        lm_hit hit = lm_trace(scene, origin, direction, INFINITY, INFINITY);
        const lm_material *material =
            hit.triangle < 0 ? nullptr : lm_scene_material(scene, hit.triangle);
        bool shell = material && !material->two_sided && near > 0;
        /* Nothing is buried in foliage. */
        if (!material || (material->alpha_mode == LM_MASK && !shell)) {
            open += 2;
        } else if (hit.front) {
            far += hit.distance > near;
        } else {
            backs++;
            unseen += shell;
        }
        bool hollow = near > 0 && i + 1 - unseen <= RAYS - LEAST_UNSEEN;
        if (open + (hollow ? 0 : far) > STRIKES)
            return false;
    }
    return backs >= LEAST_BACKS;
}

static bool side_is_buried(const lm_scene *scene, int32_t triangle, float side) {
    static const vec2 points[] = {{0.33f, 0.33f}, {0.01f, 0.01f}, {0.98f, 0.01f}, {0.01f, 0.98f},
                                  {0.5f, 0.01f},  {0.01f, 0.5f},  {0.49f, 0.5f}};
    vec3 normal = scale(scene->faces[triangle].normal, side);
    /* One ray settles it for nearly all. */
    lm_hit ahead = lm_trace(scene, lm_scene_origin(scene, triangle, points[0], side), normal,
                            INFINITY, INFINITY);
    if (ahead.triangle < 0 || ahead.front)
        return false;
    for (size_t i = 0; i < sizeof points / sizeof *points; i++)
        if (!lm_is_buried(scene, lm_scene_origin(scene, triangle, points[i], side), normal, 0))
            return false;
    return true;
}

void lm_survey(const lm_scene *scene, int32_t begin, int32_t end, uint8_t *flags) {
    for (int32_t t = begin; t < end; t++) {
        flags[t] = 0;
        if (lm_has_area(&scene->faces[t]) && side_is_buried(scene, t, 1))
            flags[t] = LM_FRONT_BURIED | (side_is_buried(scene, t, -1) ? LM_BACK_BURIED : 0);
    }
}

void lm_survey_cast(const lm_scene *scene, const vec3 *origins, const vec3 *directions,
                    int32_t begin, int32_t end, int32_t *triangles, float *distances) {
    for (int32_t i = begin; i < end; i++) {
        lm_hit hit = lm_trace(scene, origins[i], directions[i], INFINITY, 0);
        triangles[i] = hit.triangle;
        distances[i] = hit.triangle < 0 || hit.front ? hit.distance : -hit.distance;
    }
}
