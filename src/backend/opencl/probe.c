/* Finds out by trial what a driver can do beyond what it lists. */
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

/* Other vendors' compilers are not shown PTX at all, since some crash on it. */
bool dnn_cl_probe_tensor_cores(DnnClContext *context) {
    if (!context->device.nvidia || g_getenv("DNNINFER_PORTABLE"))
        return false;
    cl_program program = dnn_cl_program_get(context, "probe.cl", "", NULL);
    cl_kernel kernel = program ? dnn_cl_kernel_new(program, "tensor_cores", NULL) : NULL;
    cl_mem buffer = kernel ? dnn_cl_buffer_new(context, WARP * sizeof(float), NULL, NULL) : NULL;
    bool works = buffer && gives_expected_sums(context, kernel, buffer);
    g_clear_pointer(&buffer, clReleaseMemObject);
    g_clear_pointer(&kernel, clReleaseKernel);
    return works;
}
