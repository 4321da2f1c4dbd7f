#include "sky.h"

/* Radiance above this many times the mean is a peak, if such peaks hold this share of the light. */
static constexpr double PEAK = 4.0;
static constexpr double PEAK_SHARE = 0.03;

/* The height of the unit sphere at the top of a row. */
static double row_top(const lm_sky *sky, int y) {
    return cos(acos(-1) * y / sky->height);
}

/* The share of the sphere in one pixel of a row. */
static double pixel_share(const lm_sky *sky, int y) {
    return (row_top(sky, y) - row_top(sky, y + 1)) / 2 / sky->width;
}

/* The mean over the sphere of the radiance above `level`. */
static double light_above(const lm_sky *sky, double level, int32_t *pixels) {
    double sum = 0;
    *pixels = 0;
    for (int y = 0; y < sky->height; y++) {
        double share = pixel_share(sky, y);
        for (int x = 0; x < sky->width; x++) {
            double value = mean(sky->even[y * sky->width + x]);
            sum += fmax(value - level, 0) * share;
            *pixels += value > level;
        }
    }
    return sum;
}

lm_status lm_sky_build(const vec3 *radiance, int32_t width, int32_t height, lm_sky *sky) {
    *sky = (lm_sky){width, height, lm_alloc((size_t)width * height, sizeof(vec3)), 0, nullptr};
    if (!sky->even)
        return LM_NO_MEMORY;
    memcpy(sky->even, radiance, sizeof(vec3) * width * height);
    int32_t count;
    double whole = light_above(sky, 0, &count), level = PEAK * whole;
    double excess = light_above(sky, level, &count), sum = 0;
    if (excess <= PEAK_SHARE * whole)
        return LM_OK;
    sky->peaks = lm_alloc(count + 1, sizeof *sky->peaks);
    if (!sky->peaks)
        return LM_NO_MEMORY;
    /* Column by column, so that even steps through the list go round the horizon. */
    for (int x = 0; x < width; x++)
        for (int y = 0; y < height; y++) {
            vec3 *pixel = &sky->even[y * width + x];
            double value = mean(*pixel);
            if (value <= level)
                continue;
            sky->peaks[sky->peak_count++] = (lm_sky_peak){
                scale(*pixel, (float)(4 * LM_PI * excess / value)), (float)(sum / excess), x, y};
            sum += (value - level) * pixel_share(sky, y);
            *pixel = scale(*pixel, (float)(level / value));
        }
    sky->peaks[count].before = 1;
    return LM_OK;
}

void lm_sky_release(lm_sky *sky) {
    free(sky->even);
    free(sky->peaks);
}

vec3 lm_sky_sample(const lm_sky *sky, float u, float v, vec3 *direction) {
    const lm_sky_peak *peak = sky->peaks;
    for (int32_t count = sky->peak_count; count > 1; count -= count / 2)
        peak += peak[count / 2].before <= u ? count / 2 : 0;
    float within = clampf((u - peak->before) / (peak[1].before - peak->before), 0, 1);
    vec2 top = lm_circle((float)peak->y / (float)(2 * sky->height));
    vec2 bottom = lm_circle((float)(peak->y + 1) / (float)(2 * sky->height));
    float y = clampf(top.x + (bottom.x - top.x) * within, -1, 1), r = sqrtf(1 - y * y);
    vec2 around = lm_circle(((float)peak->x + v) / (float)sky->width);
    *direction = (vec3){-r * around.x, y, -r * around.y};
    return peak->weight;
}
