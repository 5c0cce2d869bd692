/* Disguises the real device, and holds calls to the limits of the disguise. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/clshim-inside.h"

#define LOCAL_MEMORY 32768

__attribute__((constructor)) static void read_environment(void) {
    const char *group = getenv("DNNINFER_TEST_SMALL_DEVICE");
    test_cl.small.group = group ? strtoul(group, NULL, 10) : 0;
}

typedef struct {
    size_t room;
    void *value;
    size_t *size;
} Question;

static cl_int answer(Question question, const void *data, size_t size) {
    if (question.value && question.room < size)
        return CL_INVALID_VALUE;
    if (question.value)
        memcpy(question.value, data, size);
    if (question.size)
        *question.size = size;
    return CL_SUCCESS;
}

#define NUMBERS(type, ...) answer(question, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define TEXT(text) answer(question, text, sizeof(text))

static cl_int small_device_info(cl_device_id device, cl_device_info name, Question question) {
    size_t group = test_cl.small.group;
    switch (name) {
    case CL_DEVICE_TYPE:
        return NUMBERS(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VERSION:
        return TEXT("OpenCL 1.2 small");
    case CL_DEVICE_OPENCL_C_VERSION:
        return TEXT("OpenCL C 1.2 small");
    case CL_DEVICE_EXTENSIONS:
        return TEXT("");
    case CL_DEVICE_ADDRESS_BITS:
        return NUMBERS(cl_uint, 32);
    case CL_DEVICE_IMAGE_SUPPORT:
        return NUMBERS(cl_bool, CL_FALSE);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return NUMBERS(size_t, group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return NUMBERS(size_t, group, group, group);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return NUMBERS(cl_device_local_mem_type, CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return NUMBERS(cl_ulong, LOCAL_MEMORY);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return NUMBERS(cl_ulong, TEST_CL_SMALL_ALLOCATION);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return NUMBERS(cl_ulong, TEST_CL_SMALL_MEMORY);
    default:
        return REAL(clGetDeviceInfo)(device, name, question.room, question.value, question.size);
    }
}

static cl_int disguised_info(cl_device_id device, cl_device_info name, Question question) {
    const TestClIdentity *identity = &test_cl.identity;
    switch (name) {
    case CL_DEVICE_TYPE:
        return NUMBERS(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME:
        return answer(question, identity->name, strlen(identity->name) + 1);
    case CL_DRIVER_VERSION:
        return answer(question, identity->driver, strlen(identity->driver) + 1);
    case CL_DEVICE_VENDOR_ID:
        return NUMBERS(cl_uint, identity->vendor);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return NUMBERS(cl_device_local_mem_type,
                       identity->has_global_local_memory ? CL_GLOBAL : CL_LOCAL);
    default:
        return REAL(clGetDeviceInfo)(device, name, question.room, question.value, question.size);
    }
}

static cl_int nvidia_info(cl_device_id device, cl_device_info name, Question question) {
    switch (name) {
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        return NUMBERS(cl_uint, 9);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        return NUMBERS(cl_uint, 0);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return NUMBERS(cl_uint, test_cl.nvidia.units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return NUMBERS(cl_uint, 1980);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return NUMBERS(cl_ulong, 49152);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return NUMBERS(cl_bool, CL_FALSE);
    case CL_DEVICE_EXTENSIONS:
        return TEXT("");
    default:
        return disguised_info(device, name, question);
    }
}

cl_int shim_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                          size_t *size) {
    const char *text = test_cl.identity.platform;
    return text && name == CL_PLATFORM_NAME
               ? answer((Question){room, value, size}, text, strlen(text) + 1)
               : REAL(clGetPlatformInfo)(platform, name, room, value, size);
}

/* Its address serves as the decoy's platform and device. */
static char decoy;

bool shim_is_decoy(cl_device_id device) {
    return device == (cl_device_id)&decoy;
}

cl_int shim_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    if (test_cl.no_platform)
        return CL_PLATFORM_NOT_FOUND_KHR;
    bool has_decoy = test_cl.decoy_first;
    if (has_decoy && platforms) {
        *platforms++ = (cl_platform_id)&decoy;
        room--;
    }
    cl_int status = REAL(clGetPlatformIDs)(room, platforms, count);
    if (count)
        *count += has_decoy;
    return status;
}

cl_int shim_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                    cl_device_id *devices, cl_uint *count) {
    if (platform != (cl_platform_id)&decoy)
        return REAL(clGetDeviceIDs)(platform, type, room, devices, count);
    if (devices)
        *devices = (cl_device_id)&decoy;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

/* In all else it is like the first real device. */
static cl_int decoy_info(cl_device_info name, Question question) {
    if (name == CL_DEVICE_NAME)
        return TEXT(TEST_CL_DECOY);
    if (name == CL_DEVICE_TYPE)
        return NUMBERS(cl_device_type, CL_DEVICE_TYPE_CPU);
    if (name == CL_DEVICE_MAX_COMPUTE_UNITS)
        return NUMBERS(cl_uint, 4096);
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    REAL(clGetPlatformIDs)(1, &platform, NULL);
    REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return REAL(clGetDeviceInfo)(device, name, question.room, question.value, question.size);
}

cl_int shim_device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                        size_t *size) {
    if (shim_is_decoy(device))
        return decoy_info(name, (Question){room, value, size});
    Question question = {room, value, size};
    if (test_cl.shares_memory && name == CL_DEVICE_EXTENSIONS)
        return TEXT("cl_khr_device_uuid cl_khr_external_memory_opaque_fd");
    if (test_cl.shares_memory && name == CL_DEVICE_UUID_KHR)
        return answer(question, (cl_uchar[CL_UUID_SIZE_KHR]){0}, CL_UUID_SIZE_KHR);
    cl_int status = test_cl.nvidia.units    ? nvidia_info(device, name, question)
                    : test_cl.identity.name ? disguised_info(device, name, question)
                    : test_cl.small.group
                        ? small_device_info(device, name, (Question){room, value, size})
                        : REAL(clGetDeviceInfo)(device, name, room, value, size);
    if (status != CL_SUCCESS || !value)
        return status;
    if (test_cl.cpu_driver && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_CPU;
    if (test_cl.discrete_gpu && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (test_cl.discrete_gpu && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = CL_FALSE;
    if (test_cl.other_driver && name == CL_DRIVER_VERSION)
        *(char *)value = '~';
    return status;
}

size_t shim_kernel_group(size_t real) {
    size_t limit = test_cl.small.kernel_group ? test_cl.small.kernel_group : test_cl.small.group;
    return limit && limit < real ? limit : real;
}

static cl_int refuse(cl_int status) {
    test_cl.refusals++;
    return status;
}

cl_int shim_check_buffer(size_t size) {
    if (!test_cl.small.group)
        return CL_SUCCESS;
    if (size > TEST_CL_SMALL_ALLOCATION)
        return refuse(CL_INVALID_BUFFER_SIZE);
    /* OpenCL has no way to ask what is left, so running out is nobody's mistake. */
    return test_cl.buffer_bytes + (long)size > TEST_CL_SMALL_MEMORY
               ? CL_MEM_OBJECT_ALLOCATION_FAILURE
               : CL_SUCCESS;
}

/* Without the option, the real driver might take a later language. */
cl_int shim_check_build(const char *options) {
    return !test_cl.small.group || (options && strstr(options, "-cl-std=CL1."))
               ? CL_SUCCESS
               : refuse(CL_INVALID_BUILD_OPTIONS);
}

cl_int shim_check_launch(cl_kernel kernel, cl_uint n_dimensions, const size_t *global,
                         const size_t *local) {
    if (!test_cl.small.group)
        return CL_SUCCESS;
    size_t group = 1;
    for (cl_uint d = 0; d < n_dimensions; d++) {
        if (global[d] == 0 || global[d] > UINT32_MAX)
            return refuse(CL_INVALID_GLOBAL_WORK_SIZE);
        if (local && (local[d] == 0 || global[d] % local[d]))
            return refuse(CL_INVALID_WORK_GROUP_SIZE);
        group *= local ? local[d] : 1;
    }
    if (group > shim_kernel_group(SIZE_MAX))
        return refuse(CL_INVALID_WORK_GROUP_SIZE);
    cl_ulong memory = 0;
    cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE,
                                                   sizeof memory, &memory, NULL);
    return memory > LOCAL_MEMORY ? refuse(CL_OUT_OF_RESOURCES) : status;
}
