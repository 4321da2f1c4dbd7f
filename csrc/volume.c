#include "volume.h"

enum { SHADOWS = 8, SOFT_TAPS = 12, CONES = 3, CONE_SIDE = 6, CONE_PIXELS = 216, SPARSE = 5 };
/* The sines of the cones over which the light behind the object is averaged are multiples of it. */
#define CONE_STEP 0.3f
/* A texel this much further off than what the centre sees that way may be behind a wall. */
#define DEPTH_SLACK 1.1f

lm_status lm_receivers_build(const lm_texels *tx, lm_receivers *r) {
    int32_t blocks = (tx->count + LM_LANES - 1) / LM_LANES;
    size_t pixels = (size_t)tx->page_count * tx->size * tx->size;
    *r = (lm_receivers){tx,
                        lm_alloc(blocks, sizeof(vec3)),
                        lm_alloc(blocks, sizeof(float)),
                        lm_alloc(blocks, sizeof(int32_t)),
                        lm_alloc(tx->count, sizeof(int32_t)),
                        lm_alloc(tx->fill_count, sizeof(int32_t))};
    int32_t *sources = lm_alloc(pixels, sizeof *sources);
    if (!r->centres || !r->radii || !r->sizes || !r->first_fill || !r->next_fill || !sources) {
        free(sources);
        return LM_NO_MEMORY;
    }
    for (int32_t i = 0; i < tx->count; i++) {
        int32_t block = i / LM_LANES;
        if (i % LM_LANES == 0)
            r->centres[block] = tx->texels[i + lm_block_size(tx->count, block) / 2].origin;
        r->radii[block] =
            maxf(r->radii[block], length(sub(tx->texels[i].origin, r->centres[block])));
        r->first_fill[i] = -1;
        r->sizes[block]++;
    }
    memcpy(sources, tx->at_pixel, pixels * sizeof *sources);
    for (int32_t i = 0; i < tx->fill_count; i++) {
        int32_t texel = sources[tx->fills[i].to] = sources[tx->fills[i].from];
        if (texel >= 0) {
            r->next_fill[i] = r->first_fill[texel];
            r->first_fill[texel] = i;
            r->sizes[texel / LM_LANES]++;
        }
    }
    free(sources);
    return LM_OK;
}

void lm_receivers_release(lm_receivers *r) {
    free(r->centres);
    free(r->radii);
    free(r->sizes);
    free(r->first_fill);
    free(r->next_fill);
}

/* A point of the grid with its parts added up under this frame's light. */
typedef union {
    struct {
        vec3 total, red, green, blue; /* form factors: alone, and times each channel's radiance */
        vec3 behind;                  /* the radiance that the object hides from it */
    };
    float numbers[LM_LANES];
} point;

/* A baked lamp, and the silhouette that it sees, whose tangents are given in the world. */
typedef struct {
    const lm_lamp *lamp;
    float strength;
    vec3 toward, across, down;
    const uint8_t *silhouette;
} shadow;

typedef struct {
    const lm_baked *baked;
    const lm_receivers *receivers;
    const lm_term *shadowed;
    const lm_volume *volume;
    const lm_surroundings *around;
    vec3 part_light[LM_PARTS];
    int shadow_count;
    shadow shadows[SHADOWS];
    lm_cube_cell cells[LM_CELLS];
    point points[LM_VOLUME_POINTS];
} frame;

static inline vec3 to_world(const lm_volume *v, vec3 d) {
    return madd(madd(scale(v->axes[0], d.x), v->axes[1], d.y), v->axes[2], d.z);
}

static inline vec3 to_volume(const lm_volume *v, vec3 d) {
    return (vec3){dot(v->axes[0], d), dot(v->axes[1], d), dot(v->axes[2], d)};
}

/* Keeps the strongest lamps. */
static void add_shadow(frame *f, const lm_lamp *lamp, vec3 toward, float strength) {
    shadow *slot = &f->shadows[mini(f->shadow_count, SHADOWS - 1)];
    for (int k = 0; f->shadow_count == SHADOWS && k < SHADOWS; k++)
        slot = f->shadows[k].strength < slot->strength ? &f->shadows[k] : slot;
    if (strength <= slot->strength)
        return;
    f->shadow_count = mini(f->shadow_count + 1, SHADOWS);
    const lm_volume *v = f->volume;
    int nearest = lm_cube_pixel(LM_OUTLINE_CUBE, to_volume(v, toward));
    vec3 across, down;
    lm_tangents(lm_cube_axis(LM_OUTLINE_CUBE, nearest), &across, &down);
    across = unit_or(cross(to_world(v, down), toward), across);
    down = unit_or(cross(toward, across), down);
    /* A mirrored object's tangents turn the other way round. */
    float hand = dot(cross(v->axes[0], v->axes[1]), v->axes[2]);
    *slot = (shadow){
        lamp,   strength,
        toward, scale(across, hand),
        down,   v->silhouettes + (size_t)nearest * LM_SILHOUETTE_SIDE * LM_SILHOUETTE_SIDE};
}

/* About the mean of the clamped cosine over a part whose normals have this mean. */
static float mean_cosine(vec3 normal, vec3 toward) {
    return maxf(dot(normal, toward), 0) + maxf(1 - length(normal), 0) / 4;
}

static void light_parts(frame *f) {
    const lm_volume *v = f->volume;
    const lm_lights *lights = f->baked->lights;
    vec3 normals[LM_PARTS];
    for (int p = 0; p < LM_PARTS; p++) {
        normals[p] = to_world(v, v->parts[p].normal);
        for (const lm_cube_cell *cell = f->cells; cell < f->cells + LM_CELLS; cell++)
            f->part_light[p] =
                madd(f->part_light[p], cell->flux,
                     mean_cosine(normals[p], scale(cell->axis, 1 / cell->angle)) / LM_PI);
    }
    for (const lm_lamp *lamp = lights->lamps; lamp < lights->lamps + lights->lamp_count; lamp++) {
        vec3 toward, light = lm_probe_lamp(f->baked, lamp, v->centre, &toward);
        for (int p = 0; p < LM_PARTS; p++)
            f->part_light[p] =
                madd(f->part_light[p], light, mean_cosine(normals[p], toward) / LM_PI);
        /* With its centre in shade, its rim may still cast a shadow. */
        float strength = mean(light);
        vec3 t, b, unused;
        lm_tangents(toward, &t, &b);
        for (int k = 0; k < 4 && strength == 0 && lamp < lights->lamps + lights->key_count; k++) {
            float out = (k % 2 ? -0.7f : 0.7f) * v->shape.radius * v->size;
            strength =
                mean(lm_probe_lamp(f->baked, lamp, madd(v->centre, k / 2 ? t : b, out), &unused));
        }
        if (!lamp->live)
            add_shadow(f, lamp, toward, strength);
    }
}

static void sum_glow(frame *f) {
    vec3 radiance[LM_PARTS];
    for (int p = 0; p < LM_PARTS; p++) {
        const lm_finish *part = &f->volume->parts[p];
        radiance[p] = add(part->emission, mul(part->albedo, upper(f->part_light[p], splat(0))));
    }
    for (size_t i = 0; i < LM_VOLUME_POINTS; i++) {
        point sum = {.behind = f->points[i].behind};
        for (int p = 0; p < LM_PARTS; p++) {
            vec3 factor = f->volume->transfer[i * LM_PARTS + p];
            sum.total = add(sum.total, factor);
            sum.red = madd(sum.red, factor, radiance[p].x);
            sum.green = madd(sum.green, factor, radiance[p].y);
            sum.blue = madd(sum.blue, factor, radiance[p].z);
        }
        f->points[i] = sum;
    }
}

/* The length of a form factor is the squared sine of the cone that the object fills. */
static void look_behind(frame *f) {
    vec3 cones[CONES][CONE_PIXELS];
    for (int k = 0; k < CONES; k++)
        lm_cube_cone(f->cells, (float)(k + 1) * CONE_STEP, CONE_SIDE, cones[k]);
    for (point *p = f->points; p < f->points + LM_VOLUME_POINTS; p++) {
        vec3 way = to_world(f->volume, p->total);
        float level = clampf(sqrtf(length(way)) / CONE_STEP - 1, 0, CONES - 1.001f);
        p->behind = lm_cube_read(cones[(int)level], CONE_SIDE, way);
        if (level > 0) {
            vec3 wider = lm_cube_read(cones[(int)level + 1], CONE_SIDE, way);
            p->behind = madd(p->behind, sub(wider, p->behind), fraction(level));
        }
    }
}

static inline float silhouette_at(const uint8_t *silhouette, vec2 place) {
    int32_t pixels[4];
    float weights[4], sum = 0;
    lm_bilinear(LM_SILHOUETTE_SIDE, 0, place, pixels, weights);
    for (int k = 0; k < 4; k++)
        sum += weights[k] * (float)silhouette[pixels[k]];
    return sum / 255;
}

/* The share of a lamp that the object hides from a point `offset` from its centre. */
static inline float covered(const lm_volume *v, const shadow *s, vec3 offset) {
    const lm_lamp *lamp = s->lamp;
    float extent = lm_silhouette_extent(&v->shape) * v->size, before = -dot(offset, s->toward);
    float shrink = 1, blur = lamp->radius * maxf(before, 0);
    if (!lamp->sun) {
        float lamp_distance = dot(sub(lamp->position, v->centre), s->toward);
        if (before + lamp_distance <= 0)
            return 0;
        shrink = lamp_distance / (before + lamp_distance);
        blur /= before + lamp_distance;
    }
    vec2 at = {dot(offset, s->across) * shrink, dot(offset, s->down) * shrink};
    if (before < -extent || dot2(at, at) >= square(extent + blur))
        return 0;
    float middle = 0.5f * LM_SILHOUETTE_SIDE, zoom = middle / extent, sum = 0;
    int taps = blur * zoom > 0.5f ? SOFT_TAPS : 1;
    for (int k = 0; k < taps; k++) {
        vec2 d = lm_disc_point(((float)k + 0.5f) / SOFT_TAPS, lm_golden(k));
        sum += silhouette_at(s->silhouette, (vec2){middle + (at.x + d.x * blur) * zoom,
                                                   middle + (at.y + d.y * blur) * zoom});
    }
    return sum / (float)taps;
}

/* Of lamps, a texel can lose no more than its shadow rays brought. */
static inline vec3 lamps_blocked(const frame *f, int32_t i, vec3 offset) {
    const lm_texel *texel = &f->baked->texels->texels[i];
    vec3 sum = splat(0);
    for (const shadow *s = f->shadows; s < f->shadows + f->shadow_count; s++) {
        float share = covered(f->volume, s, offset);
        if (share > 0) {
            vec3 light = lm_lamp_beam(s->lamp, texel->origin, texel->normal, (vec2){0, 0}).light;
            light = mul(lower(light, f->shadowed[i].light), f->baked->tints[s->lamp->layer]);
            sum = madd(sum, light, share);
        }
    }
    return sum;
}

/* Whether the centre sees something nearer that way which is not the texel's own surface. */
static inline bool hidden(const frame *f, vec3 offset, float distance, vec3 normal) {
    int pixel = lm_cube_pixel(f->around->side, offset);
    float depth = f->around->depths[pixel];
    if (depth * DEPTH_SLACK >= distance)
        return false;
    vec3 seen = scale(lm_cube_axis(f->around->side, pixel), depth);
    return dot(sub(seen, offset), normal) > -0.05f * dot(offset, normal);
}

/* Adds to `change` what the object does to a texel, and sets `nearest` to the grid's point nearest
 * to it. Tells whether the texel is in reach. */
static inline bool change_at(const frame *f, int32_t i, vec3 *change, int *nearest) {
    const lm_volume *v = f->volume;
    const lm_texel *texel = &f->baked->texels->texels[i];
    vec3 offset = sub(texel->origin, v->centre);
    float distance = length(offset), height = -dot(offset, texel->normal);
    float near = minf(4 - 4 * distance / (v->shape.reach * v->size), 1);
    if (near <= 0 || height <= -v->shape.radius * v->size)
        return false;
    vec3 p = scale(to_volume(v, offset), 1 / v->size), n = to_volume(v, texel->normal);
    vec3 g = {lm_volume_number(&v->shape, p.x), lm_volume_number(&v->shape, p.y),
              lm_volume_number(&v->shape, p.z)};
    const int side = LM_VOLUME_SIDE;
    const point *first = &f->points[(int)g.x + side * ((int)g.y + side * (int)g.z)];
    *nearest = (int)(g.x + 0.5f) + side * ((int)(g.y + 0.5f) + side * (int)(g.z + 0.5f));
    *change = height > 0 ? scale(lamps_blocked(f, i, offset), -near) : splat(0);
    if (hidden(f, offset, distance, texel->normal))
        return mean(*change) < 0;
    vec3 w = {fraction(g.x), fraction(g.y), fraction(g.z)};
    point at;
#pragma GCC unroll 1
    for (int lane = 0; lane < LM_LANES; lane++) {
        float rows[4];
        for (int k = 0; k < 4; k++) {
            const point *row = first + (ptrdiff_t)side * (k % 2 + side * (k / 2));
            rows[k] = row[0].numbers[lane] + (row[1].numbers[lane] - row[0].numbers[lane]) * w.x;
        }
        float low = rows[0] + (rows[1] - rows[0]) * w.y, high = rows[2] + (rows[3] - rows[2]) * w.y;
        at.numbers[lane] = low + (high - low) * w.z;
    }
    vec3 glow = upper((vec3){dot(n, at.red), dot(n, at.green), dot(n, at.blue)}, splat(0));
    *change = madd(*change, madd(glow, at.behind, -maxf(dot(n, at.total), 0)), near);
    return true;
}

static inline bool in_reach(const lm_receivers *r, const lm_volume *v, int32_t block, float reach) {
    vec3 offset = sub(r->centres[block], v->centre);
    return dot(offset, offset) < square(reach * v->size + r->radii[block]);
}

int32_t lm_volume_room(const lm_receivers *r, const lm_volume *v) {
    int32_t room = 0;
    for (int32_t block = 0; block * LM_LANES < r->texels->count; block++)
        room += in_reach(r, v, block, v->shape.reach) ? r->sizes[block] : 0;
    return room;
}

static inline int32_t pixel_count(const lm_baked *baked) {
    return baked->pages * baked->texels->size * baked->texels->size;
}

/* The object stands in its own shadow, which its view of the scene does not show. By reciprocity
 * the form factors also tell how much of each texel's change comes back to each part. */
LM_VECTORISED static void feed_back(frame *f) {
    const lm_texels *tx = f->baked->texels;
    const lm_volume *v = f->volume;
    for (int32_t block = 0; block * LM_LANES < tx->count; block++) {
        if (!in_reach(f->receivers, v, block, 3 * v->shape.radius))
            continue;
        int32_t first = block * LM_LANES, end = first + lm_block_size(tx->count, block);
        for (int32_t i = (first + SPARSE - 1) / SPARSE * SPARSE; i < end; i += SPARSE) {
            const lm_texel *texel = &tx->texels[i];
            float width = lm_texels_width(tx, texel->triangle) / v->size;
            vec3 change;
            int nearest;
            /* A few coarse texels would make the light jump as the object moves. */
            if (width > v->shape.radius / 2 || texel->pixel >= pixel_count(f->baked) ||
                !change_at(f, i, &change, &nearest))
                continue;
            change = upper(change, scale(f->baked->lightmap[texel->pixel], -1));
            vec3 flux = scale(mul(change, lm_texel_albedo(texel)), SPARSE * square(width));
            vec3 n = to_volume(v, texel->normal);
            for (int p = 0; p < LM_PARTS; p++) {
                float share = maxf(dot(n, v->transfer[nearest * LM_PARTS + p]), 0);
                if (v->areas[p] > 0)
                    f->part_light[p] = madd(f->part_light[p], flux, share / v->areas[p]);
            }
        }
    }
}

LM_VECTORISED static int32_t relight(const frame *f, int32_t *pixels, vec3 *light) {
    const lm_texels *tx = f->baked->texels;
    const lm_receivers *r = f->receivers;
    int32_t count = 0;
    for (int32_t block = 0; block * LM_LANES < tx->count; block++) {
        if (!in_reach(r, f->volume, block, f->volume->shape.reach))
            continue;
        for (int32_t i = block * LM_LANES; i < mini((block + 1) * LM_LANES, tx->count); i++) {
            int32_t pixel = tx->texels[i].pixel;
            vec3 change;
            int nearest;
            if (pixel >= pixel_count(f->baked) || !change_at(f, i, &change, &nearest))
                continue;
            for (int32_t fill = r->first_fill[i];; fill = r->next_fill[fill]) {
                pixels[count] = pixel;
                light[count++] = upper(add(f->baked->lightmap[pixel], change), splat(0));
                if (fill < 0)
                    break;
                pixel = tx->fills[fill].to;
            }
        }
    }
    return count;
}

lm_status lm_volume_apply(const lm_baked *baked, const lm_receivers *receivers,
                          const lm_term *shadowed, const lm_volume *volume,
                          const lm_surroundings *around, int32_t *pixels, vec3 *light,
                          int32_t *count) {
    frame *f = lm_alloc(1, sizeof *f);
    if (!f)
        return LM_NO_MEMORY;
    f->baked = baked;
    f->receivers = receivers;
    f->shadowed = shadowed;
    f->volume = volume;
    f->around = around;
    lm_cube_reduce(around->view, around->side, f->cells);
    light_parts(f);
    sum_glow(f);
    look_behind(f);
    feed_back(f);
    sum_glow(f);
    *count = relight(f, pixels, light);
    free(f);
    return LM_OK;
}
