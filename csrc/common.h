/* common.h: vectors, random numbers and status codes shared by every stage. */
#pragma once
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static constexpr float LM_PI = 3.14159265358979f;

/* Rays in a packet, and texels in a block. */
static constexpr int LM_LANES = 16;

/* Compiles a function for several instruction sets and picks one at load time. Contraction is
 * off in the build, so all of them give the same bytes. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define LM_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "avx2", "default"), gnu::flatten]]
#else
#define LM_VECTORISED
#endif

typedef enum { LM_OK, LM_NO_MEMORY, LM_EMBREE_FAILED } lm_status;

typedef struct {
    float x, y;
} vec2;

/* A point, a direction or a linear RGB colour. */
typedef struct {
    float x, y, z;
} vec3;

/* One texel of a light term: irradiance / pi, and the variance of its channel mean. */
typedef struct {
    vec3 light;
    float variance;
} lm_term;

typedef union {
    float number;
    uint32_t bits;
} lm_float_bits;

/* One vector for each lane. */
typedef struct {
    float x[LM_LANES], y[LM_LANES], z[LM_LANES];
} lm_vectors;

static inline vec3 lm_lane(const lm_vectors *v, int lane) {
    return (vec3){v->x[lane], v->y[lane], v->z[lane]};
}

static inline void lm_set_lane(lm_vectors *v, int lane, vec3 value) {
    v->x[lane] = value.x;
    v->y[lane] = value.y;
    v->z[lane] = value.z;
}

/* Zeroed storage; an empty array is not a failure. */
void *lm_alloc(size_t count, size_t size);

/* Unlike fminf and fmaxf these are single instructions. They return b when a is NaN. */
static inline float minf(float a, float b) {
    return a < b ? a : b;
}
static inline float maxf(float a, float b) {
    return a > b ? a : b;
}
static inline float clampf(float a, float low, float high) {
    return minf(maxf(a, low), high);
}
static inline int mini(int a, int b) {
    return a < b ? a : b;
}
static inline int maxi(int a, int b) {
    return a > b ? a : b;
}
static inline float square(float a) {
    return a * a;
}
/* For a >= 0. */
static inline float fraction(float a) {
    return a - (float)(int)a;
}

static inline vec3 splat(float a) {
    return (vec3){a, a, a};
}
static inline vec3 add(vec3 a, vec3 b) {
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}
static inline vec3 sub(vec3 a, vec3 b) {
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}
static inline vec3 mul(vec3 a, vec3 b) {
    return (vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}
static inline vec3 scale(vec3 a, float s) {
    return (vec3){a.x * s, a.y * s, a.z * s};
}
static inline vec3 madd(vec3 a, vec3 b, float s) {
    return add(a, scale(b, s));
}
static inline float dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline float length(vec3 a) {
    return sqrtf(dot(a, a));
}
static inline float mean(vec3 a) {
    return (a.x + a.y + a.z) * (1.0f / 3);
}
static inline float largest(vec3 a) {
    return maxf(a.x, maxf(a.y, a.z));
}
static inline float component(vec3 a, int axis) {
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}
static inline vec3 absolute(vec3 a) {
    return (vec3){fabsf(a.x), fabsf(a.y), fabsf(a.z)};
}

static inline vec3 lower(vec3 a, vec3 b) {
    return (vec3){minf(a.x, b.x), minf(a.y, b.y), minf(a.z, b.z)};
}

static inline vec3 upper(vec3 a, vec3 b) {
    return (vec3){maxf(a.x, b.x), maxf(a.y, b.y), maxf(a.z, b.z)};
}

static inline vec3 cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* The unit vector along a, or `otherwise` when a has no direction. */
static inline vec3 unit_or(vec3 a, vec3 otherwise) {
    float size = length(a);
    return size > 1e-18f ? scale(a, 1 / size) : otherwise;
}

/* The point with barycentric coordinates `at` (the weights of b and c). */
static inline vec3 blend(vec3 a, vec3 b, vec3 c, vec2 at) {
    return madd(madd(a, sub(b, a), at.x), sub(c, a), at.y);
}

static inline vec2 sub2(vec2 a, vec2 b) {
    return (vec2){a.x - b.x, a.y - b.y};
}
static inline float dot2(vec2 a, vec2 b) {
    return a.x * b.x + a.y * b.y;
}
static inline float cross2(vec2 a, vec2 b) {
    return a.x * b.y - a.y * b.x;
}

static inline vec2 blend2(vec2 a, vec2 b, vec2 c, vec2 at) {
    return (vec2){a.x + (b.x - a.x) * at.x + (c.x - a.x) * at.y,
                  a.y + (b.y - a.y) * at.x + (c.y - a.y) * at.y};
}

/* The unit normal of a triangle, and its area; zero for a degenerate one. Doubles keep the
 * normals of slivers exact. */
static inline vec3 lm_face_normal(vec3 a, vec3 b, vec3 c, float *area) {
    double u[3] = {(double)b.x - a.x, (double)b.y - a.y, (double)b.z - a.z};
    double v[3] = {(double)c.x - a.x, (double)c.y - a.y, (double)c.z - a.z};
    double n[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
    double size = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
    *area = size > 1e-30 ? (float)(size / 2) : 0;
    double s = *area > 0 ? 1 / size : 0;
    return (vec3){(float)(n[0] * s), (float)(n[1] * s), (float)(n[2] * s)};
}

/* Two unit tangents of the unit vector n (Duff et al. 2017). The pole of the construction is
 * turned away from the axes, where walls face and rounding would flip it from texel to texel. */
static inline void lm_tangents(vec3 n, vec3 *t, vec3 *b) {
    float sign = n.z > -0.31f ? 1.0f : -1.0f;
    float a = -1 / (sign + n.z);
    float c = n.x * n.y * a;
    *t = (vec3){1 + sign * n.x * n.x * a, sign * c, -sign * n.x};
    *b = (vec3){c, sign + n.y * n.y * a, -n.y};
}

/* The cosine and sine of `turns` in [0, 1] whole turns, to 1e-5, in a form that vectorises. */
static inline vec2 lm_circle(float turns) {
    float x = (turns - 0.5f) * LM_PI, q = x * x;
    float s = x * (1 + q * (-1.0f / 6 + q * (1.0f / 120 + q * (-1.0f / 5040 + q / 362880))));
    float c = 1 + q * (-0.5f + q * (1.0f / 24 + q * (-1.0f / 720 + q * (1.0f / 41300))));
    return (vec2){s * s - c * c, -2 * s * c};
}

/* x to the power y, for x > 0, to about 1e-4 for each unit of y, in a form that vectorises. */
static inline float lm_power(float x, float y) {
    union {
        float number;
        int32_t bits;
    } v = {x};
    int32_t exponent = (v.bits - 0x3f3504f3) >> 23; /* leaves a mantissa within root 2 of 1 */
    v.bits -= exponent * (1 << 23);
    float t = (v.number - 1) / (v.number + 1);
    float power = clampf(
        y * ((float)exponent + t * (2.8853901f + t * t * (0.9617967f + t * t * 0.58f))), -120, 120);
    int32_t whole = (int32_t)(power + 128.5f) - 128;
    float f = (power - (float)whole) * 0.6931472f;
    v.bits = (whole + 127) << 23;
    return v.number * (1 + f * (1 + f * (0.5f + f * (1.0f / 6 + f / 24))));
}

/* Maps the unit square to directions about n, with density cos / pi. Squares stay about square
 * (Shirley and Chiu 1997), so a window gets its due of an even set in whatever direction it lies.
 */
static inline vec3 lm_cosine_direction(vec3 n, float u, float v) {
    vec3 t, b;
    lm_tangents(n, &t, &b);
    float x = 2 * u - 1, y = 2 * v - 1;
    bool wide = fabsf(x) > fabsf(y);
    float r = wide ? x : y, slope = (wide ? y : x) / copysignf(maxf(fabsf(r), 1e-9f), r);
    vec2 back = lm_circle(0.5f + slope / 8);
    vec2 disc = {-r * (wide ? back.x : back.y), -r * (wide ? back.y : back.x)};
    return madd(madd(scale(n, sqrtf(1 - r * r)), t, disc.x), b, disc.y);
}

/* Maps the unit square evenly to barycentric coordinates. */
static inline vec2 lm_triangle_point(float u, float v) {
    float r = sqrtf(u);
    return (vec2){r * (1 - v), r * v};
}

/* Scrambles a counter; chain calls to mix several. */
static inline uint32_t lm_hash(uint32_t seed, uint32_t value) {
    uint32_t h = seed * 0x9e3779b1u + value + 0x7f4a7c15u;
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

/* 32 random bits as a number in [0, 1). */
static inline float lm_unit(uint32_t bits) {
    return (float)(int32_t)(bits >> 8) * 0x1p-24f;
}

static inline float lm_random(uint32_t *state) {
    *state = lm_hash(*state, 0);
    return lm_unit(*state);
}

/* The i-th number of the golden-ratio sequence, which spreads evenly at any length. */
static inline float lm_golden(uint32_t i) {
    return lm_unit(i * 0x9e3779b9u);
}

/* The i-th point of the sequence that does the same in the unit square (Roberts 2018). */
static inline vec2 lm_plastic(uint32_t i) {
    return (vec2){lm_unit(0x80000000u + i * 0xc13fa9a9u), lm_unit(0x80000000u + i * 0x91e10da5u)};
}

/* An index with the value that it is sorted by. */
typedef struct {
    float key;
    int32_t index;
} lm_ranked;

/* For qsort: ascending keys, ties by index, so that every C library gives one order. */
static inline int lm_rank_order(const void *first, const void *second) {
    const lm_ranked *a = first, *b = second;
    return a->key < b->key ? -1 : a->key > b->key ? 1 : a->index - b->index;
}
