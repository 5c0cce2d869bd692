/* GLib leaks its first table of quarks on purpose when it outgrows it. It has no frame pointers, so
 * a suppression could only name g_malloc, and would hide nearly every leak. This picks out that one
 * block instead: by its size, and by being made before the program's own constructors run.
 * .ci/sanitize links it into everything. */
#include <sanitizer/lsan_interface.h>
#include <stdbool.h>

#pragma weak __lsan_ignore_object /* Meson's trial programs have no sanitizer */

#define QUARK_TABLE_SIZE (2048 * sizeof(char *))

static bool has_started;

__attribute__((constructor)) static void note_start(void) {
    has_started = true;
}

__attribute__((visibility("default"))) void __sanitizer_malloc_hook(const volatile void *block,
                                                                    size_t size) {
    if (!has_started && size == QUARK_TABLE_SIZE)
        __lsan_ignore_object((const void *)block);
}
