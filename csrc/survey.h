/* survey.h: which places can never be seen, because they are inside something solid. */
#pragma once
#include "scene.h"

/* Whether nearly all that a point sees around `normal` is the back of something. Fronts closer
 * than `near` do not count against that: they belong to parts that cut into the same solid. Unless
 * `near` is 0, neither do far ones, where half of the view is the backs of one-sided faces. */
bool lm_is_buried(const lm_scene *scene, vec3 origin, vec3 normal, float near);

enum { LM_FRONT_BURIED = 1, LM_BACK_BURIED = 2 };

/* Writes flags for triangles [begin, end). The back is looked at only when the front is buried. */
void lm_survey(const lm_scene *scene, int32_t begin, int32_t end, uint8_t *flags);

/* Writes, for rays [begin, end), the triangle that each hits or -1, and the distance to it, which
 * is negative for its back. */
void lm_survey_cast(const lm_scene *scene, const vec3 *origins, const vec3 *directions,
                    int32_t begin, int32_t end, int32_t *triangles, float *distances);
