#include "weld.h"

lm_status lm_weld(const void *keys, int words, int32_t count, int32_t *first) {
    size_t slots = 16, stride = sizeof(uint32_t) * words;
    while (slots < (size_t)count + count / 2)
        slots *= 2;
    int32_t *table = lm_alloc(slots, sizeof *table); /* row + 1 */
    if (!table)
        return LM_NO_MEMORY;
    const char *rows = keys;
    for (int32_t i = 0; i < count; i++) {
        uint32_t hash = 0, word;
        for (int k = 0; k < words; k++) {
            memcpy(&word, rows + i * stride + k * sizeof word, sizeof word);
            hash = lm_hash(hash, word);
        }
        size_t slot = hash & (slots - 1);
        while (table[slot] &&
               memcmp(rows + (table[slot] - 1) * stride, rows + i * stride, stride) != 0)
            slot = (slot + 1) & (slots - 1);
        if (!table[slot])
            table[slot] = i + 1;
        first[i] = table[slot] - 1;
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
