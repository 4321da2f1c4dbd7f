#include "directional.h"

/* The basis of Half-Life 2, in tangent space. */
static const vec3 BASIS[3] = {{0.8164966f, 0, 0.5773503f},
                              {-0.4082483f, 0.7071068f, 0.5773503f},
                              {-0.4082483f, -0.7071068f, 0.5773503f}};
/* With this much of the slope in each map, the shader's weights give the true light at first
 * order. The light of the basis vectors themselves would overdo it twofold. */
static constexpr float SPREAD = 0.8660254f;
/* A steeper slope would only drive more of a map below zero. */
static constexpr float STEEPEST = 3.0f;
/* Along each side of a texel. */
static constexpr int MOST_BUMP_SAMPLES = 8;

/* The barycentric coordinates of a texel's sample. */
static vec2 sample_place(const lm_scene *scene, const lm_texel *texel) {
    vec3 corner = lm_scene_corner(scene, texel->triangle, 0), to = sub(texel->origin, corner);
    vec3 first = sub(lm_scene_corner(scene, texel->triangle, 1), corner);
    vec3 second = sub(lm_scene_corner(scene, texel->triangle, 2), corner);
    vec3 normal = scene->faces[texel->triangle].normal;
    float area = maxf(dot(cross(first, second), normal), 1e-30f);
    float u = clampf(dot(cross(to, second), normal) / area, 0, 1);
    return (vec2){u, clampf(dot(cross(first, to), normal) / area, 0, 1 - u)};
}

void lm_texel_frames(const lm_texels *tx, const lm_frame *corners, int32_t begin, int32_t end,
                     lm_frame *frames) {
    for (int32_t i = begin; i < end; i++) {
        const lm_texel *texel = &tx->texels[i];
        const lm_frame *c = corners + 3 * (size_t)texel->triangle;
        vec2 at = sample_place(tx->scene, texel);
        vec3 along = blend(c[0].tangent, c[1].tangent, c[2].tangent, at);
        vec3 up = blend(c[0].bitangent, c[1].bitangent, c[2].bitangent, at);
        if (dot(along, along) == 0) {
            vec3 axes[2];
            lm_texels_axes(tx, texel->triangle, axes);
            along = axes[0];
            up = scale(axes[1], -1);
        }
        vec3 bitangent = unit_or(cross(texel->normal, along), splat(0));
        frames[i] = (lm_frame){cross(bitangent, texel->normal),
                               scale(bitangent, dot(bitangent, up) < 0 ? -1.0f : 1.0f)};
    }
}

static vec3 shader_weights(const uint8_t *pixel, float strength) {
    vec3 normal = {((float)pixel[0] - 127.5f) * strength, ((float)pixel[1] - 127.5f) * strength,
                   maxf((float)pixel[2] - 127.5f, 0.5f)};
    vec3 facing = {dot(normal, BASIS[0]), dot(normal, BASIS[1]), dot(normal, BASIS[2])};
    facing = upper(facing, splat(0));
    facing = scale(facing, 1 / largest(facing));
    return scale(mul(facing, facing), 1 / dot(facing, facing));
}

/* The steps in UV of one pixel of the atlas along x and y. */
static void uv_steps(const lm_patch *patch, const vec2 *uv, vec2 *steps) {
    vec2 a = sub2(patch->corners[1], patch->corners[0]),
         b = sub2(patch->corners[2], patch->corners[0]);
    float area = cross2(a, b), per_area = fabsf(area) > 1e-9f ? 1 / area : 0;
    vec2 zero = {0, 0}, first = sub2(uv[1], uv[0]), second = sub2(uv[2], uv[0]);
    steps[0] = blend2(zero, first, second, (vec2){b.y * per_area, -a.y * per_area});
    steps[1] = blend2(zero, first, second, (vec2){-b.x * per_area, a.x * per_area});
}

static vec3 texel_weights(const lm_texels *tx, const lm_texel *texel, const vec2 *uv,
                          const lm_texture *map, float strength) {
    vec2 centre = blend2(uv[0], uv[1], uv[2], sample_place(tx->scene, texel)), steps[2];
    uv_steps(lm_texels_patch(tx, texel->triangle), uv, steps);
    float pixels =
        sqrtf(fabsf(cross2(steps[0], steps[1])) * (float)map->width * (float)map->height);
    int side = (int)clampf(pixels + 1, 2, MOST_BUMP_SAMPLES);
    vec3 sum = splat(0);
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++) {
            float x = ((float)column + 0.5f) / (float)side - 0.5f;
            float y = ((float)row + 0.5f) / (float)side - 0.5f;
            vec2 at = {centre.x + steps[0].x * x + steps[1].x * y,
                       centre.y + steps[0].y * x + steps[1].y * y};
            sum = add(sum, shader_weights(lm_texture_pixel(map, at), strength));
        }
    return scale(sum, 1 / (float)(side * side));
}

void lm_bump_weights(const lm_texels *tx, const lm_bumps *bumps, int32_t begin, int32_t end,
                     vec3 *weights) {
    for (int32_t i = begin; i < end; i++) {
        const lm_texel *texel = &tx->texels[i];
        int32_t map = bumps->numbers[texel->triangle];
        weights[i] = map < 0 ? splat(1.0f / 3)
                             : texel_weights(tx, texel, bumps->uvs + 3 * (size_t)texel->triangle,
                                             &bumps->maps[map], bumps->scales[map]);
    }
}

static vec3 slope_of(lm_lean lean) {
    return scale(lean.toward, 1 / maxf(lean.light, 1e-30f));
}

void lm_slopes(const lm_texels *tx, const lm_leaning *light, int32_t begin, int32_t end,
               vec3 *slopes) {
    size_t pixels = (size_t)light->pages * tx->size * tx->size;
    for (int32_t i = begin; i < end; i++) {
        size_t from = light->shown ? light->shown[i] : i, pixel = tx->texels[i].pixel;
        float total = pixel < pixels ? light->total[3 * pixel] : 0;
        float share =
            clampf(light->gain * light->shadowed_light[4 * from] / maxf(total, 1e-30f), 0, 1);
        vec3 slope = madd(scale(slope_of(light->gathered[from]), 1 - share),
                          slope_of(light->shadowed[from]), share);
        slopes[i] = madd(splat(LM_SLOPE_BIAS), slope, STEEPEST / maxf(length(slope), STEEPEST));
    }
}

void lm_directional_shares(const vec3 *const *slopes, const int32_t *sources,
                           const lm_frame *frames, int32_t count, int32_t begin, int32_t end,
                           vec3 *shares) {
    for (size_t pixel = begin; pixel < (size_t)end; pixel++) {
        lm_frame frame = sources[pixel] < 0 ? (lm_frame){0} : frames[sources[pixel]];
        float along[3], up[3];
        for (int k = 0; k < 3; k++) {
            vec3 slope = sub(slopes[k][pixel], splat(LM_SLOPE_BIAS));
            along[k] = SPREAD * dot(slope, frame.tangent);
            up[k] = SPREAD * dot(slope, frame.bitangent);
        }
        vec3 maps[3], sum = splat(0);
        for (int i = 0; i < 3; i++) {
            vec3 share = madd(splat(1), (vec3){along[0], along[1], along[2]}, BASIS[i].x);
            maps[i] = upper(madd(share, (vec3){up[0], up[1], up[2]}, BASIS[i].y), splat(0));
            sum = add(sum, maps[i]);
        }
        for (size_t i = 0; i < 3; i++)
            shares[i * count + pixel] = mul(maps[i], (vec3){3 / sum.x, 3 / sum.y, 3 / sum.z});
    }
}
