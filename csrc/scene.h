/* scene.h: triangles and their materials, in world space, recentred on the origin. */
#pragma once
#include "common.h"
#include "embree.h"
#include "texture.h"

/* No surface returns more than this share of its light, so that bounces always converge. */
static constexpr float LM_MAX_ALBEDO = 0.95f;

typedef enum { LM_OPAQUE, LM_MASK, LM_BLEND } lm_alpha_mode;

typedef struct {
    vec3 color;
    float alpha;
    vec3 emission; /* radiance */
    float transmission, alpha_cutoff;
    int32_t alpha_mode;                                            /* lm_alpha_mode */
    int32_t color_texture, emission_texture, transmission_texture; /* or -1 */
    int two_sided;
    int unlit; /* glows with its colour and reflects nothing */
} lm_material;

typedef struct {
    vec3 normal;  /* unit; zero when the triangle has no area */
    float offset; /* how far off the surface a ray must start to clear rounding error */
} lm_face;

typedef struct {
    /* Borrowed, and unchanged while the scene lives. Indices are in range, numbers finite. */
    int32_t vertex_count, triangle_count;
    const vec3 *positions;
    const vec3 *normals;            /* zero means flat */
    const vec2 *uvs, *emission_uvs; /* may be nullptr */
    const float *colors;            /* RGBA a vertex; may be nullptr */
    const int32_t *corners;         /* three a triangle, counter-clockwise from the front */
    const int32_t *material_ids;
    const lm_material *materials;
    const lm_texture *textures;

    /* Made by lm_scene_build. */
    lm_face *faces;
    int32_t *twins; /* the triangle that lies back to back with this one, or -1 */
    RTCDevice device;
    RTCScene bvh;
    bool wide;         /* whether Embree has packets of 16 rays on this processor */
    float linear[256]; /* by sRGB code */
} lm_scene;

/* What a point of a surface does with light. */
typedef struct {
    vec3 color;     /* base colour, textured */
    float coverage; /* 1 where the surface is there, 0 where alpha removes it */
    float diffuse;  /* the share of light that meets the diffuse surface */
    vec3 passes;    /* the share that goes straight through */
} lm_surface;

/* Completes a scene whose borrowed fields are set; it must not move afterwards. From then on any
 * number of threads may read it. Call lm_scene_release whatever the status. */
lm_status lm_scene_build(lm_scene *scene, int threads);
void lm_scene_release(lm_scene *scene);

lm_surface lm_scene_surface(const lm_scene *scene, int32_t triangle, vec2 at);

/* Radiance that leaves the front, and the back too when the material is two-sided. */
vec3 lm_scene_emission(const lm_scene *scene, int32_t triangle, vec2 at);

/* The interpolated unit normal, turned to the triangle's front. */
vec3 lm_scene_normal(const lm_scene *scene, int32_t triangle, vec2 at);

static inline bool lm_has_area(const lm_face *face) {
    return dot(face->normal, face->normal) > 0;
}

static inline const lm_material *lm_scene_material(const lm_scene *scene, int32_t triangle) {
    return &scene->materials[scene->material_ids[triangle]];
}

static inline vec3 lm_scene_corner(const lm_scene *scene, int32_t triangle, int k) {
    return scene->positions[scene->corners[3 * (size_t)triangle + k]];
}

static inline vec3 lm_scene_point(const lm_scene *scene, int32_t triangle, vec2 at) {
    return blend(lm_scene_corner(scene, triangle, 0), lm_scene_corner(scene, triangle, 1),
                 lm_scene_corner(scene, triangle, 2), at);
}

/* Where rays leave the front (side 1) or the back (side -1) of a point. */
static inline vec3 lm_scene_origin(const lm_scene *scene, int32_t triangle, vec2 at, float side) {
    const lm_face *face = &scene->faces[triangle];
    return madd(lm_scene_point(scene, triangle, at), face->normal, side * face->offset);
}

static inline float lm_scene_area(const lm_scene *scene, int32_t triangle) {
    float area;
    lm_face_normal(lm_scene_corner(scene, triangle, 0), lm_scene_corner(scene, triangle, 1),
                   lm_scene_corner(scene, triangle, 2), &area);
    return area;
}

/* The least weight of each corner at points that are `margin`, and more than rounding error, inside
 * the triangle's edges: a ray from the very edge could start behind the wall that stands on it. */
vec3 lm_scene_margins(const lm_scene *scene, int32_t triangle, float margin);

static inline vec2 lm_within_margins(vec2 at, vec3 least) {
    vec3 excess = upper(sub((vec3){1 - at.x - at.y, at.x, at.y}, least), splat(0));
    float share = (1 - least.x - least.y - least.z) / (excess.x + excess.y + excess.z);
    return (vec2){least.y + excess.y * share, least.z + excess.z * share};
}

static inline vec2 lm_scene_inset(const lm_scene *scene, int32_t triangle, vec2 at, float margin) {
    return lm_within_margins(at, lm_scene_margins(scene, triangle, margin));
}

static inline bool lm_material_glows(const lm_material *material) {
    return material->unlit || largest(material->emission) > 0;
}

/* Whether some point of it may let part of the light through. */
static inline bool lm_material_sheer(const lm_material *material) {
    return material->alpha_mode == LM_BLEND || material->transmission > 0;
}

static inline vec3 lm_albedo(const lm_material *material, const lm_surface *surface) {
    return material->unlit ? splat(0) : lower(surface->color, splat(LM_MAX_ALBEDO));
}
