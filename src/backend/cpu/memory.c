#include "src/backend/cpu/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "src/base/error.h"

#define HUGE_PAGE ((size_t)2 << 20)

void *dnn_cpu_allocate(size_t bytes, const char *purpose, GError **error) {
    const gboolean huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : DNN_CPU_ALIGNMENT, MAX(bytes, 1)) != 0) {
        g_set_error(error, DNN_ERROR, DNN_ERROR_LIMIT, "cannot allocate %zu bytes for %s", bytes,
                    purpose);
        return NULL;
    }
    /* Only advice: huge pages spare a large layer most of its TLB misses. */
    if (huge)
        madvise(memory, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}
