/* TFLite's arithmetic. Where an operator has one option, that is field 0. */
#include "src/import/tflite/tflite.h"

#include <math.h>

DnnTensor *dnn_tflite_activate(DnnTfliteNode *node, DnnTensor *x, int field) {
    static const DnnUnary functions[] = {
        {DNN_UNARY_NONE, 0, 0},  {DNN_UNARY_CLAMP, 0, INFINITY}, {DNN_UNARY_CLAMP, -1, 1},
        {DNN_UNARY_CLAMP, 0, 6}, {DNN_UNARY_TANH, 0, 0},
    };
    guint code = dnn_flat_byte(node->options, field);
    if (code >= G_N_ELEMENTS(functions))
        return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "fused activation %d", (int)code);
    return dnn_build_function(node->b, x, functions[code]);
}

static DnnTensor *read_unary(DnnTfliteNode *node) {
    DnnTensor *x = dnn_build_function(node->b, node->in[0], node->row->function);
    return node->row->unary ? node->row->unary(node->b, x) : x;
}

static DnnTensor *read_binary(DnnTfliteNode *node) {
    if (node->row->binary)
        return node->row->binary(node->b, node->in[0], node->in[1]);
    return dnn_build_binary(node->b, node->row->variant, node->in[0], node->in[1]);
}

static DnnTensor *read_arithmetic(DnnTfliteNode *node) {
    DnnTensor *x = read_binary(node);
    if (node->row->variant == DNN_BINARY_DIV && !node->is_quantized)
        x = dnn_build_cast(node->b, x, DNN_NUMBER_FLOAT32, node->output_type);
    return dnn_tflite_activate(node, x, 0);
}

static DnnTensor *read_squared_difference(DnnTfliteNode *node) {
    return dnn_lower_square(node->b,
                            dnn_build_binary(node->b, DNN_BINARY_SUB, node->in[0], node->in[1]));
}

static DnnTensor *read_sum_of_inputs(DnnTfliteNode *node) {
    return dnn_lower_chain(node->b, DNN_BINARY_ADD, node->in, node->n_inputs);
}

static DnnTensor *read_select(DnnTfliteNode *node) {
    DnnTensor *condition = node->in[0];
    /* The first version takes a list as one condition for each entry of the first axis. */
    if (node->row->variant == 1 && condition->shape.rank == 1)
        condition = dnn_lower_along(node->b, condition, node->in[1], 0);
    return dnn_lower_where(node->b, condition, node->in[1], node->in[2]);
}

static DnnTensor *read_leaky_relu(DnnTfliteNode *node) {
    DnnUnary function = {DNN_UNARY_LEAKY_RELU, dnn_flat_float(node->options, 0), 0};
    return dnn_build_function(node->b, node->in[0], function);
}

static DnnTensor *read_gelu(DnnTfliteNode *node) {
    return dnn_build_unary(node->b,
                           dnn_flat_byte(node->options, 0) ? DNN_UNARY_GELU_TANH : DNN_UNARY_GELU,
                           node->in[0]);
}

static DnnTensor *read_cast(DnnTfliteNode *node) {
    if (node->is_quantized)
        return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "a quantised input");
    return dnn_build_cast(node->b, node->in[0], node->input_type, node->output_type);
}

static DnnTensor *read_softmax(DnnTfliteNode *node) {
    DnnTensor *x = dnn_build_affine(node->b, node->in[0], dnn_flat_float(node->options, 0), 0);
    return dnn_lower_softmax(node->b, x, -1, false);
}

static DnnTensor *read_log_softmax(DnnTfliteNode *node) {
    return dnn_lower_softmax(node->b, node->in[0], -1, true);
}

static DnnTensor *read_reduce(DnnTfliteNode *node) {
    unsigned axes = dnn_lower_axes(node->b, dnn_tflite_list(node, 1), node->in[0]->shape.rank);
    return dnn_lower_reduce(node->b, node->row->variant, node->in[0], axes,
                            dnn_flat_byte(node->options, 0));
}

static DnnTensor *read_l2_normalization(DnnTfliteNode *node) {
    const float least_length = 1e-6f;
    DnnBuilder *b = node->b;
    DnnTensor *x = node->in[0];
    DnnTensor *length =
        dnn_lower_reduce(b, DNN_LOWER_L2, x, 1u << dnn_build_axis(b, -1, x->shape.rank), true);
    x = dnn_build_binary(b, DNN_BINARY_DIV, x, dnn_build_clamp(b, length, least_length, INFINITY));
    return dnn_tflite_activate(node, x, 0);
}

static DnnTensor *read_arg_extreme(DnnTfliteNode *node) {
    DnnBuilder *b = node->b;
    int axis =
        dnn_build_axis(b, dnn_list_int(dnn_tflite_list(node, 1), 0, 0), node->in[0]->shape.rank);
    return dnn_lower_squeeze(b, dnn_lower_top_k(b, node->in[0], axis, 1, node->row->variant),
                             1u << axis);
}

static DnnTensor *read_top_k(DnnTfliteNode *node) {
    int count = dnn_list_int(dnn_tflite_list(node, 1), 0, 0);
    node->out[1] = dnn_lower_top_k(node->b, node->in[0], -1, count, true);
    return dnn_lower_gather_elements(node->b, node->in[0], node->out[1], -1);
}

static DnnTensor *read_cumsum(DnnTfliteNode *node) {
    enum { EXCLUSIVE, REVERSE };
    return dnn_lower_cumsum(node->b, node->in[0], dnn_list_int(dnn_tflite_list(node, 1), 0, 0),
                            dnn_flat_byte(node->options, EXCLUSIVE),
                            dnn_flat_byte(node->options, REVERSE));
}

/* Fields 0 and 1 say whether that input is transposed. */
static DnnTensor *read_matmul(DnnTfliteNode *node) {
    for (int i = 0; i < 2; i++)
        if (dnn_flat_byte(node->options, i))
            node->in[i] = dnn_lower_swap(node->b, node->in[i], -1, -2);
    return dnn_lower_matmul(node->b, node->in[0], node->in[1]);
}

const DnnTfliteOperator dnn_tflite_math_operators[] = {
    {"ABS", 1, read_unary, .function.kind = DNN_UNARY_ABS},
    {"ADD", 2, read_arithmetic, .variant = DNN_BINARY_ADD},
    {"ADD_N", DNN_VARIADIC, .read = read_sum_of_inputs},
    {"ARG_MAX", 2, read_arg_extreme, .variant = true},
    {"ARG_MIN", 2, read_arg_extreme, .variant = false},
    {"BATCH_MATMUL", 2, .read = read_matmul},
    {"CAST", 1, .read = read_cast},
    {"CEIL", 1, read_unary, .unary = dnn_lower_ceil},
    {"COS", 1, read_unary, .function.kind = DNN_UNARY_COS},
    {"DENSIFY", 1, .read = read_unary},
    {"CUMSUM", 2, .read = read_cumsum},
    {"DEQUANTIZE", 1, .read = read_unary},
    {"DIV", 2, read_arithmetic, .variant = DNN_BINARY_DIV},
    {"ELU", 1, read_unary, .function = {DNN_UNARY_ELU, 1, 0}},
    {"EQUAL", 2, read_binary, .variant = DNN_BINARY_EQUAL},
    {"EXP", 1, read_unary, .function.kind = DNN_UNARY_EXP},
    {"FLOOR", 1, read_unary, .function.kind = DNN_UNARY_FLOOR},
    {"FLOOR_DIV", 2, read_binary, .binary = dnn_lower_floor_divide},
    {"FLOOR_MOD", 2, read_binary, .binary = dnn_lower_floor_modulo},
    {"GELU", 1, .read = read_gelu},
    {"GREATER", 2, read_binary, .binary = dnn_lower_greater},
    {"GREATER_EQUAL", 2, read_binary, .binary = dnn_lower_at_least},
    {"HARD_SWISH", 1, read_unary, .function.kind = DNN_UNARY_HARD_SWISH},
    {"L2_NORMALIZATION", 1, .read = read_l2_normalization},
    {"LEAKY_RELU", 1, .read = read_leaky_relu},
    {"LESS", 2, read_binary, .variant = DNN_BINARY_LESS},
    {"LESS_EQUAL", 2, read_binary, .binary = dnn_lower_at_most},
    {"LOG", 1, read_unary, .function.kind = DNN_UNARY_LOG},
    {"LOGICAL_AND", 2, read_binary, .variant = DNN_BINARY_MIN},
    {"LOGICAL_NOT", 1, read_unary, .unary = dnn_lower_not},
    {"LOGICAL_OR", 2, read_binary, .variant = DNN_BINARY_MAX},
    {"LOGISTIC", 1, read_unary, .function.kind = DNN_UNARY_SIGMOID},
    {"LOG_SOFTMAX", 1, .read = read_log_softmax},
    {"MAXIMUM", 2, read_binary, .variant = DNN_BINARY_MAX},
    {"MEAN", 2, read_reduce, .variant = DNN_LOWER_MEAN},
    {"MINIMUM", 2, read_binary, .variant = DNN_BINARY_MIN},
    {"MUL", 2, read_arithmetic, .variant = DNN_BINARY_MUL},
    {"NEG", 1, read_unary, .unary = dnn_lower_negate},
    {"NOT_EQUAL", 2, read_binary, .binary = dnn_lower_differs},
    {"POW", 2, read_binary, .variant = DNN_BINARY_POW},
    {"PRELU", 2, read_binary, .variant = DNN_BINARY_PRELU},
    {"QUANTIZE", 1, .read = read_unary},
    {"REDUCE_MAX", 2, read_reduce, .variant = DNN_LOWER_MAX},
    {"REDUCE_MIN", 2, read_reduce, .variant = DNN_LOWER_MIN},
    {"REDUCE_PROD", 2, read_reduce, .variant = DNN_LOWER_PRODUCT},
    {"RELU", 1, read_unary, .function = {DNN_UNARY_CLAMP, 0, INFINITY}},
    {"RELU6", 1, read_unary, .function = {DNN_UNARY_CLAMP, 0, 6}},
    {"RELU_0_TO_1", 1, read_unary, .function = {DNN_UNARY_CLAMP, 0, 1}},
    {"RELU_N1_TO_1", 1, read_unary, .function = {DNN_UNARY_CLAMP, -1, 1}},
    {"ROUND", 1, read_unary, .function.kind = DNN_UNARY_ROUND},
    {"RSQRT", 1, read_unary, .function.kind = DNN_UNARY_SQRT, .unary = dnn_lower_reciprocal},
    {"SELECT", 3, read_select, .variant = 1},
    {"SELECT_V2", 3, read_select, .variant = 2},
    {"SIN", 1, read_unary, .function.kind = DNN_UNARY_SIN},
    {"SOFTMAX", 1, .read = read_softmax},
    {"SQRT", 1, read_unary, .function.kind = DNN_UNARY_SQRT},
    {"SQUARE", 1, read_unary, .unary = dnn_lower_square},
    {"SQUARED_DIFFERENCE", 2, .read = read_squared_difference},
    {"SUB", 2, read_arithmetic, .variant = DNN_BINARY_SUB},
    {"SUM", 2, read_reduce, .variant = DNN_LOWER_SUM},
    {"TANH", 1, read_unary, .function.kind = DNN_UNARY_TANH},
    {"TOPK_V2", 2, .read = read_top_k},
    {0},
};
