/* pack.h: the second half of the layout, which fits charts into atlases. */
#pragma once
#include "common.h"

typedef struct {
    int32_t count;
    const vec2 *corners;   /* three a triangle, chart after chart, from 0 to 1 across the chart */
    const int32_t *starts; /* count + 1: where each chart's triangles begin */
    const int32_t *sizes;  /* width and height of each in texels, from 1 */
} lm_pack_charts;

typedef struct {
    int32_t x, y;  /* of the chart's corner */
    int32_t turns; /* quarter turns; each takes (x, y) to (height - y, x) */
} lm_placement;

/* Places every chart, as near the top as it goes, on a strip `width` texels wide. Each texel that
 * a chart touches, and one more all round, is its own; so bilinear filtering never reads two.
 * A chart without triangles is a solid block, and is never turned.
 * With `paged`, the strip is cut into square pages and no chart crosses a cut.
 * Each chart, with that padding, must fit the strip or a page in some turn. Writes the rows used.
 */
lm_status lm_pack(const lm_pack_charts *charts, int32_t width, bool paged, lm_placement *placements,
                  int32_t *height);
