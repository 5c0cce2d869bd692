#include "src/backend/opencl/gemm/conv.h"

#include <math.h>

#include "kernels/winograd.h"
#include "src/backend/opencl/driver/step.h"
#include "src/backend/opencl/gemm/fusion.h"
#include "src/backend/opencl/gemm/layer.h"
#include "src/backend/opencl/gemm/weights.h"

#define HELPER_GROUP 128
#define WIDEST_STEM 7
#define WINOGRAD_REGISTERS 168

typedef struct {
    DnnClNetwork *network;
    const DnnClLayer *layer;
    DnnClTensor input, output, residual, weights, bias;
} Operands;

static gboolean upload_weights(Operands *o, GError **error) {
    size_t count = 0;
    g_autofree float *values = dnn_cl_layer_pack(o->layer, &count);
    if (!values)
        return dnn_fail(error, DNN_ERROR_LIMIT, "no memory for %zu packed weights", count);
    /* Winograd's transforms would magnify the rounding of fp16 values. */
    DnnStorage storage =
        o->layer->points ? DNN_STORAGE_F32 : dnn_cl_narrow_storage(o->network->backend);
    return dnn_cl_tensor_upload(o->network, values, count, dnn_storage_size(storage), &o->weights,
                                error);
}

static float slope_of(const DnnNode *node, int channel) {
    const DnnUnary *activation = &dnn_cl_params_of(node)->activation;
    if (activation->kind == DNN_UNARY_PRELU)
        return node->inputs[DNN_CONV_SLOPES]->data[channel];
    return activation->kind == DNN_UNARY_LEAKY_RELU ? activation->a : 1;
}

/* The `bias` of epilogue.cl. */
static gboolean upload_bias(Operands *o, GError **error) {
    const DnnClGeometry *g = &o->layer->geometry;
    size_t count = (size_t)o->layer->groups * g->columns * 2;
    const DnnTensor *given = dnn_node_input(o->layer->node, DNN_CONV_BIAS);
    g_autofree float *bias = g_new0(float, count);
    for (int channel = 0; channel < o->layer->groups * g->group_outputs; channel++) {
        size_t column =
            (size_t)(channel / g->group_outputs) * g->columns + channel % g->group_outputs;
        float *term = &bias[column / 4 * 8 + column % 4];
        term[0] = given ? given->data[channel] : 0;
        term[4] = slope_of(o->layer->node, channel);
    }
    return dnn_cl_tensor_upload(o->network, bias, count, sizeof(float), &o->bias, error);
}

static DnnClStep *add_step(const Operands *o, const char *file, const char *kernel, int group) {
    DnnClStep *step =
        dnn_cl_step_new(o->layer->node, file, kernel, MIN(group, o->network->max_group));
    g_ptr_array_add(o->network->steps, step);
    return step;
}

/* Adds `bias` and `constants`, and defines the activation's macro under `name`. */
static void add_activation(const Operands *o, DnnClStep *step, const char *name) {
    DnnUnary activation = dnn_cl_params_of(o->layer->node)->activation;
    bool clamps = activation.kind == DNN_UNARY_CLAMP;
    bool built_in =
        clamps || activation.kind == DNN_UNARY_LEAKY_RELU || activation.kind == DNN_UNARY_PRELU;
    dnn_cl_step_define_name(step, name,
                            dnn_cl_activation_name(built_in ? DNN_UNARY_NONE : activation.kind));
    dnn_cl_step_add_buffer(step, o->bias.constant);
    dnn_cl_step_add(step, cl_float4,
                    {clamps ? activation.a : -INFINITY, clamps ? activation.b : INFINITY,
                     activation.a, activation.b});
}

static void add_epilogue(const Operands *o, DnnClStep *step, const DnnClGeometry *geometry) {
    DnnClResidualAccess access = dnn_cl_residual_access(o->network, o->layer->node);
    bool aligned = geometry->group_outputs % 4 == 0 && o->residual.channels % 4 == 0;
    dnn_cl_step_define(step, "LANES", aligned ? 4 : 1);
    dnn_cl_step_add_tensor(step, o->output);
    dnn_cl_step_add_tensor(step, o->residual);
    add_activation(o, step, "ACTIVATION");
    dnn_cl_step_add_bytes(step, &access, sizeof access);
    dnn_cl_step_add_bytes(step, geometry, sizeof *geometry);
}

static DnnClStep *add_main_step(const Operands *o, const char *file, const char *kernel) {
    DnnClStep *step = add_step(o, file, kernel, dnn_cl_layer_group(o->layer));
    step->multiply_adds = dnn_node_multiply_adds(o->layer->node);
    dnn_cl_variant_name(&o->layer->variant, step->label, sizeof step->label);
    if (o->network->backend->context->device.nvidia)
        step->registers = o->layer->variant.registers;
    dnn_cl_layer_grid(o->layer, step->groups);
    dnn_cl_step_define(step, "PIXELS", o->layer->variant.pixels);
    add_epilogue(o, step, &o->layer->geometry);
    dnn_cl_step_add_tensor(step, o->input);
    dnn_cl_step_add_tensor(step, o->weights);
    return step;
}

static void add_depthwise(const Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    DnnClStep *step = add_main_step(o, "gemm/depthwise.cl", "depthwise");
    dnn_cl_step_define(step, "SIZE_Y", g->size[0]);
    dnn_cl_step_define(step, "SIZE_X", g->size[1]);
    dnn_cl_step_define(step, "STRIDE_X", g->stride[1]);
    dnn_cl_step_define(step, "DILATION_X", g->dilation[1]);
}

static DnnClStep *add_blocked_step(const Operands *o, const char *file, const char *kernel,
                                   int depth) {
    const DnnClVariant *v = &o->layer->variant;
    DnnClStep *step = add_main_step(o, file, kernel);
    dnn_cl_step_define(step, "POINTWISE", dnn_cl_geometry_is_pointwise(&o->layer->geometry));
    dnn_cl_step_define(step, "QUADS", v->quads);
    dnn_cl_step_define(step, "ITEMS_M", v->items_m);
    dnn_cl_step_define(step, "ITEMS_N", v->items_n);
    dnn_cl_step_define(step, "TILE_K", depth);
    if (o->layer->packed_bytes && o->layer->node->output->shape.dims[0] > 1)
        dnn_cl_step_define(step, "MATRICES", 1);
    return step;
}

static DnnClStep *add_register_step(const Operands *o, const char *file, const char *kernel) {
    const DnnClVariant *v = &o->layer->variant;
    DnnClStep *step = add_blocked_step(o, file, kernel, dnn_cl_layer_chunk(o->layer));
    dnn_cl_step_define(step, "ITEMS_K", v->items_k);
    /* Small blocks have registers to spare for more loads in flight. */
    int steps = v->pixels * v->quads > 4 ? 2 : 4;
    dnn_cl_step_define(step, "STEPS_AT_ONCE", o->layer->geometry.group_inputs < 4 ? 1 : steps);
    return step;
}

static void add_direct(const Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    bool is_stem = g->group_inputs < 4 && g->size[1] <= WIDEST_STEM;
    DnnClStep *step = add_register_step(o, "gemm/direct.cl", "direct");
    dnn_cl_step_define(step, "STEM_WIDTH", is_stem ? g->size[1] : 0);
    dnn_cl_step_define(step, "SHARES_LOADS", o->layer->variant.shares_loads);
}

/* Adds the arguments of a FUSED_LAYER in projection.cl. */
static gboolean add_fused_layer(DnnClNetwork *network, DnnClStep *step, const DnnClLayer *layer,
                                const char *activation, GError **error) {
    Operands o = {.network = network, .layer = layer};
    if (!upload_weights(&o, error) || !upload_bias(&o, error))
        return FALSE;
    step->multiply_adds += dnn_node_multiply_adds(layer->node);
    dnn_cl_step_add_tensor(step, o.weights);
    add_activation(&o, step, activation);
    dnn_cl_step_add_bytes(step, &layer->geometry, sizeof layer->geometry);
    return TRUE;
}

static gboolean add_projection(const Operands *o, GError **error) {
    const DnnClLayer *layer = o->layer;
    DnnClStep *step = layer->expansion ? add_register_step(o, "gemm/bottleneck.cl", "bottleneck")
                                       : add_register_step(o, "gemm/separable.cl", "separable");
    dnn_cl_step_define(step, "CAPACITY", DNN_CL_PROJECTION_CAPACITY);
    dnn_cl_step_define(step, "SIZE_Y", layer->filter->geometry.size[0]);
    dnn_cl_step_define(step, "SIZE_X", layer->filter->geometry.size[1]);
    if (!add_fused_layer(o->network, step, layer->filter, "FILTER_ACTIVATION", error))
        return FALSE;
    if (!layer->expansion)
        return TRUE;
    DnnClLayer expansion = dnn_cl_layer_plain(layer->expansion->node);
    if (!add_fused_layer(o->network, step, &expansion, "EXPANSION_ACTIVATION", error))
        return FALSE;
    dnn_cl_step_define(step, "TILE_WIDTH", dnn_cl_variant_tile_width(&layer->variant));
    dnn_cl_step_add(step, cl_uint, layer->quads_at_once);
    return TRUE;
}

static DnnClTensor in_scratch(const Operands *o, size_t offset, int element_size, int channels) {
    DnnPlace place = o->network->plan->scratch[o->layer->node->index];
    return (DnnClTensor){.place = {place.block, place.offset + offset, channels},
                         .element_size = element_size,
                         .channels = channels};
}

static void add_channel_padding(Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    size_t rows = (size_t)g->pixels / g->out_height / g->out_width * g->in_height * g->in_width;
    DnnClTensor padded = in_scratch(o, 0, o->input.element_size, g->group_inputs);
    DnnClStep *step = add_step(o, "gemm/pad-channels.cl", "pad_channels", HELPER_GROUP);
    dnn_cl_step_add_tensor(step, padded);
    dnn_cl_step_add_tensor(step, o->input);
    dnn_cl_step_add(step, cl_int, rows);
    dnn_cl_step_cover(step, rows * g->group_inputs / 4);
    o->input = padded;
}

/* The weights of a matrix product: its right operand, packed in the left one's type. */
static gboolean add_operand_packing(Operands *o, GError **error) {
    const DnnClLayer *layer = o->layer;
    const DnnClGeometry *g = &layer->geometry;
    DnnClTensor right;
    if (!dnn_cl_tensor_of(o->network, layer->node->inputs[1], &right, error))
        return FALSE;
    o->weights = in_scratch(o, layer->padded_input_bytes + layer->partial_bytes,
                            o->input.element_size, g->columns);
    size_t count = layer->packed_bytes / o->weights.element_size;
    DnnClStep *step = add_step(o, "gemm/pack-operand.cl", "pack_operand", HELPER_GROUP);
    dnn_cl_step_define(step, "TURNED", layer->node->params.turns_right);
    if (layer->variant.kind == DNN_CL_TENSOR_CORES) {
        dnn_cl_step_define(step, "TILE_N", dnn_cl_variant_tile_n(&layer->variant));
        dnn_cl_step_define(step, "TILE_K", layer->variant.tile_k);
    }
    dnn_cl_step_add_tensor(step, o->weights);
    dnn_cl_step_add_tensor(step, right);
    dnn_cl_step_add(step, cl_int, count);
    dnn_cl_step_add(
        step, cl_int4,
        {layer->source_inputs, g->group_outputs, dnn_cl_layer_terms(layer), g->columns});
    dnn_cl_step_cover(step, count);
    return TRUE;
}

static DnnClTensor partials_of(const Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    return g->splits > 1 ? in_scratch(o, o->layer->padded_input_bytes, sizeof(float), g->columns)
                         : (DnnClTensor){.unused = true};
}

static void add_multiplication(const Operands *o) {
    const DnnClVariant *v = &o->layer->variant;
    DnnClStep *step = v->kind == DNN_CL_TILED
                          ? add_blocked_step(o, "gemm/tiled.cl", "tiled", v->tile_k)
                          : add_blocked_step(o, "gemm/tensor-cores.cl", "tensor_cores", v->tile_k);
    dnn_cl_step_define(step, "STAGES", v->stages);
    dnn_cl_step_define(step, "FP16_MATH", v->fp16_math);
    dnn_cl_step_add_tensor(step, partials_of(o));
}

static void add_gemm(Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    if (o->layer->padded_input_bytes)
        add_channel_padding(o);
    add_multiplication(o);
    if (g->splits == 1)
        return;
    DnnClStep *step = add_step(o, "gemm/split-k.cl", "reduce_split_k", HELPER_GROUP);
    add_epilogue(o, step, g);
    dnn_cl_step_add_tensor(step, partials_of(o));
    dnn_cl_step_cover(step, (size_t)g->pixels * g->columns / 4);
}

static DnnClStep *add_transform(const Operands *o, const char *kernel, size_t items) {
    int points = o->layer->points;
    DnnClStep *step = add_step(o, "gemm/winograd.cl", kernel, HELPER_GROUP);
    if (o->network->backend->context->device.nvidia)
        step->registers = WINOGRAD_REGISTERS;
    dnn_cl_step_define(step, "POINTS", points);
    dnn_cl_step_define(step, "OUTPUTS",
                       dnn_winograd_outputs(points, o->layer->node->params.conv.window.size[0]));
    g_autoptr(GString) roots = g_string_new(NULL);
    for (int i = 0; i < points / 2 - 1; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(
            roots, "%sf,", g_ascii_formatd(text, sizeof text, "%f", dnn_winograd_root(points, i)));
    }
    dnn_cl_step_define_name(step, "ROOTS", roots->str);
    dnn_cl_step_cover(step, items);
    return step;
}

static void add_winograd(Operands *o) {
    const DnnClGeometry *gemm = &o->layer->geometry;
    size_t tiles = gemm->pixels;
    DnnClGeometry whole = dnn_cl_geometry_of(o->layer->node);
    whole.columns = gemm->columns;
    DnnClTensor points = in_scratch(o, 0, sizeof(float), gemm->group_inputs);

    DnnClStep *step = add_transform(o, "winograd_input", tiles * gemm->group_inputs / gemm->splits);
    dnn_cl_step_add_tensor(step, points);
    dnn_cl_step_add_tensor(step, o->input);
    dnn_cl_step_add(step, cl_int, tiles);
    dnn_cl_step_add_bytes(step, &whole, sizeof whole);
    o->input = points;
    add_multiplication(o);
    step = add_transform(o, "winograd_output", tiles * gemm->columns / 4);
    add_epilogue(o, step, &whole);
    dnn_cl_step_add_tensor(step, partials_of(o));
    dnn_cl_step_add(step, cl_int, tiles);
}

gboolean dnn_cl_add_conv(DnnClNetwork *network, const DnnNode *node, GError **error) {
    const DnnTensor *residual = dnn_cl_residual_of(network, node);
    const DnnClLayer *layer = &network->layers[node->index];
    const DnnClLayer *first = layer->expansion ? layer->expansion
                              : layer->filter  ? layer->filter
                                               : layer;
    Operands o = {.network = network,
                  .layer = layer,
                  .output = dnn_cl_tensor_in_arena(network, node->output)};
    if (!dnn_cl_tensor_of(network, first->node->inputs[DNN_CONV_INPUT], &o.input, error) ||
        !dnn_cl_tensor_of(network, residual ? residual : node->output, &o.residual, error) ||
        !(layer->packed_bytes ? add_operand_packing : upload_weights)(&o, error) ||
        !upload_bias(&o, error))
        return FALSE;
    o.residual.unused = !residual;
    if (layer->filter)
        return add_projection(&o, error);
    if (layer->variant.kind == DNN_CL_DEPTHWISE)
        add_depthwise(&o);
    else if (layer->variant.kind == DNN_CL_DIRECT)
        add_direct(&o);
    else if (layer->points)
        add_winograd(&o);
    else
        add_gemm(&o);
    return TRUE;
}
