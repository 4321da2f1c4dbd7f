/* embree.h: the calls that differ between Embree 3.13 and 4. */
#pragma once

#if LM_EMBREE == 3
#include <embree3/rtcore.h>

typedef struct RTCIntersectContext lm_embree_context;

static inline void lm_embree_begin(lm_embree_context *context, bool coherent) {
    rtcInitIntersectContext(context);
    if (coherent)
        context->flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
}

#define lm_embree_intersect1(scene, context, ray) rtcIntersect1(scene, context, ray)
#define lm_embree_occluded1(scene, context, ray) rtcOccluded1(scene, context, ray)
#define lm_embree_intersect(n, on, scene, context, rays) rtcIntersect##n(on, scene, context, rays)
#define lm_embree_occluded(n, on, scene, context, rays) rtcOccluded##n(on, scene, context, rays)

#else
#include <embree4/rtcore.h>

typedef struct {
    struct RTCRayQueryContext base; /* first: filters receive its address */
    struct RTCIntersectArguments intersect;
    struct RTCOccludedArguments occluded;
} lm_embree_context;

static inline void lm_embree_begin(lm_embree_context *context, bool coherent) {
    rtcInitRayQueryContext(&context->base);
    rtcInitIntersectArguments(&context->intersect);
    rtcInitOccludedArguments(&context->occluded);
    context->intersect.context = context->occluded.context = &context->base;
    if (coherent)
        context->intersect.flags = context->occluded.flags = RTC_RAY_QUERY_FLAG_COHERENT;
}

#define lm_embree_intersect1(scene, context, ray) rtcIntersect1(scene, ray, &(context)->intersect)
#define lm_embree_occluded1(scene, context, ray) rtcOccluded1(scene, ray, &(context)->occluded)
#define lm_embree_intersect(n, on, scene, context, rays)                                           \
    rtcIntersect##n(on, scene, rays, &(context)->intersect)
#define lm_embree_occluded(n, on, scene, context, rays)                                            \
    rtcOccluded##n(on, scene, rays, &(context)->occluded)
#endif
