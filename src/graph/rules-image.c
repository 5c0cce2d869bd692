/* Shape rules of the operators on [batch, height, width, channels] images. */
#include "src/graph/rules.h"

#include "src/base/limits.h"
#include "src/base/shape.h"

static const char *const axis_names[] = {"height", "width"};

static gboolean check_image(const DnnShape *shape, GError **error) {
    return dnn_check_rank("the input", shape, 4, error);
}

static gboolean check_range(const char *what, int value, int least, GError **error) {
    if (value >= least && value <= DNN_MAX_WINDOW)
        return TRUE;
    return dnn_fail(error, value < least ? DNN_ERROR_INVALID : DNN_ERROR_LIMIT,
                    "the %s is %d; expected %d to %d", what, value, least, DNN_MAX_WINDOW);
}

static int window_reach(const DnnWindow *window, int axis) {
    return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

static gboolean slide_window(const DnnWindow *window, bool round_up, DnnShape *shape,
                             GError **error) {
    for (int axis = 0; axis < 2; axis++) {
        int stride = window->stride[axis], size = shape->dims[1 + axis];
        if (!check_range("window size", window->size[axis], 1, error) ||
            !check_range("stride", stride, 1, error) ||
            !check_range("dilation", window->dilation[axis], 1, error) ||
            !check_range("padding", window->pad_before[axis], 0, error) ||
            !check_range("padding", window->pad_after[axis], 0, error))
            return FALSE;

        int padded = size + window->pad_before[axis] + window->pad_after[axis];
        int room = padded - window_reach(window, axis) + (round_up ? stride - 1 : 0);
        if (room < 0)
            return dnn_fail(error, DNN_ERROR_INVALID,
                            "the padded input's %s is %d; expected at least the window's %d",
                            axis_names[axis], padded, window_reach(window, axis));
        int steps = room / stride;
        /* Rounding up adds no window that starts beyond the image. */
        if (round_up && steps * stride >= size + window->pad_before[axis])
            steps--;
        shape->dims[1 + axis] = steps + 1;
    }
    return TRUE;
}

static gboolean check_weights(const DnnConv *conv, const DnnTensor *weights, int channels,
                              GError **error) {
    if (!dnn_check_constant("weights", weights, error))
        return FALSE;
    if (conv->groups < 1 || channels % conv->groups)
        return dnn_fail(error, DNN_ERROR_INVALID, "%d input channels do not make %d groups",
                        channels, conv->groups);
    const int *dims = weights->shape.dims, *size = conv->window.size;
    if (weights->shape.rank != 4 || dims[0] % conv->groups || dims[1] != size[0] ||
        dims[2] != size[1] || dims[3] != channels / conv->groups)
        return dnn_fail_shape(error, "the filter", &weights->shape,
                              "Nx%dx%dx%d, with N a multiple of %d", size[0], size[1],
                              channels / conv->groups, conv->groups);
    return TRUE;
}

static gboolean check_residual(const DnnShape *residual, const DnnShape *output, GError **error) {
    DnnShape expected = *output;
    expected.dims[3] = MIN(residual->dims[3], output->dims[3]);
    return dnn_shape_equal(residual, &expected) ||
           dnn_fail_shape(error, "the residual", residual, "%dx%dx%d with at most %d channels",
                          output->dims[0], output->dims[1], output->dims[2], output->dims[3]);
}

gboolean dnn_rule_conv(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnConv *conv = &node->params.conv;
    const DnnTensor *weights = node->inputs[DNN_CONV_WEIGHTS];
    const DnnTensor *residual = node->inputs[DNN_CONV_RESIDUAL];
    *shape = node->inputs[DNN_CONV_INPUT]->shape;
    if (!check_image(shape, error) || !check_weights(conv, weights, shape->dims[3], error) ||
        !slide_window(&conv->window, false, shape, error))
        return FALSE;

    int channels = shape->dims[3] = weights->shape.dims[0];
    if (!dnn_check_per_channel("bias", node->inputs[DNN_CONV_BIAS], channels, error) ||
        (residual && !check_residual(&residual->shape, shape, error)))
        return FALSE;
    if (conv->activation.kind == DNN_UNARY_PRELU)
        return dnn_check_per_channel("slopes", node->inputs[DNN_CONV_SLOPES], channels, error);
    return dnn_check_fusable(&conv->activation, error);
}

gboolean dnn_rule_pool(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnWindow *window = &node->params.pool.window;
    *shape = node->inputs[0]->shape;
    if (!check_image(shape, error) ||
        !slide_window(window, node->params.pool.round_up, shape, error))
        return FALSE;
    for (int axis = 0; axis < 2; axis++) {
        int padding = MAX(window->pad_before[axis], window->pad_after[axis]);
        if (padding >= window_reach(window, axis))
            return dnn_fail(error, DNN_ERROR_INVALID,
                            "the padding is %d; expected less than the window's %s, %d", padding,
                            axis_names[axis], window_reach(window, axis));
    }
    return TRUE;
}

gboolean dnn_rule_resize(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnResize *resize = &node->params.resize;
    *shape = node->inputs[0]->shape;
    if (!check_image(shape, error))
        return FALSE;
    for (int axis = 0; axis < 2; axis++) {
        if (resize->size[axis] < 1 || resize->step[axis] < 0 || resize->divisor[axis] < 1)
            return dnn_fail(error, DNN_ERROR_INVALID,
                            "the new %s is %d, in steps of %d/%d; expected positive numbers",
                            axis_names[axis], resize->size[axis], resize->step[axis],
                            resize->divisor[axis]);
        if ((gint64)resize->size[axis] * resize->step[axis] + MAX(resize->start[axis], 0) >
            G_MAXINT)
            return dnn_fail(error, DNN_ERROR_LIMIT,
                            "resizing the %s from %d to %d needs positions past 32 bits",
                            axis_names[axis], shape->dims[1 + axis], resize->size[axis]);
        shape->dims[1 + axis] = resize->size[axis];
    }
    return TRUE;
}

gboolean dnn_rule_grid_sample(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnShape *input = &node->inputs[0]->shape, *grid = &node->inputs[1]->shape;
    *shape = (DnnShape){4, {input->dims[0], grid->dims[1], grid->dims[2], input->dims[3]}};
    return check_image(input, error) &&
           dnn_check_shape("the grid", grid,
                           (DnnShape){4, {input->dims[0], grid->dims[1], grid->dims[2], 2}}, error);
}

gboolean dnn_rule_roi_align(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnRoiAlign *align = &node->params.roi_align;
    const DnnShape *input = &node->inputs[0]->shape, *regions = &node->inputs[1]->shape;
    int count = regions->dims[0];
    *shape = (DnnShape){4, {count, align->size[0], align->size[1], input->dims[3]}};
    if (align->samples < 0 || align->samples > DNN_MAX_ROI_SAMPLES)
        return dnn_fail(error, DNN_ERROR_INVALID, "it takes %d samples; expected 0 to %d",
                        align->samples, DNN_MAX_ROI_SAMPLES);
    return check_image(input, error) && check_range("height", align->size[0], 1, error) &&
           check_range("width", align->size[1], 1, error) &&
           dnn_check_shape("the region tensor", regions, (DnnShape){2, {count, 4}}, error) &&
           dnn_check_shape("the list of images", &node->inputs[2]->shape, (DnnShape){1, {count}},
                           error);
}
