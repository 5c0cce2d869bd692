#include "src/backend/opencl/request.h"

#include "src/backend/opencl/driver/program.h"
#include "src/backend/opencl/driver/step.h"
#include "src/backend/opencl/merged/launches.h"
#include "src/backend/opencl/ops/select.h"
#include "src/base/shape.h"

/* Mali drivers start nothing until a flush, so one now and then lets the device work while the
 * rest is being queued. */
#define STEPS_PER_FLUSH 24

static const DnnClStep *step_at(const DnnClRequest *request, guint index) {
    return g_ptr_array_index(request->network->steps, index);
}

static gboolean allocate_arena(DnnClRequest *request, int n_slots, GError **error) {
    const DnnPlan *plan = request->network->plan;
    for (int b = 0; b < plan->n_blocks; b++) {
        size_t size = MAX(plan->blocks[b], 1) * n_slots;
        /* Kernels take byte offsets as 32 bits. */
        if (size > G_MAXUINT32)
            return dnn_fail(error, DNN_ERROR_LIMIT,
                            "a batch of %d needs %zu bytes in one buffer; the limit is 4 GiB",
                            n_slots, size);
        request->blocks[b] = dnn_cl_backend_allocate(request->network->backend, size, NULL, error);
        if (!request->blocks[b])
            return FALSE;
    }
    return TRUE;
}

static gboolean make_kernels(DnnClRequest *request, GError **error) {
    const DnnClNetwork *network = request->network;
    for (guint i = 0; i < network->steps->len; i++) {
        const DnnClStep *step = step_at(request, i);
        if (!step->merged && !(request->kernels[i] = dnn_cl_step_bind(step, request, error)))
            return FALSE;
    }
    cl_program select = network->select->program;
    return dnn_cl_merged_bind(request, error) &&
           (request->sample = dnn_cl_kernel_new(network->sample->program, "sample", error)) &&
           (request->select_some = dnn_cl_kernel_new(select, "select_some", error)) &&
           (request->select_best = dnn_cl_kernel_new(select, "select_best", error)) &&
           (request->select_all = dnn_cl_kernel_new(select, "select_all", error));
}

DnnRequest *dnn_cl_request_new(DnnNetwork *base, int n_slots, GError **error) {
    DnnClNetwork *network = (DnnClNetwork *)base;
    DnnClRequest *request = g_new0(DnnClRequest, 1);
    request->base.n_slots = n_slots;
    request->network = network;
    request->blocks = g_new0(cl_mem, network->plan->n_blocks);
    request->kernels = g_new0(cl_kernel, network->steps->len);
    request->readouts = g_array_new(FALSE, TRUE, sizeof(DnnClReadout));
    request->queue = dnn_cl_queue_new(network->backend->context, 0, error);
    if (request->queue && allocate_arena(request, n_slots, error) && make_kernels(request, error))
        return &request->base;
    dnn_cl_request_free(&request->base);
    return NULL;
}

void dnn_cl_request_free(DnnRequest *base) {
    DnnClRequest *request = (DnnClRequest *)base;
    const DnnClNetwork *network = request->network;
    if (request->queue)
        dnn_cl_request_wait(base, NULL);
    for (guint i = 0; i < request->readouts->len; i++)
        dnn_cl_readout_clear(request, &g_array_index(request->readouts, DnnClReadout, i));
    for (guint i = 0; i < network->steps->len; i++)
        g_clear_pointer(&request->kernels[i], clReleaseKernel);
    dnn_cl_merged_unbind(request);
    for (int b = 0; b < network->plan->n_blocks; b++)
        dnn_cl_backend_free_buffer(network->backend, request->blocks[b]);
    g_clear_pointer(&request->sample, clReleaseKernel);
    g_clear_pointer(&request->select_some, clReleaseKernel);
    g_clear_pointer(&request->select_best, clReleaseKernel);
    g_clear_pointer(&request->select_all, clReleaseKernel);
    if (request->queue) {
        dnn_cl_request_wait(base, NULL);
        clReleaseCommandQueue(request->queue);
    }
    g_array_unref(request->readouts);
    g_free(request->kernels);
    g_free(request->blocks);
    g_free(request);
}

gboolean dnn_cl_write(DnnRequest *base, int slot, int input, const float *values, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    const DnnPort *port = dnn_graph_input(base->network->lowered, input);
    DnnClTensor tensor = dnn_cl_tensor_in_arena(request->network, port->tensor);
    size_t count = dnn_shape_count(&port->shape);
    g_autofree cl_half *fp16 =
        tensor.element_size == sizeof(cl_half) ? g_new(cl_half, count) : NULL;
    if (fp16)
        dnn_cl_to_fp16(values, fp16, count);
    base->network->backend->uploaded += count * tensor.element_size;
    /* A blocking write may return before the device has the data, which a benchmark would then
     * count as the network's time. */
    return dnn_cl_check(clEnqueueWriteBuffer(request->queue, request->blocks[tensor.place.block],
                                             CL_TRUE, dnn_cl_tensor_offset(&tensor, request, slot),
                                             count * tensor.element_size,
                                             fp16 ? (const void *)fp16 : values, 0, NULL, NULL),
                        "writing an input", error) &&
           dnn_cl_request_wait(base, error);
}

cl_int dnn_cl_launch_alone(DnnClRequest *request, guint index, int n_slots, cl_command_queue queue,
                           cl_event *done) {
    const DnnClStep *step = step_at(request, index);
    return step->merged ? dnn_cl_merged_launch_step(request, step, n_slots, queue, done)
                        : dnn_cl_step_launch(step, request->kernels[index], queue, n_slots, done);
}

gboolean dnn_cl_run(DnnRequest *base, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    const DnnClContext *context = request->network->backend->context;
    bool flushes = context->device.unified_memory, shares = !context->waits_fail;
    cl_int status = CL_SUCCESS;
    dnn_cl_merged_start_run(request);
    for (guint i = 0; i < request->network->steps->len && status == CL_SUCCESS; i++) {
        const DnnClMerged *merged = shares ? step_at(request, i)->merged : NULL;
        if (!merged)
            status = dnn_cl_launch_alone(request, i, base->count, request->queue, NULL);
        else if (merged->first == i)
            status = dnn_cl_merged_launch(request, merged, base->count);
        if (status == CL_SUCCESS && flushes && (i + 1) % STEPS_PER_FLUSH == 0)
            status = clFlush(request->queue);
    }
    return dnn_cl_check(status, "launching a kernel", error);
}

gboolean dnn_cl_read(DnnRequest *base, int slot, int output, float *values, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    const DnnPort *port = dnn_graph_output(base->network->lowered, output);
    DnnClTensor tensor = dnn_cl_tensor_in_arena(request->network, port->tensor);
    size_t size = dnn_shape_count(&port->shape) * sizeof(float);
    base->network->backend->downloaded += size;
    /* Wait first, asleep: a blocking read would spin. */
    return dnn_cl_request_wait_for_results(request, error) &&
           dnn_cl_check(clEnqueueReadBuffer(request->queue, request->blocks[tensor.place.block],
                                            CL_TRUE, dnn_cl_tensor_offset(&tensor, request, slot),
                                            size, values, 0, NULL, NULL),
                        "reading an output", error);
}

static gboolean copy_state(DnnClRequest *request, int slot, const DnnPort *port,
                           const DnnState *state, bool saves, GError **error) {
    DnnClTensor tensor = dnn_cl_tensor_in_arena(request->network, port->tensor);
    cl_mem buffers[] = {state->buffer, request->blocks[tensor.place.block]};
    size_t offsets[] = {0, dnn_cl_tensor_offset(&tensor, request, slot)};
    return dnn_cl_check(clEnqueueCopyBuffer(request->queue, buffers[saves], buffers[!saves],
                                            offsets[saves], offsets[!saves],
                                            state->count * sizeof(float), 0, NULL, NULL),
                        "copying a state", error);
}

gboolean dnn_cl_save(DnnRequest *base, int slot, int output, DnnState *state, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    if (!state->buffer)
        state->buffer = dnn_cl_backend_allocate(request->network->backend,
                                                state->count * sizeof(float), NULL, error);
    return state->buffer &&
           copy_state(request, slot, dnn_graph_output(base->network->lowered, output), state, true,
                      error);
}

gboolean dnn_cl_restore(DnnRequest *base, int slot, int input, const DnnState *state,
                        GError **error) {
    return copy_state((DnnClRequest *)base, slot, dnn_graph_input(base->network->lowered, input),
                      state, false, error);
}

void dnn_cl_free_state(DnnState *state) {
    dnn_cl_backend_free_buffer((DnnClBackend *)state->backend, state->buffer);
}
