#include "tests/support/clshim.h"

#include "config.h"

TestClShim test_cl;

#if DNN_HAVE_OPENCL
#pragma GCC visibility push(default)
#include <CL/cl_ext.h>
#pragma GCC visibility pop
#include <dlfcn.h>
#include <stdbool.h>
#include <unistd.h>

/* The loader's function of that name. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic address;                                                              \
        if (!address)                                                                              \
            address = dlsym(RTLD_NEXT, #name);                                                     \
        (__typeof__(&(name)))address;                                                              \
    })

#define WAIT_PARAMETERS cl_uint n_waits, const cl_event *waits, cl_event *event
#define WAITS n_waits, waits, event

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    return test_cl.no_platform ? CL_PLATFORM_NOT_FOUND_KHR
                               : REAL(clGetPlatformIDs)(room, platforms, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size) {
    cl_int status = REAL(clGetDeviceInfo)(device, name, room, value, size);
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

static void *counted(void *object) {
    test_cl.references += object != NULL;
    return object;
}

#define COUNT_REFERENCES(Kind, type)                                                               \
    cl_int clRetain##Kind(type object) {                                                           \
        test_cl.references++;                                                                      \
        return REAL(clRetain##Kind)(object);                                                       \
    }                                                                                              \
    cl_int clRelease##Kind(type object) {                                                          \
        test_cl.references--;                                                                      \
        return REAL(clRelease##Kind)(object);                                                      \
    }

COUNT_REFERENCES(Context, cl_context)
COUNT_REFERENCES(CommandQueue, cl_command_queue)
COUNT_REFERENCES(MemObject, cl_mem)
COUNT_REFERENCES(Program, cl_program)
COUNT_REFERENCES(Kernel, cl_kernel)
COUNT_REFERENCES(Event, cl_event)

cl_context clCreateContext(const cl_context_properties *properties, cl_uint n_devices,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status) {
    test_cl.contexts++;
    return counted(REAL(clCreateContext)(properties, n_devices, devices, notify, data, status));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status) {
    return counted(REAL(clCreateCommandQueue)(context, device, properties, status));
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status) {
    return counted(REAL(clCreateBuffer)(context, flags, size, host, status));
}

cl_event clCreateUserEvent(cl_context context, cl_int *status) {
    return counted(REAL(clCreateUserEvent)(context, status));
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
    return counted(REAL(clCreateKernel)(program, name, status));
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *status) {
    test_cl.source_builds++;
    return counted(REAL(clCreateProgramWithSource)(context, count, texts, lengths, status));
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint n_devices,
                                     const cl_device_id *devices, const size_t *sizes,
                                     const unsigned char **binaries, cl_int *statuses,
                                     cl_int *status) {
    return counted(REAL(clCreateProgramWithBinary)(context, n_devices, devices, sizes, binaries,
                                                   statuses, status));
}

cl_int clBuildProgram(cl_program program, cl_uint n_devices, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data) {
    return test_cl.builds_fail
               ? CL_BUILD_PROGRAM_FAILURE
               : REAL(clBuildProgram)(program, n_devices, devices, options, notify, data);
}

/* A lost device touches no memory any more, so the real one has to finish what it was given. */
static bool is_lost(cl_command_queue queue) {
    long limit = test_cl.lost_at_launch;
    bool lost = limit && test_cl.launches >= limit;
    if (lost)
        REAL(clFinish)(queue);
    return lost;
}

static cl_int queued(cl_int status, const cl_event *event) {
    test_cl.references += status == CL_SUCCESS && event;
    return status;
}

#define ENQUEUE(name, ...)                                                                         \
    (is_lost(queue) ? CL_OUT_OF_RESOURCES : queued(REAL(name)(queue, __VA_ARGS__), event))

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint n_dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              WAIT_PARAMETERS) {
    test_cl.launches++;
    while (test_cl.launches_wait)
        usleep(1000);
    if (test_cl.launch_delay)
        usleep(test_cl.launch_delay);
    if (test_cl.launches_idle)
        return ENQUEUE(clEnqueueMarkerWithWaitList, WAITS);
    return ENQUEUE(clEnqueueNDRangeKernel, kernel, n_dimensions, offset, global, local, WAITS);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void *host, WAIT_PARAMETERS) {
    test_cl.bytes_read += (long)size;
    return ENQUEUE(clEnqueueReadBuffer, buffer, blocks, offset, size, host, WAITS);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row, size_t slice, size_t host_row,
                               size_t host_slice, void *host, WAIT_PARAMETERS) {
    test_cl.bytes_read += (long)(region[0] * region[1] * region[2]);
    return ENQUEUE(clEnqueueReadBufferRect, buffer, blocks, origin, host_origin, region, row, slice,
                   host_row, host_slice, host, WAITS);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void *host, WAIT_PARAMETERS) {
    test_cl.bytes_written += (long)size;
    return ENQUEUE(clEnqueueWriteBuffer, buffer, blocks, offset, size, host, WAITS);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, WAIT_PARAMETERS) {
    return ENQUEUE(clEnqueueCopyBuffer, from, to, from_offset, to_offset, size, WAITS);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, WAIT_PARAMETERS) {
    return ENQUEUE(clEnqueueFillBuffer, buffer, pattern, pattern_size, offset, size, WAITS);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAIT_PARAMETERS) {
    return ENQUEUE(clEnqueueMarkerWithWaitList, WAITS);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, WAIT_PARAMETERS) {
    return ENQUEUE(clEnqueueBarrierWithWaitList, WAITS);
}

/* Mapping a buffer that was allocated on the host is how pinned memory is made: nothing moves. */
void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, WAIT_PARAMETERS, cl_int *status) {
    cl_mem_flags kind = 0;
    cl_int result = CL_OUT_OF_RESOURCES;
    void *host = NULL;
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof kind, &kind, NULL);
    if (flags & CL_MAP_READ && !(kind & CL_MEM_ALLOC_HOST_PTR))
        test_cl.bytes_read += (long)size;
    if (!is_lost(queue))
        host = REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, size, WAITS, &result);
    queued(result, event);
    if (status)
        *status = result;
    return host;
}

cl_int clFlush(cl_command_queue queue) {
    return is_lost(queue) ? CL_OUT_OF_RESOURCES : REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue) {
    test_cl.spinning_waits++;
    return is_lost(queue) ? CL_OUT_OF_RESOURCES : REAL(clFinish)(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    test_cl.spinning_waits++;
    return REAL(clWaitForEvents)(count, events);
}
#endif
