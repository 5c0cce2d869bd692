/* Finds out by trial what a driver can do beyond what it lists. */
#include <string.h>

#include "src/backend/opencl/objects.h"
#include "src/backend/opencl/program.h"

#define WARP 32
#define EXPECTED_SUM 32.0f

static bool gives_expected_sums(DnnClContext *context, cl_kernel kernel, cl_mem buffer) {
    float sums[WARP] = {0};
    size_t items = WARP;
    bool right = clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) == CL_SUCCESS &&
                 clEnqueueNDRangeKernel(context->queue, kernel, 1, NULL, &items, &items, 0, NULL,
                                        NULL) == CL_SUCCESS &&
                 clEnqueueReadBuffer(context->queue, buffer, CL_TRUE, 0, sizeof sums, sums, 0, NULL,
                                     NULL) == CL_SUCCESS;
    for (int i = 0; i < WARP; i++)
        right = right && sums[i] == EXPECTED_SUM;
    return right;
}

static bool probe(DnnClContext *context, const char *defines) {
    if (g_getenv("DNNINFER_PORTABLE"))
        return false;
    cl_program program = dnn_cl_program_get(context, "probe.cl", defines, NULL);
    cl_kernel kernel = program ? dnn_cl_kernel_new(program, "probe", NULL) : NULL;
    cl_mem buffer = kernel ? dnn_cl_buffer_new(context, WARP * sizeof(float), NULL, NULL) : NULL;
    bool works = buffer && gives_expected_sums(context, kernel, buffer);
    g_clear_pointer(&buffer, clReleaseMemObject);
    g_clear_pointer(&kernel, clReleaseKernel);
    return works;
}

/* Other vendors' compilers are not shown PTX at all. */
bool dnn_cl_probe_tensor_cores(DnnClContext *context) {
    return context->device.nvidia && probe(context, " -DTENSOR_CORES");
}

/* A driver that lists cl_khr_subgroups need not offer it in the 1.2 language. */
bool dnn_cl_probe_sub_groups(DnnClContext *context) {
    size_t size = 0;
    clGetDeviceInfo(context->device.id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    g_autofree char *extensions = g_malloc0(size + 1);
    clGetDeviceInfo(context->device.id, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    return (strstr(extensions, "cl_intel_subgroups") || strstr(extensions, "cl_khr_subgroups")) &&
           probe(context, " -DSUB_GROUPS");
}
