#include "src/backend/opencl/trace.h"

#include <string.h>

#include "kernels/opencl/sources.h"
#include "src/backend/opencl/driver/step.h"
#include "src/backend/opencl/merged/merged.h"
#include "src/backend/opencl/request.h"
#include "src/base/half.h"
#include "src/base/shape.h"

typedef struct {
    DnnClRequest *request;
    DnnTraceFunc report;
    gpointer data;
    bool *is_reported; /* by tensor index */
    bool is_stopped;   /* by `report` */
} Trace;

static float value_at(const DnnClTensor *tensor, const void *stored, size_t at) {
    if (tensor->element_size == sizeof(cl_char))
        return ((float)((const cl_char *)stored)[at] - tensor->zero_point) * tensor->scale;
    return tensor->element_size == sizeof(cl_half)
               ? dnn_half_to_float(((const cl_half *)stored)[at])
               : ((const float *)stored)[at];
}

static void unpack(const DnnClTensor *tensor, const void *stored, size_t rows, float *values) {
    for (size_t row = 0; row < rows; row++)
        for (size_t at = row * tensor->place.pitch, end = at + tensor->channels; at < end; at++)
            *values++ = value_at(tensor, stored, at);
}

static gboolean report_tensor(Trace *trace, const DnnTensor *source, const char *kernels,
                              GError **error) {
    if (trace->is_stopped || trace->is_reported[source->index])
        return TRUE;
    DnnClRequest *request = trace->request;
    DnnClTensor tensor = dnn_cl_tensor_in_arena(request->network, source);
    size_t count = dnn_shape_count(&source->shape);
    size_t rows = count / tensor.channels;
    size_t size = ((rows - 1) * tensor.place.pitch + tensor.channels) * tensor.element_size;
    g_autofree void *stored = g_try_malloc(size);
    g_autofree float *values = g_try_new(float, count);
    if (!stored || !values)
        return dnn_fail(error, DNN_ERROR_LIMIT, "no memory for %zu values", count);
    if (!dnn_cl_request_wait(&request->base, error) ||
        !dnn_cl_check(clEnqueueReadBuffer(request->queue, request->blocks[tensor.place.block],
                                          CL_TRUE, dnn_cl_tensor_offset(&tensor, request, 0), size,
                                          stored, 0, NULL, NULL),
                      "reading a tensor", error))
        return FALSE;
    unpack(&tensor, stored, rows, values);
    trace->is_reported[source->index] = true;
    trace->is_stopped = !trace->report(source, g_steal_pointer(&values), kernels, trace->data);
    return TRUE;
}

static gboolean trace_steps(Trace *trace, GError **error) {
    DnnClRequest *request = trace->request;
    const GPtrArray *steps = request->network->steps;
    g_autoptr(GString) kernels = g_string_new(NULL);
    for (guint i = 0; i < steps->len && !trace->is_stopped; i++) {
        const DnnClStep *step = steps->pdata[i];
        if (!dnn_cl_check(dnn_cl_launch_alone(request, i, 1, request->queue, NULL),
                          "launching a kernel", error))
            return FALSE;
        if (!strstr(kernels->str, step->label))
            g_string_append_printf(kernels, "%s%s", kernels->len ? " or " : "", step->label);
        if (i + 1 < steps->len && ((const DnnClStep *)steps->pdata[i + 1])->node == step->node)
            continue;
        if (!report_tensor(trace, step->node->output, kernels->str, error))
            return FALSE;
        g_string_truncate(kernels, 0);
    }
    return TRUE;
}

gboolean dnn_cl_trace(DnnRequest *base, DnnTraceFunc report, gpointer data, GError **error) {
    const DnnGraph *graph = base->network->lowered;
    g_autofree bool *is_reported = g_new0(bool, graph->tensors->len);
    Trace trace = {(DnnClRequest *)base, report, data, is_reported, false};
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < graph->inputs->len; i++)
        ok = report_tensor(&trace, dnn_graph_input(graph, i)->tensor, NULL, error);
    ok = ok && trace_steps(&trace, error);
    for (guint i = 0; ok && i < graph->outputs->len; i++)
        ok = report_tensor(&trace, dnn_graph_output(graph, i)->tensor, "that wrote over it", error);
    return ok;
}

void dnn_cl_identify(const DnnBackend *base, const DnnNetwork *network, GString *text) {
    g_string_append_printf(text, "%s\n%s\n", ((const DnnClBackend *)base)->context->identity,
                           dnn_cl_sources_digest);
    const GPtrArray *steps = network ? ((const DnnClNetwork *)network)->steps : NULL;
    for (guint i = 0; steps && i < steps->len; i++) {
        const DnnClStep *step = steps->pdata[i];
        g_autofree char *options = dnn_cl_step_options(step);
        g_string_append_printf(text, "%s%s %zu %zu %d\n", step->kernel, options, step->groups[0],
                               step->groups[1], step->merged ? (int)step->merged->index : -1);
    }
}
