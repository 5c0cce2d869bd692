#include "src/backend/opencl/driver/device.h"

#include <stdlib.h>
#include <string.h>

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
