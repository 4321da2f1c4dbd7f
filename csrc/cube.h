/* cube.h: cube maps of (6, side, side) pixels, laid out as in OpenGL: +X, -X, +Y, -Y, +Z, -Z. */
#pragma once
#include "common.h"

/* A direction as a face, and a place on it from -1 to 1. */
typedef struct {
    int face;
    float u, v;
} lm_cube_place;

/* Not of unit length. */
static inline vec3 lm_cube_direction(lm_cube_place p) {
    float s = p.face % 2 ? -1.0f : 1.0f;
    return p.face < 2   ? (vec3){s, -p.v, -s * p.u}
           : p.face < 4 ? (vec3){p.u, s, s * p.v}
                        : (vec3){s * p.u, -p.v, s};
}

/* Any vector gives a place in range. */
static inline lm_cube_place lm_cube_locate(vec3 d) {
    vec3 a = absolute(d);
    int axis = a.x >= a.y && a.x >= a.z ? 0 : a.y >= a.z ? 1 : 2;
    float major = component(d, axis), s = major < 0 ? -1.0f : 1.0f;
    float k = 1 / maxf(fabsf(major), 1e-30f);
    float u = axis == 0 ? -s * d.z : axis == 1 ? d.x : s * d.x, v = axis == 1 ? s * d.z : -d.y;
    return (lm_cube_place){2 * axis + (major < 0), clampf(u * k, -1, 1), clampf(v * k, -1, 1)};
}

static inline lm_cube_place lm_cube_centre(int side, int face, int x, int y) {
    float step = 1 / (float)side;
    return (lm_cube_place){face, (float)(2 * x + 1) * step - 1, (float)(2 * y + 1) * step - 1};
}

/* The unit direction of a pixel, by its number. */
static inline vec3 lm_cube_axis(int side, int pixel) {
    int row = pixel / side;
    vec3 d = lm_cube_direction(lm_cube_centre(side, row / side, pixel % side, row % side));
    return scale(d, 1 / length(d));
}

static inline int lm_cube_pixel(int side, vec3 direction) {
    lm_cube_place p = lm_cube_locate(direction);
    float half = (float)side / 2;
    return (p.face * side + mini((int)((p.v + 1) * half), side - 1)) * side +
           mini((int)((p.u + 1) * half), side - 1);
}

/* The solid angle of the pixel at a place. */
static inline float lm_cube_angle(int side, lm_cube_place p) {
    float q = 1 + p.u * p.u + p.v * p.v;
    return 4 / ((float)(side * side) * q * sqrtf(q));
}

/* Adds to a cube of radiance a beam that gives a surface facing it this irradiance. */
void lm_cube_add(vec3 *cube, int side, vec3 direction, vec3 irradiance);

/* Interpolates a smooth cube, of side 2 or more, that holds nothing negative. */
vec3 lm_cube_read(const vec3 *cube, int side, vec3 direction);

/* A view summed into few cells, which is all that a wide blur needs of it. */
enum { LM_CELL_SIDE = 8, LM_CELLS = 6 * LM_CELL_SIDE * LM_CELL_SIDE };
typedef struct {
    vec3 red, green, blue; /* each channel's radiance times direction times solid angle */
    vec3 flux;             /* radiance times solid angle */
    vec3 axis;             /* direction times solid angle */
    float angle;
} lm_cube_cell;

/* Fills LM_CELLS cells from a cube whose side is at least LM_CELL_SIDE. */
void lm_cube_reduce(const vec3 *view, int side, lm_cube_cell *cells);

/* Writes a cube of irradiance / pi: the mean radiance, weighted by the cosine. */
void lm_cube_cosine(const lm_cube_cell *cells, int side, vec3 *blurred);

/* Writes a cube of the even mean over a cone; `sine`, that of half its angle, is from 0.25 to 1. */
void lm_cube_cone(const lm_cube_cell *cells, float sine, int side, vec3 *blurred);
