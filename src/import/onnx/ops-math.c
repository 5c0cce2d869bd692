/* ONNX's elementwise operators. */
#include "src/import/onnx/onnx.h"

#include <math.h>

/* The row's function has the defaults of the attributes alpha and beta, where those exist. */
static DnnTensor *read_unary(DnnOnnxNode *node) {
    DnnUnary function = node->row->function;
    if (function.a != 0)
        function.a = dnn_onnx_float(node, "alpha", function.a);
    if (function.kind == DNN_UNARY_HARD_SIGMOID)
        function.b = dnn_onnx_float(node, "beta", function.b);
    DnnTensor *x = dnn_build_function(node->b, node->in[0], function);
    return node->row->unary ? node->row->unary(node->b, x) : x;
}

static DnnTensor *read_selu(DnnOnnxNode *node) {
    return dnn_build_affine(node->b, read_unary(node), dnn_onnx_float(node, "gamma", 1.05070102f),
                            0);
}

static DnnTensor *read_mish(DnnOnnxNode *node) {
    DnnTensor *gate = dnn_build_unary(node->b, DNN_UNARY_SOFTPLUS, node->in[0]);
    return dnn_build_binary(node->b, DNN_BINARY_MUL, node->in[0],
                            dnn_build_unary(node->b, DNN_UNARY_TANH, gate));
}

static DnnTensor *read_gelu(DnnOnnxNode *node) {
    bool with_tanh = dnn_onnx_choice(node, "approximate", (const char *[]){"none", "tanh", NULL});
    return dnn_build_unary(node->b, with_tanh ? DNN_UNARY_GELU_TANH : DNN_UNARY_GELU, node->in[0]);
}

static DnnTensor *read_swish(DnnOnnxNode *node) {
    DnnTensor *gate = dnn_build_affine(node->b, node->in[0], dnn_onnx_float(node, "alpha", 1), 0);
    return dnn_build_binary(node->b, DNN_BINARY_MUL, node->in[0],
                            dnn_build_unary(node->b, DNN_UNARY_SIGMOID, gate));
}

static DnnTensor *read_sign(DnnOnnxNode *node) {
    DnnTensor *zero = dnn_build_scalar(node->b, 0);
    return dnn_build_binary(node->b, DNN_BINARY_SUB, dnn_lower_greater(node->b, node->in[0], zero),
                            dnn_lower_greater(node->b, zero, node->in[0]));
}

static DnnTensor *read_is_infinite(DnnOnnxNode *node) {
    DnnBuilder *b = node->b;
    DnnTensor *x =
        dnn_build_clamp(b, node->in[0], dnn_onnx_int(node, "detect_negative", 1) ? -INFINITY : 0,
                        dnn_onnx_int(node, "detect_positive", 1) ? INFINITY : 0);
    x = dnn_build_binary(b, DNN_BINARY_MASK,
                         dnn_lower_not(b, dnn_build_unary(b, DNN_UNARY_IS_NAN, node->in[0])), x);
    return dnn_build_binary(b, DNN_BINARY_EQUAL, dnn_build_unary(b, DNN_UNARY_ABS, x),
                            dnn_build_scalar(b, INFINITY));
}

static DnnTensor *read_clip(DnnOnnxNode *node) {
    DnnTensor *x = node->in[0], *low = dnn_onnx_optional(node, 1),
              *high = dnn_onnx_optional(node, 2);
    if ((!low || low->data) && (!high || high->data))
        return dnn_build_clamp(node->b, x,
                               dnn_list_float(dnn_onnx_list(node, "min", 1), 0, -INFINITY),
                               dnn_list_float(dnn_onnx_list(node, "max", 2), 0, INFINITY));
    x = low ? dnn_build_binary(node->b, DNN_BINARY_MAX, x, low) : x;
    return high ? dnn_build_binary(node->b, DNN_BINARY_MIN, x, high) : x;
}

/* Before opset 7 the second input starts at `axis` of the first, where numpy aligns their ends. */
static DnnTensor *align_at(DnnOnnxNode *node, int axis) {
    return dnn_lower_align(node->b, node->in[1], node->in[0], axis);
}

static DnnTensor *read_binary(DnnOnnxNode *node) {
    DnnTensor *y = node->in[1];
    bool has_axis = node->opset < 7 && dnn_onnx_attribute(node, "axis");
    if (node->opset < 7 && dnn_onnx_int(node, "broadcast", 0) && has_axis)
        y = align_at(node, dnn_onnx_int(node, "axis", 0));
    if (node->row->binary)
        return node->row->binary(node->b, node->in[0], y);
    return dnn_build_binary(node->b, node->row->variant, node->in[0], y);
}

static DnnTensor *read_arithmetic(DnnOnnxNode *node) {
    DnnNumber type = node->out[0].type;
    const DnnTensor *y = node->in[1];
    if (node->row->variant == DNN_BINARY_POW && y->data && y->shape.rank == 0 && *y->data == 2)
        return dnn_lower_square(node->b, node->in[0]);
    if (node->row->variant == DNN_BINARY_DIV || node->row->variant == DNN_BINARY_POW)
        return dnn_build_cast(node->b, read_binary(node), DNN_NUMBER_FLOAT32, type);
    if (dnn_number_is_whole(type) && dnn_number_size(type) < 4)
        return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "small integers, which wrap around");
    return read_binary(node);
}

static DnnTensor *read_prelu(DnnOnnxNode *node) {
    bool is_per_channel =
        node->opset < 7 && node->in[1]->shape.rank == 1 && node->in[0]->shape.rank > 1;
    return dnn_build_binary(node->b, DNN_BINARY_PRELU, node->in[0],
                            is_per_channel ? align_at(node, 1) : node->in[1]);
}

static DnnTensor *read_modulo(DnnOnnxNode *node) {
    return (dnn_onnx_int(node, "fmod", 0) ? dnn_lower_remainder : dnn_lower_floor_modulo)(
        node->b, node->in[0], node->in[1]);
}

static DnnTensor *read_chain(DnnOnnxNode *node) {
    return dnn_lower_chain(node->b, node->row->variant, node->in, node->n_inputs);
}

static DnnTensor *read_mean(DnnOnnxNode *node) {
    return dnn_build_affine(node->b, read_chain(node), 1 / (float)node->n_inputs, 0);
}

static DnnTensor *read_where(DnnOnnxNode *node) {
    node->out[0].type = node->values[1].type;
    return dnn_lower_where(node->b, node->in[0], node->in[1], node->in[2]);
}

static DnnTensor *cast_to(DnnOnnxNode *node, DnnNumber type) {
    /* Rounding to it would be visible, and we keep every value as float32. */
    if (type == DNN_NUMBER_BFLOAT16)
        return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "to bfloat16");
    node->out[0].type = type;
    return dnn_build_cast(node->b, node->in[0], node->values[0].type, type);
}

static DnnTensor *read_cast(DnnOnnxNode *node) {
    return cast_to(node, dnn_onnx_type(node->b, dnn_onnx_int(node, "to", 0)));
}

static DnnTensor *read_cast_like(DnnOnnxNode *node) {
    return cast_to(node, node->values[1].type);
}

static DnnTensor *read_dropout(DnnOnnxNode *node) {
    DnnBuilder *b = node->b;
    if (dnn_list_int(dnn_onnx_list(node, NULL, 2), 0, 0))
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "training");
    if (node->n_outputs > 1)
        node->out[1] = (DnnOnnxValue){
            .tensor = dnn_build_expand(b, dnn_build_scalar(b, 1), node->in[0]->shape),
            .type = DNN_NUMBER_BOOL};
    return node->in[0];
}

const DnnOnnxOperator dnn_onnx_math_operators[] = {
    {"Abs", 1, read_unary, .function.kind = DNN_UNARY_ABS},
    {"Add", 2, read_arithmetic, .variant = DNN_BINARY_ADD},
    {"And", 2, read_binary, .variant = DNN_BINARY_MIN},
    {"Cast", 1, .read = read_cast},
    {"CastLike", 2, .read = read_cast_like},
    {"Ceil", 1, read_unary, .unary = dnn_lower_ceil},
    {"Clip", 1, .read = read_clip},
    {"Cos", 1, read_unary, .function.kind = DNN_UNARY_COS},
    {"Div", 2, read_arithmetic, .variant = DNN_BINARY_DIV},
    {"Dropout", 1, .read = read_dropout},
    {"Elu", 1, read_unary, .function = {DNN_UNARY_ELU, 1, 0}},
    {"Equal", 2, read_binary, DNN_NUMBER_BOOL, .variant = DNN_BINARY_EQUAL},
    {"Erf", 1, read_unary, .function.kind = DNN_UNARY_ERF},
    {"Exp", 1, read_unary, .function.kind = DNN_UNARY_EXP},
    {"Floor", 1, read_unary, .function.kind = DNN_UNARY_FLOOR},
    {"Gelu", 1, .read = read_gelu},
    {"Greater", 2, read_binary, DNN_NUMBER_BOOL, .binary = dnn_lower_greater},
    {"GreaterOrEqual", 2, read_binary, DNN_NUMBER_BOOL, .binary = dnn_lower_at_least},
    {"HardSigmoid", 1, read_unary, .function = {DNN_UNARY_HARD_SIGMOID, 0.2f, 0.5f}},
    {"HardSwish", 1, read_unary, .function.kind = DNN_UNARY_HARD_SWISH},
    {"Identity", 1, .read = read_unary},
    {"IsInf", 1, read_is_infinite, .type = DNN_NUMBER_BOOL},
    {"IsNaN", 1, read_unary, DNN_NUMBER_BOOL, .function.kind = DNN_UNARY_IS_NAN},
    {"LeakyRelu", 1, read_unary, .function = {DNN_UNARY_LEAKY_RELU, 0.01f, 0}},
    {"Less", 2, read_binary, DNN_NUMBER_BOOL, .variant = DNN_BINARY_LESS},
    {"LessOrEqual", 2, read_binary, DNN_NUMBER_BOOL, .binary = dnn_lower_at_most},
    {"Log", 1, read_unary, .function.kind = DNN_UNARY_LOG},
    {"Max", DNN_VARIADIC, read_chain, .variant = DNN_BINARY_MAX},
    {"Mean", DNN_VARIADIC, read_mean, .variant = DNN_BINARY_ADD},
    {"Min", DNN_VARIADIC, read_chain, .variant = DNN_BINARY_MIN},
    {"Mish", 1, .read = read_mish},
    {"Mod", 2, .read = read_modulo},
    {"Mul", 2, read_arithmetic, .variant = DNN_BINARY_MUL},
    {"Neg", 1, read_unary, .unary = dnn_lower_negate},
    {"Not", 1, read_unary, .unary = dnn_lower_not},
    {"Or", 2, read_binary, .variant = DNN_BINARY_MAX},
    {"PRelu", 2, .read = read_prelu},
    {"Pow", 2, read_arithmetic, .variant = DNN_BINARY_POW},
    {"Reciprocal", 1, read_unary, .unary = dnn_lower_reciprocal},
    {"Relu", 1, read_unary, .function = {DNN_UNARY_CLAMP, 0, INFINITY}},
    {"Round", 1, read_unary, .function.kind = DNN_UNARY_ROUND},
    {"Selu", 1, read_selu, .function = {DNN_UNARY_ELU, 1.67326319f, 0}},
    {"Sigmoid", 1, read_unary, .function.kind = DNN_UNARY_SIGMOID},
    {"Sign", 1, .read = read_sign},
    {"Sin", 1, read_unary, .function.kind = DNN_UNARY_SIN},
    {"Softplus", 1, read_unary, .function.kind = DNN_UNARY_SOFTPLUS},
    {"Sqrt", 1, read_unary, .function.kind = DNN_UNARY_SQRT},
    {"Sub", 2, read_arithmetic, .variant = DNN_BINARY_SUB},
    {"Sum", DNN_VARIADIC, read_chain, .variant = DNN_BINARY_ADD},
    {"Swish", 1, .read = read_swish},
    {"Tanh", 1, read_unary, .function.kind = DNN_UNARY_TANH},
    {"Where", 3, .read = read_where},
    {"Xor", 2, read_binary, .binary = dnn_lower_differs},
    {0},
};
