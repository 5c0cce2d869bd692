/* Shape rules of the operators on [batch, height, width, channels] images. */
#include "src/graph/rules.h"

#include "src/base/limits.h"
#include "src/base/shape.h"

static const char *const axis_names[] = {"height", "width"};

static gboolean check_image(const DnnShape *shape, GError **error) {
    return shape->rank == 4 || dnn_fail_shape(error, "the input", shape, "4 axes");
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

static gboolean check_constant(const char *what, const DnnTensor *tensor, GError **error) {
    return (tensor && tensor->data) ||
           dnn_fail(error, DNN_ERROR_UNSUPPORTED, "the %s must be constant", what);
}

static gboolean check_per_channel(const char *what, const DnnTensor *tensor, int channels,
                                  GError **error) {
    return check_constant(what, tensor, error) &&
           (dnn_shape_count(&tensor->shape) == (size_t)channels ||
            dnn_fail(error, DNN_ERROR_INVALID, "found %zu values for the %s; expected %d",
                     dnn_shape_count(&tensor->shape), what, channels));
}

static gboolean check_weights(const DnnConv *conv, const DnnTensor *weights, int channels,
                              GError **error) {
    if (!check_constant("weights", weights, error))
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
    if (!check_per_channel("bias", node->inputs[DNN_CONV_BIAS], channels, error) ||
        (residual && !check_residual(&residual->shape, shape, error)))
        return FALSE;
    if (conv->activation.kind == DNN_UNARY_PRELU)
        return check_per_channel("slopes", node->inputs[DNN_CONV_SLOPES], channels, error);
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
