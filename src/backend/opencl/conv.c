/* Turns a convolution into the steps of its chosen variant. */
#include <math.h>

#include "src/backend/opencl/step.h"
#include "src/backend/opencl/variant.h"

#define HELPER_GROUP 128
#define WIDEST_STEM 7

enum { RESIDUAL_NONE, RESIDUAL_FIRST, RESIDUAL_LAST };

typedef struct {
    DnnClNetwork *network;
    const DnnClLayer *layer;
    DnnClTensor input, output, residual, weights, terms;
} Operands;

static gboolean upload_weights(Operands *o, GError **error) {
    size_t count = 0;
    g_autofree float *values = dnn_cl_layer_pack(o->layer, &count);
    if (!values)
        return dnn_fail(error, DNN_ERROR_LIMIT, "no memory for %zu packed weights", count);
    bool half = o->network->backend->base.info.options.precision == DNN_PRECISION_FP16;
    return dnn_cl_tensor_upload(o->network, values, count, half ? sizeof(cl_half) : sizeof(float),
                                &o->weights, error);
}

static float slope_of(const DnnNode *node, int channel) {
    const DnnUnary *activation = &node->params.conv.activation;
    if (activation->kind == DNN_UNARY_PRELU)
        return node->inputs[DNN_CONV_SLOPES]->data[channel];
    return activation->kind == DNN_UNARY_LEAKY_RELU ? activation->a : 1;
}

/* The `terms` of epilogue.cl. */
static gboolean upload_terms(Operands *o, GError **error) {
    const DnnClGeometry *g = &o->layer->geometry;
    size_t count = (size_t)o->layer->groups * g->columns * 2;
    g_autofree float *terms = g_new0(float, count);
    for (int channel = 0; channel < o->layer->groups * g->group_outputs; channel++) {
        size_t column =
            (size_t)(channel / g->group_outputs) * g->columns + channel % g->group_outputs;
        float *term = &terms[column / 4 * 8 + column % 4];
        term[0] = o->layer->node->inputs[DNN_CONV_BIAS]->data[channel];
        term[4] = slope_of(o->layer->node, channel);
    }
    return dnn_cl_tensor_upload(o->network, terms, count, sizeof(float), &o->terms, error);
}

static DnnClStep *add_step(const Operands *o, const char *file, const char *kernel, int group) {
    DnnClStep *step =
        dnn_cl_step_new(o->layer->node, file, kernel, MIN(group, o->network->max_group));
    g_ptr_array_add(o->network->steps, step);
    return step;
}

/* Adds `terms` and `constants`, and defines the activation's macro under `name`. */
static void add_activation(const Operands *o, DnnClStep *step, const char *name) {
    DnnUnary activation = o->layer->node->params.conv.activation;
    bool clamps = activation.kind == DNN_UNARY_CLAMP;
    bool built_in = activation.kind <= DNN_UNARY_PRELU;
    dnn_cl_step_define_name(step, name,
                            dnn_cl_activation_name(built_in ? DNN_UNARY_NONE : activation.kind));
    dnn_cl_step_add_buffer(step, o->terms.constant);
    dnn_cl_step_add(step, cl_float4,
                    {clamps ? activation.a : -INFINITY, clamps ? activation.b : INFINITY,
                     activation.a, activation.b});
}

static void add_epilogue(const Operands *o, DnnClStep *step) {
    const DnnNode *node = o->layer->node;
    int residual_mode = node->params.conv.residual_last ? RESIDUAL_LAST : RESIDUAL_FIRST;
    bool aligned = o->layer->geometry.group_outputs % 4 == 0 && o->residual.channels % 4 == 0;
    dnn_cl_step_define(step, "LANES", aligned ? 4 : 1);
    dnn_cl_step_add_tensor(step, o->output);
    dnn_cl_step_add_tensor(step, o->residual);
    add_activation(o, step, "ACTIVATION");
    dnn_cl_step_add(step, cl_int, node->inputs[DNN_CONV_RESIDUAL] ? residual_mode : RESIDUAL_NONE);
    dnn_cl_step_add_bytes(step, &o->layer->geometry, sizeof o->layer->geometry);
}

static DnnClStep *add_main_step(const Operands *o, const char *file, const char *kernel) {
    DnnClStep *step = add_step(o, file, kernel, dnn_cl_layer_group(o->layer));
    step->multiply_adds = dnn_node_multiply_adds(o->layer->node);
    dnn_cl_variant_name(&o->layer->variant, step->label, sizeof step->label);
    if (o->network->backend->context->device.nvidia)
        step->registers = o->layer->variant.registers;
    dnn_cl_layer_grid(o->layer, step->groups);
    dnn_cl_step_define(step, "PIXELS", o->layer->variant.pixels);
    add_epilogue(o, step);
    dnn_cl_step_add_tensor(step, o->input);
    dnn_cl_step_add_tensor(step, o->weights);
    return step;
}

static void add_depthwise(const Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    DnnClStep *step = add_main_step(o, "depthwise.cl", "depthwise");
    dnn_cl_step_define(step, "SIZE_Y", g->size[0]);
    dnn_cl_step_define(step, "SIZE_X", g->size[1]);
    dnn_cl_step_define(step, "STRIDE_X", g->stride[1]);
    dnn_cl_step_define(step, "DILATION_X", g->dilation[1]);
}

static DnnClStep *add_blocked_step(const Operands *o, const char *file, const char *kernel,
                                   int depth) {
    const DnnClVariant *v = &o->layer->variant;
    DnnClStep *step = add_main_step(o, file, kernel);
    dnn_cl_step_define(step, "POINTWISE", dnn_cl_layer_is_pointwise(o->layer));
    dnn_cl_step_define(step, "QUADS", v->quads);
    dnn_cl_step_define(step, "DOWN", v->down);
    dnn_cl_step_define(step, "ACROSS", v->across);
    dnn_cl_step_define(step, "DEPTH", depth);
    return step;
}

static DnnClStep *add_register_step(const Operands *o, const char *file, const char *kernel) {
    const DnnClVariant *v = &o->layer->variant;
    DnnClStep *step = add_blocked_step(o, file, kernel, dnn_cl_layer_chunk(o->layer));
    dnn_cl_step_define(step, "SPLIT", v->split);
    /* Small blocks have registers to spare for more loads in flight. */
    int steps = v->pixels * v->quads > 4 ? 2 : 4;
    dnn_cl_step_define(step, "STEPS_AT_ONCE", o->layer->geometry.group_inputs < 4 ? 1 : steps);
    return step;
}

static void add_direct(const Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    bool is_stem = g->group_inputs < 4 && g->size[1] <= WIDEST_STEM;
    DnnClStep *step = add_register_step(o, "direct.cl", "direct");
    dnn_cl_step_define(step, "STEM_WIDTH", is_stem ? g->size[1] : 0);
    dnn_cl_step_define(step, "EXCHANGES", o->layer->variant.exchanges);
}

static gboolean add_separable(const Operands *o, GError **error) {
    Operands filter = {.network = o->network, .layer = o->layer->filter};
    const DnnClGeometry *g = &filter.layer->geometry;
    if (!upload_weights(&filter, error) || !upload_terms(&filter, error))
        return FALSE;
    DnnClStep *step = add_register_step(o, "separable.cl", "separable");
    step->multiply_adds += dnn_node_multiply_adds(filter.layer->node);
    dnn_cl_step_define(step, "CAPACITY", DNN_CL_SEPARABLE_CAPACITY);
    dnn_cl_step_define(step, "SIZE_Y", g->size[0]);
    dnn_cl_step_define(step, "SIZE_X", g->size[1]);
    dnn_cl_step_add_tensor(step, filter.weights);
    add_activation(&filter, step, "FILTER_ACTIVATION");
    dnn_cl_step_add_bytes(step, g, sizeof *g);
    return TRUE;
}

static DnnClTensor in_scratch(const Operands *o, size_t offset, int element_size, int channels) {
    DnnPlace place = o->network->plan->scratch[o->layer->node->index];
    return (DnnClTensor){.place = {place.block, place.offset + offset, channels},
                         .element_size = element_size,
                         .channels = channels};
}

static void add_widening(Operands *o) {
    const DnnClGeometry *g = &o->layer->geometry;
    size_t rows = (size_t)g->pixels / g->out_height / g->out_width * g->in_height * g->in_width;
    DnnClTensor widened = in_scratch(o, 0, o->input.element_size, g->group_inputs);
    DnnClStep *step = add_step(o, "widen.cl", "widen", HELPER_GROUP);
    dnn_cl_step_add_tensor(step, widened);
    dnn_cl_step_add_tensor(step, o->input);
    dnn_cl_step_add(step, cl_int, rows);
    dnn_cl_step_cover(step, rows * g->group_inputs / 4);
    o->input = widened;
}

static void add_product(Operands *o) {
    const DnnClLayer *layer = o->layer;
    const DnnClGeometry *g = &layer->geometry;
    if (layer->widened_bytes)
        add_widening(o);
    DnnClTensor partials = g->slices > 1
                               ? in_scratch(o, layer->widened_bytes, sizeof(float), g->columns)
                               : (DnnClTensor){.unused = true};
    DnnClStep *step =
        layer->variant.kind == DNN_CL_TILED
            ? add_blocked_step(o, "tiled.cl", "tiled", layer->variant.depth)
            : add_blocked_step(o, "tensor-cores.cl", "tensor_cores", layer->variant.depth);
    dnn_cl_step_define(step, "STAGES", layer->variant.stages);
    dnn_cl_step_add_tensor(step, partials);
    if (g->slices == 1)
        return;
    step = add_step(o, "combine.cl", "combine", HELPER_GROUP);
    add_epilogue(o, step);
    dnn_cl_step_add_tensor(step, partials);
    dnn_cl_step_cover(step, (size_t)g->pixels * g->columns / 4);
}

gboolean dnn_cl_add_conv(DnnClNetwork *network, const DnnNode *node, GError **error) {
    const DnnTensor *residual = node->inputs[DNN_CONV_RESIDUAL];
    Operands o = {.network = network,
                  .layer = &network->layers[node->index],
                  .output = dnn_cl_tensor_in_arena(network, node->output)};
    const DnnNode *first = o.layer->filter ? o.layer->filter->node : node;
    if (!dnn_cl_tensor_of(network, first->inputs[DNN_CONV_INPUT], &o.input, error) ||
        !dnn_cl_tensor_of(network, residual ? residual : node->output, &o.residual, error) ||
        !upload_weights(&o, error) || !upload_terms(&o, error))
        return FALSE;
    o.residual.unused = !residual;
    if (o.layer->variant.kind == DNN_CL_SEPARABLE)
        return add_separable(&o, error);
    if (o.layer->variant.kind == DNN_CL_DEPTHWISE)
        add_depthwise(&o);
    else if (o.layer->variant.kind == DNN_CL_DIRECT)
        add_direct(&o);
    else
        add_product(&o);
    return TRUE;
}
