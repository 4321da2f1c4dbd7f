#include "lights.h"

/* With more point lamps and spots than this, they go in the tree. */
static constexpr int KEY_LAMPS = 16;

/* A triangle's mean radiance. What this misses of a texture, gather rays still find. */
static float mean_emission(const lm_scene *scene, int32_t triangle) {
    const lm_material *material = lm_scene_material(scene, triangle);
    bool textured = material->emission_texture >= 0 || material->color_texture >= 0;
    int samples = !textured ? 3 : maxi(8, mini(4096, (1 << 20) / scene->triangle_count));
    float sum = 0;
    for (int i = 0; i < samples; i++) {
        vec2 at = lm_triangle_point(((float)i + 0.5f) / (float)samples, lm_golden(i + 1));
        sum += mean(lm_scene_emission(scene, triangle, at));
    }
    return sum / (float)samples;
}

static lm_bounds triangle_bounds(const lm_scene *scene, int32_t triangle) {
    lm_bounds light = {.centre = lm_scene_point(scene, triangle, (vec2){1.0f / 3, 1.0f / 3}),
                       .axis = scene->faces[triangle].normal,
                       .cos_spread = 1,
                       .power = mean_emission(scene, triangle) * lm_scene_area(scene, triangle),
                       .two_sided = lm_scene_material(scene, triangle)->two_sided &&
                                    scene->twins[triangle] < 0,
                       .id = triangle};
    for (int k = 0; k < 3; k++)
        light.radius =
            maxf(light.radius, length(sub(lm_scene_corner(scene, triangle, k), light.centre)));
    return light;
}

static lm_bounds lamp_bounds(const lm_lamp *lamp, int32_t index) {
    /* A spot up to a right angle wide shines like a face; any other lamp every way. */
    return (lm_bounds){.centre = lamp->position,
                       .radius = lamp->radius,
                       .axis = lamp->direction,
                       .cos_spread = lamp->cos_outer >= 0 ? 1 : -1,
                       .power = mean(lamp->intensity),
                       .id = -1 - index};
}

/* Where most surfaces glow about alike, gather rays find that light with next to no noise. Returns
 * the radiance up to which emitters are left to them. */
static double ambient_radiance(const lm_scene *scene, const lm_bounds *emitters, int32_t count) {
    double power = 0, glowing = 0, whole = 0;
    for (const lm_bounds *each = emitters; each < emitters + count; each++) {
        power += each->power;
        glowing += lm_scene_area(scene, each->id);
    }
    for (int32_t t = 0; count && t < scene->triangle_count; t++)
        whole += lm_scene_area(scene, t);
    return glowing > 0.8 * whole ? 2 * power / glowing : 0;
}

lm_status lm_lights_plant(lm_lights *lights, bool with_triangles) {
    const lm_scene *scene = lights->scene;
    int32_t room = lights->lamp_count - lights->key_count, count = 0;
    int32_t triangles = with_triangles ? scene->triangle_count : 0;
    for (int32_t t = 0; t < triangles; t++)
        room += lm_material_glows(lm_scene_material(scene, t));
    lm_bounds *list = lm_alloc(room + 1, sizeof *list);
    if (!list)
        return LM_NO_MEMORY;
    for (int32_t i = lights->key_count; i < lights->lamp_count; i++) {
        list[count] = lamp_bounds(&lights->lamps[i], i);
        count += list[count].power > 0;
    }
    int32_t lamps = count;
    for (int32_t t = 0; t < triangles; t++) {
        lights->ranks[t] = -1;
        if (lm_material_glows(lm_scene_material(scene, t))) {
            list[count] = triangle_bounds(scene, t);
            count += list[count].power > 0;
        }
    }
    double ambient = ambient_radiance(scene, list + lamps, count - lamps);
    for (int32_t i = count - 1; i >= lamps; i--)
        if (list[i].power <= ambient * lm_scene_area(scene, list[i].id))
            list[i] = list[--count];
    lm_status status = lm_tree_build(list, count, &lights->tree);
    for (int32_t rank = 0; status == LM_OK && rank < count; rank++)
        if (list[rank].id >= 0)
            lights->ranks[list[rank].id] = rank;
    free(list);
    return status;
}

lm_status lm_lights_build(const lm_scene *scene, const lm_lamp *lamps, int32_t lamp_count,
                          lm_lights *lights) {
    lights->scene = scene;
    lights->lamps = lm_alloc(lamp_count, sizeof *lamps);
    lights->ranks = lm_alloc(scene->triangle_count, sizeof *lights->ranks);
    if (!lights->lamps || !lights->ranks)
        return LM_NO_MEMORY;
    for (int32_t i = 0; i < lamp_count; i++)
        if (lamps[i].sun)
            lights->lamps[lights->lamp_count++] = lamps[i];
    int32_t suns = lights->lamp_count;
    for (int32_t i = 0; i < lamp_count; i++)
        if (!lamps[i].sun)
            lights->lamps[lights->lamp_count++] = lamps[i];
    lights->key_count = lamp_count - suns <= KEY_LAMPS ? lamp_count : suns;
    return lm_lights_plant(lights, true);
}

void lm_lights_release(lm_lights *lights) {
    free(lights->lamps);
    free(lights->ranks);
    free(lights->shares);
    lm_tree_release(&lights->tree);
    lm_sky_release(&lights->sky);
}

/* The solid angle of a triangle, were all of it as far and as tilted as one point is, times the
 * density of gather rays there. Picks are the better way while that is small. */
static float gather_odds(const lm_scene *scene, int32_t triangle, vec3 normal, vec3 direction,
                         float distance) {
    float facing = -dot(scene->faces[triangle].normal, direction);
    if (lm_scene_material(scene, triangle)->two_sided && scene->twins[triangle] < 0)
        facing = fabsf(facing);
    return lm_scene_area(scene, triangle) * maxf(facing, 0) * maxf(dot(normal, direction), 0) /
           (LM_PI * square(distance));
}

/* About the share of a point's gather rays that hit a triangle (Van Oosterom and Strackee 1983). */
static float apparent_size(const lm_scene *scene, int32_t triangle, vec3 origin, vec3 normal) {
    vec3 a = unit_or(sub(lm_scene_corner(scene, triangle, 0), origin), normal);
    vec3 b = unit_or(sub(lm_scene_corner(scene, triangle, 1), origin), normal);
    vec3 c = unit_or(sub(lm_scene_corner(scene, triangle, 2), origin), normal);
    float rise = fabsf(dot(a, cross(b, c))), run = 1 + dot(a, b) + dot(b, c) + dot(c, a);
    float tilt = maxf(dot(unit_or(add(add(a, b), c), normal), normal), 0.5f);
    return 2 * rise / maxf(run + 0.6f * rise, 1e-6f) * tilt / LM_PI;
}

/* The share of a glowing point's light that is left to picks: none of a triangle that fills about
 * as much of the view as it gets of the picks, nor of a point so near that picks would flare.
 * Most triangles go wholly one way, since each part would be noisier than the whole. */
static float pick_share(const lm_scene *scene, int32_t triangle, vec3 origin, vec3 normal,
                        float odds, float expected_picks) {
    if (!(expected_picks > 0))
        return 0;
    float size = apparent_size(scene, triangle, origin, normal);
    return clampf(3 - 4 * size / expected_picks, 0, 1) *
           clampf(1.5f - odds / (4 * expected_picks), 0, 1);
}

/* How far off a surface a ray must end to clear it. */
static float clearance(vec3 normal, vec3 toward) {
    return 1e-4f * fabsf(dot(normal, toward)) + 1e-6f * length(toward);
}

/* The ray goes all the way, since a wall may stand right beside the patch. */
static lm_beam patch_beam(const lm_lamp *patch, vec3 origin, vec3 normal) {
    vec3 toward = sub(patch->position, origin);
    float squared = maxf(dot(toward, toward), 1e-30f);
    float cosines =
        maxf(dot(toward, normal), 0) * maxf(-dot(toward, patch->direction), 0) / squared;
    return (lm_beam){
        madd(toward, patch->direction, clearance(patch->direction, toward)), 1,
        scale(patch->intensity, cosines / (LM_PI * (squared + square(patch->radius))))};
}

lm_beam lm_lights_beam(const lm_lights *lights, const lm_pick *pick, float v, vec3 origin,
                       vec3 normal, float ratio, bool with_live) {
    lm_beam beam = {normal, 0, splat(0)};
    if (pick->weight == 0)
        return beam;
    if (pick->id < 0) {
        const lm_lamp *lamp = &lights->lamps[-1 - pick->id];
        beam = lamp->falloff == LM_PATCH
                   ? patch_beam(lamp, origin, normal)
                   : lm_lamp_beam(lamp, origin, normal, lm_disc_point(pick->u, v));
        beam.light = scale(beam.light, with_live || !lamp->live ? pick->weight : 0);
        return beam;
    }
    const lm_scene *scene = lights->scene;
    const lm_face *face = &scene->faces[pick->id];
    vec2 at = lm_triangle_point(pick->u, v);
    vec3 toward = sub(lm_scene_point(scene, pick->id, at), origin);
    float distance = length(toward);
    vec3 direction = scale(toward, 1 / distance);
    float odds = gather_odds(scene, pick->id, normal, direction, distance);
    if (!(odds > 0 && odds < INFINITY))
        return beam;
    /* The ray ends just off the glowing side. */
    float lift = 2 * face->offset + clearance(face->normal, toward);
    beam.direction = madd(toward, face->normal, -copysignf(lift, dot(face->normal, toward)));
    beam.reach = 1;
    beam.light =
        scale(lm_scene_emission(scene, pick->id, at),
              odds * pick->weight *
                  pick_share(scene, pick->id, origin, normal, odds, ratio * pick->probability));
    return beam;
}

lm_beam lm_lights_sky_beam(const lm_lights *lights, float u, float v, vec3 normal) {
    lm_beam beam = {.reach = INFINITY};
    vec3 radiance = lm_sky_sample(&lights->sky, u, v, &beam.direction);
    beam.light = scale(radiance, maxf(dot(beam.direction, normal), 0) / LM_PI);
    return beam;
}

vec3 lm_lights_glow(const lm_lights *lights, vec3 origin, vec3 normal, vec3 direction,
                    const lm_hit *hit, float ratio) {
    const lm_scene *scene = lights->scene;
    if (!hit->front && !lm_scene_material(scene, hit->triangle)->two_sided)
        return splat(0);
    vec3 radiance = lm_scene_emission(scene, hit->triangle, hit->at);
    int32_t rank = lights->ranks[hit->triangle];
    if (rank < 0 || largest(radiance) == 0 || hit->distance == 0)
        return radiance;
    float odds = gather_odds(scene, hit->triangle, normal, direction, hit->distance);
    float picks = ratio * lm_tree_probability(&lights->tree, origin, normal, rank);
    return scale(radiance, 1 - pick_share(scene, hit->triangle, origin, normal, odds, picks));
}

/* One key lamp, chosen in proportion to the light it would bring. */
static lm_beam key_beam(const lm_lights *lights, vec3 origin, vec3 normal, uint32_t *random,
                        int *layer) {
    lm_beam chosen = {normal, 0, splat(0)};
    float u = lm_random(random), total = 0;
    vec2 disc = lm_disc_point(u, lm_random(random));
    for (const lm_lamp *lamp = lights->lamps; lamp < lights->lamps + lights->key_count; lamp++) {
        lm_beam beam = lm_lamp_beam(lamp, origin, normal, disc);
        total += mean(beam.light);
        if (lm_random(random) * total < mean(beam.light)) {
            chosen = beam;
            *layer = lamp->layer;
        }
    }
    if (mean(chosen.light) > 0)
        chosen.light = scale(chosen.light, total / mean(chosen.light));
    return chosen;
}

void lm_lights_estimate(const lm_lights *lights, vec3 origin, vec3 normal, vec3 weight,
                        uint32_t *random, vec3 *sum, lm_split *split) {
    int layers[3] = {0, 0, lights->layers.sky};
    lm_beam beams[3] = {key_beam(lights, origin, normal, random, &layers[0])};
    float u = lm_random(random), v = lm_random(random);
    if (lights->tree.count) {
        lm_pick pick;
        lm_tree_pick(&lights->tree, origin, normal, u, 1, &pick);
        beams[1] = lm_lights_beam(lights, &pick, v, origin, normal, 1, true);
        layers[1] = lm_lights_layer(lights, pick.id);
    }
    if (lights->sky.peak_count)
        beams[2] = lm_lights_sky_beam(lights, u, v, normal);
    for (int k = 0; k < 3; k++)
        if (largest(beams[k].light) > 0) {
            vec3 passes = lm_shadow(lights->scene, origin, beams[k].direction, beams[k].reach);
            lm_credit(sum, split, layers[k], mul(weight, mul(beams[k].light, passes)));
        }
}
