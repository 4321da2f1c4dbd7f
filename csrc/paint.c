#include "paint.h"

#include "encode.h"
#include "raster.h"

/* Steps of the sRGB table. It is even in the square root, in which the curve is almost straight. */
static constexpr int CURVE_STEPS = 256;

typedef struct {
    float linear[256], curve[CURVE_STEPS + 2];
} tables;

/* The triangle that a pixel shows, and the squared distance to it. */
typedef struct {
    int32_t triangle;
    float distance;
} owner;

/* How one texture lies under the pixels of a triangle. */
typedef struct {
    const lm_texture *texture;
    const vec2 *uv;
    bool sharp;
    int across, down;    /* samples of a pixel */
    vec2 step_x, step_y; /* from one sample to the next */
} footprint;

/* Gives pixels within `reach` of a triangle to the nearest; with no reach, to the one they are in.
 */
static void claim(const lm_painting *job, float reach, int begin, int end, owner *owners) {
    for (int32_t t = 0; t < job->triangle_count; t++) {
        const vec2 *p = job->places + 3 * (size_t)t;
        lm_span rows = lm_rows(p, reach, job->side);
        if (rows.last < begin || rows.first >= end || !cross2(sub2(p[1], p[0]), sub2(p[2], p[0])))
            continue;
        for (int y = maxi(rows.first, begin); y <= mini(rows.last, end - 1); y++) {
            lm_span columns = lm_columns(p, y, reach, job->side);
            owner *row = owners + (size_t)(y - begin) * job->side;
            for (int x = columns.first; x <= columns.last; x++) {
                if (row[x].distance == 0)
                    continue;
                vec2 at, centre = {(float)x + 0.5f, (float)y + 0.5f};
                float distance = reach > 0 ? lm_nearest(p, centre, &at) : 0;
                if (distance < row[x].distance)
                    row[x] = (owner){t, distance};
            }
        }
    }
}

static int taps(vec2 step, const lm_texture *texture) {
    vec2 texels = {step.x * (float)texture->width, step.y * (float)texture->height};
    return (int)clampf(sqrtf(dot2(texels, texels)) + 0.75f, 1, LM_MOST_TAPS);
}

static footprint footprint_of(const lm_painting *job, int32_t t, int coat) {
    size_t slot = (size_t)t * LM_COATS + coat;
    int32_t index = job->coats[slot];
    if (index < 0)
        return (footprint){};
    const vec2 *p = job->places + 3 * (size_t)t, *uv = job->uvs + 3 * slot;
    vec2 a = sub2(p[1], p[0]), b = sub2(p[2], p[0]), s = sub2(uv[1], uv[0]), r = sub2(uv[2], uv[0]);
    float inverse = 1 / cross2(a, b);
    vec2 dx = {(s.x * b.y - r.x * a.y) * inverse, (s.y * b.y - r.y * a.y) * inverse};
    vec2 dy = {(r.x * a.x - s.x * b.x) * inverse, (r.y * a.x - s.y * b.x) * inverse};
    const lm_texture *texture = job->textures + index;
    int across = taps(dx, texture), down = taps(dy, texture);
    return (footprint){texture,
                       uv,
                       job->sharp[index],
                       across,
                       down,
                       {dx.x / (float)across, dx.y / (float)across},
                       {dy.x / (float)down, dy.y / (float)down}};
}

/* The two texels that bilinear filtering reads along one axis, and the share of the second. */
static float between(float t, int wrap, int size, int *pair) {
    float place = lm_wrapped(t, wrap) * (float)size + 0.5f;
    int next = (int)place;
    pair[0] = next > 0 ? next - 1 : wrap == LM_REPEAT ? size - 1 : 0;
    pair[1] = next < size ? next : wrap == LM_REPEAT ? 0 : size - 1;
    return place - (float)next;
}

static void add_texel(lm_rgba *sum, const uint8_t *texel, float weight, const float *linear) {
    sum->rgb = madd(sum->rgb, (vec3){linear[texel[0]], linear[texel[1]], linear[texel[2]]}, weight);
    sum->alpha += (float)texel[3] * weight;
}

/* The mean of a texture over the pixel around a point of its triangle, in linear light. */
static lm_rgba filtered(const footprint *f, vec2 at, const float *linear) {
    const lm_texture *texture = f->texture;
    if (!texture)
        return (lm_rgba){splat(1), 1};
    vec2 centre = blend2(f->uv[0], f->uv[1], f->uv[2], at);
    lm_rgba sum = {};
    for (int j = 0; j < f->down; j++)
        for (int i = 0; i < f->across; i++) {
            float u = (float)i - (float)(f->across - 1) / 2,
                  v = (float)j - (float)(f->down - 1) / 2;
            vec2 uv = {centre.x + u * f->step_x.x + v * f->step_y.x,
                       centre.y + u * f->step_x.y + v * f->step_y.y};
            if (f->sharp) {
                add_texel(&sum, lm_texture_pixel(texture, uv), 1, linear);
                continue;
            }
            int xs[2], ys[2];
            float fx = between(uv.x, texture->wrap_u, texture->width, xs);
            float fy = between(uv.y, texture->wrap_v, texture->height, ys);
            for (int k = 0; k < 4; k++)
                add_texel(&sum,
                          texture->pixels + 4 * ((size_t)ys[k / 2] * texture->width + xs[k % 2]),
                          (k % 2 ? fx : 1 - fx) * (k / 2 ? fy : 1 - fy), linear);
        }
    float share = 1 / (float)(f->across * f->down);
    return (lm_rgba){scale(sum.rgb, share), sum.alpha * share / 255};
}

static vec3 light_at(const lm_painting *job, vec2 place) {
    int xs[2], ys[2], side = job->light_side;
    float fx = between(place.x / (float)job->side, LM_CLAMP, side, xs);
    float fy = between(place.y / (float)job->side, LM_CLAMP, side, ys);
    vec3 sum = splat(0);
    for (int k = 0; k < 4; k++)
        sum = madd(sum, job->light[(size_t)ys[k / 2] * side + xs[k % 2]],
                   (k % 2 ? fx : 1 - fx) * (k / 2 ? fy : 1 - fy));
    return sum;
}

static lm_rgba shade(const lm_painting *job, int32_t t, const footprint *coats, vec2 centre,
                     const float *linear) {
    const vec2 *p = job->places + 3 * (size_t)t;
    const lm_rgba *tints = job->tints + 3 * (size_t)t;
    vec2 at = {};
    bool outside = lm_nearest(p, centre, &at) > 0;
    /* Pixel for texel, the lightmap's own padding is copied, and with it the stitched seams. */
    vec3 light = light_at(
        job, outside && job->side != job->light_side ? blend2(p[0], p[1], p[2], at) : centre);
    lm_rgba color = filtered(&coats[LM_COLOR_COAT], at, linear);
    color.rgb = mul(mul(color.rgb, blend(tints[0].rgb, tints[1].rgb, tints[2].rgb, at)), light);
    color.rgb = add(color.rgb, mul(filtered(&coats[LM_GLOW_COAT], at, linear).rgb, job->glows[t]));
    color.alpha *=
        tints[0].alpha * (1 - at.x - at.y) + tints[1].alpha * at.x + tints[2].alpha * at.y;
    return color;
}

static float srgb(float linear, const float *curve) {
    float place = sqrtf(clampf(linear, 0, 1)) * CURVE_STEPS;
    const float *near = curve + (int)place;
    return near[0] + (near[1] - near[0]) * fraction(place);
}

/* Fills each run of pixels that no triangle owns from its two ends, for the sake of mipmaps. */
static void fill_gaps(const owner *owners, int side, size_t channels, uint8_t *row) {
    for (int x = 0; x < side; x++) {
        int first = x;
        while (x < side && owners[x].triangle < 0)
            x++;
        for (int gap = first; gap < x && x - first < side; gap++) {
            bool left = x == side || (first > 0 && gap - first < x - gap);
            memcpy(row + gap * channels, row + (left ? first - 1 : x) * channels, channels);
        }
    }
}

static void paint_row(const lm_painting *job, int y, const owner *owners, const tables *table) {
    uint8_t *row = job->pixels + (size_t)y * job->side * job->channels;
    footprint coats[LM_COATS];
    int32_t last = -1, covered = 0, clipped = 0;
    for (int x = 0; x < job->side; x++) {
        int32_t t = owners[x].triangle;
        if (t < 0)
            continue;
        for (int coat = 0; t != last && coat < LM_COATS; coat++)
            coats[coat] = footprint_of(job, t, coat);
        last = t;
        lm_rgba color =
            shade(job, t, coats, (vec2){(float)x + 0.5f, (float)y + 0.5f}, table->linear);
        uint8_t *pixel = row + (size_t)x * job->channels;
        float dither = job->dithered ? lm_dither(x, y) : 0.5f;
        for (int k = 0; k < 3; k++)
            pixel[k] = lm_byte(srgb(component(color.rgb, k), table->curve), dither);
        if (job->channels == 4)
            pixel[3] = lm_byte(color.alpha, 0.5f);
        covered += owners[x].distance == 0;
        clipped += owners[x].distance == 0 && largest(color.rgb) > 1.001f;
    }
    fill_gaps(owners, job->side, job->channels, row);
    job->counts[2 * (size_t)y] = covered;
    job->counts[2 * (size_t)y + 1] = clipped;
}

lm_status lm_paint(const lm_painting *job, int32_t begin, int32_t end) {
    size_t count = (size_t)(end - begin) * job->side;
    owner *owners = lm_alloc(count, sizeof *owners);
    if (!owners)
        return LM_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        owners[i] = (owner){-1, INFINITY};
    claim(job, 0, begin, end, owners);
    /* As far as the lightmap's padding goes, and at least as far as bilinear filtering reads. */
    claim(job, maxf((float)job->side / (float)job->light_side, 1) + 0.01f, begin, end, owners);
    tables table;
    lm_srgb_table(table.linear);
    for (int i = 0; i < CURVE_STEPS + 2; i++)
        table.curve[i] = lm_to_srgb(square((float)i / CURVE_STEPS));
    for (int32_t y = begin; y < end; y++)
        paint_row(job, y, owners + (size_t)(y - begin) * job->side, &table);
    free(owners);
    return LM_OK;
}
