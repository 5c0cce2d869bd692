/* Turns a convolution into a step: picks the kernel and packs the weights for it. */
#include <math.h>

#include "src/backend/opencl/step.h"
#include "src/backend/opencl/tiles.h"

#define DEPTHWISE_GROUP 128
/* The depthwise kernel unrolls its whole window. */
#define MOST_DEPTHWISE_TAPS 81

enum { RESIDUAL_NONE, RESIDUAL_FIRST, RESIDUAL_LAST };

typedef struct {
    DnnClNetwork *network;
    const DnnNode *node;
    DnnClGeometry geometry;
    int groups; /* of the packed weights: a depthwise layer is one group of one input */
    DnnClTensor input, output, residual;
} Layer;

static DnnClGeometry geometry_of(const DnnNode *node) {
    const int *in = node->inputs[DNN_CONV_INPUT]->shape.dims;
    const int *out = node->output->shape.dims;
    const DnnConv *conv = &node->params.conv;
    DnnClGeometry g = {.pixels = out[0] * out[1] * out[2],
                       .in_height = in[1],
                       .in_width = in[2],
                       .out_height = out[1],
                       .out_width = out[2],
                       .group_inputs = in[3] / conv->groups,
                       .group_outputs = out[3] / conv->groups};
    for (int axis = 0; axis < 2; axis++) {
        g.size[axis] = conv->window.size[axis];
        g.stride[axis] = conv->window.stride[axis];
        g.dilation[axis] = conv->window.dilation[axis];
        g.pad[axis] = conv->window.pad_before[axis];
    }
    return g;
}

static bool is_pointwise(const DnnClGeometry *g) {
    return g->size[0] * g->size[1] == 1 && g->stride[0] * g->stride[1] == 1 && !g->pad[0] &&
           !g->pad[1] && g->in_height == g->out_height && g->in_width == g->out_width;
}

/* [group][tap][input channel][column], with zeros in the spare columns. */
static gboolean pack_weights(const Layer *layer, DnnClTensor *packed, GError **error) {
    const DnnClGeometry *g = &layer->geometry;
    const float *source = layer->node->inputs[DNN_CONV_WEIGHTS]->data;
    size_t depth = (size_t)g->size[0] * g->size[1] * g->group_inputs;
    size_t count = layer->groups * depth * g->columns;
    g_autofree float *values = count <= G_MAXINT ? g_try_new0(float, count) : NULL;
    if (!values)
        return dnn_fail(error, DNN_ERROR_LIMIT, "%zu packed weights are too many", count);
    for (size_t group = 0; group < (size_t)layer->groups; group++)
        for (size_t column = 0; column < (size_t)g->group_outputs; column++)
            for (size_t k = 0; k < depth; k++)
                values[(group * depth + k) * g->columns + column] = *source++;
    bool half = layer->network->backend->base.info.options.precision == DNN_PRECISION_FP16;
    return dnn_cl_tensor_upload(layer->network, values, count,
                                half ? sizeof(cl_half) : sizeof(float), packed, error);
}

static float slope_of(const DnnNode *node, int channel) {
    const DnnUnary *activation = &node->params.conv.activation;
    if (activation->kind == DNN_UNARY_PRELU)
        return node->inputs[DNN_CONV_SLOPES]->data[channel];
    return activation->kind == DNN_UNARY_LEAKY_RELU ? activation->a : 1;
}

/* The `terms` of epilogue.cl. */
static gboolean pack_terms(const Layer *layer, DnnClTensor *packed, GError **error) {
    const DnnClGeometry *g = &layer->geometry;
    size_t count = (size_t)layer->groups * g->columns * 2;
    g_autofree float *terms = g_new0(float, count);
    for (int channel = 0; channel < layer->output.channels; channel++) {
        size_t column =
            (size_t)(channel / g->group_outputs) * g->columns + channel % g->group_outputs;
        float *term = &terms[column / 4 * 8 + column % 4];
        term[0] = layer->node->inputs[DNN_CONV_BIAS]->data[channel];
        term[4] = slope_of(layer->node, channel);
    }
    return dnn_cl_tensor_upload(layer->network, terms, count, sizeof(float), packed, error);
}

static bool stores_vectors(const Layer *layer) {
    return layer->geometry.group_outputs % 4 == 0 && dnn_cl_tensor_is_aligned(&layer->output, 4) &&
           dnn_cl_tensor_is_aligned(&layer->residual, 4);
}

/* The arguments that every convolution kernel takes. */
static gboolean add_arguments(const Layer *layer, DnnClStep *step, GError **error) {
    const DnnConv *conv = &layer->node->params.conv;
    DnnUnary activation = conv->activation;
    bool clamps = activation.kind == DNN_UNARY_CLAMP;
    bool built_in = activation.kind <= DNN_UNARY_PRELU;
    int residual_mode = conv->residual_last ? RESIDUAL_LAST : RESIDUAL_FIRST;
    DnnClTensor weights;
    DnnClTensor terms;
    if (!pack_weights(layer, &weights, error) || !pack_terms(layer, &terms, error))
        return FALSE;

    dnn_cl_step_define_name(step, "ACTIVATION",
                            dnn_cl_activation_name(built_in ? DNN_UNARY_NONE : activation.kind));
    dnn_cl_step_add_tensor(step, layer->output);
    dnn_cl_step_add_tensor(step, layer->residual);
    dnn_cl_step_add_buffer(step, terms.constant);
    dnn_cl_step_add(step, cl_float4,
                    {clamps ? activation.a : -INFINITY, clamps ? activation.b : INFINITY,
                     activation.a, activation.b});
    dnn_cl_step_add(step, cl_int,
                    layer->node->inputs[DNN_CONV_RESIDUAL] ? residual_mode : RESIDUAL_NONE);
    dnn_cl_step_add_tensor(step, layer->input);
    dnn_cl_step_add_tensor(step, weights);
    dnn_cl_step_add_bytes(step, &layer->geometry, sizeof layer->geometry);
    return TRUE;
}

static DnnClStep *depthwise_step(Layer *layer) {
    DnnClGeometry *g = &layer->geometry;
    g->group_outputs = layer->groups;
    g->columns = (int)dnn_round_up(layer->groups, 4);
    layer->groups = 1;
    int run = dnn_cl_choose_depthwise_run(layer->network, g);
    int lanes = stores_vectors(layer) && dnn_cl_tensor_is_aligned(&layer->input, 4) ? 4 : 1;

    DnnClStep *step = dnn_cl_step_new(layer->node, "depthwise.cl", "depthwise",
                                      MIN(layer->network->max_group, DEPTHWISE_GROUP));
    g_snprintf(step->label, sizeof step->label, "depthwise %dx%d run %d", g->size[0], g->size[1],
               run);
    dnn_cl_step_define(step, "LANES", lanes);
    dnn_cl_step_define(step, "PIXELS", run);
    dnn_cl_step_define(step, "SIZE_Y", g->size[0]);
    dnn_cl_step_define(step, "SIZE_X", g->size[1]);
    dnn_cl_step_define(step, "STRIDE_X", g->stride[1]);
    dnn_cl_step_define(step, "DILATION_X", g->dilation[1]);
    dnn_cl_step_cover(step, (size_t)(g->pixels / g->out_width) * dnn_divide_up(g->out_width, run) *
                                (g->columns / 4));
    return step;
}

static int depth_of(const Layer *layer) {
    int inputs = layer->geometry.group_inputs;
    if (inputs % 4 == 0 && dnn_cl_tensor_is_aligned(&layer->input, 4))
        return 4;
    return inputs < 4 ? inputs : 1;
}

static DnnClStep *direct_step(Layer *layer) {
    DnnClGeometry *g = &layer->geometry;
    int depth = depth_of(layer);
    DnnClTile tile = dnn_cl_choose_tile(layer->network, g, layer->groups, depth);
    size_t tile_columns = (size_t)tile.across * tile.quads * 4;
    g->columns = (int)dnn_round_up(g->group_outputs, tile_columns);
    const char *kind = g->group_inputs < 4 ? "stem" : "direct";

    DnnClStep *step =
        dnn_cl_step_new(layer->node, "conv.cl", "conv", tile.across * tile.down * tile.split);
    g_snprintf(step->label, sizeof step->label, "%s %dx%d in %dx%d split %d",
               is_pointwise(g) ? "pointwise" : kind, tile.pixels, tile.quads * 4, tile.down,
               tile.across, tile.split);
    dnn_cl_step_define(step, "LANES", stores_vectors(layer) ? 4 : 1);
    dnn_cl_step_define(step, "DEPTH", depth);
    dnn_cl_step_define(step, "POINTWISE", is_pointwise(g));
    dnn_cl_step_define(step, "PIXELS", tile.pixels);
    dnn_cl_step_define(step, "QUADS", tile.quads);
    dnn_cl_step_define(step, "ACROSS", tile.across);
    dnn_cl_step_define(step, "SPLIT", tile.split);
    /* Small blocks have registers to spare for more loads in flight. */
    int steps = tile.pixels * tile.quads > 4 ? 2 : 4;
    dnn_cl_step_define(step, "STEPS_AT_ONCE", g->group_inputs < 4 ? 1 : steps);
    step->groups[0] = dnn_divide_up(g->pixels, (size_t)tile.down * tile.pixels);
    step->groups[1] = g->columns / tile_columns * layer->groups;
    return step;
}

gboolean dnn_cl_add_conv(DnnClNetwork *network, const DnnNode *node, GError **error) {
    const DnnTensor *residual = node->inputs[DNN_CONV_RESIDUAL];
    Layer layer = {.network = network,
                   .node = node,
                   .geometry = geometry_of(node),
                   .groups = node->params.conv.groups,
                   .output = dnn_cl_tensor_in_arena(network, node->output)};
    if (!dnn_cl_tensor_of(network, node->inputs[DNN_CONV_INPUT], &layer.input, error) ||
        !dnn_cl_tensor_of(network, residual ? residual : node->output, &layer.residual, error))
        return FALSE;

    const DnnClGeometry *g = &layer.geometry;
    bool depthwise = g->group_inputs == 1 && g->group_outputs == 1 &&
                     g->size[0] * g->size[1] <= MOST_DEPTHWISE_TAPS;
    DnnClStep *step = depthwise ? depthwise_step(&layer) : direct_step(&layer);
    g_ptr_array_add(network->steps, step);
    return add_arguments(&layer, step, error);
}
