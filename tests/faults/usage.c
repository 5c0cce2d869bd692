#include "tests/faults/usage.h"

#include <glib.h>
#include <malloc.h>
#include <string.h>

#include "tests/support/clshim.h"

const char *const usage_names[USAGE_N_KINDS] = {
    "resident KiB", "heap KiB", "device KiB", "CL objects", "threads", "descriptors",
};

static long count_entries(const char *folder) {
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    long count = 0;
    while (dir && g_dir_read_name(dir))
        count++;
    return count;
}

static long resident(void) {
    g_autofree char *status = NULL;
    const char *field = "VmRSS:";
    if (!g_file_get_contents("/proc/self/status", &status, NULL, NULL) || !strstr(status, field))
        g_error("/proc/self/status has no %s", field);
    return (long)g_ascii_strtoll(strstr(status, field) + strlen(field), NULL, 10);
}

Usage usage_now(void) {
    struct mallinfo2 heap = mallinfo2();
    return (Usage){{
        [USAGE_RESIDENT] = resident(),
        [USAGE_HEAP] = (long)((heap.uordblks + heap.hblkhd) / 1024),
        [USAGE_DEVICE] = test_cl.buffer_bytes / 1024,
        [USAGE_OBJECTS] = test_cl.references,
        [USAGE_THREADS] = count_entries("/proc/self/task"),
        [USAGE_DESCRIPTORS] = count_entries("/proc/self/fd"),
    }};
}
