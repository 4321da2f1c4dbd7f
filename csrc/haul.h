/* haul.h: what a packet of gather rays brings. A usual ray costs one hit and one look-up. */
#pragma once
#include "exitance.h"
#include "gather.h"

/* Direct light, then bounced light. */
typedef struct {
    lm_vectors light[2];
} lm_pair;

typedef struct {
    lm_pair total, layers[LM_MOST_LAYERS];
    float distance[LM_LANES];
    /* The bounced light includes `weight` times the exitance of these pixels. */
    int32_t pixels[LM_LANES];
    lm_vectors weight;
} lm_haul;

/* Reads the light of a block's packet, which has been traced. */
void lm_haul_in(const lm_exitance *exitance, const lm_lights *lights,
                const lm_gather_settings *settings, lm_block *block, const lm_packet *packet,
                lm_haul *haul);
