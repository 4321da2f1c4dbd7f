/* volume.h: what a moving object changes in a lightmap: the light that it bounces onto the texels
 * in reach, less the light that it blocks. No ray is traced for a texel. */
#pragma once
#include "probe.h"
#include "transfer.h"

/* Finds the texels near a point, and the empty pixels that copy each. */
typedef struct {
    const lm_texels *texels;
    vec3 *centres; /* a sphere for each block */
    float *radii;
    int32_t *sizes;      /* by block: its texels and their fills */
    int32_t *first_fill; /* by texel: one of the texels' fills, or -1 */
    int32_t *next_fill;  /* by fill: the next of the same texel, or -1 */
} lm_receivers;

/* Fills in zeroed receivers. The texels must outlive them. Call lm_receivers_release whatever the
 * status. */
lm_status lm_receivers_build(const lm_texels *texels, lm_receivers *receivers);
void lm_receivers_release(lm_receivers *receivers);

/* An object's volume, and where it is. Arrays are borrowed. */
typedef struct {
    lm_volume_shape shape;
    const vec3 *transfer;
    const uint8_t *silhouettes;
    const lm_finish *parts; /* the mean of each */
    const float *areas;     /* of the parts */
    vec3 centre, axes[3];   /* in the world; the axes are orthonormal */
    float size;             /* the length in the world of one of its units */
} lm_volume;

/* The light at the volume's centre, from lm_probe_view without lamps. */
typedef struct {
    int side;
    const vec3 *view;
    const float *depths;
} lm_surroundings;

/* The most pixels that a volume can change where it is. */
int32_t lm_volume_room(const lm_receivers *receivers, const lm_volume *volume);

/* Writes the pixels that change and their new light, and sets `count` to their number. `shadowed`
 * is the term that the texels' shadow rays brought. */
lm_status lm_volume_apply(const lm_baked *baked, const lm_receivers *receivers,
                          const lm_term *shadowed, const lm_volume *volume,
                          const lm_surroundings *around, int32_t *pixels, vec3 *light,
                          int32_t *count);
