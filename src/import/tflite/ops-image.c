/* TFLite's operators on images, and its dense layer. The enums name fields of their options. */
#include "src/import/tflite/tflite.h"

enum { WINDOW_PADDING, WINDOW_STRIDE_X, WINDOW_STRIDE_Y };
enum { PADDING_SAME };

static DnnWindow read_window(const DnnTfliteNode *node, int height, int width) {
    return (DnnWindow){
        .size = {height, width},
        .stride = {dnn_flat_int(node->options, WINDOW_STRIDE_Y, 0),
                   dnn_flat_int(node->options, WINDOW_STRIDE_X, 0)},
        .dilation = {1, 1},
    };
}

static bool pads_same(const DnnTfliteNode *node) {
    return dnn_flat_byte(node->options, WINDOW_PADDING) == PADDING_SAME;
}

/* The activation's field is followed by those of the dilation in x and in y. */
static DnnTensor *convolve(DnnTfliteNode *node, DnnTensor *weights, int activation_field) {
    DnnBuilder *b = node->b;
    DnnTensor *x = node->in[0];
    DnnWindow window = read_window(node, weights->shape.dims[1], weights->shape.dims[2]);
    window.dilation[1] = dnn_flat_int(node->options, activation_field + 1, 1);
    window.dilation[0] = dnn_flat_int(node->options, activation_field + 2, 1);
    if (pads_same(node))
        dnn_lower_pad_same(b, &window, x, false);
    int groups = x->shape.dims[3] / MAX(weights->shape.dims[3], 1);
    x = dnn_lower_conv(b, x, weights, dnn_tflite_optional(node, 2), &window, groups);
    return dnn_tflite_activate(node, x, activation_field);
}

static DnnTensor *read_conv(DnnTfliteNode *node) {
    enum { ACTIVATION = 3 };
    return convolve(node, node->in[1], ACTIVATION);
}

static DnnTensor *read_depthwise(DnnTfliteNode *node) {
    enum { ACTIVATION = 4 };
    DnnTensor *weights = dnn_build_known(node->b, node->in[1], "weights");
    if (weights->shape.dims[0] != 1)
        dnn_build_fail(node->b, DNN_ERROR_INVALID, "the filter's first size is %d; expected 1",
                       weights->shape.dims[0]);
    return convolve(node, dnn_lower_swap(node->b, weights, 0, 3), ACTIVATION);
}

/* Cuts the output to `size`, evenly if `same`, else at the end. */
static DnnTensor *convolve_transposed(DnnBuilder *b, DnnTensor *x, DnnTensor *weights,
                                      DnnTensor *bias, DnnWindow window, const int *size,
                                      bool same) {
    for (int axis = 0; axis < 2; axis++) {
        int excess = dnn_lower_transposed_size(b, &window, x, axis) - dnn_build_size(b, size[axis]);
        window.pad_before[axis] = same ? MAX(excess, 0) / 2 : 0;
        window.pad_after[axis] = excess - window.pad_before[axis];
    }
    return dnn_lower_transposed_conv(b, x, weights, bias, &window, 1);
}

static DnnTensor *read_transposed_conv(DnnTfliteNode *node) {
    enum { ACTIVATION = 3 };
    const DnnTensor *shape = dnn_tflite_list(node, 0);
    DnnTensor *weights = node->in[1];
    int size[2] = {dnn_list_int(shape, 1, 0), dnn_list_int(shape, 2, 0)};
    DnnWindow window = read_window(node, weights->shape.dims[1], weights->shape.dims[2]);
    DnnTensor *x = convolve_transposed(node->b, node->in[2], weights, dnn_tflite_optional(node, 3),
                                       window, size, pads_same(node));
    return dnn_tflite_activate(node, x, ACTIVATION);
}

/* MediaPipe's options are a C struct: the padding (1 for same), then the strides in x and y. */
static DnnTensor *read_mediapipe_transposed_conv(DnnTfliteNode *node) {
    DnnBuilder *b = node->b;
    DnnTensor *x = node->in[0], *weights = node->in[1];
    DnnFlatVector fields = node->custom_options;
    fields.length /= 4;
    bool same = dnn_flat_int_at(fields, 0) == 1;
    DnnWindow window = {.size = {weights->shape.dims[1], weights->shape.dims[2]},
                        .stride = {dnn_flat_int_at(fields, 2), dnn_flat_int_at(fields, 1)},
                        .dilation = {1, 1}};
    int size[2] = {0};
    for (int axis = 0; axis < 2 && dnn_lower_check_window(b, &window); axis++) {
        int cut =
            MAX(window.size[axis] - (x->shape.dims[1 + axis] - 1) % window.stride[axis] - 1, 0);
        size[axis] = dnn_lower_transposed_size(b, &window, x, axis) - (same ? cut : 0);
    }
    return convolve_transposed(b, x, weights, node->in[2], window, size, same);
}

static DnnTensor *read_dense(DnnTfliteNode *node) {
    enum { ACTIVATION, WEIGHTS_FORMAT, KEEP_AXES };
    DnnBuilder *b = node->b;
    DnnTensor *x = node->in[0], *weights = node->in[1], *bias = dnn_tflite_optional(node, 2);
    DnnShape shape = dnn_flat_byte(node->options, KEEP_AXES) ? x->shape : (DnnShape){2, {-1}};
    if (dnn_flat_byte(node->options, WEIGHTS_FORMAT))
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "shuffled weights");
    if (!dnn_build_check_rank(b, weights, 2, "the weight matrix"))
        return x;
    x = dnn_lower_reshape(b, x, (DnnShape){4, {1, 1, -1, weights->shape.dims[1]}});
    if (weights->data) {
        x = dnn_lower_dense(b, x, weights, bias);
    } else {
        x = dnn_lower_matmul(b, x, dnn_lower_swap(b, weights, 0, 1));
        x = bias ? dnn_build_binary(b, DNN_BINARY_ADD, x, bias) : x;
    }
    shape.dims[dnn_build_axis(b, -1, shape.rank)] = weights->shape.dims[0];
    return dnn_lower_reshape(b, dnn_tflite_activate(node, x, ACTIVATION), shape);
}

static DnnTensor *read_pool(DnnTfliteNode *node) {
    enum { WIDTH = 3, HEIGHT, ACTIVATION };
    DnnParams params = {.pool.kind = node->row->variant};
    params.pool.window = read_window(node, dnn_flat_int(node->options, HEIGHT, 0),
                                     dnn_flat_int(node->options, WIDTH, 0));
    if (pads_same(node))
        dnn_lower_pad_same(node->b, &params.pool.window, node->in[0], false);
    return dnn_tflite_activate(node, dnn_build_node(node->b, DNN_OP_POOL, &params, node->in, 1),
                               ACTIVATION);
}

static DnnTensor *read_resize(DnnTfliteNode *node) {
    DnnBuilder *b = node->b;
    bool linear = node->row->variant;
    bool corners = dnn_flat_byte(node->options, linear ? 2 : 0);
    bool centres = dnn_flat_byte(node->options, linear ? 3 : 1);
    const DnnTensor *size = dnn_tflite_list(node, 1);
    DnnParams params = {0};
    if (corners && centres)
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED,
                              "both aligned corners and half-pixel centres");
    for (int axis = 0; axis < 2; axis++) {
        gint64 from = node->in[0]->shape.dims[1 + axis],
               to = dnn_build_size(b, dnn_list_int(size, axis, 0));
        DnnLowerSource source = {from, 0, to};
        DnnLowerRounding nearest = corners ? DNN_LOWER_HALF_UP : DNN_LOWER_FLOOR;
        if (corners && to > 1)
            source = (DnnLowerSource){from - 1, 0, to - 1};
        else if (centres)
            source = (DnnLowerSource){2 * from, linear ? from - to : from, 2 * to};
        dnn_lower_resize_axis(b, &params.resize, axis, (int)to, source,
                              linear ? DNN_LOWER_LINEAR : nearest);
    }
    return dnn_build_node(b, DNN_OP_RESIZE, &params, node->in, 1);
}

static DnnTensor *read_depth_to_space(DnnTfliteNode *node) {
    return dnn_lower_depth_to_space(node->b, node->in[0], dnn_flat_int(node->options, 0, 0), false);
}

static DnnTensor *read_space_to_depth(DnnTfliteNode *node) {
    return dnn_lower_space_to_depth(node->b, node->in[0], dnn_flat_int(node->options, 0, 0));
}

/* The block and the margins of the two operators that TensorFlow wraps a dilation in. */
static gboolean read_blocks(DnnTfliteNode *node, int *block, DnnPad *pad, int sign) {
    const DnnTensor *sizes = dnn_tflite_list(node, 1), *margins = dnn_tflite_list(node, 2);
    if (node->in[0]->shape.rank != 4 || dnn_list_length(sizes) != 2)
        dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "not 2-D");
    for (int axis = 0; axis < 2; axis++) {
        block[axis] = dnn_list_int(sizes, axis, 1);
        pad->before[1 + axis] = sign * dnn_list_int(margins, 2 * axis, 0);
        pad->after[1 + axis] = sign * dnn_list_int(margins, 2 * axis + 1, 0);
        if (block[axis] < 1)
            dnn_build_fail(node->b, DNN_ERROR_INVALID, "the block size is %d; expected at least 1",
                           block[axis]);
    }
    return !node->b->error;
}

static DnnTensor *read_space_to_batch(DnnTfliteNode *node) {
    DnnBuilder *b = node->b;
    DnnPad pad = {0};
    int block[2];
    if (!read_blocks(node, block, &pad, 1))
        return node->in[0];
    DnnTensor *x = dnn_lower_pad(b, node->in[0], pad);
    const int *dims = x->shape.dims;
    x = dnn_build_reshape(
        b, x,
        &(DnnShape){
            6, {dims[0], dims[1] / block[0], block[0], dims[2] / block[1], block[1], dims[3]}});
    return dnn_lower_merge(b, dnn_build_transpose(b, x, (int[]){2, 4, 0, 1, 3, 5}), 0, 3);
}

static DnnTensor *read_batch_to_space(DnnTfliteNode *node) {
    DnnBuilder *b = node->b;
    DnnTensor *x = node->in[0];
    const int *dims = x->shape.dims;
    DnnPad crop = {0};
    int block[2];
    if (!read_blocks(node, block, &crop, -1))
        return x;
    x = dnn_lower_reshape(b, x, (DnnShape){6, {block[0], block[1], -1, dims[1], dims[2], dims[3]}});
    x = dnn_build_transpose(b, x, (int[]){2, 3, 0, 4, 1, 5});
    return dnn_lower_pad(b, dnn_lower_merge(b, dnn_lower_merge(b, x, 3, 5), 1, 3), crop);
}

static DnnTensor *read_local_response(DnnTfliteNode *node) {
    enum { RADIUS, BIAS, ALPHA, BETA };
    int size = 2 * dnn_build_size(node->b, dnn_flat_int(node->options, RADIUS, 0)) + 1;
    return dnn_lower_local_response(node->b, node->in[0], size, dnn_flat_float(node->options, BIAS),
                                    dnn_flat_float(node->options, ALPHA) * (float)size,
                                    dnn_flat_float(node->options, BETA));
}

const DnnTfliteOperator dnn_tflite_image_operators[] = {
    {"AVERAGE_POOL_2D", 1, .read = read_pool, .variant = DNN_POOL_AVERAGE},
    {"BATCH_TO_SPACE_ND", 3, .read = read_batch_to_space},
    {"CONV_2D", 2, .read = read_conv},
    {"DEPTHWISE_CONV_2D", 2, .read = read_depthwise},
    {"DEPTH_TO_SPACE", 1, .read = read_depth_to_space},
    {"FULLY_CONNECTED", 2, .read = read_dense},
    {"LOCAL_RESPONSE_NORMALIZATION", 1, .read = read_local_response},
    {"MAX_POOL_2D", 1, .read = read_pool, .variant = DNN_POOL_MAX},
    {"RESIZE_BILINEAR", 2, .read = read_resize, .variant = true},
    {"RESIZE_NEAREST_NEIGHBOR", 2, .read = read_resize, .variant = false},
    {"SPACE_TO_BATCH_ND", 3, .read = read_space_to_batch},
    {"SPACE_TO_DEPTH", 1, .read = read_space_to_depth},
    {"TRANSPOSE_CONV", 3, .read = read_transposed_conv},
    {"custom:Convolution2DTransposeBias", 3, .read = read_mediapipe_transposed_conv},
    {"custom:TFLite_Detection_PostProcess", 3, .read = dnn_tflite_read_detections},
    {0},
};
