/* Finds GELU and softmax in the arithmetic that exporters spell them out in, and removes the
 * arithmetic that would hide them. */
#include "src/graph/passes/rewrite.h"

#include <math.h>

#define N_TERMS 4
/* Of the nodes between an argument and its curve. */
#define MOST_DEPTH 6
/* Exporters round the constants, some of them to fp16. */
#define TOLERANCE 1e-3f

static DnnTensor *spell_power(DnnBuilder *b, DnnTensor *x, float exponent) {
    if (exponent == 2 || exponent == 3) {
        DnnTensor *square = dnn_build_binary(b, DNN_BINARY_MUL, x, x);
        return exponent == 2 ? square : dnn_build_binary(b, DNN_BINARY_MUL, square, x);
    }
    if (fabsf(exponent) != 1 && fabsf(exponent) != 0.5f)
        return NULL;
    x = fabsf(exponent) == 1 ? x : dnn_build_unary(b, DNN_UNARY_SQRT, x);
    return exponent > 0 ? x : dnn_build_binary(b, DNN_BINARY_DIV, dnn_build_scalar(b, 1), x);
}

DnnTensor *dnn_rewrite_scalars(DnnBuilder *b, const DnnNode *node) {
    float number = 0, earlier = 0;
    DnnTensor *x = dnn_match_scalar(node->output, DNN_BINARY_POW, &number);
    if (x)
        return spell_power(b, x, number);
    if ((x = dnn_match_scalar(node->output, DNN_BINARY_ADD, &number)) ||
        (x = dnn_match_scalar(node->output, DNN_BINARY_SUB, &number)))
        return number == 0 ? x : NULL;
    if (!(x = dnn_match_factor(node->output, &number)) || number == 1)
        return x;
    /* Other factors would round otherwise if they were joined. */
    x = dnn_match_factor(x, &earlier);
    return number == 0.5f && earlier == 2 ? x : NULL;
}

/* The coefficients, from the constant up. */
typedef struct {
    float terms[N_TERMS];
} Polynomial;

static bool join(DnnBinaryKind kind, Polynomial p, Polynomial q, Polynomial *result) {
    *result = (Polynomial){{0}};
    for (int i = 0; i < N_TERMS; i++) {
        if (kind == DNN_BINARY_ADD)
            result->terms[i] = p.terms[i] + q.terms[i];
        for (int j = 0; kind == DNN_BINARY_MUL && j < N_TERMS; j++) {
            if (i + j < N_TERMS)
                result->terms[i + j] += p.terms[i] * q.terms[j];
            else if (p.terms[i] * q.terms[j] != 0)
                return false;
        }
    }
    return true;
}

static bool as_polynomial(const DnnTensor *tensor, const DnnTensor *x, int depth,
                          Polynomial *result) {
    if (tensor == x || dnn_is_scalar(tensor)) {
        *result = tensor == x ? (Polynomial){{0, 1}} : (Polynomial){{*tensor->data}};
        return true;
    }
    Polynomial p, q = {{0}};
    if (depth == MOST_DEPTH)
        return false;
    const DnnTensor *scaled = dnn_match_factor(tensor, q.terms);
    if (scaled)
        return as_polynomial(scaled, x, depth + 1, &p) && join(DNN_BINARY_MUL, p, q, result);
    const DnnNode *node = dnn_match_binary(tensor, DNN_BINARY_ADD);
    node = node ? node : dnn_match_binary(tensor, DNN_BINARY_MUL);
    return node && as_polynomial(node->inputs[0], x, depth + 1, &p) &&
           as_polynomial(node->inputs[1], x, depth + 1, &q) &&
           join(node->params.binary.kind, p, q, result);
}

static bool is_polynomial(const DnnTensor *tensor, const DnnTensor *x, Polynomial expected) {
    Polynomial found;
    bool agrees = as_polynomial(tensor, x, 0, &found);
    for (int i = 0; agrees && i < N_TERMS; i++)
        agrees = fabsf(found.terms[i] - expected.terms[i]) <= TOLERANCE * fabsf(expected.terms[i]);
    return agrees;
}

/* If `gate` is factor * (1 + curve(x)), returns the GELU of that curve; else NONE. */
static DnnUnaryKind match_gate(const DnnTensor *gate, const DnnTensor *x, float *factor) {
    const DnnTensor *sum = dnn_match_factor(gate, factor);
    float one = 0;
    *factor = sum ? *factor : 1;
    const DnnTensor *curve = dnn_match_scalar(sum ? sum : gate, DNN_BINARY_ADD, &one);
    if (!curve || one != 1)
        return DNN_UNARY_NONE;
    if (dnn_match_unary(curve, DNN_UNARY_ERF) &&
        is_polynomial(curve->producer->inputs[0], x, (Polynomial){{0, 1 / (float)G_SQRT2}}))
        return DNN_UNARY_GELU;
    if (dnn_match_unary(curve, DNN_UNARY_TANH) &&
        is_polynomial(curve->producer->inputs[0], x,
                      (Polynomial){{0, DNN_GELU_LINEAR, 0, DNN_GELU_CUBIC}}))
        return DNN_UNARY_GELU_TANH;
    return DNN_UNARY_NONE;
}

/* The half may be on x, on the gate, or in a later node, which then cancels a factor of 2. */
DnnTensor *dnn_rewrite_gelu(DnnBuilder *b, const DnnNode *node) {
    for (int i = 0; i < 4 && dnn_match_binary(node->output, DNN_BINARY_MUL); i++) {
        float on_x = 1, on_gate = 1;
        DnnTensor *x = i < 2 ? node->inputs[i] : dnn_match_factor(node->inputs[i % 2], &on_x);
        DnnUnaryKind kind = x && dnn_shape_equal(&x->shape, &node->output->shape)
                                ? match_gate(node->inputs[1 - i % 2], x, &on_gate)
                                : DNN_UNARY_NONE;
        if (kind != DNN_UNARY_NONE)
            return dnn_build_affine(b, dnn_build_unary(b, kind, x), 2 * on_x * on_gate, 0);
    }
    return NULL;
}

/* If `sum` adds up exp(x) along one axis, returns the softmax of x along it. */
static DnnTensor *build_softmax(DnnBuilder *b, DnnTensor *x, const DnnTensor *sum) {
    const DnnNode *reduce = dnn_producer(sum, DNN_OP_REDUCE);
    const DnnNode *power = reduce ? dnn_match_unary(reduce->inputs[0], DNN_UNARY_EXP) : NULL;
    if (!power || power->inputs[0] != x || reduce->params.reduce.kind != DNN_REDUCE_SUM ||
        reduce->params.reduce.first != reduce->params.reduce.last)
        return NULL;
    int axis = reduce->params.reduce.first;
    const DnnNode *shift = dnn_match_binary(x, DNN_BINARY_SUB);
    if (shift && dnn_shape_equal(&shift->inputs[1]->shape, &sum->shape) &&
        dnn_shape_equal(&shift->inputs[0]->shape, &x->shape))
        x = shift->inputs[0];
    return dnn_build_node(b, DNN_OP_SOFTMAX, &(DnnParams){.axis = axis}, &x, 1);
}

/* exp(x) / sum(exp(x)), and the exponential of a softmax's logarithm in either form. */
DnnTensor *dnn_rewrite_softmax(DnnBuilder *b, const DnnNode *node) {
    if (dnn_match_binary(node->output, DNN_BINARY_DIV) &&
        dnn_match_unary(node->inputs[0], DNN_UNARY_EXP))
        return build_softmax(b, node->inputs[0]->producer->inputs[0], node->inputs[1]);
    if (!dnn_match_unary(node->output, DNN_UNARY_EXP))
        return NULL;
    DnnTensor *argument = dnn_skip_reshapes(node->inputs[0]), *result = NULL;
    const DnnNode *difference = dnn_match_binary(argument, DNN_BINARY_SUB);
    const DnnNode *log =
        dnn_match_unary(difference ? difference->inputs[1] : argument, DNN_UNARY_LOG);
    if (log && difference)
        result = build_softmax(b, difference->inputs[0], log->inputs[0]);
    else if (log && dnn_producer(dnn_skip_reshapes(log->inputs[0]), DNN_OP_SOFTMAX))
        result = log->inputs[0];
    return result ? dnn_build_reshape(b, result, &node->output->shape) : NULL;
}
