/* tangents.h: the frames in which normal maps are read. */
#pragma once
#include "common.h"

/* The directions of a normal map's red and green. Zero where a surface has no UVs. */
typedef struct {
    vec3 tangent, bitangent;
} lm_frame;

/* glTF's TANGENT: the bitangent is cross(normal, along) times the sign of `side`; 0 for none. */
typedef struct {
    vec3 along;
    float side;
} lm_tangent;

typedef struct {
    int32_t vertex_count, triangle_count;
    const vec3 *positions;
    const vec3 *normals; /* zero means flat */
    const vec2 *uvs;
    const lm_tangent *tangents; /* may be nullptr */
    const int32_t *firsts;      /* a vertex: the first with its position, normal and UV */
    const int32_t *corners;     /* three a triangle */
} lm_tangent_mesh;

/* Writes each corner's frame: the mesh's own, or else that of MikkTSpace (Mikkelsen 2008). */
lm_status lm_mesh_frames(const lm_tangent_mesh *mesh, lm_frame *frames);
