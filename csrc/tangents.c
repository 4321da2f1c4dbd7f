#include "tangents.h"

static vec3 position(const lm_tangent_mesh *mesh, size_t triangle, int k) {
    return mesh->positions[mesh->corners[3 * triangle + k % 3]];
}

/* The direction along `a` that is square to the unit vector `normal`. */
static vec3 flattened(vec3 a, vec3 normal) {
    return unit_or(madd(a, normal, -dot(a, normal)), splat(0));
}

/* The way u grows. Green points up the image, against v, so `side` is 1 where UVs run clockwise. */
static lm_tangent face_tangent(const lm_tangent_mesh *mesh, size_t t) {
    const int32_t *corners = mesh->corners + 3 * t;
    vec2 first = sub2(mesh->uvs[corners[1]], mesh->uvs[corners[0]]);
    vec2 second = sub2(mesh->uvs[corners[2]], mesh->uvs[corners[0]]);
    float area = cross2(first, second), side = area < 0 ? 1.0f : area > 0 ? -1.0f : 0;
    vec3 along = madd(scale(sub(position(mesh, t, 2), position(mesh, t, 0)), first.y),
                      sub(position(mesh, t, 1), position(mesh, t, 0)), -second.y);
    return (lm_tangent){scale(along, side), side};
}

/* Mirrored faces share no tangent with the others. */
static size_t slot(const lm_tangent_mesh *mesh, int32_t vertex, float side) {
    return 2 * (size_t)mesh->firsts[vertex] + (side < 0);
}

/* At each vertex, the sum of its faces' tangents, weighted by their angles there. */
static void add_faces(const lm_tangent_mesh *mesh, vec3 *sums) {
    for (size_t t = 0; t < (size_t)mesh->triangle_count; t++) {
        lm_tangent face = face_tangent(mesh, t);
        for (int k = 0; k < 3; k++) {
            int32_t vertex = mesh->corners[3 * t + k];
            vec3 normal = unit_or(mesh->normals[vertex], splat(0)), own = position(mesh, t, k);
            float cosine = dot(flattened(sub(position(mesh, t, k + 1), own), normal),
                               flattened(sub(position(mesh, t, k + 2), own), normal));
            vec3 *sum = &sums[slot(mesh, vertex, face.side)];
            *sum = madd(*sum, flattened(face.along, normal), acosf(clampf(cosine, -1, 1)));
        }
    }
}

lm_status lm_mesh_frames(const lm_tangent_mesh *mesh, lm_frame *frames) {
    vec3 *sums = lm_alloc(2 * (size_t)mesh->vertex_count, sizeof *sums);
    if (!sums)
        return LM_NO_MEMORY;
    add_faces(mesh, sums);
    for (size_t t = 0; t < (size_t)mesh->triangle_count; t++) {
        float area;
        vec3 flat =
            lm_face_normal(position(mesh, t, 0), position(mesh, t, 1), position(mesh, t, 2), &area);
        lm_tangent face = face_tangent(mesh, t);
        for (size_t corner = 3 * t; corner < 3 * t + 3; corner++) {
            int32_t vertex = mesh->corners[corner];
            lm_tangent own = face;
            if (largest(absolute(mesh->normals[vertex])) > 0) {
                own.along = sums[slot(mesh, vertex, face.side)];
                if (mesh->tangents && mesh->tangents[vertex].side != 0)
                    own = mesh->tangents[vertex];
            }
            vec3 normal = unit_or(mesh->normals[vertex], flat);
            vec3 tangent = flattened(own.along, normal);
            frames[corner] =
                (lm_frame){tangent, scale(cross(normal, tangent), own.side < 0 ? -1.0f : 1.0f)};
        }
    }
    free(sums);
    return LM_OK;
}
