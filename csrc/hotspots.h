/* hotspots.h: small surfaces that reflect very much light, such as the inside of a lampshade.
 *
 * Gather rays hit those too seldom. So what a texel's exitance has beyond a ceiling is taken from
 * it, and becomes a light that shadow rays find. */
#pragma once
#include "exitance.h"
#include "lights.h"

/* Moves the excess from the exitance to zeroed `lights`. `ceilings` has a channel mean for the
 * whole light, and then one for each layer. Call lm_lights_release whatever the status. */
lm_status lm_hotspots_take(lm_exitance *exitance, const float *ceilings, lm_lights *lights);

/* Writes those channel means for every `step`th texel. */
void lm_hotspots_survey(const lm_exitance *exitance, int32_t step, float *levels);
