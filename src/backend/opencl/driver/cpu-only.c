#include "src/backend/opencl/driver/cpu-only.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <glib/gstdio.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "src/base/cache.h"

#define CACHE_KIND "drivers"
#define GPU_FILES "/dev/{dri/render*,nvidia*,kfd,mali*,kgsl*,dxg,galcore}"
/* What loaders and drivers read. */
#define VARIABLES "^(OCL_|OPENCL_|RUSTICL_|POCL_DEVICES|CUDA_VISIBLE|LD_LIBRARY_PATH)"

/* Returns how many files match. */
static size_t add_files(GString *key, const char *pattern, bool with_times) {
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        GStatBuf status = {0};
        if (with_times)
            g_stat(path, &status);
        g_string_append_printf(key, "%s %d %ld.%ld\n", path, access(path, R_OK | W_OK),
                               (long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

typedef struct {
    GString *key;
    size_t n_drivers, n_gpu_files;
} Setup;

/* The key is NULL where something stands between us and the loader, as Oclgrind does: it may answer
 * anything. */
static Setup read_setup(void) {
    Dl_info loader = {0};
    if (!dladdr((void *)clGetDeviceInfo, &loader) || !strstr(loader.dli_fname, "libOpenCL"))
        return (Setup){0};
    Setup setup = {.key = g_string_new(loader.dli_fname)};
    g_auto(GStrv) variables = g_get_environ();
    g_autoptr(GRegex) relevant = g_regex_new(VARIABLES, G_REGEX_RAW, 0, NULL);
    for (char **variable = variables; *variable; variable++)
        if (g_regex_match(relevant, *variable, 0, NULL))
            g_string_append_printf(setup.key, "%s\n", *variable);
    const char *folder = g_getenv("OCL_ICD_VENDORS");
    folder = folder ? folder : g_getenv("OPENCL_VENDOR_PATH");
    g_autofree char *drivers =
        g_strdup_printf("{%1$s/*.icd,%1$s}", folder ? folder : "/etc/OpenCL/vendors");
    setup.n_drivers = add_files(setup.key, drivers, true);
    setup.n_drivers -= setup.n_drivers > 1; /* the folder itself */
    setup.n_gpu_files = add_files(setup.key, GPU_FILES, false);
    return setup;
}

static bool is_stored(const GString *key) {
    g_autoptr(GBytes) stored = key ? dnn_cache_load(CACHE_KIND, key->str) : NULL;
    return stored && *(const guint8 *)g_bytes_get_data(stored, NULL);
}

bool dnn_cl_is_known_cpu_only(void) {
    g_autoptr(GString) key = read_setup().key;
    return is_stored(key);
}

void dnn_cl_note_drivers(int n_platforms, bool has_device, bool has_gpu) {
    Setup setup = read_setup();
    g_autoptr(GString) key = setup.key;
    /* A driver that has no device today may be a GPU's, and work tomorrow. */
    bool may_hide_gpu = setup.n_gpu_files && (size_t)n_platforms < setup.n_drivers;
    guint8 is_cpu_only = has_device && !has_gpu && !may_hide_gpu;
    if (key && is_cpu_only != is_stored(key))
        dnn_cache_store(CACHE_KIND, key->str, &is_cpu_only, 1);
}
