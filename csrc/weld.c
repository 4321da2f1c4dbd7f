#include "weld.h"

/* Rows whose slots are fetched from memory at once. */
static constexpr int BATCH = 32;

static uint32_t hash_of(const char *row, int words) {
    uint32_t hash = 0, word;
    for (int k = 0; k < words; k++) {
        memcpy(&word, row + k * sizeof word, sizeof word);
        hash = lm_hash(hash, word);
    }
    return hash;
}

lm_status lm_weld(const void *keys, int words, int32_t count, int32_t *first) {
    size_t slots = 16, stride = sizeof(uint32_t) * words;
    while (slots < (size_t)count + count / 2)
        slots *= 2;
    int32_t *table = lm_alloc(slots, sizeof *table); /* row + 1 */
    if (!table)
        return LM_NO_MEMORY;
    const char *rows = keys;
    for (size_t begin = 0; begin < (size_t)count; begin += BATCH) {
        size_t homes[BATCH], size = mini(BATCH, count - (int32_t)begin);
        for (size_t k = 0; k < size; k++) {
            homes[k] = hash_of(rows + (begin + k) * stride, words) & (slots - 1);
            __builtin_prefetch(&table[homes[k]]);
        }
        for (size_t k = 0, i = begin; k < size; k++, i++) {
            size_t slot = homes[k];
            while (table[slot] &&
                   memcmp(rows + (table[slot] - 1) * stride, rows + i * stride, stride) != 0)
                slot = (slot + 1) & (slots - 1);
            if (!table[slot])
                table[slot] = (int32_t)i + 1;
            first[i] = table[slot] - 1;
        }
    }
    free(table);
    return LM_OK;
}

lm_status lm_opposite_edges(const int32_t *corners, int32_t triangles, int32_t *opposite) {
    int32_t edges = 3 * triangles;
    int32_t (*ends)[2] = lm_alloc(edges, sizeof *ends);
    int32_t *first = lm_alloc(edges, sizeof *first);
    lm_status status = LM_NO_MEMORY;
    if (ends && first) {
        for (int32_t e = 0; e < edges; e++) {
            ends[e][0] = mini(corners[e], corners[lm_next_corner(e)]);
            ends[e][1] = maxi(corners[e], corners[lm_next_corner(e)]);
            opposite[e] = -1;
        }
        status = lm_weld(ends, 2, edges, first);
    }
    for (int32_t e = 0; status == LM_OK && e < edges; e++) {
        int32_t other = first[e];
        if (corners[other] != corners[e] && opposite[other] < 0 && other / 3 != e / 3) {
            opposite[e] = other;
            opposite[other] = e;
        }
    }
    free(ends);
    free(first);
    return status;
}
