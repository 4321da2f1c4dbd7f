/* seams.h: places where one smooth surface is shown by two charts, of one object or of two. */
#pragma once
#include "texels.h"

/* One point of a seam: the four pixels that each side reads there. */
typedef struct {
    int32_t pixels[8]; /* -1 in the first: there is no seam here after all */
    float weights[8];  /* negative for the second side */
    uint8_t padding;   /* bit k: pixel k has no texel */
} lm_stitch;

typedef struct {
    const lm_texels *texels;
    int32_t count;
    lm_stitch *stitches;
    int32_t *starts; /* by triangle: where its stitches go */
} lm_seams;

/* Makes room in zeroed `seams`; lm_seams_find then runs over all triangles, and lm_seams_finish
 * once. The texels must outlive the seams. Call lm_seams_release whatever the status. */
lm_status lm_seams_begin(const lm_texels *texels, lm_seams *seams);
void lm_seams_find(lm_seams *seams, int32_t begin, int32_t end);
void lm_seams_finish(lm_seams *seams);
void lm_seams_release(lm_seams *seams);

/* Changes the pixels beside the seams until bilinear filtering reads the same on both sides.
 * `image` holds `channels` floats, at most four, for every pixel of every page. */
void lm_seams_stitch(const lm_seams *seams, int channels, float *image);
