#include "probe.h"

#include "gather.h"

enum { TILE = 4, LAMP_RAYS = 8, FEW_LAMPS = 64, MOST_PICKS = 64 };
/* The share of cosine-weighted rays about a face's axis that go through the face. */
static constexpr float FACE_SHARE = 0.554f;
/* How many rays a pick counts as. Picks move smoothly with the point, while the edge of an emitter
 * jumps from pixel to pixel. */
static constexpr float PICK_WORTH = 12.0f;
/* Reflections that a ray follows off surfaces that have no texels. */
static constexpr int BOUNCES = 8;

/* Where the light goes; exactly one of `view`, `harmonics` and `normal` is set. */
typedef struct {
    const lm_baked *baked;
    vec3 point;
    int side;
    vec3 *view;
    float *depths;
    vec3 *harmonics;
    const vec3 *normal;
    vec3 light;
} collector;

static void collect(collector *c, vec3 d, vec3 irradiance) {
    if (c->view) {
        lm_cube_add(c->view, c->side, d, irradiance);
    } else if (c->harmonics) {
        /* Ramamoorthi and Hanrahan 2001, equation 3. */
        const float basis[9] = {0.282095f,
                                0.488603f * d.y,
                                0.488603f * d.z,
                                0.488603f * d.x,
                                1.092548f * d.x * d.y,
                                1.092548f * d.y * d.z,
                                0.315392f * (3 * d.z * d.z - 1),
                                1.092548f * d.x * d.z,
                                0.546274f * (d.x * d.x - d.y * d.y)};
        for (int k = 0; k < 9; k++)
            c->harmonics[k] = madd(c->harmonics[k], irradiance, basis[k]);
    } else if (c->normal) {
        c->light = madd(c->light, irradiance, maxf(dot(d, *c->normal), 0) / LM_PI);
    }
}

static vec3 arriving(const lm_baked *baked, vec3 point, const lm_beam *beam, int layer) {
    if (!(largest(beam->light) > 0))
        return splat(0);
    vec3 passes = lm_shadow(baked->texels->scene, point, beam->direction, beam->reach);
    return mul(mul(beam->light, passes), baked->tints[layer]);
}

vec3 lm_probe_lamp(const lm_baked *baked, const lm_lamp *lamp, vec3 point, vec3 *toward) {
    *toward = lamp->sun ? scale(lamp->direction, -1)
                        : unit_or(sub(lamp->position, point), (vec3){0, 1, 0});
    int rays = lamp->radius > 0 && baked->lights->lamp_count <= FEW_LAMPS ? LAMP_RAYS : 1;
    vec3 sum = splat(0);
    for (int i = 0; i < rays; i++) {
        float out = rays > 1 ? ((float)i + 0.5f) / (float)rays : 0;
        lm_beam beam = lm_lamp_beam(lamp, point, *toward, lm_disc_point(out, lm_golden(i)));
        sum = add(sum, arriving(baked, point, &beam, lamp->layer));
    }
    return scale(sum, LM_PI / (float)rays);
}

/* The lightmap lacks the direct light of lamps that stay live, but their surfaces show it. */
static vec3 live_light(const lm_baked *baked, const lm_texel *texel, uint32_t *random) {
    const lm_lights *lights = baked->lights;
    lm_beam chosen = {};
    float total = 0;
    int layer = 0;
    for (const lm_lamp *lamp = lights->lamps; lamp < lights->lamps + lights->lamp_count; lamp++) {
        if (!lamp->live)
            continue;
        lm_beam beam = lm_lamp_beam(lamp, texel->origin, texel->normal, (vec2){0, 0});
        total += mean(beam.light);
        if (lm_random(random) * total < mean(beam.light)) {
            chosen = beam;
            layer = lamp->layer;
        }
    }
    return scale(arriving(baked, texel->origin, &chosen, layer),
                 total / maxf(mean(chosen.light), 1e-30f));
}

static vec3 follow(const lm_baked *baked, const lm_gather_settings *settings, bool live,
                   lm_block *block, const lm_packet *packet, int lane) {
    const lm_texels *tx = baked->texels;
    int32_t layers = baked->lights->layers.count;
    lm_split splits[2];
    if (layers)
        memset(splits, 0, sizeof splits);
    lm_path path = lm_gather_follow(tx, baked->lights, settings, block, packet, lane,
                                    layers ? splits : nullptr);
    vec3 radiance = layers ? splat(0) : mul(add(path.direct, path.bounced), baked->tints[0]);
    for (int k = 0; k < layers; k++)
        radiance = add(radiance, mul(add(splits[0].of[k], splits[1].of[k]), baked->tints[k]));
    if (path.texel < 0)
        return radiance;
    /* The back of a card shows what its front does. */
    const lm_texel *texel = &tx->texels[path.texel];
    vec3 light = baked->lightmap[texel->pixel % lm_baked_pixels(baked)];
    if (live)
        light = add(light, live_light(baked, texel, &block->random[lane]));
    return add(radiance, mul(path.weight, mul(lm_texel_albedo(texel), light)));
}

/* Where a lane's ray reads the exitance, and the tag that must be there. Begun for all lanes
 * together, these scattered reads take little longer than one. */
static const lm_glow *begin_read(const lm_baked *baked, const lm_packet *packet, int lane,
                                 int32_t *tag) {
    const lm_texels *tx = baked->texels;
    lm_hit hit = lm_packet_hit(tx->scene, packet, lane);
    const lm_mapping *m = &baked->exitance->mappings[hit.front ? hit.triangle + 1 : 0];
    float x = m->corner.x + m->along_u.x * hit.at.x + m->along_v.x * hit.at.y;
    float y = m->corner.y + m->along_u.y * hit.at.x + m->along_v.y * hit.at.y;
    float last = (float)(tx->size - 1);
    int32_t pixel = m->first_pixel + (int)clampf(y, 0, last) * tx->size + (int)clampf(x, 0, last);
    __builtin_prefetch(&baked->exitance->pixels[pixel]);
    *tag = m->tag;
    return &baked->exitance->pixels[pixel];
}

static void gather_tile(collector *c, const lm_gather_settings *settings, bool live, int face,
                        int left, int top) {
    lm_block block;
    lm_packet packet;
    vec3 axis = lm_cube_direction((lm_cube_place){face, 0, 0});
    float angles[LM_LANES];
    int pixels[LM_LANES];
    for (int lane = 0; lane < LM_LANES; lane++) {
        int x = left + lane % TILE, y = top + lane / TILE;
        lm_cube_place place = lm_cube_centre(c->side, face, x, y);
        vec3 d = lm_cube_direction(place);
        bool wanted = x < c->side && y < c->side && (!c->normal || dot(d, *c->normal) > 0);
        lm_packet_set(&packet, lane, c->point, scale(d, 1 / length(d)), INFINITY, wanted);
        lm_set_lane(&block.normal, lane, axis);
        angles[lane] = lm_cube_angle(c->side, place);
        pixels[lane] = (face * c->side + y) * c->side + x;
        block.random[lane] = lm_hash(0, pixels[lane]);
    }
    lm_trace_packet(c->baked->texels->scene, &packet, 0);
    const lm_glow *glows[LM_LANES];
    int32_t tags[LM_LANES];
    for (int lane = 0; lane < LM_LANES; lane++)
        glows[lane] = begin_read(c->baked, &packet, lane, &tags[lane]);
    for (int lane = 0; lane < LM_LANES; lane++) {
        if (!packet.active[lane])
            continue;
        vec3 radiance = !live && glows[lane]->tag == tags[lane]
                            ? lm_glow_radiance(*glows[lane])
                            : follow(c->baked, settings, live, &block, &packet, lane);
        if (c->depths)
            c->depths[pixels[lane]] = packet.rays.ray.tfar[lane];
        if (c->view)
            c->view[pixels[lane]] = add(c->view[pixels[lane]], radiance);
        else
            collect(c, lm_packet_direction(&packet, lane), scale(radiance, angles[lane]));
    }
}

/* Emitters are picked as for a surface that faces like a face, and count if seen through it. */
static void pick_emitters(collector *c, int face, int count, float ratio) {
    const lm_lights *lights = c->baked->lights;
    vec3 axis = lm_cube_direction((lm_cube_place){face, 0, 0});
    lm_pick picks[MOST_PICKS];
    lm_tree_pick(&lights->tree, c->point, axis, 0.5f, count, picks);
    for (int i = 0; i < count; i++) {
        if (picks[i].weight == 0 || picks[i].id < 0)
            continue;
        lm_beam beam =
            lm_lights_beam(lights, &picks[i], lm_golden(i + 1), c->point, axis, ratio, false);
        vec3 d = unit_or(beam.direction, axis);
        if (lm_cube_locate(d).face == face) {
            vec3 light = arriving(c->baked, c->point, &beam, lm_lights_layer(lights, picks[i].id));
            collect(c, d, scale(light, LM_PI / dot(d, axis)));
        }
    }
}

static void pick_sky(collector *c, int count) {
    const lm_lights *lights = c->baked->lights;
    for (int i = 0; i < count; i++) {
        lm_beam beam = {.reach = INFINITY};
        beam.light = lm_sky_sample(&lights->sky, ((float)i + 0.5f) / (float)count, lm_golden(i + 1),
                                   &beam.direction);
        vec3 light = arriving(c->baked, c->point, &beam, lights->layers.sky);
        collect(c, beam.direction, scale(light, 1 / (float)count));
    }
}

static void gather(collector *c, bool lamps) {
    const lm_lights *lights = c->baked->lights;
    bool live = false;
    for (const lm_lamp *lamp = lights->lamps; lamp < lights->lamps + lights->lamp_count; lamp++) {
        live |= lamp->live != 0;
        if (lamps && (!lamp->live || c->normal)) {
            vec3 toward, light = lm_probe_lamp(c->baked, lamp, c->point, &toward);
            collect(c, toward, light);
        }
    }
    int picks = mini(2 * c->side, MOST_PICKS);
    lm_gather_settings settings = {.bounces = BOUNCES,
                                   .ratio = PICK_WORTH * FACE_SHARE * (float)picks /
                                            (float)(c->side * c->side)};
    for (int face = 0; face < 6; face++) {
        for (int top = 0; top < c->side; top += TILE)
            for (int left = 0; left < c->side; left += TILE)
                gather_tile(c, &settings, live, face, left, top);
        if (lights->tree.count)
            pick_emitters(c, face, picks, settings.ratio);
    }
    if (lights->sky.peak_count)
        pick_sky(c, 4 * picks);
}

void lm_probe_view(const lm_baked *baked, vec3 point, int side, bool lamps, vec3 *view,
                   float *depths) {
    memset(view, 0, sizeof *view * 6 * side * side);
    gather(&(collector){baked, point, side, .view = view, .depths = depths}, lamps);
}

void lm_probe_harmonics(const lm_baked *baked, vec3 point, int side, vec3 *harmonics) {
    memset(harmonics, 0, 9 * sizeof *harmonics);
    gather(&(collector){baked, point, side, .harmonics = harmonics}, true);
}

vec3 lm_probe_light(const lm_baked *baked, vec3 point, int side, vec3 normal) {
    collector c = {baked, point, side, .normal = &normal};
    gather(&c, true);
    return c.light;
}
