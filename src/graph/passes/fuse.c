/* Moves elementwise nodes into the node that computes their input. That node takes over their
 * output, which leaves them dead. */
#include "src/graph/edit.h"

#include <math.h>

#include "kernels/cpu/reference/operators.h"
#include "src/base/shape.h"

typedef struct {
    DnnGraph *graph;
    int *readers;
    int n_counted; /* tensors from this index on were made by this pass, with one reader each */
    GError *error;
} Fuser;

static bool has_one_reader(const Fuser *fuser, const DnnTensor *tensor) {
    return tensor->index >= fuser->n_counted || fuser->readers[tensor->index] == 1;
}

static void take_over(DnnNode *producer, const DnnNode *node) {
    producer->output = node->output;
    producer->output->producer = producer;
}

/* Turns `first` into `first` followed by `second`, if one function can be both. */
static bool chain(DnnUnary *first, const DnnUnary *second) {
    if (second->kind == DNN_UNARY_NONE)
        return true;
    if (first->kind == DNN_UNARY_NONE && second->kind <= DNN_UNARY_LAST_FUSABLE) {
        *first = *second;
        return true;
    }
    if (first->kind != DNN_UNARY_CLAMP || second->kind != DNN_UNARY_CLAMP)
        return false;
    first->a = dnn_reference_activate(second, first->a);
    first->b = dnn_reference_activate(second, first->b);
    return true;
}

static DnnUnary *last_function(DnnNode *node) {
    if (node->op == DNN_OP_CONV)
        return node->params.conv.residual_last ? NULL : &node->params.conv.activation;
    if (node->op == DNN_OP_BINARY)
        return &node->params.binary.activation;
    return node->op == DNN_OP_UNARY ? &node->params.unary : NULL;
}

/* A function may as well come before a reshape. */
static void fuse_unary(const Fuser *fuser, const DnnNode *node) {
    DnnNode *producer = node->inputs[0]->producer, *source = producer;
    if (source && source->op == DNN_OP_RESHAPE && has_one_reader(fuser, source->inputs[0]))
        source = source->inputs[0]->producer;
    DnnUnary *function = source ? last_function(source) : NULL;
    if (function && has_one_reader(fuser, node->inputs[0]) && chain(function, &node->params.unary))
        take_over(producer, node);
}

static bool is_per_channel(const DnnTensor *tensor) {
    return tensor->data &&
           dnn_shape_count(&tensor->shape) == (size_t)dnn_shape_channels(&tensor->shape);
}

static float channel_value(const DnnTensor *tensor, int channel) {
    return tensor->data[dnn_shape_channels(&tensor->shape) > 1 ? channel : 0];
}

/* The values of a constant input, copied first if another node shares them. */
static float *writable(Fuser *fuser, DnnNode *conv, DnnConvInput slot) {
    DnnTensor *tensor = conv->inputs[slot];
    if (!dnn_graph_spend(fuser->graph, dnn_shape_count(&tensor->shape), &fuser->error))
        return NULL;
    if (!has_one_reader(fuser, tensor))
        tensor = dnn_graph_add_constant(fuser->graph, &tensor->shape, tensor->data, &fuser->error);
    if (!tensor)
        return NULL;
    conv->inputs[slot] = tensor;
    return tensor->data;
}

static bool fuse_offset(Fuser *fuser, DnnNode *conv, const DnnTensor *offset, float sign) {
    float *bias = writable(fuser, conv, DNN_CONV_BIAS);
    for (int c = 0; bias && c < conv->output->shape.dims[3]; c++)
        bias[c] += sign * channel_value(offset, c);
    return bias != NULL;
}

static bool fuse_scale(Fuser *fuser, DnnNode *conv, const DnnTensor *scale, bool divides) {
    int channels = conv->output->shape.dims[3];
    for (int c = 0; c < channels; c++)
        if (!isfinite(divides ? 1 / channel_value(scale, c) : channel_value(scale, c)))
            return false;
    float *bias = writable(fuser, conv, DNN_CONV_BIAS);
    float *weights = bias ? writable(fuser, conv, DNN_CONV_WEIGHTS) : NULL;
    size_t filter_size = dnn_shape_count(&conv->inputs[DNN_CONV_WEIGHTS]->shape) / channels;
    for (int c = 0; weights && c < channels; c++) {
        float factor = divides ? 1 / channel_value(scale, c) : channel_value(scale, c);
        bias[c] *= factor;
        for (size_t i = 0; i < filter_size; i++)
            weights[c * filter_size + i] *= factor;
    }
    return weights != NULL;
}

static bool fuse_slopes(Fuser *fuser, DnnNode *conv, const DnnTensor *values) {
    DnnShape shape = {1, {conv->output->shape.dims[3]}};
    DnnTensor *slopes = dnn_graph_add_constant(fuser->graph, &shape, NULL, &fuser->error);
    if (!slopes)
        return false;
    for (int c = 0; c < shape.dims[0]; c++)
        slopes->data[c] = channel_value(values, c);
    conv->inputs[DNN_CONV_SLOPES] = slopes;
    conv->params.conv.activation = (DnnUnary){.kind = DNN_UNARY_PRELU};
    return true;
}

/* `side` is the convolution's slot in the binary node. */
static bool fuse_constant(Fuser *fuser, DnnNode *conv, const DnnNode *node, int side) {
    const DnnBinary *binary = &node->params.binary;
    const DnnTensor *constant = node->inputs[1 - side];
    DnnBinaryKind kind = binary->kind;
    if (conv->params.conv.activation.kind != DNN_UNARY_NONE || conv->params.conv.residual_last ||
        (side == 1 && kind != DNN_BINARY_ADD && kind != DNN_BINARY_MUL))
        return false;
    if (kind == DNN_BINARY_PRELU)
        return binary->activation.kind == DNN_UNARY_NONE && fuse_slopes(fuser, conv, constant);

    bool fused = false;
    if (kind == DNN_BINARY_ADD || kind == DNN_BINARY_SUB)
        fused = fuse_offset(fuser, conv, constant, kind == DNN_BINARY_ADD ? 1 : -1);
    else if ((kind == DNN_BINARY_MUL || kind == DNN_BINARY_DIV) && !conv->inputs[DNN_CONV_RESIDUAL])
        fused = fuse_scale(fuser, conv, constant, kind == DNN_BINARY_DIV);
    if (fused)
        conv->params.conv.activation = binary->activation;
    return fused;
}

static DnnTensor *without_zero_channels(DnnTensor *tensor) {
    const DnnNode *node = dnn_producer(tensor, DNN_OP_PAD);
    if (!node || node->params.pad.mode != DNN_PAD_CONSTANT || node->params.pad.value != 0)
        return tensor;
    for (int axis = 0; axis < 4; axis++)
        if (node->params.pad.before[axis] || (axis < 3 && node->params.pad.after[axis]))
            return tensor;
    return node->inputs[0];
}

static bool fuse_residual(Fuser *fuser, DnnNode *conv, const DnnNode *node, int side) {
    const DnnBinary *binary = &node->params.binary;
    DnnConv *params = &conv->params.conv;
    DnnTensor *other = node->inputs[1 - side];
    bool is_activated = params->activation.kind != DNN_UNARY_NONE;
    if (binary->kind != DNN_BINARY_ADD || other->data || conv->inputs[DNN_CONV_RESIDUAL] ||
        !dnn_shape_equal(&other->shape, &conv->output->shape) ||
        (is_activated && binary->activation.kind != DNN_UNARY_NONE))
        return false;
    conv->inputs[DNN_CONV_RESIDUAL] = without_zero_channels(other);
    fuser->readers[conv->inputs[DNN_CONV_RESIDUAL]->index]++;
    params->residual_last = is_activated;
    if (!is_activated)
        params->activation = binary->activation;
    return true;
}

static void fuse_binary(Fuser *fuser, const DnnNode *node) {
    for (int side = 0; side < 2 && !fuser->error; side++) {
        DnnNode *conv = dnn_producer(node->inputs[side], DNN_OP_CONV);
        if (!conv || !has_one_reader(fuser, conv->output) ||
            !dnn_shape_equal(&conv->output->shape, &node->output->shape))
            continue;
        if (is_per_channel(node->inputs[1 - side]) ? fuse_constant(fuser, conv, node, side)
                                                   : fuse_residual(fuser, conv, node, side)) {
            take_over(conv, node);
            return;
        }
    }
}

gboolean dnn_graph_fuse(DnnGraph *graph, GError **error) {
    g_autofree int *readers = dnn_graph_count_readers(graph);
    Fuser fuser = {graph, readers, (int)graph->tensors->len, NULL};
    for (guint i = 0; i < graph->nodes->len && !fuser.error; i++) {
        const DnnNode *node = dnn_graph_node(graph, i);
        if (node->op == DNN_OP_UNARY)
            fuse_unary(&fuser, node);
        else if (node->op == DNN_OP_BINARY)
            fuse_binary(&fuser, node);
    }
    if (fuser.error)
        g_propagate_error(error, fuser.error);
    return !fuser.error;
}
