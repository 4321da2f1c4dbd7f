/* Seams are found with rays rather than by shared vertices, so T-junctions and separate objects
 * need no code of their own. */
#include "seams.h"

#include "raster.h"
#include "trace.h"

/* In texels: between stitches; how far past an edge the other side is looked for; and from what
 * height. */
static constexpr float SPACING = 0.6f;
static constexpr float GAP = 0.02f;
static constexpr float HEIGHT = 0.1f;
/* Where normals agree less than this, light rightly jumps. */
static constexpr float SMOOTH_COSINE = 0.995f;
static constexpr int SWEEPS = 12;
/* Padding pixels hold no measured light, so they give way more readily than texels. */
static constexpr float PADDING_GIVE = 6.0f;

/* Short edges get a stitch by chance, so dense meshes get no more than they need. */
static int edge_stitches(const lm_texels *tx, int32_t triangle, int k) {
    const lm_patch *patch = lm_texels_patch(tx, triangle);
    if (patch->chart < 0 || !(tx->coverage.borders[triangle] >> k & 1))
        return 0;
    vec2 edge = sub2(patch->corners[(k + 1) % 3], patch->corners[k]);
    float size = minf(sqrtf(dot2(edge, edge)), 2 * (float)tx->size);
    return (int)(size / SPACING + lm_unit(lm_hash(triangle, k)));
}

lm_status lm_seams_begin(const lm_texels *tx, lm_seams *seams) {
    seams->texels = tx;
    seams->starts = lm_alloc(tx->scene->triangle_count, sizeof *seams->starts);
    int64_t total = 0;
    for (int32_t t = 0; seams->starts && t < tx->scene->triangle_count; t++) {
        seams->starts[t] = (int32_t)total;
        total += edge_stitches(tx, t, 0) + edge_stitches(tx, t, 1) + edge_stitches(tx, t, 2);
    }
    if (!seams->starts || total > INT32_MAX)
        return LM_NO_MEMORY;
    seams->stitches = lm_alloc(total, sizeof *seams->stitches);
    seams->count = (int32_t)total;
    return seams->stitches ? LM_OK : LM_NO_MEMORY;
}

void lm_seams_finish(lm_seams *seams) {
    int32_t kept = 0;
    for (int32_t i = 0; i < seams->count; i++)
        if (seams->stitches[i].pixels[0] >= 0)
            seams->stitches[kept++] = seams->stitches[i];
    seams->count = kept;
}

void lm_seams_release(lm_seams *seams) {
    free(seams->stitches);
    free(seams->starts);
}

/* Of the two sides, the one with smaller texels sets the stitches. */
static bool leads(const lm_texels *tx, int32_t triangle, int32_t other) {
    float ratio = lm_texels_width(tx, triangle) / lm_texels_width(tx, other);
    return ratio < (triangle < other ? 1.26f : 0.8f);
}

typedef struct {
    vec2 at;
    vec3 normal, above;
} edge_point;

static lm_stitch make_stitch(const lm_texels *tx, int32_t triangle, const edge_point *p,
                             const lm_hit *hit) {
    const lm_scene *scene = tx->scene;
    lm_stitch none = {.pixels = {-1}};
    if (hit->triangle < 0 || !hit->front || hit->triangle == triangle ||
        lm_texels_patch(tx, hit->triangle)->chart < 0 || !leads(tx, triangle, hit->triangle) ||
        dot(p->normal, lm_scene_normal(scene, hit->triangle, hit->at)) < SMOOTH_COSINE)
        return none;
    /* A wall may stand right on the seam. */
    vec2 inside = lm_scene_inset(scene, triangle, p->at, GAP * lm_texels_width(tx, triangle));
    if (!lm_sees(scene, lm_scene_origin(scene, triangle, inside, 1), p->above))
        return none;
    const lm_patch *own = lm_texels_patch(tx, triangle),
                   *other = lm_texels_patch(tx, hit->triangle);
    lm_stitch s = {};
    lm_bilinear(tx->size, own->page, lm_patch_place(own, p->at), s.pixels, s.weights);
    lm_bilinear(tx->size, other->page, lm_patch_place(other, hit->at), s.pixels + 4, s.weights + 4);
    for (int k = 0; k < 8; k++) {
        s.weights[k] *= k < 4 ? 1.0f : -1.0f;
        s.padding |= (tx->at_pixel[s.pixels[k]] < 0) << k;
    }
    return s;
}

static void stitch_edge(const lm_texels *tx, int32_t triangle, int k, int count, lm_stitch *out) {
    const lm_scene *scene = tx->scene;
    const lm_face *face = &scene->faces[triangle];
    vec3 edge =
        sub(lm_scene_corner(scene, triangle, (k + 1) % 3), lm_scene_corner(scene, triangle, k));
    vec3 outward = unit_or(cross(edge, face->normal), splat(0));
    float width = maxf(lm_texels_width(tx, triangle), 4 * face->offset / GAP);
    for (int first = 0; first < count; first += LM_LANES) {
        lm_packet packet;
        edge_point points[LM_LANES];
        for (int lane = 0; lane < LM_LANES; lane++) {
            edge_point *p = &points[lane];
            if (first + lane >= count) {
                lm_packet_set(&packet, lane, splat(0), splat(1), 0, false);
                continue;
            }
            p->at = lm_along_edge(k, ((float)(first + lane) + 0.5f) / (float)count);
            p->normal = lm_scene_normal(scene, triangle, p->at);
            vec3 beyond = madd(lm_scene_point(scene, triangle, p->at), outward, GAP * width);
            p->above = madd(beyond, p->normal, HEIGHT * width);
            lm_packet_set(&packet, lane, p->above, scale(p->normal, -HEIGHT * width), 2, true);
        }
        lm_trace_packet(scene, &packet, 0);
        for (int lane = 0; lane < LM_LANES && first + lane < count; lane++) {
            lm_hit hit = lm_packet_hit(scene, &packet, lane);
            out[first + lane] = make_stitch(tx, triangle, &points[lane], &hit);
        }
    }
}

void lm_seams_find(lm_seams *seams, int32_t begin, int32_t end) {
    const lm_texels *tx = seams->texels;
    for (int32_t t = begin; t < end; t++)
        for (int k = 0, next = seams->starts[t]; k < 3; k++) {
            int count = edge_stitches(tx, t, k);
            if (count)
                stitch_edge(tx, t, k, count, seams->stitches + next);
            next += count;
        }
}

/* A pixel gives in proportion to its own light, so black stays black and nothing leaks into a
 * shadow. */
static inline void close_stitch(const lm_stitch *stitch, size_t channels, float *image) {
    float give[8], values[4][8], factors[4][8];
    for (int k = 0; k < 8; k++) {
        give[k] = stitch->weights[k] * (stitch->padding >> k & 1 ? PADDING_GIVE : 1);
        for (size_t c = 0; c < channels; c++)
            values[c][k] = image[stitch->pixels[k] * channels + c];
    }
    for (size_t c = 0; c < channels; c++) {
        float step = 0, stiffness = 0;
        for (int k = 0; k < 8; k++) {
            step += stitch->weights[k] * values[c][k];
            stiffness += stitch->weights[k] * give[k] * values[c][k];
        }
        float pull = stiffness > 0 ? step / stiffness : 0;
#pragma GCC unroll 1
        for (int k = 0; k < 8; k++)
            factors[c][k] = clampf(1 - pull * give[k], 0.5f, 1.5f);
    }
    for (int k = 0; k < 8; k++)
        for (size_t c = 0; c < channels; c++)
            image[stitch->pixels[k] * channels + c] *= factors[c][k];
}

/* Kaczmarz's method for the least change that closes every stitch. */
LM_VECTORISED void lm_seams_stitch(const lm_seams *seams, int channels, float *image) {
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (const lm_stitch *s = seams->stitches; s < seams->stitches + seams->count; s++) {
            if (s->pixels[0] < 0)
                continue;
            /* The usual number is spelt out, so that its loops unroll. */
            if (channels == 3)
                close_stitch(s, 3, image);
            else
                close_stitch(s, channels, image);
        }
}
