#include "src/backend/opencl/profile.h"

#include "src/backend/opencl/driver/program.h"
#include "src/backend/opencl/driver/step.h"

/* Some 20 us on a fast GPU: longer than the host takes to queue a step. */
#define DELAY_ROUNDS_PER_STEP 10000

static DnnStepTime time_of(const DnnClStep *step, int n_slots, cl_event event) {
    cl_ulong start = 0;
    cl_ulong end = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    DnnStepTime time = {.node = step->node,
                        .multiply_adds = step->multiply_adds * n_slots,
                        .milliseconds = (double)(end - start) * 1e-6};
    g_strlcpy(time.kernel, step->label, sizeof time.kernel);
    return time;
}

static cl_int hold_queue(DnnClRequest *request, cl_command_queue queue, cl_mem result) {
    cl_program program =
        dnn_cl_program_get(request->network->backend->context, "driver/delay.cl", "", NULL);
    cl_kernel kernel = program ? dnn_cl_kernel_new(program, "delay", NULL) : NULL;
    if (!kernel)
        return CL_BUILD_PROGRAM_FAILURE;
    cl_int rounds = DELAY_ROUNDS_PER_STEP * (cl_int)request->network->steps->len;
    cl_int status = clSetKernelArg(kernel, 0, sizeof(cl_mem), &result);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(kernel, 1, sizeof rounds, &rounds);
    if (status == CL_SUCCESS)
        status = clEnqueueTask(queue, kernel, 0, NULL, NULL);
    clReleaseKernel(kernel);
    return status;
}

/* On a queue of its own, since profiling slows a queue down. */
gboolean dnn_cl_profile(DnnRequest *base, GArray *times, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    if (!dnn_cl_request_wait(base, error))
        return FALSE;
    cl_command_queue queue =
        dnn_cl_queue_new(request->network->backend->context, CL_QUEUE_PROFILING_ENABLE, error);
    if (!queue)
        return FALSE;
    const GPtrArray *steps = request->network->steps;
    guint count = steps->len;
    g_autofree cl_event *events = g_new0(cl_event, count);
    cl_mem result =
        dnn_cl_buffer_new(request->network->backend->context, sizeof(float), NULL, NULL);
    cl_int status = result ? hold_queue(request, queue, result) : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    for (guint i = 0; i < count && status == CL_SUCCESS; i++)
        status = dnn_cl_step_launch(steps->pdata[i], request->kernels[i], queue, base->count,
                                    &events[i]);
    cl_int finished = clFinish(queue);
    for (guint i = 0; i < count && events[i]; i++) {
        DnnStepTime time = time_of(steps->pdata[i], base->count, events[i]);
        g_array_append_val(times, time);
        clReleaseEvent(events[i]);
    }
    g_clear_pointer(&result, clReleaseMemObject);
    clReleaseCommandQueue(queue);
    return dnn_cl_check(status != CL_SUCCESS ? status : finished, "profiling", error);
}
