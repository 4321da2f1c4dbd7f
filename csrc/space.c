#include "space.h"

/* Rays go to the points of a lattice on the box of the eight cells, its edges and corners too. */
enum { LINES = 32, LATTICE = 7, RAYS = 218, WORDS = (RAYS + 63) / 64 };
/* In spacings: how far a probe keeps from surfaces, how far it may move, and how near a plane a hit
 * must be to belong to it. */
static constexpr float CLEARANCE = 0.15f;
static constexpr float MOST_MOVE = 0.75f;
static constexpr float FLAT = 0.04f;
/* Rays go on past the cells, or the corner of a room could reach into them between two rays. */
static constexpr float FAN_REACH = 1.25f;
/* A plane that stops less than the first share of the rays through it is furniture, unless it shuts
 * something off. One that stops more than the second is a wall without doubt. */
static constexpr float LEAST_WALL = 0.2f;
static constexpr float SURE_WALL = 0.9f;

/* Spread over a hemisphere, and along no axis. */
static vec3 line(int i) {
    float height = ((float)i + 0.5f) / LINES, ring = sqrtf(1 - height * height);
    vec2 around = lm_circle(lm_golden(i + 1));
    return (vec3){ring * around.x, height, ring * around.y};
}

static vec3 direction_of(int ray) {
    return scale(line(ray / 2), ray % 2 ? -1.0f : 1.0f);
}

static lm_hit solid_hit(const lm_scene *scene, vec3 point, int ray) {
    return lm_trace(scene, point, direction_of(ray), INFINITY, INFINITY);
}

static bool is_back(lm_hit hit) {
    return hit.triangle >= 0 && !hit.front;
}

/* A box that stands on a floor may show its inside no bottom, and a lone wall shows its back to
 * half of all space; only in a solid do nearly all lines meet a back, and some of them two. */
bool lm_space_buried(const lm_scene *scene, vec3 point) {
    int open = 0, closed = 0;
    for (int i = 0; i < LINES && open <= LINES / 10; i++) {
        int backs =
            is_back(solid_hit(scene, point, 2 * i)) + is_back(solid_hit(scene, point, 2 * i + 1));
        open += backs == 0;
        closed += backs == 2;
    }
    return open <= LINES / 10 && closed > 0;
}

static int backs_seen(const lm_scene *scene, vec3 point) {
    int count = 0;
    for (int ray = 0; ray < 2 * LINES; ray++)
        count += is_back(solid_hit(scene, point, ray));
    return count;
}

bool lm_space_escape(const lm_scene *scene, vec3 *point, float clearance, float reach) {
    lm_ranked order[2 * LINES];
    vec3 exits[2 * LINES];
    int count = 0;
    for (int ray = 0; ray < 2 * LINES; ray++) {
        lm_hit hit = solid_hit(scene, *point, ray);
        if (!is_back(hit) || hit.distance > reach)
            continue;
        vec3 out = scene->faces[hit.triangle].normal;
        vec3 surface = lm_scene_origin(scene, hit.triangle, hit.at, 1);
        float room = lm_trace(scene, surface, out, 2 * clearance, INFINITY).distance;
        exits[ray] = madd(surface, out, room / 2);
        order[count++] = (lm_ranked){hit.distance, ray};
    }
    qsort(order, count, sizeof *order, lm_rank_order);
    /* The nearest way out may lead under the floor, from where many backs are seen. */
    int fewest = 2 * LINES + 1;
    for (int i = 0; i < count && fewest > LINES / 4; i++) {
        vec3 exit = exits[order[i].index];
        int backs = lm_space_buried(scene, exit) ? fewest : backs_seen(scene, exit);
        if (backs < fewest - LINES / 8 || (backs < fewest && fewest > 2 * LINES)) {
            fewest = backs;
            *point = exit;
        }
    }
    return fewest <= 2 * LINES;
}

/* From a place against a surface, half of the view would be one texel. */
static vec3 stand_back(const lm_scene *scene, vec3 place, float clearance) {
    for (int round = 0; round < 3; round++) {
        vec3 away = splat(0);
        float nearest = 0.9f * clearance;
        for (int ray = 0; ray < 2 * LINES; ray++) {
            vec3 direction = direction_of(ray);
            lm_hit hit = lm_trace(scene, place, direction, 1.2f * clearance, INFINITY);
            if (hit.triangle < 0)
                continue;
            vec3 normal = scale(scene->faces[hit.triangle].normal, hit.front ? 1.0f : -1.0f);
            float gap = -hit.distance * dot(direction, normal);
            if (gap < nearest) {
                nearest = gap;
                away = normal;
            }
        }
        if (dot(away, away) == 0)
            break;
        float room = lm_trace(scene, place, away, 2 * (clearance - nearest), INFINITY).distance;
        place = madd(place, away, room / 2);
    }
    return place;
}

typedef struct {
    lm_wall wall;
    int32_t triangle;
    float strength; /* the share of the rays that reach it which it stops */
    bool seals;     /* there is no way round it nearby */
    uint64_t covers[WORDS],
        behind[WORDS]; /* the hits that need no other plane, and those past it */
} candidate;

/* Rays from a probe: where each was aimed, and where it ended. */
typedef struct {
    vec3 aims[RAYS], ends[RAYS];
    lm_hit hits[RAYS];
} fan;

static void cast_fan(const lm_scene *scene, vec3 node, float spacing, vec3 place, fan *f) {
    const int half = LATTICE / 2;
    for (int i = 0, ray = 0; i < LATTICE * LATTICE * LATTICE; i++) {
        int x = i % LATTICE - half, y = i / LATTICE % LATTICE - half;
        int z = i / (LATTICE * LATTICE) - half;
        if (maxi(abs(x), maxi(abs(y), abs(z))) < half)
            continue;
        f->aims[ray] =
            madd(node, (vec3){(float)x, (float)y, (float)z}, FAN_REACH * spacing / (float)half);
        vec3 along = sub(f->aims[ray], place);
        f->hits[ray] = lm_trace(scene, place, along, 1, INFINITY);
        f->ends[ray] = madd(place, along, f->hits[ray].distance);
        ray++;
    }
}

/* Whether a ray was aimed at open space that cannot be reached by way of the others' aims either.
 * That tells the outer corner of a room from a table. */
static bool shut_off(const lm_scene *scene, const fan *f, int ray) {
    for (int i = ray % 3; i < RAYS; i += 3)
        if (f->hits[i].triangle < 0 && lm_sees(scene, f->aims[i], f->aims[ray]))
            return false;
    return !lm_space_buried(scene, f->aims[ray]);
}

static candidate plane_of(const lm_scene *scene, const fan *f, int ray, float flat) {
    const lm_hit *hit = &f->hits[ray];
    vec3 normal = scale(scene->faces[hit->triangle].normal, hit->front ? 1.0f : -1.0f);
    candidate c = {{normal, -dot(normal, f->ends[ray])}, hit->triangle};
    int stopped = 0, passed = 0;
    for (int i = 0; i < RAYS; i++) {
        float gap = dot(normal, f->ends[i]) + c.wall.offset;
        bool ended = f->hits[i].triangle >= 0, on = ended && fabsf(gap) <= flat;
        /* What meets this plane at a corner is near it too, but bounds other space. */
        bool along = on && fabsf(dot(normal, scene->faces[f->hits[i].triangle].normal)) > 0.9f;
        stopped += along;
        passed += gap < -flat;
        c.covers[i / 64] |= (uint64_t)along << i % 64;
        c.behind[i / 64] |= (uint64_t)(ended && gap < -flat) << i % 64;
    }
    c.strength = (float)stopped / (float)maxi(stopped + passed, 1);
    return c;
}

static void find_seals(const lm_scene *scene, const fan *f, candidate *candidates, int count) {
    /* What lies past a sure wall is shut off by that, not by the furniture in front of it. */
    bool past_wall[RAYS] = {};
    for (const candidate *c = candidates; c < candidates + count; c++)
        for (int i = 0; i < RAYS && c->strength > SURE_WALL; i++)
            past_wall[i] |= dot(c->wall.normal, f->aims[i]) + c->wall.offset < 0;
    for (candidate *c = candidates; c < candidates + count; c++) {
        c->seals = c->strength > SURE_WALL;
        for (int i = 0; i < RAYS && !c->seals; i++)
            c->seals = f->hits[i].triangle == c->triangle && !past_wall[i] && shut_off(scene, f, i);
        for (int k = 0; k < WORDS && c->seals; k++)
            c->covers[k] |= c->behind[k];
        /* Where no probe is in plain view, those behind the least solid planes count most. */
        c->wall.floor = (c->seals ? 1e-8f : 1e-4f) * square(square(1 - c->strength)) + 1e-12f;
    }
}

static int bits_in(uint64_t word) {
    int count = 0;
    for (; word; word &= word - 1)
        count++;
    return count;
}

/* Greedily, the planes that account for the most hits. */
static int find_walls(const lm_scene *scene, const fan *f, float flat, lm_wall *walls) {
    candidate candidates[RAYS];
    int count = 0, found = 0;
    for (int ray = 0; ray < RAYS; ray++) {
        bool known = f->hits[ray].triangle < 0;
        for (int earlier = 0; earlier < ray && !known; earlier++)
            known = f->hits[earlier].triangle == f->hits[ray].triangle;
        if (!known)
            candidates[count++] = plane_of(scene, f, ray, flat);
    }
    find_seals(scene, f, candidates, count);
    uint64_t covered[WORDS] = {};
    while (found < LM_MOST_WALLS) {
        const candidate *best = nullptr;
        float most = 0;
        for (const candidate *c = candidates; c < candidates + count; c++) {
            int fresh = 0;
            for (int k = 0; k < WORDS; k++)
                fresh += bits_in(c->covers[k] & ~covered[k]);
            float worth =
                (float)fresh * square(c->strength) + (float)(fresh && c->seals ? RAYS : 0);
            if (worth > most && (c->seals || c->strength >= LEAST_WALL)) {
                most = worth;
                best = c;
            }
        }
        if (!best)
            break;
        walls[found++] = best->wall;
        for (int k = 0; k < WORDS; k++)
            covered[k] |= best->covers[k];
    }
    return found;
}

int lm_space_settle(const lm_scene *scene, vec3 node, float spacing, vec3 *place, lm_wall *walls) {
    /* Grids and walls both favour round numbers; a probe must be on one side. */
    *place = madd(*place, (vec3){0.0011f, 0.0017f, 0.0007f}, spacing);
    if (lm_space_buried(scene, *place) &&
        !lm_space_escape(scene, place, CLEARANCE * spacing, MOST_MOVE * spacing))
        return -1;
    *place = stand_back(scene, *place, CLEARANCE * spacing);
    fan f;
    cast_fan(scene, node, spacing, *place, &f);
    return find_walls(scene, &f, FLAT * spacing, walls);
}
