#include "src/import/lower.h"

#include "kernels/cpu/reference/walk.h"

/* Past this, copying slices on the device costs more than gathering on the host. */
#define MAX_GATHER_SLICES 64

static int index_at(DnnBuilder *b, const DnnTensor *indices, int position, int size) {
    int index = dnn_list_int(indices, position, 0);
    if (index >= -size && index < size)
        return index < 0 ? index + size : index;
    dnn_build_fail(b, DNN_ERROR_INVALID, "an index is %d; the axis has %d elements", index, size);
    return 0;
}

/* Constant indices are mostly a few even runs. Returns NULL where they are not. */
static DnnTensor *gather_by_slices(DnnBuilder *b, DnnTensor *x, const DnnTensor *indices,
                                   int axis) {
    DnnTensor *parts[MAX_GATHER_SLICES];
    int n_parts = 0, length = dnn_list_length(indices), size = x->shape.dims[axis];
    for (int i = 0; i < length;) {
        int start = index_at(b, indices, i, size), count = 1;
        int step = i + 1 < length ? index_at(b, indices, i + 1, size) - start : 1;
        while (i + count < length && index_at(b, indices, i + count, size) == start + count * step)
            count++;
        if (n_parts == MAX_GATHER_SLICES)
            return NULL;
        parts[n_parts++] = dnn_lower_take_steps(b, x, axis, start, count, step);
        i += count;
    }
    return dnn_lower_concat(b, axis, parts, n_parts);
}

DnnTensor *dnn_lower_gather_elements(DnnBuilder *b, DnnTensor *x, DnnTensor *indices, int axis) {
    DnnParams params = {.axis = dnn_build_axis(b, axis, x->shape.rank)};
    for (int i = 0; indices->data && i < dnn_list_length(indices) && !b->error; i++)
        index_at(b, indices, i, x->shape.dims[params.axis]);
    return dnn_build_node(b, DNN_OP_GATHER, &params, (DnnTensor *[]){x, indices}, 2);
}

DnnTensor *dnn_lower_gather(DnnBuilder *b, DnnTensor *x, DnnTensor *indices, int axis) {
    DnnShape spread = x->shape;
    axis = dnn_build_axis(b, axis, x->shape.rank);
    int added = indices->shape.rank - 1;
    DnnShape shape = {.rank = b->error ? 0 : dnn_lower_rank(b, x->shape.rank + added)};
    for (int i = 0; i < shape.rank; i++) {
        bool is_index = i >= axis && i <= axis + added;
        shape.dims[i] =
            is_index ? indices->shape.dims[i - axis] : spread.dims[i < axis ? i : i - added];
    }

    DnnTensor *result = indices->data && !b->error ? gather_by_slices(b, x, indices, axis) : NULL;
    if (!result) {
        spread.dims[axis] = dnn_list_length(indices);
        indices = dnn_lower_expand(b, dnn_lower_along(b, indices, x, axis), spread);
        result = dnn_lower_gather_elements(b, x, indices, axis);
    }
    return dnn_build_reshape(b, result, &shape);
}

DnnTensor *dnn_lower_gather_tuples(DnnBuilder *b, DnnTensor *x, DnnTensor *tuples) {
    int last = dnn_build_axis(b, -1, tuples->shape.rank), length = tuples->shape.dims[last];
    int strides[DNN_MAX_RANK] = {0};
    if (length < 1 || length > x->shape.rank)
        return dnn_build_fail(b, DNN_ERROR_INVALID, "an index has %d parts; expected 1 to %d",
                              length, x->shape.rank);
    for (int i = 0; i < length; i++)
        strides[i] = (int)dnn_span(&x->shape, i + 1, length);
    DnnTensor *is_negative = dnn_build_binary(b, DNN_BINARY_LESS, tuples, dnn_build_scalar(b, 0));
    DnnTensor *wrap =
        dnn_build_binary(b, DNN_BINARY_MUL, is_negative, dnn_build_list(b, x->shape.dims, length));
    tuples = dnn_build_binary(b, DNN_BINARY_ADD, tuples, wrap);
    tuples = dnn_build_binary(b, DNN_BINARY_MUL, tuples, dnn_build_list(b, strides, length));
    DnnTensor *indices = dnn_lower_reduce(b, DNN_LOWER_SUM, tuples, 1u << last, false);
    return dnn_lower_gather(b, dnn_lower_merge(b, x, 0, length), indices, 0);
}
