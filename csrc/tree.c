#include "tree.h"

/* Below this depth a node splits in the middle of its box; past it, by count. */
static constexpr int SPATIAL_DEPTH = 40;
/* A node's lights count as alike, but for their power, when its radius is under this share of its
 * distance and they face within this cosine of one way. */
static constexpr float ALIKE_SIZE = 0.3f;
static constexpr float ALIKE_COSINE = 0.8f;

static lm_bounds enclose(const lm_bounds *lights, int32_t count, vec3 *low, vec3 *high) {
    lm_bounds node = {.cos_spread = 1};
    vec3 sum = splat(0);
    *low = splat(INFINITY);
    *high = splat(-INFINITY);
    for (int32_t i = 0; i < count; i++) {
        *low = lower(*low, lights[i].centre);
        *high = upper(*high, lights[i].centre);
        node.power += lights[i].power;
        node.two_sided |= lights[i].two_sided;
        sum = madd(sum, lights[i].axis, node.two_sided && dot(sum, lights[i].axis) < 0 ? -1 : 1);
    }
    node.centre = scale(add(*low, *high), 0.5f);
    node.axis = unit_or(sum, (vec3){0, 1, 0});
    for (int32_t i = 0; i < count; i++) {
        float cosine = dot(node.axis, lights[i].axis);
        node.cos_spread = minf(node.cos_spread, lights[i].cos_spread < 1 ? -1
                                                : node.two_sided         ? fabsf(cosine)
                                                                         : cosine);
        node.radius =
            maxf(node.radius, length(sub(lights[i].centre, node.centre)) + lights[i].radius);
    }
    node.sin_spread = sqrtf(maxf(1 - square(node.cos_spread), 0));
    return node;
}

static void build(lm_bounds *node, lm_bounds *lights, int32_t count, int depth) {
    if (count == 1) {
        *node = *lights;
        return;
    }
    vec3 low, high;
    *node = enclose(lights, count, &low, &high);
    vec3 sides = sub(high, low);
    int axis = sides.x == largest(sides) ? 0 : sides.y == largest(sides) ? 1 : 2;
    int32_t first = 0;
    for (int32_t i = 0; i < count; i++)
        if (component(lights[i].centre, axis) < component(node->centre, axis)) {
            lm_bounds light = lights[i];
            lights[i] = lights[first];
            lights[first++] = light;
        }
    if (first == 0 || first == count || depth > SPATIAL_DEPTH)
        first = count / 2;
    node->id = first;
    build(node + 1, lights, first, depth + 1);
    build(node + 2 * (size_t)first, lights + first, count - first, depth + 1);
}

lm_status lm_tree_build(lm_bounds *lights, int32_t count, lm_tree *tree) {
    tree->nodes = lm_alloc(count, 2 * sizeof *tree->nodes);
    tree->ids = lm_alloc(count, sizeof *tree->ids);
    tree->before = lm_alloc(count + 1, sizeof *tree->before);
    if (!tree->nodes || !tree->ids || !tree->before)
        return LM_NO_MEMORY;
    tree->count = count;
    if (count)
        build(tree->nodes, lights, count, 0);
    for (int32_t rank = 0; rank < count; rank++) {
        tree->ids[rank] = lights[rank].id;
        tree->before[rank + 1] = tree->before[rank] + lights[rank].power;
    }
    return LM_OK;
}

void lm_tree_release(lm_tree *tree) {
    free(tree->nodes);
    free(tree->ids);
    free(tree->before);
}

/* The cosine of the angle by which a exceeds b; 1 if it does not. */
static inline float cos_excess(float cos_a, float cos_b, float sin_b) {
    return cos_a >= cos_b ? 1 : cos_a * cos_b + sqrtf(maxf(1 - square(cos_a), 0)) * sin_b;
}

/* Zero only where none of a node's light can reach the point. */
static inline float importance(const lm_bounds *node, vec3 point, vec3 normal) {
    vec3 toward = sub(node->centre, point);
    float squared = dot(toward, toward), radius = maxf(node->radius, 1e-6f);
    if (squared <= square(radius))
        return node->power / maxf(squared, square(radius) / 4);
    float inverse = 1 / sqrtf(squared), sin_size = radius * inverse;
    float cos_size = sqrtf(maxf(1 - square(sin_size), 0));
    float leaving = -dot(toward, node->axis) * inverse;
    leaving =
        cos_excess(node->two_sided ? fabsf(leaving) : leaving, node->cos_spread, node->sin_spread);
    return node->power * square(inverse) * maxf(cos_excess(leaving, cos_size, sin_size), 0) *
           maxf(cos_excess(dot(toward, normal) * inverse, cos_size, sin_size), 0);
}

/* The first child's share of a node's picks; negative when neither child matters. */
static float first_share(const lm_bounds *node, vec3 point, vec3 normal) {
    float first = importance(node + 1, point, normal);
    float both = first + importance(node + 2 * (size_t)node->id, point, normal);
    return both > 0 && both < INFINITY ? first / both : -1;
}

/* A node, and the ranks of its lights. */
typedef struct {
    const lm_bounds *node;
    int32_t first, count;
} branch;

static branch child(branch b, bool second) {
    int32_t split = b.node->id;
    return second ? (branch){b.node + 2 * (size_t)split, b.first + split, b.count - split}
                  : (branch){b.node + 1, b.first, split};
}

/* The sums of power must tell its lights apart, which they do not after far stronger ones. */
static bool alike(const lm_tree *tree, branch b, vec3 point) {
    vec3 toward = sub(b.node->centre, point);
    return b.node->cos_spread > ALIKE_COSINE &&
           square(b.node->radius) < square(ALIKE_SIZE) * dot(toward, toward) &&
           b.node->power > 1e-6 * tree->before[b.first];
}

static float share_of_power(const lm_tree *tree, branch b, int32_t rank) {
    const double *before = tree->before;
    return (float)((before[rank + 1] - before[rank]) /
                   (before[b.first + b.count] - before[b.first]));
}

static void pick_by_power(const lm_tree *tree, branch b, lm_pick state, int count, lm_pick *picks) {
    const double *before = tree->before;
    double step = (before[b.first + b.count] - before[b.first]) / count;
    for (int k = 0; k < count; k++) {
        double at = before[b.first] + step * ((double)k + state.u);
        int32_t rank = b.first;
        for (int32_t left = b.count; left > 1; left -= left / 2)
            rank += before[rank + left / 2] <= at ? left / 2 : 0;
        float share = share_of_power(tree, b, rank);
        float u = (float)((at - before[rank]) / (before[rank + 1] - before[rank]));
        picks[k] = (lm_pick){tree->ids[rank], share > 0 ? state.weight / (float)count / share : 0,
                             state.probability * share, clampf(u, 0, 0.99999f)};
    }
}

/* `state` describes how the node was reached; its weight is 1 / the chance of getting there. */
static void descend(const lm_tree *tree, branch b, vec3 point, vec3 normal, lm_pick state,
                    int count, lm_pick *picks) {
    if (b.count > 1 && alike(tree, b, point)) {
        pick_by_power(tree, b, state, count, picks);
        return;
    }
    float share = b.count > 1 ? first_share(b.node, point, normal) : 0;
    if (b.count == 1 || share < 0) {
        for (int k = 0; k < count; k++)
            picks[k] = (lm_pick){tree->ids[b.first], share < 0 ? 0 : state.weight / (float)count,
                                 state.probability, ((float)k + state.u) / (float)count};
        return;
    }
    lm_pick states[2] = {state, state};
    states[0].probability *= share;
    states[1].probability *= 1 - share;
    /* A child that is due half a pick or more gets whole ones, which adds no noise. */
    int minor = share > 0.5f, picked;
    float due = (float)count * minf(share, 1 - share);
    if (count > 1 && due >= 0.5f) {
        picked = mini((int)(due + 0.5f), count - 1);
    } else {
        picked = state.u < due;
        states[0].u = states[1].u =
            minf(picked ? state.u / due : (state.u - due) / (1 - due), 0.99999f);
        if (picked || count == 1)
            states[picked ? minor : !minor].weight /= picked ? due : 1 - due;
    }
    int first = minor ? count - picked : picked;
    if (first > 0)
        descend(tree, child(b, false), point, normal, states[0], first, picks);
    if (first < count)
        descend(tree, child(b, true), point, normal, states[1], count - first, picks + first);
}

void lm_tree_pick(const lm_tree *tree, vec3 point, vec3 normal, float u, int count,
                  lm_pick *picks) {
    descend(tree, (branch){tree->nodes, 0, tree->count}, point, normal, (lm_pick){0, 1, 1, u},
            count, picks);
}

float lm_tree_probability(const lm_tree *tree, vec3 point, vec3 normal, int32_t rank) {
    float probability = 1;
    for (branch b = {tree->nodes, 0, tree->count}; b.count > 1;) {
        if (alike(tree, b, point))
            return probability * share_of_power(tree, b, rank);
        float share = first_share(b.node, point, normal);
        if (share < 0)
            return 0;
        bool second = rank >= b.first + b.node->id;
        probability *= second ? 1 - share : share;
        b = child(b, second);
    }
    return probability;
}
