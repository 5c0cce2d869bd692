/* ONNX's operators on NCHW images. A 1-D operator works on an image one pixel high. */
#include "src/import/onnx/onnx.h"

typedef enum { PAD_GIVEN, PAD_VALID, PAD_SAME_UPPER, PAD_SAME_LOWER } AutoPad;

static int count_axes(const DnnOnnxNode *node) {
    return node->in[0]->shape.rank == 3 ? 1 : 2;
}

/* Fills the height and the width from a list that has `parts` entries for each spatial axis. */
static void read_pair(DnnOnnxNode *node, const char *name, int parts, int part, int *pair) {
    const DnnTensor *list = dnn_onnx_list(node, name, -1);
    int n_axes = count_axes(node);
    if (dnn_list_length(list) && dnn_build_check_length(node->b, list, parts * n_axes, name))
        for (int i = 0; i < n_axes; i++)
            pair[2 - n_axes + i] = dnn_list_int(list, part * n_axes + i, 0);
}

static AutoPad read_window(DnnOnnxNode *node, DnnWindow *window, int height, int width) {
    static const char *const modes[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", NULL};
    *window = (DnnWindow){.size = {height, width}, .stride = {1, 1}, .dilation = {1, 1}};
    read_pair(node, "kernel_shape", 1, 0, window->size);
    read_pair(node, "strides", 1, 0, window->stride);
    read_pair(node, "dilations", 1, 0, window->dilation);
    read_pair(node, "pads", 2, 0, window->pad_before);
    read_pair(node, "pads", 2, 1, window->pad_after);
    AutoPad mode = dnn_onnx_choice(node, "auto_pad", modes);
    for (int axis = 0; axis < 2 && mode != PAD_GIVEN; axis++)
        window->pad_before[axis] = window->pad_after[axis] = 0;
    return mode;
}

static DnnTensor *as_input(DnnOnnxNode *node, DnnTensor *image) {
    return dnn_lower_from_image(node->b, image, node->in[0]->shape.rank);
}

static DnnTensor *read_conv(DnnOnnxNode *node) {
    DnnBuilder *b = node->b;
    DnnTensor *x = dnn_lower_to_image(b, node->in[0]);
    DnnTensor *weights = dnn_lower_to_image(b, dnn_build_known(b, node->in[1], "weights"));
    DnnWindow window;
    AutoPad mode = read_window(node, &window, weights->shape.dims[1], weights->shape.dims[2]);
    if (mode >= PAD_SAME_UPPER)
        dnn_lower_pad_same(b, &window, x, mode == PAD_SAME_LOWER);
    return as_input(node, dnn_lower_conv(b, x, weights, dnn_onnx_optional(node, 2), &window,
                                         dnn_onnx_int(node, "group", 1)));
}

/* Turns a wanted output size into what is cut from each end. */
static void fit_transposed(DnnOnnxNode *node, DnnWindow *window, const DnnTensor *x, AutoPad mode) {
    const DnnTensor *wanted = dnn_onnx_list(node, "output_shape", -1);
    int extra[2] = {0, 0};
    read_pair(node, "output_padding", 1, 0, extra);
    for (int axis = 2 - count_axes(node); axis < 2; axis++) {
        int full = dnn_lower_transposed_size(node->b, window, x, axis);
        extra[axis] = dnn_build_size(node->b, extra[axis]);
        if (!dnn_list_length(wanted) && mode < PAD_SAME_UPPER) {
            window->pad_after[axis] -= extra[axis];
            continue;
        }
        gint64 size = (gint64)x->shape.dims[1 + axis] * window->stride[axis];
        if (dnn_list_length(wanted))
            size = dnn_list_int(wanted, dnn_list_length(wanted) - 2 + axis, 0);
        int excess = full - dnn_build_size(node->b, size);
        window->pad_before[axis] = (MAX(excess + extra[axis], 0) + (mode != PAD_SAME_UPPER)) / 2;
        window->pad_after[axis] = excess - window->pad_before[axis];
        /* The runtimes disagree on whether SAME enlarges an output. */
        if (!dnn_list_length(wanted) && excess + extra[axis] < 0)
            dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED,
                           "auto_pad with a stride past the kernel");
    }
}

static DnnTensor *read_transposed_conv(DnnOnnxNode *node) {
    DnnBuilder *b = node->b;
    DnnTensor *x = dnn_lower_to_image(b, node->in[0]);
    DnnTensor *weights = dnn_build_known(b, node->in[1], "weights");
    int groups = dnn_onnx_int(node, "group", 1);
    if (weights->shape.rank == 3)
        weights = dnn_lower_unsqueeze(b, weights, 2);
    weights = dnn_lower_transposed_filter(b, weights, groups);
    DnnWindow window;
    AutoPad mode = read_window(node, &window, weights->shape.dims[1], weights->shape.dims[2]);
    fit_transposed(node, &window, x, mode);
    return as_input(node, dnn_lower_transposed_conv(b, x, weights, dnn_onnx_optional(node, 2),
                                                    &window, groups));
}

/* Whether SAME's padding is so far below zero that half of it would move the first window. */
static bool leaves_pixels_out(const DnnWindow *window, const DnnTensor *x) {
    for (int axis = 0; axis < 2; axis++)
        if ((x->shape.dims[1 + axis] - 1) % window->stride[axis] -
                (window->size[axis] - 1) * window->dilation[axis] >=
            2)
            return true;
    return false;
}

static DnnTensor *read_pool(DnnOnnxNode *node) {
    DnnTensor *x = dnn_lower_to_image(node->b, node->in[0]);
    DnnParams params = {.pool = {.kind = node->row->variant,
                                 .count_padding = dnn_onnx_int(node, "count_include_pad", 0),
                                 .round_up = dnn_onnx_int(node, "ceil_mode", 0)}};
    AutoPad mode = read_window(node, &params.pool.window, 1, 0);
    if (mode >= PAD_SAME_UPPER)
        dnn_lower_pad_same(node->b, &params.pool.window, x, mode == PAD_SAME_LOWER);
    /* The runtimes disagree on these two. */
    if (mode >= PAD_SAME_UPPER && !node->b->error && leaves_pixels_out(&params.pool.window, x))
        return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "auto_pad that crops the input");
    if (mode == PAD_VALID && params.pool.round_up)
        return dnn_build_fail(node->b, DNN_ERROR_UNSUPPORTED, "ceil_mode with auto_pad=VALID");
    return as_input(node, dnn_build_node(node->b, DNN_OP_POOL, &params, &x, 1));
}

static DnnTensor *read_global_pool(DnnOnnxNode *node) {
    return dnn_build_reduce(node->b, node->row->variant, node->in[0],
                            dnn_lower_axes_from(node->in[0], 2));
}

static DnnTensor *read_depth_to_space(DnnOnnxNode *node) {
    bool channels_outermost = dnn_onnx_choice(node, "mode", (const char *[]){"DCR", "CRD", NULL});
    DnnTensor *x = dnn_lower_to_image(node->b, node->in[0]);
    return as_input(node, dnn_lower_depth_to_space(node->b, x, dnn_onnx_int(node, "blocksize", 0),
                                                   channels_outermost));
}

static DnnTensor *read_space_to_depth(DnnOnnxNode *node) {
    DnnTensor *x = dnn_lower_to_image(node->b, node->in[0]);
    return as_input(node, dnn_lower_space_to_depth(node->b, x, dnn_onnx_int(node, "blocksize", 0)));
}

static DnnTensor *read_local_response(DnnOnnxNode *node) {
    DnnTensor *x = dnn_lower_to_image(node->b, node->in[0]);
    return as_input(node, dnn_lower_local_response(node->b, x, dnn_onnx_int(node, "size", 0),
                                                   dnn_onnx_float(node, "bias", 1),
                                                   dnn_onnx_float(node, "alpha", 1e-4f),
                                                   dnn_onnx_float(node, "beta", 0.75f)));
}

static DnnTensor *read_grid_sample(DnnOnnxNode *node) {
    DnnParams params = {
        .grid_sample = {
            .linear = dnn_onnx_choice(node, "mode",
                                      (const char *[]){"linear", "bilinear", "nearest", NULL}) < 2,
            .aligns_corners = dnn_onnx_int(node, "align_corners", 0),
            .padding = dnn_onnx_choice(node, "padding_mode",
                                       (const char *[]){"zeros", "border", "reflection", NULL})}};
    DnnTensor *inputs[] = {dnn_lower_to_image(node->b, node->in[0]), node->in[1]};
    return as_input(node, dnn_build_node(node->b, DNN_OP_GRID_SAMPLE, &params, inputs, 2));
}

static DnnTensor *read_roi_align(DnnOnnxNode *node) {
    static const char *const mappings[] = {"half_pixel", "output_half_pixel", NULL};
    DnnParams params = {
        .roi_align = {
            .size = {dnn_onnx_int(node, "output_height", 1), dnn_onnx_int(node, "output_width", 1)},
            .samples = dnn_onnx_int(node, "sampling_ratio", 0),
            .scale = dnn_onnx_float(node, "spatial_scale", 1),
            .half_pixel = !dnn_onnx_choice(node, "coordinate_transformation_mode", mappings) &&
                          node->opset >= 16}};
    /* ONNX's maximum is of the weighted corners, and not the one that networks are trained with. */
    dnn_onnx_choice(node, "mode", (const char *[]){"avg", NULL});
    DnnTensor *inputs[] = {dnn_lower_to_image(node->b, node->in[0]), node->in[1], node->in[2]};
    return as_input(node, dnn_build_node(node->b, DNN_OP_ROI_ALIGN, &params, inputs, 3));
}

const DnnOnnxOperator dnn_onnx_image_operators[] = {
    {"AveragePool", 1, read_pool, .variant = DNN_POOL_AVERAGE},
    {"Conv", 2, .read = read_conv},
    {"ConvTranspose", 2, .read = read_transposed_conv},
    {"DepthToSpace", 1, .read = read_depth_to_space},
    {"GlobalAveragePool", 1, read_global_pool, .variant = DNN_REDUCE_MEAN},
    {"GlobalMaxPool", 1, read_global_pool, .variant = DNN_REDUCE_MAX},
    {"GridSample", 2, .read = read_grid_sample},
    {"LRN", 1, .read = read_local_response},
    {"MaxPool", 1, read_pool, .variant = DNN_POOL_MAX},
    {"Resize", 1, dnn_onnx_read_resize, .variant = false},
    {"RoiAlign", 3, .read = read_roi_align},
    {"SpaceToDepth", 1, .read = read_space_to_depth},
    {"Upsample", 1, dnn_onnx_read_resize, .variant = true},
    {0},
};
