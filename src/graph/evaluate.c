/* Runs the references on dense arrays: for folding constants, and as the truth for tests. */
#include "src/graph/ops.h"

#include <string.h>

#include "src/base/shape.h"
#include "src/graph/edit.h"

static DnnView dense_view(const DnnTensor *tensor, float *const *values) {
    if (!tensor)
        return (DnnView){0};
    float *data = tensor->data || !values ? tensor->data : values[tensor->index];
    return (DnnView){data, tensor->shape, dnn_shape_channels(&tensor->shape)};
}

void dnn_node_evaluate_dense(const DnnNode *node, float *const *values) {
    g_autofree DnnView *inputs = g_new(DnnView, node->n_inputs);
    for (int i = 0; i < node->n_inputs; i++)
        inputs[i] = dense_view(node->inputs[i], values);
    DnnView output = dense_view(node->output, values);
    dnn_node_evaluate(node, inputs, &output);
    const DnnByteFormat format = node->output->format;
    size_t n_rounded = dnn_tensor_is_bytes(node->output) ? dnn_shape_count(&output.shape) : 0;
    for (size_t i = 0; i < n_rounded; i++)
        output.data[i] = dnn_from_byte(dnn_to_byte(output.data[i], format), format);
}

static size_t bytes_of(const DnnTensor *tensor) {
    return dnn_shape_count(&tensor->shape) * sizeof(float);
}

void dnn_graph_evaluate(const DnnGraph *graph, const float *const *inputs, float *const *outputs) {
    g_autofree int *readers = dnn_graph_count_readers(graph);
    g_autofree float **values = g_new0(float *, graph->tensors->len);
    for (guint i = 0; i < graph->inputs->len; i++) {
        const DnnTensor *tensor = dnn_graph_input(graph, i)->tensor;
        values[tensor->index] = g_memdup2(inputs[i], bytes_of(tensor));
    }
    for (guint i = 0; i < graph->nodes->len; i++) {
        const DnnNode *node = dnn_graph_node(graph, i);
        values[node->output->index] = g_malloc(bytes_of(node->output));
        dnn_node_evaluate_dense(node, values);
        for (int slot = 0; slot < node->n_inputs; slot++)
            if (node->inputs[slot] && --readers[node->inputs[slot]->index] == 0)
                g_clear_pointer(&values[node->inputs[slot]->index], g_free);
    }
    for (guint i = 0; i < graph->outputs->len; i++) {
        const DnnTensor *tensor = dnn_graph_output(graph, i)->tensor;
        memcpy(outputs[i], dense_view(tensor, values).data, bytes_of(tensor));
    }
    for (guint i = 0; i < graph->tensors->len; i++)
        g_free(values[i]);
}
