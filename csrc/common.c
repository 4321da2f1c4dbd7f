#define _DEFAULT_SOURCE // NOLINT: for madvise
#include "common.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

void *lm_alloc(size_t count, size_t size) {
    char *data = calloc(count ? count : 1, size ? size : 1);
#ifdef MADV_HUGEPAGE
    /* Large pages cost far less to touch first, and to read at random. */
    size_t page = 4096, skip = -(uintptr_t)data % page;
    if (data && count * size >= (size_t)2 << 20)
        madvise(data + skip, count * size - skip, MADV_HUGEPAGE);
#endif
    return data;
}
