#include "src/backend/cpu/conv.h"

#include <string.h>

#include "kernels/cpu/pack.h"
#include "kernels/cpu/winograd.h"
#include "kernels/word-weights.h"
#include "src/backend/cpu/memory.h"
#include "src/graph/ops.h"
#include "src/graph/weights.h"

/* What a group has for each output, before its weights. */
enum { BIAS, SLOPES, SCALES, STARTS, N_LISTS };

DnnCpuConv dnn_cpu_conv_describe(const DnnCpuTarget *target, const DnnNode *node) {
    const int *weights = node->inputs[DNN_CONV_WEIGHTS]->shape.dims;
    const int *output = node->output->shape.dims;
    const int groups = node->params.conv.groups;
    const gboolean depthwise = dnn_node_is_depthwise(node);
    DnnCpuConv conv = {
        .node = node,
        .arithmetic =
            dnn_tensor_is_bytes(node->inputs[DNN_CONV_INPUT]) ? DNN_CPU_BYTES : DNN_CPU_FLOATS,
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

/* The graph's, if the layer multiplies them; else NULL. */
static const DnnByteWeights *byte_weights_of(const DnnCpuConv *conv) {
    return conv->arithmetic == DNN_CPU_BYTES ? conv->node->inputs[DNN_CONV_WEIGHTS]->byte_weights
                                             : NULL;
}

int dnn_cpu_conv_words(const DnnCpuConv *conv) {
    return dnn_divide_up(conv->inputs, conv->arithmetic == DNN_CPU_BF16 ? 2
                                       : byte_weights_of(conv)          ? DNN_WORD_BYTES
                                                                        : 1);
}

bool dnn_cpu_conv_copies_input(const DnnCpuConv *conv) {
    return conv->arithmetic == DNN_CPU_BF16 ||
           (byte_weights_of(conv) && conv->inputs % DNN_WORD_BYTES);
}

static float *list_of(const DnnCpuConv *conv, int group, int list) {
    return conv->packed + group * conv->group_floats + list * conv->padded_outputs;
}

static void copy_channels(const DnnCpuConv *conv, DnnConvInput slot, int group, float *to) {
    const DnnTensor *tensor = conv->node->inputs[slot];
    if (tensor)
        memcpy(to, tensor->data + (size_t)group * conv->outputs, conv->outputs * sizeof *to);
}

static void pack_weights(const DnnCpuConv *conv, int lanes, int group) {
    const int *size = conv->node->params.conv.window.size;
    const DnnPacking packing = {conv->outputs, size[0] * size[1], conv->inputs, conv->panel, lanes};
    g_autofree float *copy = NULL;
    const float *weights =
        dnn_conv_filters(conv->node, (size_t)group * conv->outputs, conv->outputs, &copy);
    float *to = list_of(conv, group, N_LISTS);
    if (conv->algorithm == DNN_CPU_WINOGRAD)
        dnn_pack_winograd(&packing, size[0], conv->points, weights, to);
    else if (conv->arithmetic == DNN_CPU_BF16)
        dnn_pack_bf16(&packing, weights, to);
    else
        dnn_pack_direct(&packing, weights, to);
}

/* Makes the kernel's sums come out in the output's numbers, from the input's. */
static void scale_for_bytes(const DnnCpuConv *conv, const DnnCpuLevel *level, int group) {
    const DnnByteWeights *weights = byte_weights_of(conv);
    const DnnByteFormat from = conv->node->inputs[DNN_CONV_INPUT]->format,
                        to = conv->node->output->format;
    const float step = to.scale > 0 ? to.scale : 1;
    float *bias = list_of(conv, group, BIAS), *scales = list_of(conv, group, SCALES);
    int32_t *starts = (int32_t *)list_of(conv, group, STARTS);
    for (int i = 0; i < conv->outputs; i++)
        bias[i] = bias[i] / step + (float)to.zero_point;
    for (int i = 0, output = group * conv->outputs; weights && i < conv->outputs; i++, output++) {
        scales[i] = from.scale * weights->scales[output] / step;
        starts[i] = (level->bytes.input_shift - from.zero_point) * weights->sums[output];
    }
    for (size_t i = N_LISTS * conv->padded_outputs; i < conv->group_floats; i++)
        list_of(conv, group, BIAS)[i] *= from.scale / step;
}

gboolean dnn_cpu_conv_pack(DnnCpuConv *conv, const DnnCpuLevel *level, GError **error) {
    const DnnByteWeights *byte_weights = byte_weights_of(conv);
    conv->padded_outputs = dnn_round_up(
        conv->outputs, conv->arithmetic == DNN_CPU_BF16 ? DNN_BLOCK_OUTPUTS : level->lanes);
    conv->group_floats =
        conv->padded_outputs *
        (N_LISTS + (byte_weights ? 0 : (size_t)conv->taps * dnn_cpu_conv_words(conv)));
    const size_t zeros = MAX(conv->inputs, conv->panel) * sizeof(float);
    const size_t bytes = conv->groups * conv->group_floats * sizeof(float);
    conv->packed = dnn_cpu_allocate(bytes + zeros, conv->node->name, error);
    if (!conv->packed)
        return FALSE;
    memset(conv->packed, 0, bytes);
    memset((char *)conv->packed + bytes, conv->node->inputs[DNN_CONV_INPUT]->format.zero_point,
           zeros);
    for (int group = 0; group < conv->groups; group++) {
        copy_channels(conv, DNN_CONV_BIAS, group, list_of(conv, group, BIAS));
        copy_channels(conv, DNN_CONV_SLOPES, group, list_of(conv, group, SLOPES));
        if (!byte_weights)
            pack_weights(conv, level->lanes, group);
        if (conv->arithmetic == DNN_CPU_BYTES)
            scale_for_bytes(conv, level, group);
    }
    return TRUE;
}

char *dnn_cpu_conv_name(const DnnCpuConv *conv) {
    static const char *const suffixes[] = {
        [DNN_CPU_FLOATS] = "", [DNN_CPU_BF16] = "-bf16", [DNN_CPU_BYTES] = "-int8"};
    const DnnWindow *window = &conv->node->params.conv.window;
    const char *suffix = suffixes[conv->arithmetic];
    const int size = window->size[0];
    if (conv->algorithm == DNN_CPU_WINOGRAD)
        return g_strdup_printf("winograd(%d,%d)", dnn_winograd_outputs(conv->points, size), size);
    if (conv->algorithm == DNN_CPU_DIRECT)
        return g_strconcat(dnn_window_is_pointwise(window) ? "pointwise" : "direct", suffix, NULL);
    if (dnn_depthwise_is_tiled(window))
        return g_strdup_printf("depthwise%dx%ds%d%s", size, size, window->stride[0], suffix);
    return g_strconcat("depthwise", suffix, NULL);
}

DnnConvolve *dnn_cpu_conv_kernel(const DnnCpuConv *conv, const DnnCpuLevel *level) {
    if (conv->algorithm == DNN_CPU_DEPTHWISE)
        return conv->arithmetic == DNN_CPU_BYTES ? level->bytes.depthwise : level->depthwise;
    return conv->arithmetic == DNN_CPU_BYTES  ? level->bytes.convolve
           : conv->arithmetic == DNN_CPU_BF16 ? level->convolve_bf16
                                              : level->convolve;
}

/* Up to `count` channels from `first`; an image of no channels, and no pitch, if there are none. */
static DnnImage some_channels(DnnImage image, int first, int count) {
    if (first >= image.channels)
        return (DnnImage){0};
    image.data =
        image.format.scale > 0 ? (float *)((char *)image.data + first) : image.data + first;
    image.channels = MIN(count, image.channels - first);
    return image;
}

static void bound_bytes(DnnLayer *layer) {
    const DnnUnary *clamp = &layer->conv.activation;
    const bool clamps = clamp->kind == DNN_UNARY_CLAMP;
    memset(layer->least_bytes, clamps ? dnn_to_byte(clamp->a, layer->output.format) : 0,
           sizeof layer->least_bytes);
    layer->greatest_byte = clamps ? (float)dnn_to_byte(clamp->b, layer->output.format) : UINT8_MAX;
}

static void use_byte_weights(DnnLayer *layer, const DnnCpuConv *conv, int group) {
    const DnnByteWeights *weights = byte_weights_of(conv);
    layer->input.channels = dnn_cpu_conv_words(conv);
    layer->input.pitch /= DNN_WORD_BYTES;
    layer->weights = (const float *)(weights->values + group * weights->group_bytes);
    layer->scales = list_of(conv, group, SCALES);
    layer->starts = (const int32_t *)list_of(conv, group, STARTS);
    layer->passes = weights->passes;
}

DnnLayer dnn_cpu_conv_layer(const DnnCpuConv *conv, const DnnView *views, int image, int group) {
    const DnnNode *node = conv->node;
    const DnnTensor *residual = node->inputs[DNN_CONV_RESIDUAL];
    DnnLayer layer = {
        .input = dnn_cpu_image(views, node->inputs[DNN_CONV_INPUT], image),
        .output = dnn_cpu_image(views, node->output, image),
        .residual = residual ? dnn_cpu_image(views, residual, image) : (DnnImage){0},
        .conv = node->params.conv,
        .panel = conv->panel,
        .bias = list_of(conv, group, BIAS),
        .slopes = list_of(conv, group, SLOPES),
        .weights = list_of(conv, group, N_LISTS),
        .zeros = list_of(conv, conv->groups, 0),
    };
    if (conv->groups > 1) {
        layer.input = some_channels(layer.input, group * conv->inputs, conv->inputs);
        layer.output = some_channels(layer.output, group * conv->outputs, conv->outputs);
        layer.residual = some_channels(layer.residual, group * conv->outputs, conv->outputs);
    }
    if (dnn_tensor_is_bytes(node->output))
        bound_bytes(&layer);
    if (byte_weights_of(conv))
        use_byte_weights(&layer, conv, group);
    return layer;
}

DnnImage dnn_cpu_conv_copied_input(const DnnCpuConv *conv, DnnImage input, float *words) {
    input.data = words;
    input.channels = input.pitch = dnn_cpu_conv_words(conv);
    return input;
}
