#include "src/import/lower.h"

#include <math.h>

/* A product is a chain of nodes, which suits the sizes of a shape and little else. */
#define MAX_FACTORS 32

DnnTensor *dnn_lower_negate(DnnBuilder *b, DnnTensor *x) {
    return dnn_build_affine(b, x, -1, 0);
}

DnnTensor *dnn_lower_reciprocal(DnnBuilder *b, DnnTensor *x) {
    return dnn_build_binary(b, DNN_BINARY_DIV, dnn_build_scalar(b, 1), x);
}

DnnTensor *dnn_lower_square(DnnBuilder *b, DnnTensor *x) {
    return dnn_build_binary(b, DNN_BINARY_MUL, x, x);
}

DnnTensor *dnn_lower_ceil(DnnBuilder *b, DnnTensor *x) {
    return dnn_lower_negate(b, dnn_build_unary(b, DNN_UNARY_FLOOR, dnn_lower_negate(b, x)));
}

DnnTensor *dnn_lower_not(DnnBuilder *b, DnnTensor *x) {
    return dnn_build_binary(b, DNN_BINARY_EQUAL, x, dnn_build_scalar(b, 0));
}

DnnTensor *dnn_lower_greater(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    return dnn_build_binary(b, DNN_BINARY_LESS, y, x);
}

DnnTensor *dnn_lower_at_most(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    DnnTensor *less = dnn_build_binary(b, DNN_BINARY_LESS, x, y);
    return dnn_build_binary(b, DNN_BINARY_ADD, less, dnn_build_binary(b, DNN_BINARY_EQUAL, x, y));
}

DnnTensor *dnn_lower_at_least(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    return dnn_lower_at_most(b, y, x);
}

DnnTensor *dnn_lower_differs(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    return dnn_lower_not(b, dnn_build_binary(b, DNN_BINARY_EQUAL, x, y));
}

DnnTensor *dnn_lower_floor_divide(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    return dnn_build_unary(b, DNN_UNARY_FLOOR, dnn_build_binary(b, DNN_BINARY_DIV, x, y));
}

/* The mask keeps an infinite divisor out of a product with 0. */
DnnTensor *dnn_lower_remainder(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    DnnTensor *times =
        dnn_build_unary(b, DNN_UNARY_TRUNCATE, dnn_build_binary(b, DNN_BINARY_DIV, x, y));
    DnnTensor *whole =
        dnn_build_binary(b, DNN_BINARY_MUL, times, dnn_build_binary(b, DNN_BINARY_MASK, times, y));
    return dnn_build_binary(b, DNN_BINARY_SUB, x, whole);
}

DnnTensor *dnn_lower_floor_modulo(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    DnnTensor *rest = dnn_lower_remainder(b, x, y);
    DnnTensor *has_other_sign =
        dnn_lower_greater(b, dnn_build_scalar(b, 0), dnn_build_binary(b, DNN_BINARY_MUL, rest, y));
    return dnn_build_binary(b, DNN_BINARY_ADD, rest,
                            dnn_build_binary(b, DNN_BINARY_MASK, has_other_sign, y));
}

DnnTensor *dnn_lower_chain(DnnBuilder *b, DnnBinaryKind kind, DnnTensor *const *inputs,
                           int n_inputs) {
    DnnTensor *result = inputs[0];
    for (int i = 1; i < n_inputs; i++)
        result = dnn_build_binary(b, kind, result, inputs[i]);
    return result;
}

static bool is_one_zero(const DnnTensor *x, const DnnTensor *other) {
    return x->data && dnn_list_length(x) == 1 && *x->data == 0 &&
           x->shape.rank <= other->shape.rank;
}

DnnTensor *dnn_lower_where(DnnBuilder *b, DnnTensor *condition, DnnTensor *x, DnnTensor *y) {
    DnnTensor *first = dnn_build_binary(b, DNN_BINARY_MASK, condition, x);
    if (is_one_zero(y, first))
        return first;
    DnnTensor *second = dnn_build_binary(b, DNN_BINARY_MASK, dnn_lower_not(b, condition), y);
    return is_one_zero(x, second) ? second : dnn_build_binary(b, DNN_BINARY_ADD, first, second);
}

DnnTensor *dnn_lower_softmax(DnnBuilder *b, DnnTensor *x, int axis, bool logarithm) {
    axis = dnn_build_axis(b, axis, x->shape.rank);
    if (!logarithm)
        return dnn_build_node(b, DNN_OP_SOFTMAX, &(DnnParams){.axis = axis}, &x, 1);
    x = dnn_build_binary(b, DNN_BINARY_SUB, x, dnn_build_reduce(b, DNN_REDUCE_MAX, x, 1u << axis));
    DnnTensor *sum =
        dnn_build_reduce(b, DNN_REDUCE_SUM, dnn_build_unary(b, DNN_UNARY_EXP, x), 1u << axis);
    return dnn_build_binary(b, DNN_BINARY_SUB, x, dnn_build_unary(b, DNN_UNARY_LOG, sum));
}

static DnnTensor *multiply_along(DnnBuilder *b, DnnTensor *x, unsigned axes) {
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (!(axes >> axis & 1))
            continue;
        if (x->shape.dims[axis] > MAX_FACTORS)
            return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "more than %d factors", MAX_FACTORS);
        DnnTensor *product = dnn_lower_take(b, x, axis, 0, 1);
        for (int i = 1; i < x->shape.dims[axis]; i++)
            product =
                dnn_build_binary(b, DNN_BINARY_MUL, product, dnn_lower_take(b, x, axis, i, 1));
        x = product;
    }
    return x;
}

static DnnTensor *reduce(DnnBuilder *b, DnnLowerReduction kind, DnnTensor *x, unsigned axes) {
    switch (kind) {
    case DNN_LOWER_SUM:
        break;
    case DNN_LOWER_MEAN:
        return dnn_build_reduce(b, DNN_REDUCE_MEAN, x, axes);
    case DNN_LOWER_MAX:
        return dnn_build_reduce(b, DNN_REDUCE_MAX, x, axes);
    case DNN_LOWER_MIN:
        return dnn_lower_negate(b,
                                dnn_build_reduce(b, DNN_REDUCE_MAX, dnn_lower_negate(b, x), axes));
    case DNN_LOWER_PRODUCT:
        return multiply_along(b, x, axes);
    case DNN_LOWER_L1:
        x = dnn_build_unary(b, DNN_UNARY_ABS, x);
        break;
    case DNN_LOWER_L2:
    case DNN_LOWER_SUM_OF_SQUARES:
        x = dnn_lower_square(b, x);
        break;
    }
    x = dnn_build_reduce(b, DNN_REDUCE_SUM, x, axes);
    return kind == DNN_LOWER_L2 ? dnn_build_unary(b, DNN_UNARY_SQRT, x) : x;
}

DnnTensor *dnn_lower_reduce(DnnBuilder *b, DnnLowerReduction kind, DnnTensor *x, unsigned axes,
                            bool keep_axes) {
    x = reduce(b, kind, x, axes);
    return keep_axes ? x : dnn_lower_squeeze(b, x, axes);
}

DnnTensor *dnn_lower_top_k(DnnBuilder *b, DnnTensor *x, int axis, int count, bool largest) {
    DnnParams params = {.top_k = {dnn_build_axis(b, axis, x->shape.rank), count}};
    x = largest ? x : dnn_lower_negate(b, x);
    return dnn_build_node(b, DNN_OP_TOP_K, &params, &x, 1);
}

DnnTensor *dnn_lower_standardize(DnnBuilder *b, DnnTensor *x, unsigned axes, float epsilon,
                                 DnnTensor **statistics) {
    DnnTensor *mean = dnn_build_reduce(b, DNN_REDUCE_MEAN, x, axes);
    x = dnn_build_binary(b, DNN_BINARY_SUB, x, mean);
    DnnTensor *variance = dnn_build_reduce(b, DNN_REDUCE_MEAN, dnn_lower_square(b, x), axes);
    DnnTensor *divisor =
        dnn_build_unary(b, DNN_UNARY_SQRT, dnn_build_affine(b, variance, 1, epsilon));
    if (statistics) {
        statistics[0] = mean;
        statistics[1] = divisor;
    }
    return dnn_build_binary(b, DNN_BINARY_DIV, x, divisor);
}

DnnTensor *dnn_lower_scale_channels(DnnBuilder *b, DnnTensor *x, DnnTensor *scale,
                                    DnnTensor *offset) {
    x = dnn_build_binary(b, DNN_BINARY_MUL, x, dnn_lower_along(b, scale, x, 1));
    return offset ? dnn_build_binary(b, DNN_BINARY_ADD, x, dnn_lower_along(b, offset, x, 1)) : x;
}

DnnTensor *dnn_lower_along(DnnBuilder *b, DnnTensor *list, const DnnTensor *x, int axis) {
    if (list->shape.rank == 0)
        return list;
    DnnShape shape = {x->shape.rank, {1, 1, 1, 1, 1, 1}};
    shape.dims[dnn_build_axis(b, axis, shape.rank)] = dnn_list_length(list);
    return dnn_build_reshape(b, list, &shape);
}

DnnTensor *dnn_lower_dense(DnnBuilder *b, DnnTensor *x, DnnTensor *weights, DnnTensor *bias) {
    DnnShape shape = x->shape;
    int last = dnn_build_axis(b, -1, shape.rank);
    if (!dnn_build_check_rank(b, weights, 2, "the weight matrix"))
        return x;
    if (shape.rank != 4)
        x = dnn_lower_reshape(b, x, (DnnShape){4, {1, 1, -1, shape.dims[last]}});
    shape.dims[last] = weights->shape.dims[0];
    weights = dnn_build_reshape(b, weights,
                                &(DnnShape){4, {shape.dims[last], 1, 1, weights->shape.dims[1]}});
    DnnWindow point = {.size = {1, 1}, .stride = {1, 1}, .dilation = {1, 1}};
    return dnn_build_reshape(b, dnn_lower_conv(b, x, weights, bias, &point, 1), &shape);
}

/* Repeats the matrices of `x` as often as the leading axes of `other` ask. */
static DnnTensor *match_batch(DnnBuilder *b, DnnTensor *x, const DnnTensor *other) {
    DnnShape batch = other->shape;
    if (b->error)
        return x;
    batch.dims[batch.rank - 2] = batch.dims[batch.rank - 1] = 1;
    return dnn_build_expand(b, x, batch);
}

static DnnTensor *multiply_matrices(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    int last = y->shape.rank - 1;
    if (!b->error && y->data && y->shape.rank <= x->shape.rank &&
        dnn_list_length(y) == y->shape.dims[last - 1] * y->shape.dims[last])
        return dnn_lower_dense(b, x, dnn_lower_swap(b, dnn_lower_merge(b, y, 0, last), 0, 1), NULL);
    x = match_batch(b, x, y);
    y = match_batch(b, y, x);
    if (b->error)
        return x;
    DnnShape shape = x->shape;
    shape.dims[shape.rank - 1] = dnn_shape_channels(&y->shape);
    x = dnn_lower_merge(b, x, 0, shape.rank - 2);
    y = dnn_lower_merge(b, y, 0, shape.rank - 2);
    return dnn_build_reshape(b, dnn_build_node(b, DNN_OP_MATMUL, NULL, (DnnTensor *[]){x, y}, 2),
                             &shape);
}

DnnTensor *dnn_lower_matmul(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    bool is_row = x->shape.rank == 1, is_column = y->shape.rank == 1;
    if (x->shape.rank == 0 || y->shape.rank == 0)
        return dnn_build_fail(b, DNN_ERROR_INVALID, "an input is a scalar; expected a matrix");
    x = is_row ? dnn_lower_unsqueeze(b, x, 0) : x;
    y = is_column ? dnn_lower_unsqueeze(b, y, 1) : y;
    DnnTensor *product = multiply_matrices(b, x, y);
    if (b->error)
        return product;
    unsigned added = (unsigned)is_row | (unsigned)is_column << 1;
    return dnn_lower_squeeze(b, product, added << (product->shape.rank - 2));
}
