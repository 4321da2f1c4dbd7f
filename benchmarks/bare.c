/* Embree alone, on the rays of lm_bounce. Only its calls are timed. */
#include <time.h>

#include "../csrc/gather.h"

enum { RAYS = 64 };

static double now() {
    struct timespec time;
    (void)timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void trace_singly(const lm_scene *scene, const lm_packet *packet) {
    lm_embree_context context;
    lm_embree_begin(&context, false);
    const struct RTCRay16 *in = &packet->rays.ray;
    for (int i = 0; i < LM_LANES; i++) {
        struct RTCRayHit ray = {{in->org_x[i], in->org_y[i], in->org_z[i], 0, in->dir_x[i],
                                 in->dir_y[i], in->dir_z[i], 0, INFINITY, UINT32_MAX},
                                .hit.geomID = RTC_INVALID_GEOMETRY_ID};
        if (packet->active[i])
            lm_embree_intersect1(scene->bvh, &context, &ray);
    }
}

/* The scene must be opaque, since the single rays bring nothing for filters to read. */
// NOLINTNEXTLINE(misc-use-internal-linkage): gather.py calls it
double lm_bare_seconds(const lm_texels *tx, const lm_term *coarse, int in_packets) {
    lm_lattice lattice = lm_lattice_of(RAYS);
    lm_packet packets[RAYS];
    double seconds = 0;
    for (int32_t number = 0; number * LM_LANES < tx->count; number++) {
        lm_block block;
        lm_block_load(&block, tx, number, 0);
        for (int i = 0; i < RAYS; i++) {
            lm_gather_aim(&block, &lattice, i, &packets[i]);
            for (int lane = 0; lane < block.count; lane++)
                if (lm_gather_skips(tx, coarse, (size_t)number * LM_LANES + lane))
                    packets[i].active[lane] = 0;
        }
        bool together = lm_gather_coheres(tx->scene, &block, RAYS);
        double start = now();
        for (int i = 0; i < RAYS; i++)
            if (!in_packets)
                trace_singly(tx->scene, &packets[i]);
            else if (together)
                lm_trace_packet(tx->scene, &packets[i], 0);
            else
                lm_trace_scattered(tx->scene, &packets[i]);
        seconds += now() - start;
    }
    return seconds;
}
