/* Graphs of several nodes: those that a backend may compute in one kernel, and extreme values. */
#include <math.h>

#include "tests/kernels/graphs.h"

/* A pointwise convolution whose residual is pooled or resized. */
typedef struct {
    const char *name;
    DnnOp op;
    DnnParams params;
    DnnShape source;
    int outputs;
} Skip;

/* clang-format off */
static const Skip skips[] = {
    {"halved", DNN_OP_POOL, {.pool = {DNN_POOL_MAX, {{2, 2}, {2, 2}, {1, 1}}}}, {4, {2, 10, 14, 8}}, 20},
    {"halved-odd", DNN_OP_POOL, {.pool = {DNN_POOL_MAX, {{2, 2}, {2, 2}, {1, 1}, {0, 0}, {1, 1}}}}, {4, {1, 9, 7, 12}}, 12},
    {"averaged", DNN_OP_POOL, {.pool = {DNN_POOL_AVERAGE, {{2, 2}, {2, 2}, {1, 1}}}}, {4, {1, 8, 6, 12}}, 12},
    {"linear", DNN_OP_RESIZE, {.resize = {true, {10, 13}, {2, 6}, {-1, 0}, {4, 12}}}, {4, {2, 5, 7, 12}}, 12},
    {"nearest", DNN_OP_RESIZE, {.resize = {false, {13, 14}, {5, 1}, {0, 0}, {13, 2}}}, {4, {1, 5, 7, 12}}, 16},
};
/* clang-format on */

static DnnTensor *build_skip(Builder *builder, const void *data) {
    const Skip *skip = data;
    DnnTensor *inputs[DNN_CONV_N_INPUTS] = {0};
    DnnTensor *source = build_operand(builder, skip->source);
    inputs[DNN_CONV_RESIDUAL] = build_node(builder, skip->op, skip->params, &source, 1);
    /* This lies between the two, and could overwrite a source that was given up too soon. */
    DnnShape shape = inputs[DNN_CONV_RESIDUAL]->shape;
    DnnTensor *operand = build_operand(builder, shape);
    inputs[DNN_CONV_INPUT] =
        build_node(builder, DNN_OP_UNARY, (DnnParams){.unary = {DNN_UNARY_TANH}}, &operand, 1);
    inputs[DNN_CONV_WEIGHTS] =
        build_constant(builder, SHAPE(skip->outputs, 1, 1, shape.dims[3]), 0.5);
    inputs[DNN_CONV_BIAS] = build_constant(builder, SHAPE(skip->outputs), 1);
    const DnnConv conv = {{{1, 1}, {1, 1}, {1, 1}}, 1, {DNN_UNARY_LEAKY_RELU, 0.2F}};
    return build_node(builder, DNN_OP_CONV, (DnnParams){.conv = conv}, inputs, DNN_CONV_N_INPUTS);
}

static DnnTensor *apply(Builder *builder, DnnUnaryKind kind, DnnTensor *input) {
    return build_node(builder, DNN_OP_UNARY, (DnnParams){.unary = {kind}}, &input, 1);
}

static DnnTensor *combine(Builder *builder, DnnBinaryKind kind, DnnTensor *left, DnnTensor *right) {
    return build_node(builder, DNN_OP_BINARY, (DnnParams){.binary = {kind}},
                      (DnnTensor *[]){left, right}, 2);
}

/* Mish, which reads its input twice, and then more links than one launch takes, on either side. */
static DnnTensor *build_chain(Builder *builder, const void *data) {
    const int channels = GPOINTER_TO_INT(data);
    DnnTensor *column = build_operand(builder, SHAPE(5, 1, 1));
    DnnTensor *x = build_operand(builder, SHAPE(5, 7, channels));
    DnnTensor *y = apply(builder, DNN_UNARY_TANH, apply(builder, DNN_UNARY_SOFTPLUS, x));
    y = combine(builder, DNN_BINARY_MUL, x, y);
    y = combine(builder, DNN_BINARY_SUB, build_constant(builder, SHAPE(channels), 1), y);
    y = combine(builder, DNN_BINARY_SUB, y, column);
    return apply(builder, DNN_UNARY_SIN, y);
}

/* Sums far past the largest half, from inputs just below it. */
static DnnTensor *build_large_sums(Builder *builder, const void *data G_GNUC_UNUSED) {
    DnnTensor *inputs[DNN_CONV_N_INPUTS] = {0};
    DnnTensor *operand = build_operand(builder, SHAPE(1, 9, 9, 64));
    const DnnUnary near_limit = {DNN_UNARY_CLAMP, 65000, INFINITY};
    inputs[DNN_CONV_INPUT] =
        build_node(builder, DNN_OP_UNARY, (DnnParams){.unary = near_limit}, &operand, 1);
    inputs[DNN_CONV_WEIGHTS] = build_constant(builder, SHAPE(32, 3, 3, 64), 8);
    for (int i = 0; i < 32 * 3 * 3 * 64; i++)
        inputs[DNN_CONV_WEIGHTS]->data[i] = fabsf(inputs[DNN_CONV_WEIGHTS]->data[i]);
    inputs[DNN_CONV_BIAS] = build_constant(builder, SHAPE(32), 1);
    const DnnConv conv = {{{3, 3}, {1, 1}, {1, 1}}, 1};
    return build_node(builder, DNN_OP_CONV, (DnnParams){.conv = conv}, inputs, DNN_CONV_N_INPUTS);
}

static void check_skip(const Check *check, const void *data) {
    check_graph(check, build_skip, data);
}

static void check_chain(const Check *check, const void *data) {
    check_graph(check, build_chain, data);
}

static void check_large_sums(const Check *check, const void *data) {
    check_graph(check, build_large_sums, data);
}

void check_add_joins(const CheckTarget *target) {
    for (guint i = 0; i < G_N_ELEMENTS(skips); i++)
        check_add(target, check_skip, &skips[i], "skip/%s", skips[i].name);
    check_add(target, check_chain, GINT_TO_POINTER(12), "links/aligned");
    check_add(target, check_chain, GINT_TO_POINTER(3), "links/odd");
    check_add(target, check_large_sums, NULL, "square/large-sums");
}
