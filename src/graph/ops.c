#include "src/graph/ops.h"

#include "kernels/cpu/reference/operators.h"
#include "src/base/limits.h"
#include "src/base/shape.h"
#include "src/graph/rules.h"

static void run_conv(const DnnNode *node, const DnnView *in, const DnnView *out) {
    DnnReferenceConvOperands operands = {
        .weights = in[DNN_CONV_WEIGHTS].data,
        .bias = in[DNN_CONV_BIAS].data,
        .slopes = in[DNN_CONV_SLOPES].data,
        .residual = in[DNN_CONV_RESIDUAL].data ? &in[DNN_CONV_RESIDUAL] : NULL,
    };
    dnn_reference_conv(&node->params.conv, &in[DNN_CONV_INPUT], &operands, out);
}

static void run_pool(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_pool(&node->params.pool, in, out);
}

static void run_resize(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_resize(&node->params.resize, in, out);
}

static void run_unary(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_unary(&node->params.unary, in, out);
}

static void run_binary(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_binary(&node->params.binary, &in[0], &in[1], out);
}

static void run_reduce(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_reduce(&node->params.reduce, in, out);
}

static void run_softmax(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_softmax(node->params.axis, in, out);
}

static void run_reshape(G_GNUC_UNUSED const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_reshape(in, out);
}

static void run_transpose(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_transpose(node->params.permutation, in, out);
}

static void run_slice(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_slice(&node->params.slice, in, out);
}

static void run_concat(const DnnNode *node, const DnnView *in, const DnnView *out) {
    int axis = node->params.axis, start = 0;
    for (int i = 0; i < node->n_inputs; i++) {
        dnn_reference_concat_part(axis, start, &in[i], out);
        start += in[i].shape.dims[axis];
    }
}

static void run_pad(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_pad(&node->params.pad, in, out);
}

static void run_matmul(G_GNUC_UNUSED const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_matmul(&in[0], &in[1], out);
}

static void run_top_k(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_top_k(&node->params.top_k, in, out);
}

static void run_gather(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_gather(node->params.axis, &in[0], &in[1], out);
}

static void run_suppress(const DnnNode *node, const DnnView *in, const DnnView *out) {
    dnn_reference_suppress(&node->params.suppress, &in[0], &in[1], &in[2], out);
}

#define ANY_NUMBER 0

static const struct {
    const char *name;
    int n_inputs;
    DnnShapeRule *rule;
    void (*run)(const DnnNode *node, const DnnView *inputs, const DnnView *output);
    bool needs_host;
} operators[DNN_N_OPS] = {
    [DNN_OP_CONV] = {"conv", DNN_CONV_N_INPUTS, dnn_rule_conv, .run = run_conv},
    [DNN_OP_POOL] = {"pool", 1, dnn_rule_pool, .run = run_pool},
    [DNN_OP_RESIZE] = {"resize", 1, dnn_rule_resize, .run = run_resize},
    [DNN_OP_UNARY] = {"unary", 1, dnn_rule_unary, .run = run_unary},
    [DNN_OP_BINARY] = {"binary", 2, dnn_rule_binary, .run = run_binary},
    [DNN_OP_REDUCE] = {"reduce", 1, dnn_rule_reduce, .run = run_reduce},
    [DNN_OP_SOFTMAX] = {"softmax", 1, dnn_rule_softmax, .run = run_softmax},
    [DNN_OP_RESHAPE] = {"reshape", 1, dnn_rule_reshape, .run = run_reshape},
    [DNN_OP_TRANSPOSE] = {"transpose", 1, dnn_rule_transpose, .run = run_transpose},
    [DNN_OP_SLICE] = {"slice", 1, dnn_rule_slice, .run = run_slice},
    [DNN_OP_CONCAT] = {"concat", ANY_NUMBER, dnn_rule_concat, .run = run_concat},
    [DNN_OP_PAD] = {"pad", 1, dnn_rule_pad, .run = run_pad},
    [DNN_OP_MATMUL] = {"matmul", 2, dnn_rule_matmul, .run = run_matmul},
    [DNN_OP_TOP_K] = {"top-k", 1, dnn_rule_top_k, .run = run_top_k, .needs_host = true},
    [DNN_OP_GATHER] = {"gather", 2, dnn_rule_gather, .run = run_gather, .needs_host = true},
    [DNN_OP_SUPPRESS] = {"suppress", 3, dnn_rule_suppress, .run = run_suppress, .needs_host = true},
};

const char *dnn_op_name(DnnOp op) {
    return operators[op].name;
}

bool dnn_op_needs_host(DnnOp op) {
    return operators[op].needs_host;
}

gboolean dnn_node_infer_shape(const DnnNode *node, DnnShape *shape, GError **error) {
    int expected = operators[node->op].n_inputs;
    if (node->n_inputs < 1 || (expected != ANY_NUMBER && node->n_inputs != expected))
        return dnn_fail(error, DNN_ERROR_INVALID, "it has %d inputs; expected %d", node->n_inputs,
                        MAX(expected, 1));
    if (node->n_inputs > DNN_MAX_OPERANDS)
        return dnn_fail(error, DNN_ERROR_LIMIT, "it has %d inputs; the limit is %d", node->n_inputs,
                        DNN_MAX_OPERANDS);
    for (int i = 0; i < node->n_inputs; i++) {
        const DnnTensor *input = node->inputs[i];
        if (!input && (node->op != DNN_OP_CONV || i < DNN_CONV_RESIDUAL))
            return dnn_fail(error, DNN_ERROR_INVALID, "input %d is missing", i);
        if (input && dnn_shape_count(&input->shape) == 0)
            return dnn_fail(error, DNN_ERROR_UNSUPPORTED, "input %d is an empty tensor", i);
    }
    return operators[node->op].rule(node, shape, error);
}

guint64 dnn_node_multiply_adds(const DnnNode *node) {
    guint64 results = dnn_shape_count(&node->output->shape);
    if (node->op == DNN_OP_MATMUL)
        return results * node->inputs[0]->shape.dims[2];
    if (node->op != DNN_OP_CONV)
        return 0;
    const DnnShape *weights = &node->inputs[DNN_CONV_WEIGHTS]->shape;
    return results * (dnn_shape_count(weights) / weights->dims[0]);
}

bool dnn_node_is_discontinuous(const DnnNode *node) {
    DnnUnaryKind unary = node->op == DNN_OP_UNARY ? node->params.unary.kind : DNN_UNARY_NONE;
    DnnBinaryKind binary = node->op == DNN_OP_BINARY ? node->params.binary.kind : DNN_BINARY_ADD;
    return unary == DNN_UNARY_FLOOR || unary == DNN_UNARY_ROUND || unary == DNN_UNARY_TRUNCATE ||
           binary == DNN_BINARY_EQUAL || binary == DNN_BINARY_LESS || binary == DNN_BINARY_MASK ||
           dnn_op_needs_host(node->op);
}

guint64 dnn_node_work(const DnnNode *node) {
    guint64 results = dnn_shape_count(&node->output->shape);
    if (node->op == DNN_OP_POOL)
        return results * node->params.pool.window.size[0] * node->params.pool.window.size[1];
    if (node->op == DNN_OP_SUPPRESS)
        return dnn_shape_count(&node->inputs[2]->shape) * (1 + node->params.suppress.count);
    if (node->op == DNN_OP_TOP_K)
        return dnn_shape_count(&node->inputs[0]->shape) * g_bit_storage(node->params.top_k.count);
    return MAX(results, dnn_shape_count(&node->inputs[0]->shape)) + dnn_node_multiply_adds(node);
}

void dnn_node_evaluate(const DnnNode *node, const DnnView *inputs, const DnnView *output) {
    operators[node->op].run(node, inputs, output);
}
