#include "tests/graph/layers.h"

#include <math.h>

#include "tests/graph/samples.h"

#define ADD(x, y) dnn_build_binary(b, DNN_BINARY_ADD, x, y)
#define SUB(x, y) dnn_build_binary(b, DNN_BINARY_SUB, x, y)
#define MUL(x, y) dnn_build_binary(b, DNN_BINARY_MUL, x, y)
#define DIV(x, y) dnn_build_binary(b, DNN_BINARY_DIV, x, y)
#define POW(x, y) dnn_build_binary(b, DNN_BINARY_POW, x, NUMBER(y))
#define NUMBER(x) dnn_build_scalar(b, x)

DnnTensor *spelled_dense(DnnBuilder *b, DnnTensor *x, int channels) {
    int inputs = dnn_shape_channels(&x->shape);
    DnnTensor *weights = sample_constant(b, SHAPE(inputs, channels));
    x = dnn_lower_matmul(b, x, dnn_build_affine(b, weights, 1 / sqrtf((float)inputs), 0));
    return ADD(sample_constant(b, SHAPE(channels)), x);
}

DnnTensor *spelled_gelu(DnnBuilder *b, DnnTensor *x, int form) {
    DnnTensor *cube = form == 3 ? POW(x, 3) : MUL(x, MUL(x, x));
    DnnTensor *curve =
        form < 3 ? dnn_build_unary(b, DNN_UNARY_ERF, DIV(x, NUMBER(1.4142135f)))
                 : dnn_build_unary(b, DNN_UNARY_TANH,
                                   MUL(NUMBER(0.7978846f), ADD(x, MUL(cube, NUMBER(0.044715f)))));
    DnnTensor *gate = ADD(curve, NUMBER(1));
    return form % 3 == 0   ? MUL(MUL(x, gate), NUMBER(0.5f))
           : form % 3 == 1 ? MUL(MUL(NUMBER(0.5f), x), gate)
                           : MUL(x, MUL(NUMBER(0.5f), gate));
}

DnnTensor *spelled_norm(DnnBuilder *b, DnnTensor *x, int axis, int form) {
    const float epsilon = 0.01f;
    DnnTensor *scale = dnn_lower_along(b, sample_constant(b, SHAPE(x->shape.dims[axis])), x, axis);
    DnnTensor *offset = dnn_lower_along(b, sample_constant(b, SHAPE(x->shape.dims[axis])), x, axis);
    DnnTensor *mean = dnn_build_reduce(b, DNN_REDUCE_MEAN, x, 1u << axis);
    DnnTensor *squares = POW(form == 3 ? x : SUB(x, mean), 2);
    DnnTensor *variance =
        dnn_build_affine(b, dnn_build_reduce(b, DNN_REDUCE_MEAN, squares, 1u << axis), 1, epsilon);
    DnnTensor *inverse = POW(variance, -0.5f);
    if (form == 2) {
        DnnTensor *factor = MUL(inverse, scale);
        return ADD(MUL(x, factor), SUB(offset, MUL(mean, factor)));
    }
    x = form == 0   ? dnn_lower_standardize(b, x, 1u << axis, epsilon, NULL)
        : form == 1 ? DIV(SUB(x, mean), dnn_build_unary(b, DNN_UNARY_SQRT, variance))
                    : MUL(inverse, x);
    return ADD(MUL(scale, x), offset);
}

/* Queries, keys and values, each [batch, heads, positions, depth]. */
static void project(DnnBuilder *b, DnnTensor *x, DnnShape split, bool is_packed,
                    DnnTensor *parts[3]) {
    const int *d = split.dims;
    DnnTensor *packed = spelled_dense(b, x, 3 * d[2] * d[3]);
    packed = dnn_build_reshape(b, packed, SHAPE(d[0], d[1], 3, d[2], d[3]));
    packed = dnn_build_transpose(b, packed, (int[]){2, 0, 3, 1, 4});
    for (int i = 0; i < 3; i++)
        parts[i] =
            is_packed
                ? dnn_lower_gather(b, packed, NUMBER((float)i), 0)
                : dnn_lower_swap(b, dnn_build_reshape(b, spelled_dense(b, x, d[2] * d[3]), &split),
                                 1, 2);
}

/* Each query sees the keys before it, and so the first sees none. */
static DnnTensor *masked_softmax(DnnBuilder *b, DnnTensor *scores) {
    DnnTensor *keys = dnn_lower_count_up(b, scores->shape.dims[3]);
    DnnTensor *is_hidden = dnn_lower_at_least(b, keys, dnn_lower_unsqueeze(b, keys, 1));
    DnnTensor *weights =
        dnn_lower_softmax(b, dnn_lower_where(b, is_hidden, NUMBER(-INFINITY), scores), -1, false);
    return dnn_lower_where(b, dnn_build_unary(b, DNN_UNARY_IS_NAN, weights), NUMBER(0), weights);
}

DnnTensor *spelled_attention(DnnBuilder *b, DnnTensor *x, int heads, int depth, unsigned form) {
    const int *dims = x->shape.dims;
    DnnTensor *parts[3];
    project(b, x, (DnnShape){4, {dims[0], dims[1], heads, depth}}, form & ATTENTION_PACKED, parts);
    parts[1] = dnn_lower_swap(b, parts[1], 2, 3);
    for (int i = 0; form & ATTENTION_SCALES_FIRST && i < 2; i++)
        parts[i] = MUL(parts[i], NUMBER(0.6f));
    DnnTensor *scores = dnn_lower_matmul(b, parts[0], parts[1]);
    if (form & ATTENTION_SCALES_HEADS)
        scores = MUL(scores, sample_constant(b, SHAPE(heads, 1, 1)));
    if (form & ATTENTION_BIASED)
        scores = ADD(scores, sample_constant(b, SHAPE(heads, dims[1], dims[1])));
    if (!(form & ATTENTION_SCALES_FIRST))
        scores = DIV(scores, NUMBER(3));
    DnnTensor *weights = form & ATTENTION_MASKED ? masked_softmax(b, scores)
                                                 : dnn_lower_softmax(b, scores, -1, false);
    DnnTensor *mixed = dnn_lower_swap(b, dnn_lower_matmul(b, weights, parts[2]), 1, 2);
    return spelled_dense(b, dnn_lower_merge(b, mixed, 2, 4), dims[2]);
}
