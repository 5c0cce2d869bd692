#include "src/graph/build.h"

#include <math.h>
#include <string.h>

#include "src/base/limits.h"
#include "src/graph/edit.h"

/* All its dimensions are 1, so that code which goes on after a failure divides by none. */
static DnnTensor *or_placeholder(DnnBuilder *b, DnnTensor *tensor) {
    if (tensor)
        return tensor;
    b->placeholder = (DnnTensor){.shape = {0, {1, 1, 1, 1, 1, 1}}, .data = &b->placeholder_value};
    return &b->placeholder;
}

DnnTensor *dnn_build_fail(DnnBuilder *b, DnnErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!b->error)
        b->error = g_error_new_valist(DNN_ERROR, code, format, arguments);
    va_end(arguments);
    return or_placeholder(b, NULL);
}

gboolean dnn_build_check_rank(DnnBuilder *b, const DnnTensor *x, int rank, const char *what) {
    if (x->shape.rank != rank)
        dnn_build_fail(b, DNN_ERROR_INVALID, "%s has %d axes; expected %d", what, x->shape.rank,
                       rank);
    return !b->error;
}

gboolean dnn_build_check_length(DnnBuilder *b, const DnnTensor *list, int length,
                                const char *what) {
    if (dnn_list_length(list) != length)
        dnn_build_fail(b, DNN_ERROR_INVALID, "found %d values for %s; expected %d",
                       dnn_list_length(list), what, length);
    return !b->error;
}

int dnn_build_axis(DnnBuilder *b, int axis, int rank) {
    if (axis >= -rank && axis < rank && rank <= DNN_MAX_RANK)
        return axis < 0 ? axis + rank : axis;
    if (rank > DNN_MAX_RANK)
        dnn_build_fail(b, DNN_ERROR_LIMIT, "a tensor has %d axes; the limit is %d", rank,
                       DNN_MAX_RANK);
    dnn_build_fail(b, DNN_ERROR_INVALID, "the axis is %d; the tensor has %d axes", axis, rank);
    return 0;
}

int dnn_build_size(DnnBuilder *b, gint64 size) {
    if (size >= 0 && size <= DNN_MAX_ELEMENTS)
        return (int)size;
    dnn_build_fail(b, size < 0 ? DNN_ERROR_INVALID : DNN_ERROR_LIMIT,
                   "a size is %" G_GINT64_FORMAT "; expected 0 to %d", size, DNN_MAX_ELEMENTS);
    return 1;
}

DnnTensor *dnn_build_constant(DnnBuilder *b, const DnnShape *shape, const float *values) {
    return or_placeholder(b, b->error ? NULL
                                      : dnn_graph_add_constant(b->graph, shape, values, &b->error));
}

DnnTensor *dnn_build_scalar(DnnBuilder *b, float value) {
    return dnn_build_constant(b, &(DnnShape){0}, &value);
}

DnnTensor *dnn_build_list(DnnBuilder *b, const int *values, int count) {
    DnnTensor *list = dnn_build_constant(b, &(DnnShape){1, {count}}, NULL);
    for (int i = 0; i < count && !b->error; i++)
        list->data[i] = (float)values[i];
    return list;
}

DnnTensor *dnn_build_known(DnnBuilder *b, DnnTensor *x, const char *what) {
    if (!x || x->data)
        return x;
    const float *values = b->input_values ? g_hash_table_lookup(b->input_values, x) : NULL;
    if (values)
        return dnn_build_constant(b, &x->shape, values);
    return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "%s computed at run time", what);
}

int dnn_list_length(const DnnTensor *list) {
    return list ? (int)dnn_shape_count(&list->shape) : 0;
}

float dnn_list_float(const DnnTensor *list, int index, float fallback) {
    return index >= 0 && index < dnn_list_length(list) ? list->data[index] : fallback;
}

int dnn_list_int(const DnnTensor *list, int index, int fallback) {
    const double most = (1 << 30) - 1;
    if (index < 0 || index >= dnn_list_length(list))
        return fallback;
    return (int)fmin(fmax(list->data[index], -most), most);
}

DnnTensor *dnn_build_node(DnnBuilder *b, DnnOp op, const DnnParams *params,
                          DnnTensor *const *inputs, int n_inputs) {
    if (b->error)
        return or_placeholder(b, NULL);
    return or_placeholder(
        b, dnn_graph_add_node(b->graph, b->name, op, params, inputs, n_inputs, &b->error));
}

DnnTensor *dnn_build_function(DnnBuilder *b, DnnTensor *x, DnnUnary function) {
    if (function.kind == DNN_UNARY_NONE)
        return x;
    return dnn_build_node(b, DNN_OP_UNARY, &(DnnParams){.unary = function}, &x, 1);
}

DnnTensor *dnn_build_unary(DnnBuilder *b, DnnUnaryKind kind, DnnTensor *x) {
    return dnn_build_function(b, x, (DnnUnary){.kind = kind});
}

DnnTensor *dnn_build_clamp(DnnBuilder *b, DnnTensor *x, float low, float high) {
    return dnn_build_function(b, x, (DnnUnary){DNN_UNARY_CLAMP, low, high});
}

DnnTensor *dnn_build_binary(DnnBuilder *b, DnnBinaryKind kind, DnnTensor *x, DnnTensor *y) {
    return dnn_build_node(b, DNN_OP_BINARY, &(DnnParams){.binary.kind = kind},
                          (DnnTensor *[]){x, y}, 2);
}

DnnTensor *dnn_build_affine(DnnBuilder *b, DnnTensor *x, float scale, float offset) {
    if (scale != 1)
        x = dnn_build_binary(b, DNN_BINARY_MUL, x, dnn_build_scalar(b, scale));
    return offset != 0 ? dnn_build_binary(b, DNN_BINARY_ADD, x, dnn_build_scalar(b, offset)) : x;
}

DnnTensor *dnn_build_reduce(DnnBuilder *b, DnnReduceKind kind, DnnTensor *x, unsigned axes) {
    for (int last = x->shape.rank - 1; last >= 0; last--) {
        if (!(axes >> last & 1))
            continue;
        int first = last;
        while (first > 0 && axes >> (first - 1) & 1)
            first--;
        x = dnn_build_node(b, DNN_OP_REDUCE, &(DnnParams){.reduce = {kind, first, last}}, &x, 1);
        last = first;
    }
    return x;
}

DnnTensor *dnn_build_reshape(DnnBuilder *b, DnnTensor *x, const DnnShape *shape) {
    if (dnn_producer(x, DNN_OP_RESHAPE) && !dnn_shape_equal(&x->shape, shape))
        x = x->producer->inputs[0];
    if (dnn_shape_equal(&x->shape, shape))
        return x;
    if (dnn_shape_count(&x->shape) == 0 && dnn_shape_check(shape, NULL) &&
        dnn_shape_count(shape) == 0)
        return dnn_build_constant(b, shape, NULL);
    return dnn_build_node(b, DNN_OP_RESHAPE, &(DnnParams){.shape = *shape}, &x, 1);
}

/* Whether `permutation` is valid and keeps the order of the axes longer than 1. */
static bool keeps_order(const DnnShape *shape, const int *permutation) {
    unsigned seen = 0;
    int latest = -1;
    for (int i = 0; i < shape->rank; i++) {
        int axis = permutation[i];
        if (axis < 0 || axis >= shape->rank || seen >> axis & 1 ||
            (shape->dims[axis] != 1 && axis < latest))
            return false;
        seen |= 1u << axis;
        latest = shape->dims[axis] != 1 ? axis : latest;
    }
    return true;
}

DnnTensor *dnn_build_transpose(DnnBuilder *b, DnnTensor *x, const int *permutation) {
    DnnParams params = {0};
    if (!keeps_order(&x->shape, permutation)) {
        memcpy(params.permutation, permutation, x->shape.rank * sizeof *permutation);
        return dnn_build_node(b, DNN_OP_TRANSPOSE, &params, &x, 1);
    }
    DnnShape shape = {.rank = x->shape.rank};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = x->shape.dims[permutation[i]];
    return dnn_build_reshape(b, x, &shape);
}

DnnSlice dnn_whole_slice(const DnnShape *shape) {
    DnnSlice slice = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        slice.step[axis] = 1;
        slice.count[axis] = shape->dims[axis];
    }
    return slice;
}

DnnTensor *dnn_build_slice(DnnBuilder *b, DnnTensor *x, const DnnSlice *slice) {
    DnnParams params = {.slice = dnn_whole_slice(&x->shape)};
    DnnShape shape = {.rank = x->shape.rank};
    bool is_whole = true, is_empty = false;
    for (int axis = 0; axis < shape.rank; axis++) {
        params.slice.start[axis] = slice->start[axis];
        params.slice.count[axis] = shape.dims[axis] = slice->count[axis];
        params.slice.step[axis] = slice->count[axis] > 1 ? slice->step[axis] : 1;
        is_empty |= shape.dims[axis] == 0;
        is_whole &= slice->start[axis] == 0 && params.slice.step[axis] == 1 &&
                    shape.dims[axis] == x->shape.dims[axis];
    }
    if (is_empty)
        return dnn_build_constant(b, &shape, NULL);
    return is_whole ? x : dnn_build_node(b, DNN_OP_SLICE, &params, &x, 1);
}

DnnTensor *dnn_build_expand(DnnBuilder *b, DnnTensor *x, DnnShape shape) {
    DnnShape ranked = {MAX(shape.rank, x->shape.rank), {1, 1, 1, 1, 1, 1}};
    memcpy(ranked.dims + ranked.rank - x->shape.rank, x->shape.dims, x->shape.rank * sizeof(int));
    x = dnn_build_reshape(b, x, &ranked);
    DnnSlice slice = dnn_whole_slice(&x->shape);
    for (int i = 0; i < shape.rank && !b->error; i++) {
        int axis = x->shape.rank - shape.rank + i;
        if (slice.count[axis] == 1) {
            slice.count[axis] = dnn_build_size(b, shape.dims[i]);
            slice.step[axis] = 0;
        } else if (shape.dims[i] != 1 && shape.dims[i] != slice.count[axis]) {
            dnn_build_fail(b, DNN_ERROR_INVALID, "axis %d has size %d; expected 1 or %d", axis,
                           slice.count[axis], shape.dims[i]);
        }
    }
    return dnn_build_slice(b, x, &slice);
}
