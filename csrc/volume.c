#include "volume.h"

enum { SHADOWS = 8, SOFT_TAPS = 12, CONES = 3, CONE_SIDE = 6, CONE_PIXELS = 216, SPARSE = 4 };
/* The sines of the cones over which the light behind the object is averaged are multiples of it. */
static constexpr float CONE_STEP = 0.3f;
/* A texel this much further off than what the centre sees that way may be behind a wall. */
static constexpr float DEPTH_SLACK = 1.1f;
/* Where the object leaves less than this share of a texel's view open, the two form a crevice, in
 * which the object is darker than its part is on average. */
static constexpr float CREVICE = 0.35f;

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
        int32_t number = i / LM_LANES;
        if (i % LM_LANES == 0)
            r->centres[number] = tx->texels[i + lm_block_size(tx->count, number) / 2].origin;
        r->radii[number] =
            maxf(r->radii[number], length(sub(tx->texels[i].origin, r->centres[number])));
        r->first_fill[i] = -1;
        r->sizes[number]++;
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

LM_VECTORISED static void sum_glow(frame *f) {
    float weights[LM_PARTS][4];
    for (int p = 0; p < LM_PARTS; p++) {
        const lm_finish *part = &f->volume->parts[p];
        vec3 radiance = add(part->emission, mul(part->albedo, upper(f->part_light[p], splat(0))));
        memcpy(weights[p], (float[]){1, radiance.x, radiance.y, radiance.z}, sizeof weights[p]);
    }
    for (size_t i = 0; i < LM_VOLUME_POINTS; i++) {
        float x[4] = {}, y[4] = {}, z[4] = {};
        for (int p = 0; p < LM_PARTS; p++) {
            vec3 factor = f->volume->transfer[i * LM_PARTS + p];
#pragma GCC unroll 1
            for (int k = 0; k < 4; k++) {
                x[k] += factor.x * weights[p][k];
                y[k] += factor.y * weights[p][k];
                z[k] += factor.z * weights[p][k];
            }
        }
        point *sum = &f->points[i];
        sum->total = (vec3){x[0], y[0], z[0]};
        sum->red = (vec3){x[1], y[1], z[1]};
        sum->green = (vec3){x[2], y[2], z[2]};
        sum->blue = (vec3){x[3], y[3], z[3]};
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

/* A block of texels as the object sees them. Lanes past `count` repeat the last. */
typedef struct {
    int32_t first, count;
    lm_vectors offset, normal; /* in the world; from the object's centre */
    lm_vectors facing, within; /* the normal in the volume, and the place in its grid's cell */
    int32_t cell[LM_LANES];    /* the first of that cell's points */
    float near[LM_LANES];      /* how much of the change it gets, down to 0 out of reach */
    float seen[LM_LANES];      /* the same, or 0 behind a wall */
    lm_vectors change;
} block;

static inline void load(const frame *f, int32_t number, block *b) {
    const lm_texels *tx = f->baked->texels;
    int32_t last_pixel = lm_baked_pixels(f->baked) - 1;
    b->first = number * LM_LANES;
    __builtin_prefetch(&f->receivers->first_fill[b->first]);
    b->count = lm_block_size(tx->count, number);
    for (int lane = 0; lane < LM_LANES; lane++) {
        const lm_texel *texel = &tx->texels[b->first + mini(lane, b->count - 1)];
        lm_set_lane(&b->offset, lane, sub(texel->origin, f->volume->centre));
        lm_set_lane(&b->normal, lane, texel->normal);
        __builtin_prefetch(&f->baked->lightmap[mini(texel->pixel, last_pixel)]);
        __builtin_prefetch(&tx->texels[mini(b->first + 2 * LM_LANES + lane, tx->count - 1)]);
    }
}

/* Tells whether any texel is in reach and faces the object. */
static inline bool locate(const lm_volume v, block *b) {
    int any = 0;
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec3 p = scale(to_volume(&v, lm_lane(&b->offset, lane)), 1 / v.size);
        vec3 n = to_volume(&v, lm_lane(&b->normal, lane));
        vec3 g = {lm_volume_number(&v.shape, p.x), lm_volume_number(&v.shape, p.y),
                  lm_volume_number(&v.shape, p.z)};
        b->cell[lane] = (int)g.x + LM_VOLUME_SIDE * ((int)g.y + LM_VOLUME_SIDE * (int)g.z);
        lm_set_lane(&b->within, lane, (vec3){fraction(g.x), fraction(g.y), fraction(g.z)});
        lm_set_lane(&b->facing, lane, n);
        float near = clampf(4 - 4 * length(p) / v.shape.reach, 0, 1);
        b->near[lane] = dot(p, n) < v.shape.radius ? near : 0;
        any |= b->near[lane] > 0;
    }
    return any;
}

/* A texel is hidden if the centre sees something nearer that way which is not its own surface. */
static inline void look_for_walls(const frame *f, block *b) {
    int32_t pixels[LM_LANES];
    int side = f->around->side;
    for (int lane = 0; lane < LM_LANES; lane++)
        pixels[lane] = lm_cube_pixel(side, lm_lane(&b->offset, lane));
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec3 offset = lm_lane(&b->offset, lane), normal = lm_lane(&b->normal, lane);
        float depth = f->around->depths[pixels[lane]];
        bool hidden =
            square(depth * DEPTH_SLACK) < dot(offset, offset) &&
            depth * dot(lm_cube_axis(side, pixels[lane]), normal) > 0.95f * dot(offset, normal);
        b->seen[lane] = hidden ? 0 : b->near[lane];
    }
}

static inline void glow_and_shade(const frame *f, block *b) {
    const ptrdiff_t side = LM_VOLUME_SIDE;
    point points[LM_LANES];
    for (int lane = 0; lane < LM_LANES; lane++) {
        const point *first = &f->points[b->cell[lane]];
        vec3 w = lm_lane(&b->within, lane);
#pragma GCC unroll 1
        for (int i = 0; i < LM_LANES; i++) {
            float rows[4];
            for (int k = 0; k < 4; k++) {
                const point *row = first + side * (k % 2 + side * (k / 2));
                rows[k] = row[0].numbers[i] + (row[1].numbers[i] - row[0].numbers[i]) * w.x;
            }
            float low = rows[0] + (rows[1] - rows[0]) * w.y;
            points[lane].numbers[i] = low + (rows[2] + (rows[3] - rows[2]) * w.y - low) * w.z;
        }
    }
    for (int lane = 0; lane < LM_LANES; lane++) {
        const point *at = &points[lane];
        vec3 n = lm_lane(&b->facing, lane);
        vec3 glow = upper((vec3){dot(n, at->red), dot(n, at->green), dot(n, at->blue)}, splat(0));
        float filled = clampf(dot(n, at->total), 0, 1);
        glow = scale(glow, minf((1 - filled) / CREVICE, 1));
        lm_set_lane(&b->change, lane, scale(madd(glow, at->behind, -filled), b->seen[lane]));
    }
}

/* The share of a disc, given in pixels from the middle, that a silhouette covers. */
static inline float covered(const uint8_t *silhouette, vec2 at, float blur) {
    int taps = blur > 1 ? SOFT_TAPS : 1;
    float sum = 0, middle = 0.5f * LM_SILHOUETTE_SIDE;
    for (int tap = 0; tap < taps; tap++) {
        vec2 d = lm_disc_point(taps > 1 ? ((float)tap + 0.5f) / SOFT_TAPS : 0, lm_golden(tap));
        int32_t pixels[4];
        float weights[4];
        vec2 place = {middle + at.x + d.x * blur, middle + at.y + d.y * blur};
        lm_bilinear(LM_SILHOUETTE_SIDE, 0, place, pixels, weights);
        for (int k = 0; k < 4; k++)
            sum += weights[k] * (float)silhouette[pixels[k]];
    }
    return sum / (float)(255 * taps);
}

static inline void cast_shadow(const frame *f, const shadow s, block *b) {
    const lm_texels *tx = f->baked->texels;
    const lm_lamp *lamp = s.lamp;
    float extent = lm_silhouette_extent(&f->volume->shape) * f->volume->size;
    float zoom = 0.5f * LM_SILHOUETTE_SIDE / extent;
    float closeness =
        lamp->sun ? 0 : 1 / maxf(length(sub(lamp->position, f->volume->centre)), 1e-9f);
    float spread = lamp->sun ? lamp->radius : lamp->radius * closeness;
    float footprint = 0.5f * lm_texels_width(tx, tx->texels[b->first].triangle);
    float x[LM_LANES], y[LM_LANES], blur[LM_LANES];
    int32_t shaded[LM_LANES], any = 0;
    /* Where the way to the lamp crosses the silhouette's plane, and how wide the lamp is there. */
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec3 offset = lm_lane(&b->offset, lane);
        float before = -dot(offset, s.toward), shrink = zoom / maxf(1 + before * closeness, 1e-3f);
        x[lane] = dot(offset, s.across) * shrink;
        y[lane] = dot(offset, s.down) * shrink;
        blur[lane] = maxf(spread * before, footprint) * shrink;
        any |= shaded[lane] =
            (square(x[lane]) + square(y[lane]) < square(extent * zoom + blur[lane])) &
            (before > -extent) & (dot(offset, lm_lane(&b->normal, lane)) < 0) & (b->near[lane] > 0);
    }
    for (int lane = 0; any && lane < b->count; lane++) {
        if (!shaded[lane])
            continue;
        const lm_texel *texel = &tx->texels[b->first + lane];
        float share = covered(s.silhouette, (vec2){x[lane], y[lane]}, blur[lane]);
        /* A texel can lose no more than its shadow rays brought. */
        vec3 light = lm_lamp_beam(lamp, texel->origin, texel->normal, (vec2){0, 0}).light;
        light = mul(lower(light, f->shadowed[b->first + lane].light), f->baked->tints[lamp->layer]);
        lm_set_lane(&b->change, lane,
                    madd(lm_lane(&b->change, lane), light, -share * b->near[lane]));
    }
}

/* Finds what the object does to a block's texels, and tells whether any is in reach. */
static inline bool change_block(const frame *f, int32_t number, block *b) {
    load(f, number, b);
    if (!locate(*f->volume, b))
        return false;
    look_for_walls(f, b);
    glow_and_shade(f, b);
    for (int k = 0; k < f->shadow_count; k++)
        cast_shadow(f, f->shadows[k], b);
    return true;
}

static inline bool in_reach(const lm_receivers *r, const lm_volume *v, int32_t number,
                            float reach) {
    vec3 offset = sub(r->centres[number], v->centre);
    return dot(offset, offset) < square(reach * v->size + r->radii[number]);
}

int32_t lm_volume_room(const lm_receivers *r, const lm_volume *v) {
    int32_t room = 0;
    for (int32_t number = 0; number * LM_LANES < r->texels->count; number++)
        room += in_reach(r, v, number, v->shape.reach) ? r->sizes[number] : 0;
    return room;
}

/* The object stands in its own shadow, which its view of the scene does not show. By reciprocity
 * the form factors also tell how much of each texel's change comes back to each part. */
LM_VECTORISED static void feed_back(frame *f) {
    const lm_texels *tx = f->baked->texels;
    const lm_volume *v = f->volume;
    const int side = LM_VOLUME_SIDE;
    vec3 gains[LM_PARTS] = {};
    block b;
    for (int32_t number = 0; number * LM_LANES < tx->count; number++) {
        if (!in_reach(f->receivers, v, number, 3 * v->shape.radius) || !change_block(f, number, &b))
            continue;
        for (int lane = 0; lane < b.count; lane += SPARSE) {
            const lm_texel *texel = &tx->texels[b.first + lane];
            float width = lm_texels_width(tx, texel->triangle) / v->size;
            /* A few coarse texels would make the light jump as the object moves. */
            if (width > v->shape.radius / 2 || texel->pixel >= lm_baked_pixels(f->baked))
                continue;
            vec3 change =
                upper(lm_lane(&b.change, lane), scale(f->baked->lightmap[texel->pixel], -1));
            vec3 flux = scale(mul(change, lm_texel_albedo(texel)), SPARSE * square(width));
            vec3 w = lm_lane(&b.within, lane), n = lm_lane(&b.facing, lane);
            int nearest = b.cell[lane] + (w.x > 0.5f) + side * ((w.y > 0.5f) + side * (w.z > 0.5f));
            for (int p = 0; p < LM_PARTS; p++)
                gains[p] =
                    madd(gains[p], flux, maxf(dot(n, v->transfer[nearest * LM_PARTS + p]), 0));
        }
    }
    for (int p = 0; p < LM_PARTS; p++)
        if (v->areas[p] > 0)
            f->part_light[p] = madd(f->part_light[p], gains[p], 1 / v->areas[p]);
}

LM_VECTORISED static int32_t relight(const frame *f, int32_t *pixels, vec3 *light) {
    const lm_texels *tx = f->baked->texels;
    const lm_receivers *r = f->receivers;
    const vec3 *lightmap = f->baked->lightmap;
    int32_t count = 0, end = lm_baked_pixels(f->baked);
    block b;
    for (int32_t number = 0; number * LM_LANES < tx->count; number++) {
        if (!in_reach(r, f->volume, number, f->volume->shape.reach) || !change_block(f, number, &b))
            continue;
        for (int lane = 0; lane < b.count; lane++) {
            int32_t pixel = tx->texels[b.first + lane].pixel;
            vec3 change = lm_lane(&b.change, lane);
            if (pixel >= end || largest(absolute(change)) == 0)
                continue;
            for (int32_t fill = r->first_fill[b.first + lane];; fill = r->next_fill[fill]) {
                pixels[count] = pixel;
                light[count++] = upper(add(lightmap[pixel], change), splat(0));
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
