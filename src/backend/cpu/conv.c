#include "src/backend/cpu/conv.h"

#include <string.h>

#include "kernels/cpu/pack.h"
#include "kernels/cpu/winograd.h"
#include "src/backend/cpu/memory.h"

DnnCpuConv dnn_cpu_conv_describe(const DnnCpuTarget *target, const DnnNode *node) {
    const int *weights = node->inputs[DNN_CONV_WEIGHTS]->shape.dims;
    const int *output = node->output->shape.dims;
    const int groups = node->params.conv.groups;
    const gboolean depthwise = groups > 1 && groups == weights[0] && weights[3] == 1;
    DnnCpuConv conv = {
        .node = node,
        .algorithm = depthwise ? DNN_CPU_DEPTHWISE : DNN_CPU_DIRECT,
        .groups = depthwise ? 1 : groups,
        .inputs = weights[3],
        .outputs = depthwise ? weights[0] : weights[0] / groups,
        .taps = weights[1] * weights[2],
        .panel = target->level->lanes,
        .images = output[0],
        .height = output[1],
        .width = output[2],
    };
    return conv;
}

static void copy_channels(const DnnCpuConv *conv, DnnConvInput slot, int group, float *to) {
    const DnnTensor *tensor = conv->node->inputs[slot];
    if (tensor)
        memcpy(to, tensor->data + (size_t)group * conv->outputs, conv->outputs * sizeof *to);
}

static void pack_group(const DnnCpuConv *conv, int lanes, int group) {
    const int *size = conv->node->params.conv.window.size;
    const DnnPacking packing = {conv->outputs, size[0] * size[1], conv->inputs, conv->panel, lanes};
    const float *weights = conv->node->inputs[DNN_CONV_WEIGHTS]->data +
                           (size_t)group * packing.outputs * packing.taps * packing.inputs;
    float *to = conv->packed + group * conv->group_floats;
    copy_channels(conv, DNN_CONV_BIAS, group, to);
    copy_channels(conv, DNN_CONV_SLOPES, group, to + conv->padded_outputs);
    to += 2 * conv->padded_outputs;
    if (conv->algorithm == DNN_CPU_WINOGRAD)
        dnn_pack_winograd(&packing, size[0], conv->points, weights, to);
    else
        dnn_pack_direct(&packing, weights, to);
}

gboolean dnn_cpu_conv_pack(DnnCpuConv *conv, const DnnCpuLevel *level, GError **error) {
    conv->padded_outputs = dnn_round_up(conv->outputs, level->lanes);
    conv->group_floats = conv->padded_outputs * (2 + (size_t)conv->taps * conv->inputs);
    size_t bytes =
        (conv->groups * conv->group_floats + MAX(conv->inputs, conv->panel)) * sizeof(float);
    conv->packed = dnn_cpu_allocate(bytes, conv->node->name, error);
    if (!conv->packed)
        return FALSE;
    memset(conv->packed, 0, bytes);
    for (int group = 0; group < conv->groups; group++)
        pack_group(conv, level->lanes, group);
    return TRUE;
}

char *dnn_cpu_conv_name(const DnnCpuConv *conv) {
    const DnnWindow *window = &conv->node->params.conv.window;
    const int size = window->size[0];
    if (conv->algorithm == DNN_CPU_WINOGRAD)
        return g_strdup_printf("winograd(%d,%d)", dnn_winograd_outputs(conv->points, size), size);
    if (conv->algorithm == DNN_CPU_DIRECT)
        return g_strdup(dnn_window_is_pointwise(window) ? "pointwise" : "direct");
    if (dnn_depthwise_is_tiled(window))
        return g_strdup_printf("depthwise%dx%ds%d", size, size, window->stride[0]);
    return g_strdup("depthwise");
}

/* Up to `count` channels from `first`; an image of no channels, and no pitch, if there are none. */
static DnnImage some_channels(DnnImage image, int first, int count) {
    if (first >= image.channels)
        return (DnnImage){0};
    image.data += first;
    image.channels = MIN(count, image.channels - first);
    return image;
}

DnnLayer dnn_cpu_conv_layer(const DnnCpuConv *conv, const DnnView *views, int image, int group) {
    const DnnNode *node = conv->node;
    const DnnTensor *residual = node->inputs[DNN_CONV_RESIDUAL];
    const float *packed = conv->packed + group * conv->group_floats;
    DnnLayer layer = {
        .input = dnn_cpu_image(&views[node->inputs[DNN_CONV_INPUT]->index], image),
        .output = dnn_cpu_image(&views[node->output->index], image),
        .residual = residual ? dnn_cpu_image(&views[residual->index], image) : (DnnImage){0},
        .conv = node->params.conv,
        .panel = conv->panel,
        .bias = packed,
        .slopes = packed + conv->padded_outputs,
        .weights = packed + 2 * conv->padded_outputs,
        .zeros = conv->packed + conv->groups * conv->group_floats,
    };
    if (conv->groups > 1) {
        layer.input = some_channels(layer.input, group * conv->inputs, conv->inputs);
        layer.output = some_channels(layer.output, group * conv->outputs, conv->outputs);
        layer.residual = some_channels(layer.residual, group * conv->outputs, conv->outputs);
    }
    return layer;
}
