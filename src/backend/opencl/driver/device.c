#include "src/backend/opencl/driver/device.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/backend/opencl/driver/device-list.h"

#define MAX_PLATFORMS 32
#define MAX_DEVICES 64
#define MAX_DIMENSIONS 8

/* A property that the driver withholds stays zero, which makes the device unusable. */
#define QUERY(id, property, field) clGetDeviceInfo(id, property, sizeof(field), &(field), NULL)

#define PCI_NVIDIA 0x10de
#define PCI_AMD 0x1002
#define PCI_INTEL 0x8086
#define PCI_ARM 0x13b5
#define PCI_QUALCOMM 0x5143

/* Takes the text. */
static const char *intern_text(char *text) {
    g_autofree char *raw = text;
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    return g_intern_string(g_strstrip(valid));
}

const char *dnn_cl_device_text(cl_device_id id, cl_device_info property) {
    size_t size = 0;
    clGetDeviceInfo(id, property, 0, NULL, &size);
    char *text = g_malloc0(size + 1);
    clGetDeviceInfo(id, property, size, text, NULL);
    return intern_text(text);
}

static const char *platform_name(cl_device_id id) {
    cl_platform_id platform = NULL;
    size_t size = 0;
    if (clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) !=
        CL_SUCCESS)
        return "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, 0, NULL, &size);
    char *text = g_malloc0(size + 1);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, size, text, NULL);
    return intern_text(text);
}

/* The platform does not tell, since Mesa's serves every maker. For a Mali, Arm's driver gives the
 * model's number as the vendor id and Mesa gives 0, so the name has to serve too. */
static DnnClGpuMaker find_maker(const DnnClDevice *device) {
    if (!dnn_cl_device_is_gpu(device))
        return DNN_CL_OTHER_MAKER;
    if (device->vendor == PCI_NVIDIA)
        return DNN_CL_NVIDIA;
    if (device->vendor == PCI_AMD)
        return DNN_CL_AMD;
    if (device->vendor == PCI_INTEL)
        return DNN_CL_INTEL;
    if (device->vendor == PCI_ARM || strstr(device->name, "Mali") ||
        g_ascii_strcasecmp(dnn_cl_device_text(device->id, CL_DEVICE_VENDOR), "ARM") == 0)
        return DNN_CL_ARM;
    return device->vendor == PCI_QUALCOMM || strstr(device->name, "Adreno") ? DNN_CL_QUALCOMM
                                                                            : DNN_CL_OTHER_MAKER;
}

/* OpenCL does not tell. A Mali's compute unit is one core. An Intel GPU's is one execution unit to
 * Intel's driver, and a subslice of at least six of them to Mesa. */
static int guess_lanes(const DnnClDevice *device) {
    if (device->maker == DNN_CL_NVIDIA)
        return 128;
    if (device->maker == DNN_CL_INTEL && g_str_equal(device->platform, "rusticl"))
        return 128;
    return device->maker == DNN_CL_AMD ? 64 : 16;
}

static void settle_traits(DnnClDevice *device, cl_device_local_mem_type local_type) {
    DnnClGpuMaker maker = device->maker = find_maker(device);
    device->nvidia = g_str_has_prefix(device->platform, "NVIDIA");
    device->builds_in_parallel = device->nvidia;
    /* Mesa answers CL_GLOBAL for every device. */
    device->has_local_memory = local_type == CL_LOCAL || maker == DNN_CL_NVIDIA ||
                               maker == DNN_CL_AMD || maker == DNN_CL_INTEL;
    device->copies_host_pointers =
        device->unified_memory && (maker == DNN_CL_ARM || maker == DNN_CL_QUALCOMM);
    device->lanes = guess_lanes(device);
}

DnnClDevice dnn_cl_device_query(cl_device_id id) {
    DnnClDevice device = {.id = id,
                          .name = dnn_cl_device_text(id, CL_DEVICE_NAME),
                          .platform = platform_name(id),
                          .version = dnn_cl_device_text(id, CL_DEVICE_VERSION),
                          .driver = dnn_cl_device_text(id, CL_DRIVER_VERSION)};
    cl_bool available = CL_FALSE;
    cl_bool has_compiler = CL_FALSE;
    cl_bool unified = CL_FALSE;
    cl_device_local_mem_type local_type = CL_GLOBAL;
    size_t item_sizes[MAX_DIMENSIONS] = {0};

    QUERY(id, CL_DEVICE_TYPE, device.type);
    QUERY(id, CL_DEVICE_VENDOR_ID, device.vendor);
    QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, device.compute_units);
    QUERY(id, CL_DEVICE_MAX_CLOCK_FREQUENCY, device.megahertz);
    QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device.max_group);
    QUERY(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes);
    QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, device.local_memory);
    QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, device.global_memory);
    QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device.max_allocation);
    QUERY(id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    QUERY(id, CL_DEVICE_LOCAL_MEM_TYPE, local_type);
    QUERY(id, CL_DEVICE_AVAILABLE, available);
    QUERY(id, CL_DEVICE_COMPILER_AVAILABLE, has_compiler);

    device.max_group = MIN(device.max_group, item_sizes[0]);
    device.unified_memory = unified;
    settle_traits(&device, local_type);
    device.usable = available && has_compiler && device.max_group && device.max_allocation &&
                    device.compute_units && strcmp(device.version, "OpenCL 1.2") >= 0;
    return device;
}

/* The process that first entered OpenCL, or 0. */
static _Atomic pid_t first_user;

/* A driver's threads do not survive fork(), so a child that used it would wait forever. */
static bool is_forked_child(void) {
    return first_user && first_user != getpid();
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

gboolean dnn_cl_has_device(void) {
    DnnClDevice device;
    return dnn_cl_device_find(NULL, &device, NULL);
}

gboolean dnn_cl_has_gpu(void) {
    DnnClDevice device;
    return dnn_cl_device_find(NULL, &device, NULL) && dnn_cl_device_is_gpu(&device);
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
