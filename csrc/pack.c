/* First fit, largest chart first, on a bitmap. A chart is tried by the outer span of each of its
 * rows but marks only the texels it needs, so later charts fill its holes. */
#include "pack.h"

#include "raster.h"

/* Charts with sides under this resume the search where the last one of their size stopped. */
static constexpr int SMALL = 64;

typedef struct {
    int width, words, rows; /* rows: how many are allocated */
    bool paged;
    uint64_t *bits;
    int32_t *longest; /* by row: no free run is longer */
    int32_t resume[SMALL][SMALL];
} strip;

/* A chart with its padding, in one of its four turns. */
typedef struct {
    int width, height, widest; /* widest: the row with the longest span */
    lm_span *spans;
} shape;

static lm_status reserve(strip *s, int rows) {
    if (rows <= s->rows)
        return LM_OK;
    rows = maxi(rows, s->rows + s->rows / 2);
    uint64_t *bits = realloc(s->bits, sizeof *bits * rows * s->words);
    if (bits)
        s->bits = bits;
    int32_t *longest = realloc(s->longest, sizeof *longest * rows);
    if (longest)
        s->longest = longest;
    if (!bits || !longest)
        return LM_NO_MEMORY;
    memset(bits + (size_t)s->rows * s->words, 0, sizeof *bits * (rows - s->rows) * s->words);
    for (; s->rows < rows; s->rows++)
        longest[s->rows] = s->width;
    return LM_OK;
}

/* The first texel of row y from x on that is taken (or free); `end` or more if there is none
 * before that. */
static int next_texel(const strip *s, int y, int x, int end, bool taken) {
    const uint64_t *row = s->bits + (size_t)y * s->words;
    for (; x < end; x = (x | 63) + 1) {
        uint64_t bits = (taken ? row[x >> 6] : ~row[x >> 6]) >> (x & 63);
        if (bits)
            return x + __builtin_ctzll(bits);
    }
    return end;
}

/* Where the first free run of `size` from x on begins in row y; the strip's width if none does. */
static int next_run(strip *s, int y, int x, int size) {
    bool whole_row = x == 0;
    while ((x = next_texel(s, y, x, s->width, false)) + size <= s->width) {
        int end = next_texel(s, y, x, x + size, true);
        if (end >= x + size)
            return x;
        x = end;
    }
    if (whole_row)
        s->longest[y] = mini(s->longest[y], size - 1);
    return s->width;
}

static int span_size(lm_span span) {
    return span.last - span.first + 1;
}

/* The leftmost x at which a shape fits with its top in row y, or -1. */
static int fit_row(strip *s, const shape *c, int y, int *suspect) {
    if (s->paged && y % s->width + c->height > s->width)
        return -1;
    int x = 0;
    /* Go round the rows, from the one that refused last, until all agree on one x. */
    for (int row = *suspect, agreed = 0; agreed < c->height; agreed++) {
        lm_span span = c->spans[row];
        if (span.first <= span.last) {
            int size = span_size(span);
            int fits = s->longest[y + row] < size
                           ? s->width
                           : next_run(s, y + row, x + span.first, size) - span.first;
            if (fits + c->width > s->width) {
                *suspect = row;
                return -1;
            }
            if (fits > x)
                agreed = 0;
            x = fits;
        }
        row = row ? row - 1 : c->height - 1;
    }
    return x;
}

static void turned_triangle(const vec2 *corners, const int32_t *size, int turns, vec2 *p) {
    for (int k = 0; k < 3; k++) {
        vec2 q = corners[k];
        for (int turn = 0; turn < turns; turn++)
            q = (vec2){1 - q.y, q.x};
        p[k] = (vec2){1 + q.x * (float)size[turns & 1], 1 + q.y * (float)size[~turns & 1]};
    }
}

static void mark(strip *s, int y, int first, int last) {
    uint64_t *row = s->bits + (size_t)y * s->words;
    for (int word = first >> 6; word <= last >> 6; word++)
        row[word] |= (UINT64_MAX << maxi(first - 64 * word, 0)) &
                     (UINT64_MAX >> maxi(64 * word + 63 - last, 0));
}

static bool is_block(const lm_pack_charts *charts, int32_t chart) {
    return charts->starts[chart] >= charts->starts[chart + 1];
}

/* Rasterises a chart with its padding: onto the strip when `at` is given, else into c's spans. */
static void draw(const lm_pack_charts *charts, int32_t chart, int turns, shape *c, strip *s,
                 const lm_placement *at) {
    for (int y = 0; is_block(charts, chart) && y < c->height; y++) {
        c->spans[y] = (lm_span){0, c->width - 1};
        if (at)
            mark(s, at->y + y, at->x, at->x + c->width - 1);
    }
    for (int32_t t = charts->starts[chart]; t < charts->starts[chart + 1]; t++) {
        vec2 p[3];
        turned_triangle(charts->corners + 3 * (size_t)t, charts->sizes + 2 * (size_t)chart, turns,
                        p);
        /* Half the usual slack, so rounding in the atlas cannot claim a texel not reserved. */
        float reach = 1.25f + LM_HALF_PIXEL / 2;
        lm_span rows = lm_rows(p, reach, c->height), box = lm_box_columns(p, reach, c->width);
        for (int y = rows.first; y <= rows.last; y++) {
            /* In a dense mesh, the neighbours have mostly covered it. */
            int end = at ? at->x + box.last + 1 : 0;
            if (at ? next_texel(s, at->y + y, at->x + box.first, end, false) >= end
                   : c->spans[y].first <= box.first && box.last <= c->spans[y].last)
                continue;
            lm_span span = lm_columns(p, y, reach, c->width);
            if (span.first > span.last)
                continue;
            if (at)
                mark(s, at->y + y, at->x + span.first, at->x + span.last);
            else
                c->spans[y] = (lm_span){mini(span.first, c->spans[y].first),
                                        maxi(span.last, c->spans[y].last)};
        }
    }
}

/* Fills in shapes[turns], from shapes[turns - 2] if there is one. Tells whether it fills its
 * rectangle, so that a half turn would change nothing. */
static bool make_shape(const lm_pack_charts *charts, int32_t chart, int turns, shape *shapes) {
    shape *c = &shapes[turns];
    c->width = charts->sizes[2 * (size_t)chart + (turns & 1)] + 2;
    c->height = charts->sizes[2 * (size_t)chart + (~turns & 1)] + 2;
    for (int y = 0; y < c->height; y++) {
        lm_span from = turns < 2 ? (lm_span){0, c->width - 1} : c[-2].spans[c->height - 1 - y];
        c->spans[y] = turns < 2 ? (lm_span){c->width, -1}
                                : (lm_span){c->width - 1 - from.last, c->width - 1 - from.first};
    }
    if (turns < 2)
        draw(charts, chart, turns, c, nullptr, nullptr);
    bool full = true;
    c->widest = 0;
    for (int y = 0; y < c->height; y++) {
        full &= span_size(c->spans[y]) == c->width;
        if (span_size(c->spans[y]) >= span_size(c->spans[c->widest]))
            c->widest = y;
    }
    return full;
}

/* Places one chart and returns the row below it. */
static int place(strip *s, const lm_pack_charts *charts, int32_t chart, shape *shapes,
                 lm_placement *best) {
    int bottom = INT32_MAX;
    bool full = true;
    for (int turns = 0; turns < (is_block(charts, chart) ? 1 : full ? 2 : 4); turns++) {
        full &= make_shape(charts, chart, turns, shapes);
        const shape *c = &shapes[turns];
        if (c->width > s->width)
            continue;
        int32_t unused = 0, *resume = &unused;
        if (c->width < SMALL && c->height < SMALL)
            resume = &s->resume[c->width][c->height];
        /* A large chart looks at few rows, and then backs up for as long as it still fits. */
        int y = *resume, suspect = c->widest, stride = 1 + c->height / 6;
        for (; y + c->height < bottom; y += s->paged ? 1 : stride) {
            int x = fit_row(s, c, y, &suspect);
            if (x < 0)
                continue;
            for (int higher; y > 0 && (higher = fit_row(s, c, y - 1, &suspect)) >= 0; y--)
                x = higher;
            *best = (lm_placement){x, y, turns};
            bottom = y + c->height;
            break;
        }
        *resume = y;
    }
    draw(charts, chart, best->turns, &shapes[best->turns], s, best);
    best->x++;
    best->y++;
    return bottom;
}

lm_status lm_pack(const lm_pack_charts *charts, int32_t width, bool paged, lm_placement *placements,
                  int32_t *height) {
    strip *s = lm_alloc(1, sizeof *s);
    lm_ranked *order = lm_alloc(charts->count, sizeof *order);
    int longest = 0;
    for (size_t i = 0; i < 2 * (size_t)charts->count; i++)
        longest = maxi(longest, charts->sizes[i] + 2);
    lm_span *spans = lm_alloc(longest, 4 * sizeof *spans);
    lm_status status = s && order && spans ? LM_OK : LM_NO_MEMORY;
    *height = 0;
    if (status == LM_OK) {
        s->width = width;
        s->words = (width + 63) / 64;
        s->paged = paged;
        shape shapes[4];
        for (int turns = 0; turns < 4; turns++)
            shapes[turns].spans = spans + (size_t)turns * longest;
        for (int32_t i = 0; i < charts->count; i++) {
            float w = (float)charts->sizes[2 * (size_t)i], h = (float)charts->sizes[2 * i + 1];
            order[i] = (lm_ranked){-(w + 8) * (h + 8), i};
        }
        qsort(order, charts->count, sizeof *order, lm_rank_order);
        for (int32_t i = 0; i < charts->count; i++) {
            status = *height < 1 << 28 ? reserve(s, *height + 3 * longest) : LM_NO_MEMORY;
            if (status != LM_OK)
                break;
            int32_t chart = order[i].index;
            *height = maxi(*height, place(s, charts, chart, shapes, &placements[chart]));
        }
    }
    if (s) {
        free(s->bits);
        free(s->longest);
    }
    free(s);
    free(order);
    free(spans);
    return status;
}
