/* An OpenCL driver with one device that can only describe itself. TEST_DEVICE is "gpu", "cpu" or
 * "old" (a GPU with OpenCL 1.1), then its PCI vendor in hexadecimal. Unset: there is no device. */
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, out, size)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, room, out, size)

/* The loader calls through the table that every object starts with. */
static const cl_icd_dispatch table;
static const cl_icd_dispatch *platform = &table, *device = &table;

static cl_int answer(const void *value, size_t length, size_t room, void *out, size_t *size) {
    if (out && room < length)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, length);
    if (size)
        *size = length;
    return CL_SUCCESS;
}

static cl_int list(const void *object, void *ids, cl_uint *count) {
    if (count)
        *count = 1;
    return answer((const void *)&object, sizeof object, sizeof object, ids, NULL);
}

static cl_int list_platforms(cl_uint room, cl_platform_id *ids, cl_uint *count) {
    return list((const void *)&platform, (void *)ids, count);
}

static cl_int list_devices(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *ids,
                           cl_uint *count) {
    return getenv("TEST_DEVICE") ? list((const void *)&device, (void *)ids, count)
                                 : CL_DEVICE_NOT_FOUND;
}

static cl_int describe_platform(cl_platform_id id, cl_platform_info name, size_t room, void *out,
                                size_t *size) {
    return ANSWER_TEXT(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Test");
}

static cl_int describe_device(cl_device_id id, cl_device_info name, size_t room, void *out,
                              size_t *size) {
    const char *wanted = getenv("TEST_DEVICE");
    if (!wanted)
        return CL_INVALID_DEVICE;
    switch (name) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT("Test device");
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT(strstr(wanted, "old") ? "OpenCL 1.1" : "OpenCL 1.2");
    case CL_DEVICE_TYPE:
        return ANSWER(cl_ulong, strstr(wanted, "cpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, strtoul(wanted + strlen("gpu"), NULL, 16));
    case CL_DEVICE_PLATFORM:
        return ANSWER(const void *, (const void *)&platform);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, 1);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(size_t, 256);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_context refuse_context(const cl_context_properties *properties, cl_uint n_devices,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status) {
    *status = CL_DEVICE_NOT_AVAILABLE;
    return NULL;
}

static const cl_icd_dispatch table = {.clGetPlatformInfo = describe_platform,
                                      .clGetDeviceIDs = list_devices,
                                      .clGetDeviceInfo = describe_device,
                                      .clCreateContext = refuse_context};

EXPORTED void *clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return (void *)describe_platform;
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)list_platforms : NULL;
}
