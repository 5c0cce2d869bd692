#include "src/backend/opencl/driver/device-list.h"

#include <string.h>
#include <unistd.h>

#include "src/backend/opencl/driver/cpu-only.h"
#include "src/backend/opencl/driver/device.h"
#include "src/base/log.h"

#define MAX_PLATFORMS 32
#define MAX_DEVICES 64

/* The process that first entered OpenCL, or 0. */
static _Atomic pid_t first_user;

/* A driver's threads do not survive fork(), so a child that used it would wait forever. */
static bool is_forked_child(void) {
    return first_user && first_user != getpid();
}

static void note_drivers(const GArray *devices) {
    int n_platforms = 0;
    bool has_device = false, has_gpu = false;
    for (guint i = 0; i < devices->len; i++) {
        const DnnClDevice *device = &g_array_index(devices, DnnClDevice, i);
        dnn_log(DNN_LOG_DEBUG, "device %u is %s, of %s", i, device->name, device->platform);
        n_platforms += i == 0 || device->platform != device[-1].platform;
        has_device = has_device || device->usable;
        has_gpu = has_gpu || dnn_cl_device_is_gpu(device);
    }
    dnn_cl_note_drivers(n_platforms, has_device, has_gpu);
}

/* Every device of every platform, in the loader's order. No platform is an error to the loader,
 * and an empty list to us. */
static GArray *list_devices(void) {
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(DnnClDevice));
    if (is_forked_child())
        return devices;
    first_user = getpid();
    /* Some drivers, PoCL among them, are not safe to enter for the first time from two threads. */
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms) != CL_SUCCESS)
        return devices;
    for (cl_uint p = 0; p < MIN(n_platforms, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < MIN(count, MAX_DEVICES); d++) {
            DnnClDevice device = dnn_cl_device_query(ids[d]);
            g_array_append_val(devices, device);
        }
    }
    static bool has_noted;
    if (!has_noted)
        note_drivers(devices);
    has_noted = true;
    return devices;
}

/* GPUs first, and among them one with memory of its own. */
static bool is_better(const DnnClDevice *a, const DnnClDevice *b) {
    if (dnn_cl_device_is_gpu(a) != dnn_cl_device_is_gpu(b))
        return dnn_cl_device_is_gpu(a);
    if (a->unified_memory != b->unified_memory)
        return !a->unified_memory;
    return (guint64)a->compute_units * a->megahertz > (guint64)b->compute_units * b->megahertz;
}

/* A number past the list is part of a name, such as "3060". */
static bool matches(const GArray *devices, guint index, const char *wanted) {
    const DnnClDevice *device = &g_array_index(devices, DnnClDevice, index);
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(wanted, 10, 0, MAX(devices->len, 10) - 1, &number, NULL))
        return number == index;
    return strcasestr(device->name, wanted) || strcasestr(device->platform, wanted);
}

static const DnnClDevice *best_device(const GArray *devices, const char *wanted) {
    const DnnClDevice *best = NULL;
    for (guint i = 0; i < devices->len; i++) {
        const DnnClDevice *device = &g_array_index(devices, DnnClDevice, i);
        if (device->usable && matches(devices, i, wanted ? wanted : "") &&
            (!best || is_better(device, best)))
            best = device;
    }
    return best;
}

/* Other frameworks' `device` names a kind of processor. */
static const char *remedy_for(const char *wanted) {
    if (g_ascii_strcasecmp(wanted, "cpu") == 0)
        return ". To run on the CPU, leave device unset and set backend=cpu";
    if (g_regex_match_simple("^(gpu|cuda|opencl|auto|npu)([.:]\\d+)?$", wanted,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return ". For the best GPU, leave device unset; backend=opencl insists on OpenCL";
    return "";
}

gboolean dnn_cl_device_find(const char *wanted, DnnClDevice *device, GError **error) {
    g_autoptr(GArray) devices = list_devices();
    const DnnClDevice *best = best_device(devices, wanted);
    if (best) {
        *device = *best;
        return TRUE;
    }
    if (is_forked_child())
        return dnn_fail(error, DNN_ERROR_NOT_FOUND,
                        "OpenCL cannot be used after fork() once the parent has used it; start "
                        "the process afresh (in Python, by multiprocessing's \"spawn\")");
    if (!best_device(devices, NULL))
        return dnn_fail(error, DNN_ERROR_NOT_FOUND,
                        "there is no usable OpenCL device; `dnntool devices` says why");

    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < devices->len; i++) {
        const DnnClDevice *other = &g_array_index(devices, DnnClDevice, i);
        if (other->usable)
            g_string_append_printf(names, "%s%u: %s", names->len ? ", " : "", i, other->name);
    }
    return dnn_fail(error, DNN_ERROR_INVALID,
                    "no OpenCL device matches \"%s\"; the devices are %s%s", wanted, names->str,
                    remedy_for(wanted));
}

/* Once the drivers are loaded, asking them costs nothing. */
static bool is_cpu_only(void) {
    return !first_user && dnn_cl_is_known_cpu_only();
}

gboolean dnn_cl_has_device(void) {
    DnnClDevice device;
    return is_cpu_only() || dnn_cl_device_find(NULL, &device, NULL);
}

gboolean dnn_cl_has_gpu(void) {
    DnnClDevice device;
    return !is_cpu_only() && dnn_cl_device_find(NULL, &device, NULL) &&
           dnn_cl_device_is_gpu(&device);
}

gboolean dnn_cl_has_gpu_from(guint pci_vendor) {
    g_autoptr(GArray) devices = list_devices();
    for (guint i = 0; i < devices->len; i++) {
        const DnnClDevice *device = &g_array_index(devices, DnnClDevice, i);
        if (device->usable && dnn_cl_device_is_gpu(device) && device->vendor == pci_vendor)
            return TRUE;
    }
    return FALSE;
}

char **dnn_cl_list_usable(void) {
    g_autoptr(GArray) devices = list_devices();
    GPtrArray *indices = g_ptr_array_new();
    for (guint i = 0; i < devices->len; i++)
        if (g_array_index(devices, DnnClDevice, i).usable)
            g_ptr_array_add(indices, g_strdup_printf("%u", i));
    g_ptr_array_add(indices, NULL);
    return (char **)g_ptr_array_free(indices, FALSE);
}

static void describe_device(GString *text, guint index, const DnnClDevice *device, bool best) {
    const char *kind = device->type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
    const char *note = best ? ", the default for OpenCL" : "";
    g_autofree char *memory = g_format_size_full(device->global_memory, G_FORMAT_SIZE_IEC_UNITS);
    g_string_append_printf(text, "  Device %u: %s (%s%s)\n", index, device->name,
                           dnn_cl_device_is_gpu(device) ? "GPU" : kind,
                           device->usable ? note : ", unusable: needs OpenCL 1.2 and a compiler");
    g_string_append_printf(
        text, "    %s, driver %s\n    %u compute units, %s%s, work-groups of %zu, %u KiB local\n",
        device->version, device->driver, device->compute_units, memory,
        device->unified_memory ? " shared with the host" : "", device->max_group,
        (guint)(device->local_memory / 1024));
}

char *dnn_cl_describe(void) {
    g_autoptr(GArray) devices = list_devices();
    const DnnClDevice *best = best_device(devices, NULL);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < devices->len; i++) {
        const DnnClDevice *device = &g_array_index(devices, DnnClDevice, i);
        if (i == 0 || strcmp(device->platform, device[-1].platform) != 0)
            g_string_append_printf(text, "Platform: %s\n", device->platform);
        describe_device(text, i, device, device == best);
    }
    if (devices->len == 0)
        g_string_append(text, "No OpenCL device\n");
    return g_string_free(text, FALSE);
}
