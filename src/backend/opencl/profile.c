#include "src/backend/opencl/profile.h"

#include "src/backend/opencl/driver/program.h"
#include "src/backend/opencl/merged/launches.h"
#include "src/backend/opencl/request.h"

/* Some 20 us on a fast GPU: longer than the host takes to queue a step. */
#define DELAY_ROUNDS_PER_STEP 10000

static double milliseconds_of(cl_event event) {
    cl_ulong start = 0;
    cl_ulong end = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    return (double)(end - start) * 1e-6;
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

/* A step that has a launch of its own gets an event. */
static cl_int launch_steps(DnnClRequest *request, cl_command_queue queue, cl_event *events) {
    const GPtrArray *steps = request->network->steps;
    bool shares = !request->network->backend->context->waits_fail;
    cl_int status = CL_SUCCESS;
    for (guint i = 0; i < steps->len && status == CL_SUCCESS; i++) {
        const DnnClMerged *merged = shares ? ((const DnnClStep *)steps->pdata[i])->merged : NULL;
        if (!merged)
            status = dnn_cl_launch_alone(request, i, request->base.count, queue, &events[i]);
        else if (merged->first == i)
            status = dnn_cl_merged_launch_timed(request, merged, request->base.count, queue);
    }
    return status;
}

static cl_int add_times(DnnClRequest *request, const cl_event *events, GArray *times) {
    const GPtrArray *steps = request->network->steps;
    g_autofree double *milliseconds = g_new0(double, steps->len + 1);
    cl_int status = CL_SUCCESS;
    for (guint i = 0; i < steps->len && status == CL_SUCCESS; i++) {
        const DnnClStep *step = steps->pdata[i];
        if (events[i])
            milliseconds[i] = milliseconds_of(events[i]);
        else if (step->merged->first == i)
            status = dnn_cl_merged_read_times(request, step->merged, milliseconds + i);
        DnnStepTime time = {.node = step->node,
                            .multiply_adds = step->multiply_adds * request->base.count,
                            .milliseconds = milliseconds[i],
                            .shares_launch = !events[i] && step->merged->first < i};
        g_strlcpy(time.kernel, step->label, sizeof time.kernel);
        g_array_append_val(times, time);
    }
    return status;
}

/* On a queue of its own, since profiling slows a queue down. */
gboolean dnn_cl_profile(DnnRequest *base, GArray *times, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    DnnClContext *context = request->network->backend->context;
    if (!dnn_cl_request_wait(base, error))
        return FALSE;
    cl_command_queue queue = dnn_cl_queue_new(context, CL_QUEUE_PROFILING_ENABLE, error);
    if (!queue)
        return FALSE;
    guint count = request->network->steps->len;
    g_autofree cl_event *events = g_new0(cl_event, count + 1);
    cl_mem result = dnn_cl_buffer_new(context, sizeof(float), NULL, NULL);
    cl_int status = result ? hold_queue(request, queue, result) : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (status == CL_SUCCESS)
        status = launch_steps(request, queue, events);
    cl_int finished = clFinish(queue);
    if (status == CL_SUCCESS)
        status = finished == CL_SUCCESS ? add_times(request, events, times) : finished;
    for (guint i = 0; i < count; i++)
        g_clear_pointer(&events[i], clReleaseEvent);
    g_clear_pointer(&result, clReleaseMemObject);
    clReleaseCommandQueue(queue);
    return dnn_cl_check(status, "profiling", error);
}
