/* lean.h: which way a texel's light comes from, for directional maps. It is kept in world space, so
 * that blurring and stitching need not know of tangents. */
#pragma once
#include "block.h"
#include "trace.h"

/* Light from nearer the horizon than this sine counts as coming from there: bumps would hide it. */
static constexpr float LM_HORIZON = 0.2f;

/* One colour channel of a texel. A normal n that is tilted a little gets light + dot(n, toward). */
typedef struct {
    vec3 toward;
    float light;
} lm_lean;

/* Where a kernel writes a term: its total, and its layers and three leans unless nullptr. */
typedef struct {
    lm_term *total, *layers;
    lm_lean *leans;
} lm_outputs;

/* For each lane, sums over samples: of their slants, and of those times each channel's light. */
typedef struct {
    lm_vectors slants, by_channel[3];
} lm_lean_tally;

static inline void lm_lean_add(lm_lean_tally *restrict tally, const lm_block *restrict block,
                               const lm_packet *restrict packet, const lm_vectors *restrict light) {
    for (int lane = 0; lane < LM_LANES; lane++) {
        vec3 normal = lm_lane(&block->normal, lane), direction = lm_packet_direction(packet, lane);
        float rise = dot(normal, direction);
        vec3 slant = scale(madd(direction, normal, -rise),
                           1 / maxf(rise, LM_HORIZON * length(direction) + 1e-30f));
        lm_set_lane(&tally->slants, lane, add(lm_lane(&tally->slants, lane), slant));
        for (int k = 0; k < 3; k++)
            lm_set_lane(&tally->by_channel[k], lane,
                        madd(lm_lane(&tally->by_channel[k], lane), slant,
                             component(lm_lane(light, lane), k)));
    }
}
