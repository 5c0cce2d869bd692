/* TFLite's operators that move values. The enums name fields of their options. */
#include "src/import/tflite/tflite.h"

#define FAR_END (1 << 30)

static DnnTensor *read_reshape(DnnTfliteNode *node) {
    const DnnTensor *list = dnn_tflite_list(node, 1);
    DnnShape shape = node->output_shape;
    if (list && list->shape.rank == 1)
        shape = dnn_lower_shape(node->b, list);
    else if (dnn_flat_vector(node->options, 0, 4).length)
        shape = dnn_tflite_shape(node->b, node->options, 0);
    return dnn_lower_reshape(node->b, node->in[0], shape);
}

static DnnTensor *read_squeeze(DnnTfliteNode *node) {
    DnnShape axes = dnn_tflite_shape(node->b, node->options, 0);
    return dnn_lower_squeeze_list(node->b, node->in[0],
                                  dnn_build_list(node->b, axes.dims, axes.rank));
}

static DnnTensor *read_expand_dims(DnnTfliteNode *node) {
    return dnn_lower_unsqueeze(node->b, node->in[0], dnn_list_int(dnn_tflite_list(node, 1), 0, 0));
}

static DnnTensor *read_transpose(DnnTfliteNode *node) {
    return dnn_lower_transpose(node->b, node->in[0], dnn_tflite_list(node, 1));
}

static DnnTensor *read_concat(DnnTfliteNode *node) {
    enum { AXIS, ACTIVATION };
    DnnTensor *x =
        dnn_lower_concat(node->b, dnn_flat_int(node->options, AXIS, 0), node->in, node->n_inputs);
    return dnn_tflite_activate(node, x, ACTIVATION);
}

static DnnTensor *read_pack(DnnTfliteNode *node) {
    enum { AXIS = 1 };
    int axis = dnn_flat_int(node->options, AXIS, 0);
    for (int i = 0; i < node->n_inputs; i++)
        node->in[i] = dnn_lower_unsqueeze(node->b, node->in[i], axis);
    return dnn_lower_concat(node->b, axis, node->in, node->n_inputs);
}

static DnnTensor *split(DnnTfliteNode *node, DnnTensor *x, int axis, const DnnTensor *sizes) {
    dnn_lower_split(node->b, x, axis, sizes, node->out, node->n_outputs);
    return node->out[0];
}

static DnnTensor *read_split(DnnTfliteNode *node) {
    return split(node, node->in[1], dnn_list_int(dnn_tflite_list(node, 0), 0, 0), NULL);
}

static DnnTensor *read_split_sizes(DnnTfliteNode *node) {
    return split(node, node->in[0], dnn_list_int(dnn_tflite_list(node, 2), 0, 0),
                 dnn_tflite_list(node, 1));
}

static DnnTensor *read_unpack(DnnTfliteNode *node) {
    enum { AXIS = 1 };
    int axis =
        dnn_build_axis(node->b, dnn_flat_int(node->options, AXIS, 0), node->in[0]->shape.rank);
    node->out[0] = split(node, node->in[0], axis, NULL);
    for (int i = 0; i < node->n_outputs && !node->b->error; i++)
        node->out[i] = dnn_lower_squeeze(node->b, node->out[i], 1u << axis);
    return node->out[0];
}

static DnnTensor *read_slice(DnnTfliteNode *node) {
    const DnnTensor *starts = dnn_tflite_list(node, 1), *sizes = dnn_tflite_list(node, 2);
    DnnSlice slice = dnn_whole_slice(&node->in[0]->shape);
    for (int axis = 0; axis < node->in[0]->shape.rank; axis++) {
        int size = dnn_list_int(sizes, axis, -1);
        slice.start[axis] = dnn_list_int(starts, axis, 0);
        slice.count[axis] = size < 0 ? slice.count[axis] - slice.start[axis] : size;
    }
    return dnn_build_slice(node->b, node->in[0], &slice);
}

/* Bit i of a mask is about entry i of the index expression, as in x[1:, ..., newaxis, 0]. */
static DnnTensor *read_strided_slice(DnnTfliteNode *node) {
    enum { OPEN_START, OPEN_END, ELLIPSIS, NEW_AXIS, SHRINK, END_IS_LENGTH };
    DnnBuilder *b = node->b;
    const DnnTensor *starts = dnn_tflite_list(node, 1), *ends = dnn_tflite_list(node, 2);
    const DnnTensor *steps = dnn_tflite_list(node, 3);
    int n_entries = MIN(dnn_list_length(starts), 2 * DNN_MAX_RANK);
    unsigned masks[END_IS_LENGTH], shrunk = 0;
    for (int i = 0; i < END_IS_LENGTH; i++)
        masks[i] = dnn_flat_int(node->options, i, 0) & ((1u << n_entries) - 1);
    if (dnn_flat_byte(node->options, END_IS_LENGTH))
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "ends given as offsets");

    DnnTensor *x = node->in[0];
    int new_axes = __builtin_popcount(masks[NEW_AXIS] & ~masks[ELLIPSIS]);
    int skipped = x->shape.rank + new_axes - n_entries; /* what an ellipsis adds */
    for (int i = 0, next = 0; i < n_entries && !b->error; i++, next++) {
        if (masks[ELLIPSIS] >> i & 1) {
            next += skipped;
        } else if (masks[NEW_AXIS] >> i & 1) {
            x = dnn_lower_unsqueeze(b, x, next);
        } else {
            int axis = dnn_build_axis(b, next, x->shape.rank), step = dnn_list_int(steps, i, 1);
            int far = step < 0 ? -FAR_END : FAR_END;
            int start = masks[OPEN_START] >> i & 1 ? -far : dnn_list_int(starts, i, 0);
            int end = masks[OPEN_END] >> i & 1 ? far : dnn_list_int(ends, i, 0);
            DnnSlice slice = dnn_whole_slice(&x->shape);
            bool shrinks = masks[SHRINK] >> i & 1;
            dnn_lower_range(b, &slice, axis, start, shrinks ? far : end, step);
            slice.count[axis] = shrinks ? 1 : slice.count[axis];
            shrunk |= (unsigned)shrinks << axis;
            x = dnn_build_slice(b, x, &slice);
        }
    }
    return dnn_lower_squeeze(b, x, shrunk);
}

static DnnTensor *read_pad(DnnTfliteNode *node) {
    const DnnTensor *amounts = dnn_tflite_list(node, 1);
    DnnPad pad = {.mode = node->row->variant,
                  .value = dnn_list_float(dnn_tflite_list(node, 2), 0, 0)};
    int rank = node->in[0]->shape.rank, most = 0;
    dnn_build_check_length(node->b, amounts, 2 * rank, "the padding");
    for (int axis = 0; axis < rank; axis++) {
        pad.before[axis] = dnn_list_int(amounts, 2 * axis, 0);
        pad.after[axis] = dnn_list_int(amounts, 2 * axis + 1, 0);
        most = MAX(most, MAX(pad.before[axis], pad.after[axis]));
    }
    /* A symmetric mirror repeats the edge, and by one element does nothing else. */
    if (pad.mode == DNN_PAD_REFLECT && dnn_flat_byte(node->options, 0)) {
        pad.mode = DNN_PAD_EDGE;
        if (most > 1)
            return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "symmetric by more than 1");
    }
    return dnn_lower_pad(node->b, node->in[0], pad);
}

static DnnTensor *read_reverse(DnnTfliteNode *node) {
    DnnTensor *x = node->in[0];
    unsigned axes = dnn_lower_axes(node->b, dnn_tflite_list(node, 1), x->shape.rank);
    for (int axis = 0; axis < x->shape.rank; axis++)
        x = axes >> axis & 1 ? dnn_lower_reverse(node->b, x, axis) : x;
    return x;
}

static DnnTensor *read_gather(DnnTfliteNode *node) {
    enum { AXIS, BATCH_AXES };
    if (dnn_flat_int(node->options, BATCH_AXES, 0))
        return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "batch_dims");
    return dnn_lower_gather(node->b, node->in[0], node->in[1],
                            dnn_flat_int(node->options, AXIS, 0));
}

static DnnTensor *read_gather_tuples(DnnTfliteNode *node) {
    return dnn_lower_gather_tuples(node->b, node->in[0], node->in[1], 0);
}

static DnnTensor *read_tile(DnnTfliteNode *node) {
    return dnn_lower_tile(node->b, node->in[0], dnn_tflite_list(node, 1));
}

/* The variant is the slot of the shape; the other input is repeated to fill it. */
static DnnTensor *read_broadcast(DnnTfliteNode *node) {
    DnnShape shape = dnn_lower_shape(node->b, dnn_tflite_list(node, node->row->variant));
    return dnn_build_expand(node->b, node->in[1 - node->row->variant], shape);
}

static DnnTensor *read_shape(DnnTfliteNode *node) {
    return dnn_build_list(node->b, node->in[0]->shape.dims, node->in[0]->shape.rank);
}

static DnnTensor *read_zeros(DnnTfliteNode *node) {
    return dnn_build_constant(node->b, &node->in[0]->shape, NULL);
}

static DnnTensor *read_range(DnnTfliteNode *node) {
    return dnn_lower_sequence(node->b, node->in);
}

const DnnTfliteOperator dnn_tflite_shape_operators[] = {
    {"BROADCAST_TO", 2, read_broadcast, .variant = 1},
    {"CONCATENATION", DNN_VARIADIC, .read = read_concat},
    {"EXPAND_DIMS", 2, .read = read_expand_dims},
    {"FILL", 2, read_broadcast, .variant = 0},
    {"GATHER", 2, .read = read_gather},
    {"GATHER_ND", 2, .read = read_gather_tuples},
    {"MIRROR_PAD", 2, read_pad, .variant = DNN_PAD_REFLECT},
    {"PACK", DNN_VARIADIC, .read = read_pack},
    {"PAD", 2, read_pad, .variant = DNN_PAD_CONSTANT},
    {"PADV2", 3, read_pad, .variant = DNN_PAD_CONSTANT},
    {"RANGE", 3, .read = read_range},
    {"RESHAPE", 1, .read = read_reshape},
    {"REVERSE_V2", 2, .read = read_reverse},
    {"SHAPE", 1, .read = read_shape},
    {"SLICE", 3, .read = read_slice},
    {"SPLIT", 2, .read = read_split},
    {"SPLIT_V", 3, .read = read_split_sizes},
    {"SQUEEZE", 1, .read = read_squeeze},
    {"STRIDED_SLICE", 4, .read = read_strided_slice},
    {"TILE", 2, .read = read_tile},
    {"TRANSPOSE", 2, .read = read_transpose},
    {"UNPACK", 1, .read = read_unpack},
    {"ZEROS_LIKE", 1, .read = read_zeros},
    {0},
};
