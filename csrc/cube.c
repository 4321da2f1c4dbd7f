#include "cube.h"

/* About a cell's width in radians, over which it enters a cone. */
static constexpr float CELL_WIDTH = 0.22f;

/* The four pixels of one face around a direction. Their weights go on rising for `beyond` pixels
 * past the outermost centres. */
static inline lm_cube_place around(int side, vec3 direction, float beyond, int *pixels,
                                   float *weights) {
    lm_cube_place p = lm_cube_locate(direction);
    float half = (float)side / 2, last = (float)(side - 1);
    float x = clampf((p.u + 1) * half - 0.5f, -beyond, last + beyond);
    float y = clampf((p.v + 1) * half - 0.5f, -beyond, last + beyond);
    int column = mini((int)x, side - 2), row = mini((int)y, side - 2);
    x -= (float)column;
    y -= (float)row;
    for (int k = 0; k < 4; k++) {
        pixels[k] = (p.face * side + row + k / 2) * side + column + k % 2;
        weights[k] = (k % 2 ? x : 1 - x) * (k / 2 ? y : 1 - y);
    }
    return p;
}

void lm_cube_add(vec3 *cube, int side, vec3 direction, vec3 irradiance) {
    int pixels[4];
    float weights[4];
    int face = around(side, direction, 0, pixels, weights).face;
    for (int k = 0; k < 4; k++) {
        lm_cube_place p = lm_cube_centre(side, face, pixels[k] % side, pixels[k] / side % side);
        cube[pixels[k]] = madd(cube[pixels[k]], irradiance, weights[k] / lm_cube_angle(side, p));
    }
}

vec3 lm_cube_read(const vec3 *cube, int side, vec3 direction) {
    int pixels[4];
    float weights[4];
    /* Running on to the edge, where the next face does the same, leaves no step there. */
    around(side, direction, 0.5f, pixels, weights);
    vec3 sum = splat(0);
    for (int k = 0; k < 4; k++)
        sum = madd(sum, cube[pixels[k]], weights[k]);
    return upper(sum, splat(0));
}

void lm_cube_reduce(const vec3 *view, int side, lm_cube_cell *cells) {
    memset(cells, 0, LM_CELLS * sizeof *cells);
    for (int row = 0; row < 6 * side; row++)
        for (int x = 0; x < side; x++) {
            lm_cube_place p = lm_cube_centre(side, row / side, x, row % side);
            lm_cube_cell *cell =
                &cells[row * LM_CELL_SIDE / side * LM_CELL_SIDE + x * LM_CELL_SIDE / side];
            vec3 d = lm_cube_direction(p), radiance = view[row * side + x];
            float angle = lm_cube_angle(side, p);
            d = scale(d, angle / length(d));
            cell->red = madd(cell->red, d, radiance.x);
            cell->green = madd(cell->green, d, radiance.y);
            cell->blue = madd(cell->blue, d, radiance.z);
            cell->flux = madd(cell->flux, radiance, angle);
            cell->axis = add(cell->axis, d);
            cell->angle += angle;
        }
}

/* The directions of the pixels from `first` on; returns how many lanes have one of their own. */
static inline int load_axes(int side, int first, lm_vectors *axes) {
    int count = mini(LM_LANES, 6 * side * side - first);
    for (int lane = 0; lane < LM_LANES; lane++)
        lm_set_lane(axes, lane, lm_cube_axis(side, first + mini(lane, count - 1)));
    return count;
}

LM_VECTORISED void lm_cube_cosine(const lm_cube_cell *cells, int side, vec3 *blurred) {
    for (int first = 0; first < 6 * side * side; first += LM_LANES) {
        lm_vectors axes, sum = {};
        float whole[LM_LANES] = {}; /* pi, less what the cells on the horizon lose */
        int count = load_axes(side, first, &axes);
        for (const lm_cube_cell *cell = cells; cell < cells + LM_CELLS; cell++)
#pragma GCC unroll 1
            for (int lane = 0; lane < LM_LANES; lane++) {
                vec3 n = lm_lane(&axes, lane);
                sum.x[lane] += maxf(dot(n, cell->red), 0);
                sum.y[lane] += maxf(dot(n, cell->green), 0);
                sum.z[lane] += maxf(dot(n, cell->blue), 0);
                whole[lane] += maxf(dot(n, cell->axis), 0);
            }
        for (int lane = 0; lane < count; lane++)
            blurred[first + lane] = scale(lm_lane(&sum, lane), 1 / whole[lane]);
    }
}

LM_VECTORISED void lm_cube_cone(const lm_cube_cell *cells, float sine, int side, vec3 *blurred) {
    float cosine = sqrtf(1 - sine * sine), slope = 1 / (CELL_WIDTH * sine);
    vec3 middles[LM_CELLS];
    for (int i = 0; i < LM_CELLS; i++)
        middles[i] = scale(cells[i].axis, 1 / length(cells[i].axis));
    for (int first = 0; first < 6 * side * side; first += LM_LANES) {
        lm_vectors axes, sum = {};
        float angles[LM_LANES] = {};
        int count = load_axes(side, first, &axes);
        for (int i = 0; i < LM_CELLS; i++)
#pragma GCC unroll 1
            for (int lane = 0; lane < LM_LANES; lane++) {
                float inside = (dot(lm_lane(&axes, lane), middles[i]) - cosine) * slope;
                float weight = clampf(0.5f + inside, 0, 1);
                lm_set_lane(&sum, lane, madd(lm_lane(&sum, lane), cells[i].flux, weight));
                angles[lane] += weight * cells[i].angle;
            }
        for (int lane = 0; lane < count; lane++)
            blurred[first + lane] = scale(lm_lane(&sum, lane), 1 / angles[lane]);
    }
}
