#include "src/backend/opencl/ops/squeeze-excite.h"

#include <string.h>

#include "src/backend/opencl/gemm/layer.h"
#include "src/backend/opencl/ops/operands.h"
#include "src/base/shape.h"
#include "src/graph/edit.h"

#define GROUP 128
#define ACROSS 8
#define TILE_CHANNELS (ACROSS * 4)
/* Pixels of a tile. Every group of the second step reads what all groups of the first leave. */
#define LEAST_SQUEEZE_RUN 256
#define MOST_SQUEEZE_TILES 96
#define EXCITE_RUN 256

typedef struct {
    const DnnNode *mean, *hidden, *gates, *product;
    const DnnTensor *input;
    int images, pixels, channels, n_hidden;
} Block;

static const DnnNode *lone_producer(const DnnClNetwork *network, const DnnTensor *tensor,
                                    DnnOp op) {
    return network->readers[tensor->index] == 1 ? dnn_producer(tensor, op) : NULL;
}

static const DnnNode *dense_layer(const DnnClNetwork *network, const DnnTensor *output) {
    const DnnNode *node = lone_producer(network, output, DNN_OP_CONV);
    if (!node)
        return NULL;
    DnnClGeometry geometry = dnn_cl_geometry_of(node);
    return dnn_cl_geometry_is_pointwise(&geometry) && node->params.conv.groups == 1 &&
                   !node->inputs[DNN_CONV_RESIDUAL] && !node->inputs[DNN_CONV_SLOPES]
               ? node
               : NULL;
}

static bool find_from_gates(const DnnClNetwork *network, const DnnTensor *gates, Block *block) {
    if (!(block->gates = dense_layer(network, gates)) ||
        !(block->hidden = dense_layer(network, block->gates->inputs[0])) ||
        !(block->mean = lone_producer(network, block->hidden->inputs[0], DNN_OP_REDUCE)))
        return false;
    const DnnReduce *mean = &block->mean->params.reduce;
    const int *dims = block->input->shape.dims;
    block->images = dims[0];
    block->pixels = dims[1] * dims[2];
    block->channels = dims[3];
    block->n_hidden = dnn_shape_channels(&block->hidden->output->shape);
    return block->mean->inputs[0] == block->input && mean->kind == DNN_REDUCE_MEAN &&
           mean->first == 1 && mean->last == 2 && dnn_shape_channels(&gates->shape) == dims[3] &&
           block->n_hidden <= 4 * GROUP;
}

static bool find_block(const DnnClNetwork *network, const DnnNode *node, Block *block) {
    if (node->op != DNN_OP_BINARY || node->params.binary.kind != DNN_BINARY_MUL ||
        network->max_group < GROUP || network->backend->base.info.options.low_memory)
        return false;
    for (int side = 0; side < 2; side++) {
        *block = (Block){.product = node, .input = node->inputs[side]};
        if (find_from_gates(network, node->inputs[1 - side], block))
            return true;
    }
    return false;
}

static int count_tiles(const Block *block, int run) {
    return (int)(dnn_cl_divide_up(block->channels, TILE_CHANNELS) *
                 dnn_cl_divide_up(block->pixels, run));
}

static int squeeze_run(const Block *block) {
    int run = LEAST_SQUEEZE_RUN;
    while (run < block->pixels && count_tiles(block, run) > MOST_SQUEEZE_TILES)
        run *= 2;
    return run;
}

static int padded_hidden(const Block *block) {
    return (int)dnn_cl_round_up(block->n_hidden, 4);
}

static int padded_channels(const Block *block) {
    return (int)dnn_cl_round_up(block->channels, (size_t)TILE_CHANNELS);
}

bool dnn_cl_ends_squeeze_excite(const DnnClNetwork *network, const DnnNode *node) {
    Block block;
    return find_block(network, node, &block);
}

void dnn_cl_fuse_squeeze_excite(const DnnClNetwork *network, const DnnNode *node,
                                DnnNodeNeeds *needs) {
    Block block;
    if (!find_block(network, node, &block))
        return;
    needs[block.mean->index] = needs[block.hidden->index] = needs[block.gates->index] =
        (DnnNodeNeeds){.deferred_to = node->index};
    needs[node->index].scratch = sizeof(float) * block.images *
                                 count_tiles(&block, squeeze_run(&block)) * padded_hidden(&block);
}

/* The layer's weights as [input][output], padded to these sizes. */
static gboolean upload_weights(DnnClNetwork *network, const DnnNode *layer, size_t n_inputs,
                               size_t n_outputs, DnnClTensor *result, GError **error) {
    const DnnTensor *weights = layer->inputs[DNN_CONV_WEIGHTS];
    size_t given_inputs = dnn_shape_channels(&weights->shape);
    g_autofree float *values = g_new0(float, n_inputs *n_outputs);
    for (size_t i = 0; i < dnn_shape_count(&weights->shape); i++)
        values[i % given_inputs * n_outputs + i / given_inputs] = weights->data[i];
    if (!dnn_cl_tensor_upload(network, values, n_inputs * n_outputs,
                              dnn_storage_size(dnn_cl_narrow_storage(network->backend)), result,
                              error))
        return FALSE;
    result->place.pitch = (int)n_outputs;
    return TRUE;
}

static gboolean upload_biases(DnnClNetwork *network, const Block *block, DnnClTensor *result,
                              GError **error) {
    size_t count = (size_t)padded_hidden(block) + padded_channels(block);
    g_autofree float *values = g_new0(float, count);
    memcpy(values, block->hidden->inputs[DNN_CONV_BIAS]->data, sizeof(float) * block->n_hidden);
    memcpy(values + padded_hidden(block), block->gates->inputs[DNN_CONV_BIAS]->data,
           sizeof(float) * block->channels);
    return dnn_cl_tensor_upload(network, values, count, sizeof(float), result, error);
}

/* A step that has the output and the input so far. */
static DnnClStep *add_step(const DnnClOperands *o, const Block *block, const char *kernel,
                           int lanes, int run) {
    DnnClStep *step = dnn_cl_operands_add_step(o, "ops/squeeze-excite.cl", kernel, GROUP, lanes);
    dnn_cl_step_define(step, "ACROSS", ACROSS);
    dnn_cl_step_add_tensor(step, o->inputs[0]);
    step->groups[0] = count_tiles(block, run);
    step->groups[1] = block->images;
    return step;
}

static void add_sizes(DnnClStep *step, const Block *block, int run) {
    dnn_cl_step_add(step, cl_int, block->pixels);
    dnn_cl_step_add(step, cl_int, run);
    dnn_cl_step_add(step, cl_int, count_tiles(block, squeeze_run(block)));
}

static void add_activations(DnnClStep *step, const Block *block) {
    DnnUnary hidden = block->hidden->params.conv.activation,
             gate = block->gates->params.conv.activation,
             last = block->product->params.binary.activation;
    dnn_cl_step_define_name(step, "HIDDEN_ACTIVATION", dnn_cl_activation_name(hidden.kind));
    dnn_cl_step_define_name(step, "GATE_ACTIVATION", dnn_cl_activation_name(gate.kind));
    dnn_cl_step_define_name(step, "ACTIVATION", dnn_cl_activation_name(last.kind));
    dnn_cl_step_add(step, cl_float4, {hidden.a, hidden.b, gate.a, gate.b});
    dnn_cl_step_add(step, cl_float2, {last.a, last.b});
}

gboolean dnn_cl_add_squeeze_excite(DnnClNetwork *network, const DnnNode *node, GError **error) {
    Block block;
    if (!find_block(network, node, &block))
        g_return_val_if_reached(FALSE);
    DnnClTensor input = dnn_cl_tensor_in_arena(network, block.input), first, second, biases;
    if (!upload_weights(network, block.hidden, padded_channels(&block), padded_hidden(&block),
                        &first, error) ||
        !upload_weights(network, block.gates, block.n_hidden, padded_channels(&block), &second,
                        error) ||
        !upload_biases(network, &block, &biases, error))
        return FALSE;
    int run = squeeze_run(&block);
    DnnClTensor parts =
        dnn_cl_tensor_in_scratch(network, node, 0, sizeof(float),
                                 block.images * count_tiles(&block, run), padded_hidden(&block));
    DnnClOperands o = {network, node, dnn_cl_tensor_in_arena(network, node->output), &input};
    int lanes = dnn_cl_operands_lanes(&o, 1);

    DnnClStep *step =
        add_step(&(DnnClOperands){network, node, parts, &input}, &block, "squeeze", lanes, run);
    step->multiply_adds = dnn_node_multiply_adds(block.hidden);
    dnn_cl_step_add_tensor(step, first);
    add_sizes(step, &block, run);

    step = add_step(&o, &block, "excite", lanes, EXCITE_RUN);
    step->multiply_adds = dnn_node_multiply_adds(block.gates);
    dnn_cl_step_add_tensor(step, parts);
    dnn_cl_step_add_tensor(step, second);
    dnn_cl_step_add_tensor(step, biases);
    add_sizes(step, &block, EXCITE_RUN);
    dnn_cl_step_add(step, cl_int, block.n_hidden);
    add_activations(step, &block);
    return TRUE;
}
