#include "scene.h"

#include <stdio.h>

#include "trace.h"
#include "weld.h"

/* Rounding error of a point on a triangle, and of Embree's test against it, relative to the
 * size of the coordinates: about 8 units in the last place. */
static constexpr float ROUNDING = 1e-6f;

static vec2 uv_at(const lm_scene *scene, const vec2 *uvs, int32_t triangle, vec2 at) {
    const int32_t *c = scene->corners + 3 * (size_t)triangle;
    return uvs ? blend2(uvs[c[0]], uvs[c[1]], uvs[c[2]], at) : (vec2){0, 0};
}

static vec3 decoded(const lm_scene *scene, const uint8_t *pixel) {
    return (vec3){scene->linear[pixel[0]], scene->linear[pixel[1]], scene->linear[pixel[2]]};
}

lm_surface lm_scene_surface(const lm_scene *scene, int32_t triangle, vec2 at) {
    const lm_material *material = lm_scene_material(scene, triangle);
    vec3 color = material->color;
    float alpha = material->alpha, transmission = material->transmission;
    vec2 uv = uv_at(scene, scene->uvs, triangle, at);
    if (material->color_texture >= 0) {
        const uint8_t *pixel = lm_texture_pixel(&scene->textures[material->color_texture], uv);
        color = mul(color, decoded(scene, pixel));
        alpha *= (float)pixel[3] / 255;
    }
    if (material->transmission_texture >= 0)
        transmission *=
            (float)lm_texture_pixel(&scene->textures[material->transmission_texture], uv)[0] / 255;
    if (scene->colors) {
        const int32_t *c = scene->corners + 3 * (size_t)triangle;
        float tint[4];
        for (int k = 0; k < 4; k++) {
            const float *channel = scene->colors + k;
            float first = channel[4 * (size_t)c[0]];
            tint[k] = maxf(first + (channel[4 * (size_t)c[1]] - first) * at.x +
                               (channel[4 * (size_t)c[2]] - first) * at.y,
                           0);
        }
        color = mul(color, (vec3){tint[0], tint[1], tint[2]});
        alpha *= tint[3];
    }
    if (material->alpha_mode == LM_BLEND)
        alpha = minf(alpha, 1);
    else
        alpha = material->alpha_mode == LM_OPAQUE || alpha >= material->alpha_cutoff ? 1 : 0;
    return (lm_surface){color, alpha, alpha * (1 - transmission),
                        madd(splat(1 - alpha), lower(color, splat(1)), alpha * transmission)};
}

vec3 lm_scene_emission(const lm_scene *scene, int32_t triangle, vec2 at) {
    const lm_material *material = lm_scene_material(scene, triangle);
    vec3 emission = material->emission;
    if (material->emission_texture >= 0) {
        vec2 uv = uv_at(scene, scene->emission_uvs, triangle, at);
        const lm_texture *texture = &scene->textures[material->emission_texture];
        emission = mul(emission, decoded(scene, lm_texture_pixel(texture, uv)));
    }
    if (!material->unlit && material->alpha_mode == LM_OPAQUE)
        return emission;
    lm_surface surface = lm_scene_surface(scene, triangle, at);
    return scale(material->unlit ? surface.color : emission, surface.coverage);
}

vec3 lm_scene_normal(const lm_scene *scene, int32_t triangle, vec2 at) {
    const int32_t *c = scene->corners + 3 * (size_t)triangle;
    vec3 flat = scene->faces[triangle].normal;
    vec3 n = blend(scene->normals[c[0]], scene->normals[c[1]], scene->normals[c[2]], at);
    return unit_or(dot(n, flat) < 0 ? scale(n, -1) : n, flat);
}

vec3 lm_scene_margins(const lm_scene *scene, int32_t triangle, float margin) {
    vec3 p[3], reach = splat(0);
    for (int k = 0; k < 3; k++) {
        p[k] = lm_scene_corner(scene, triangle, k);
        reach = upper(reach, absolute(p[k]));
    }
    margin = maxf(margin, 4 * ROUNDING * largest(reach));
    float twice_area = length(cross(sub(p[1], p[0]), sub(p[2], p[0])));
    vec3 sides = {length(sub(p[1], p[2])), length(sub(p[2], p[0])), length(sub(p[0], p[1]))};
    return lower(scale(sides, margin / twice_area), splat(0.3f));
}

static lm_face make_face(const lm_scene *scene, int32_t triangle) {
    vec3 a = lm_scene_corner(scene, triangle, 0), b = lm_scene_corner(scene, triangle, 1),
         c = lm_scene_corner(scene, triangle, 2);
    float area;
    vec3 normal = lm_face_normal(a, b, c, &area);
    /* Only error along the normal matters, so a wide level floor needs almost none. */
    vec3 reach = upper(absolute(a), upper(absolute(b), absolute(c)));
    return (lm_face){normal, ROUNDING * (dot(absolute(normal), reach) + 0.05f * largest(reach))};
}

static bool comes_before(vec3 a, vec3 b) {
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

/* Pairs triangles on the same three points that face opposite ways. */
static lm_status find_twins(lm_scene *scene) {
    int32_t count = scene->triangle_count;
    vec3(*keys)[3] = lm_alloc(count, sizeof *keys);
    if (!keys)
        return LM_NO_MEMORY;
    for (int32_t t = 0; t < count; t++)
        for (int k = 0; k < 3; k++) {
            vec3 p = add(lm_scene_corner(scene, t, k), splat(0));
            int slot = k;
            for (; slot > 0 && comes_before(p, keys[t][slot - 1]); slot--)
                keys[t][slot] = keys[t][slot - 1];
            keys[t][slot] = p;
        }
    lm_status status = lm_weld(keys, 9, count, scene->twins);
    free(keys);
    for (int32_t t = 0; status == LM_OK && t < count; t++) {
        int32_t first = scene->twins[t];
        scene->twins[t] = -1;
        if (scene->twins[first] < 0 &&
            dot(scene->faces[first].normal, scene->faces[t].normal) < 0) {
            scene->twins[first] = t;
            scene->twins[t] = first;
        }
    }
    return status;
}

static bool needs_filter(const lm_scene *scene, int32_t triangle) {
    const lm_material *material = lm_scene_material(scene, triangle);
    return material->alpha_mode != LM_OPAQUE || material->transmission > 0;
}

/* Adds the opaque triangles, or the others. Both geometries list every triangle, so that Embree's
 * primitive numbers are ours; it skips those whose indices are out of range. */
static void attach(lm_scene *scene, RTCBuffer vertices, bool filtered) {
    int32_t count = scene->triangle_count, first = 0;
    while (first < count && needs_filter(scene, first) != filtered)
        first++;
    if (first == count)
        return;
    RTCGeometry geometry = rtcNewGeometry(scene->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, vertices, 0,
                         sizeof(vec3), scene->vertex_count);
    uint32_t *indices = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0,
                                                RTC_FORMAT_UINT3, 3 * sizeof *indices, count);
    for (int32_t t = 0; indices && t < count; t++) {
        bool wanted = needs_filter(scene, t) == filtered && lm_has_area(&scene->faces[t]) &&
                      (scene->twins[t] < 0 || t < scene->twins[t]);
        for (size_t c = 3 * (size_t)t; c < 3 * (size_t)t + 3; c++)
            indices[c] = wanted ? (uint32_t)scene->corners[c] : UINT32_MAX;
    }
    if (filtered)
        lm_trace_set_filters(geometry);
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene->bvh, geometry);
    rtcReleaseGeometry(geometry);
}

lm_status lm_scene_build(lm_scene *scene, int threads) {
    lm_srgb_table(scene->linear);
    scene->faces = lm_alloc(scene->triangle_count, sizeof *scene->faces);
    scene->twins = lm_alloc(scene->triangle_count, sizeof *scene->twins);
    if (!scene->faces || !scene->twins)
        return LM_NO_MEMORY;
    for (int32_t t = 0; t < scene->triangle_count; t++)
        scene->faces[t] = make_face(scene, t);
    if (find_twins(scene) != LM_OK)
        return LM_NO_MEMORY;

    char config[32];
    (void)snprintf(config, sizeof config, "threads=%d", threads);
    scene->device = rtcNewDevice(config);
    if (!scene->device)
        return LM_EMBREE_FAILED;
    scene->wide = rtcGetDeviceProperty(scene->device, RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED);
    scene->bvh = rtcNewScene(scene->device);
    /* Watertight: no ray slips between two triangles that share an edge. */
    rtcSetSceneFlags(scene->bvh, RTC_SCENE_FLAG_ROBUST);
    size_t bytes = scene->vertex_count * sizeof(vec3), padding = 16;
    RTCBuffer vertices = rtcNewBuffer(scene->device, bytes + padding);
    if (!vertices)
        return LM_NO_MEMORY;
    char *data = rtcGetBufferData(vertices);
    memcpy(data, scene->positions, bytes);
    memset(data + bytes, 0, padding);
    attach(scene, vertices, false);
    attach(scene, vertices, true);
    rtcReleaseBuffer(vertices);
    rtcCommitScene(scene->bvh);
    enum RTCError error = rtcGetDeviceError(scene->device);
    if (error == RTC_ERROR_NONE)
        return LM_OK;
    return error == RTC_ERROR_OUT_OF_MEMORY ? LM_NO_MEMORY : LM_EMBREE_FAILED;
}

void lm_scene_release(lm_scene *scene) {
    if (scene->bvh)
        rtcReleaseScene(scene->bvh);
    if (scene->device)
        rtcReleaseDevice(scene->device);
    free(scene->faces);
    free(scene->twins);
}
