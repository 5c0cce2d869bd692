#include "src/import/lower.h"

#include <math.h>

#include "kernels/filter.h"
#include "src/base/limits.h"

DnnTensor *dnn_lower_to_image(DnnBuilder *b, DnnTensor *x) {
    if (x->shape.rank > 4)
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "%d-D", x->shape.rank - 2);
    if (x->shape.rank == 3)
        x = dnn_lower_unsqueeze(b, x, 2);
    dnn_build_check_rank(b, x, 4, "the input");
    return b->error ? x : dnn_build_transpose(b, x, (int[]){0, 2, 3, 1});
}

DnnTensor *dnn_lower_from_image(DnnBuilder *b, DnnTensor *image, int rank) {
    DnnTensor *x = b->error ? image : dnn_build_transpose(b, image, (int[]){0, 3, 1, 2});
    return rank == 3 ? dnn_lower_squeeze(b, x, 1u << 2) : x;
}

gboolean dnn_lower_check_window(DnnBuilder *b, const DnnWindow *window) {
    for (int axis = 0; axis < 2; axis++) {
        int size = window->size[axis], stride = window->stride[axis],
            dilation = window->dilation[axis];
        if (MIN(size, MIN(stride, dilation)) < 1 ||
            MAX(size, MAX(stride, dilation)) > DNN_MAX_WINDOW)
            dnn_build_fail(b, DNN_ERROR_INVALID,
                           "the window has size %d, stride %d and dilation %d; expected 1 to %d",
                           size, stride, dilation, DNN_MAX_WINDOW);
    }
    return !b->error;
}

void dnn_lower_pad_same(DnnBuilder *b, DnnWindow *window, const DnnTensor *x, bool extra_first) {
    if (!dnn_build_check_rank(b, x, 4, "the input") || !dnn_lower_check_window(b, window))
        return;
    for (int axis = 0; axis < 2; axis++) {
        int size = x->shape.dims[1 + axis], stride = window->stride[axis];
        int reach = (window->size[axis] - 1) * window->dilation[axis] + 1;
        int total = MAX((size - 1) / stride * stride + reach - size, 0);
        window->pad_before[axis] = (total + extra_first) / 2;
        window->pad_after[axis] = total - window->pad_before[axis];
    }
}

DnnTensor *dnn_lower_conv(DnnBuilder *b, DnnTensor *x, DnnTensor *weights, DnnTensor *bias,
                          const DnnWindow *window, int groups) {
    DnnTensor *inputs[DNN_CONV_N_INPUTS] = {x, dnn_build_known(b, weights, "weights")};
    inputs[DNN_CONV_BIAS] =
        bias ? dnn_build_known(b, bias, "a bias")
             : dnn_build_constant(b, &(DnnShape){1, {weights->shape.dims[0]}}, NULL);
    DnnParams params = {.conv = {.window = *window, .groups = groups}};
    return dnn_build_node(b, DNN_OP_CONV, &params, inputs, DNN_CONV_N_INPUTS);
}

int dnn_lower_transposed_size(DnnBuilder *b, const DnnWindow *window, const DnnTensor *x,
                              int axis) {
    if (!dnn_lower_check_window(b, window))
        return 1;
    return dnn_build_size(b, (gint64)(x->shape.dims[1 + axis] - 1) * window->stride[axis] +
                                 (gint64)(window->size[axis] - 1) * window->dilation[axis] + 1);
}

static gboolean check_groups(DnnBuilder *b, const DnnTensor *weights, int groups) {
    if (dnn_build_check_rank(b, weights, 4, "the filter") &&
        (groups < 1 || weights->shape.dims[0] % groups))
        dnn_build_fail(b, DNN_ERROR_INVALID, "%d channels do not make %d groups",
                       weights->shape.dims[0], groups);
    return !b->error;
}

DnnTensor *dnn_lower_transposed_filter(DnnBuilder *b, DnnTensor *weights, int groups) {
    if (!check_groups(b, weights, groups))
        return weights;
    const int *dims = weights->shape.dims;
    weights = dnn_build_reshape(
        b, weights, &(DnnShape){5, {groups, dims[0] / groups, dims[1], dims[2], dims[3]}});
    return dnn_lower_merge(b, dnn_build_transpose(b, weights, (int[]){0, 2, 3, 4, 1}), 0, 2);
}

/* Output pixel q * stride + phase is an ordinary convolution at q, with the taps that fall on that
 * phase, in reverse. This is the filter for all phases, as channels [out, phase y, phase x]. */
static DnnTensor *phase_filter(DnnBuilder *b, const DnnTensor *weights, const DnnWindow *window,
                               const int *taps) {
    const int *dims = weights->shape.dims, *stride = window->stride;
    int channels = dnn_build_size(b, (gint64)dims[0] * stride[0] * stride[1]);
    DnnTensor *filter =
        dnn_build_constant(b, &(DnnShape){4, {channels, taps[0], taps[1], dims[3]}}, NULL);
    int count = b->error ? 0 : dnn_list_length(weights);
    for (int i = 0; i < count; i++) {
        int tap = i / dims[3], out = tap / dims[2] / dims[1];
        int y = tap / dims[2] % dims[1] * window->dilation[0],
            x = tap % dims[2] * window->dilation[1];
        int channel = (out * stride[0] + y % stride[0]) * stride[1] + x % stride[1];
        int row = channel * taps[0] + taps[0] - 1 - y / stride[0];
        int column = row * taps[1] + taps[1] - 1 - x / stride[1];
        filter->data[column * dims[3] + i % dims[3]] = weights->data[i];
    }
    return filter;
}

static DnnTensor *spread_depth(DnnBuilder *b, DnnTensor *x, const int *block,
                               bool channels_outermost) {
    const int *dims = x->shape.dims;
    if (b->error)
        return x;
    if (channels_outermost) {
        x = dnn_lower_reshape(b, x,
                              (DnnShape){6, {dims[0], dims[1], dims[2], -1, block[0], block[1]}});
        x = dnn_build_transpose(b, x, (int[]){0, 1, 4, 2, 5, 3});
    } else {
        x = dnn_lower_reshape(b, x,
                              (DnnShape){6, {dims[0], dims[1], dims[2], block[0], block[1], -1}});
        x = dnn_lower_swap(b, x, 2, 3);
    }
    return dnn_lower_merge(b, dnn_lower_merge(b, x, 3, 5), 1, 3);
}

DnnTensor *dnn_lower_transposed_conv(DnnBuilder *b, DnnTensor *x, DnnTensor *weights,
                                     DnnTensor *bias, const DnnWindow *window, int groups) {
    weights = dnn_build_known(b, weights, "weights");
    if (weights->shape.dims[1] != window->size[0] || weights->shape.dims[2] != window->size[1])
        dnn_build_fail(b, DNN_ERROR_INVALID, "the filter is %dx%d; expected the window's %dx%d",
                       weights->shape.dims[1], weights->shape.dims[2], window->size[0],
                       window->size[1]);
    if (!dnn_build_check_rank(b, x, 4, "the input") || !check_groups(b, weights, groups) ||
        !dnn_lower_check_window(b, window))
        return x;
    DnnWindow plain = {.stride = {1, 1}, .dilation = {1, 1}};
    DnnSlice crop = {.step = {1, 1, 1, 1},
                     .count = {x->shape.dims[0], 0, 0, weights->shape.dims[0]}};
    for (int axis = 0; axis < 2; axis++) {
        int stride = window->stride[axis], before = window->pad_before[axis];
        int taps = (window->size[axis] - 1) * window->dilation[axis] / stride + 1;
        int count = dnn_build_size(b, (gint64)dnn_lower_transposed_size(b, window, x, axis) -
                                          before - window->pad_after[axis]);
        /* The convolution starts at q = -early, to cover pixels before the first. */
        int early = dnn_build_size(b, before < 0 ? (stride - 1 - (gint64)before) / stride : 0);
        int start = dnn_build_size(b, before + (gint64)early * stride);
        plain.size[axis] = taps;
        plain.pad_before[axis] = taps - 1 + early;
        plain.pad_after[axis] =
            MAX((start + count - 1) / stride + 1 - early - x->shape.dims[1 + axis], 0);
        crop.start[1 + axis] = start;
        crop.count[1 + axis] = count;
    }
    if (bias) {
        bias = dnn_lower_reshape(b, dnn_build_known(b, bias, "a bias"), (DnnShape){2, {-1, 1}});
        bias = dnn_build_expand(b, bias, (DnnShape){1, {window->stride[0] * window->stride[1]}});
        bias = dnn_lower_merge(b, bias, 0, 2);
    }
    x = dnn_lower_conv(b, x, phase_filter(b, weights, window, plain.size), bias, &plain, groups);
    return dnn_build_slice(b, spread_depth(b, x, window->stride, true), &crop);
}

static gint64 common_divisor(gint64 a, gint64 b) {
    while (b) {
        gint64 rest = a % b;
        a = b;
        b = rest;
    }
    return ABS(a);
}

void dnn_lower_resize_axis(DnnBuilder *b, DnnResize *resize, int axis, int size,
                           DnnLowerSource source, DnnLowerRounding rounding) {
    if (rounding == DNN_LOWER_CEIL)
        source.start += source.divisor - 1;
    if (rounding == DNN_LOWER_HALF_DOWN || rounding == DNN_LOWER_HALF_UP)
        source = (DnnLowerSource){
            2 * source.step, 2 * source.start + source.divisor - (rounding == DNN_LOWER_HALF_DOWN),
            2 * source.divisor};
    gint64 common = common_divisor(source.step, source.divisor);
    /* Rounding down hides what the start loses in the division. */
    if (rounding == DNN_LOWER_LINEAR || source.start < 0)
        common = common_divisor(common, source.start);
    common = MAX(common, 1);
    resize->linear = rounding == DNN_LOWER_LINEAR;
    resize->size[axis] = size;
    resize->step[axis] = dnn_build_size(b, source.step / common);
    resize->start[axis] =
        (source.start < 0 ? -1 : 1) * dnn_build_size(b, ABS(source.start) / common);
    resize->divisor[axis] = dnn_build_size(b, source.divisor / common);
}

DnnTensor *dnn_lower_filter_axis(DnnBuilder *b, DnnTensor *x, int axis, int size,
                                 DnnLowerSource source, const DnnLowerFilter *filter,
                                 double spacing) {
    double width = filter->antialias ? fmax(spacing, 1) : 1, last = x->shape.dims[axis] - 1;
    double reach = ceil(dnn_filter_radius(filter->is_cubic) * width);
    DnnShape table = {2, {size, dnn_build_size(b, (gint64)(2 * reach))}};
    DnnTensor *indices = dnn_build_constant(b, &table, NULL),
              *weights = dnn_build_constant(b, &table, NULL);
    for (int i = 0; i < dnn_list_length(weights) && !b->error; i++) {
        gint64 pixel = i / table.dims[1];
        double centre = (double)(pixel * source.step + source.start) / (double)source.divisor;
        double tap = floor(centre) - reach + 1 + i % table.dims[1];
        indices->data[i] = (float)CLAMP(tap, 0, last);
        if (!filter->excludes_outside || (tap >= 0 && tap <= last))
            weights->data[i] = dnn_filter_weight(filter->is_cubic, filter->cubic_a,
                                                 (float)((tap - centre) / width));
    }
    weights = dnn_build_binary(b, DNN_BINARY_DIV, weights,
                               dnn_build_reduce(b, DNN_REDUCE_SUM, weights, 1u << 1));
    x = dnn_lower_gather(b, x, indices, axis);
    x = dnn_build_binary(b, DNN_BINARY_MUL, x, dnn_lower_align(b, weights, x, axis));
    return dnn_lower_reduce(b, DNN_LOWER_SUM, x, 1u << (axis + 1), false);
}

DnnTensor *dnn_lower_depth_to_space(DnnBuilder *b, DnnTensor *x, int block,
                                    bool channels_outermost) {
    dnn_build_check_rank(b, x, 4, "the input");
    block = dnn_build_size(b, block);
    return spread_depth(b, x, (int[]){block, block}, channels_outermost);
}

DnnTensor *dnn_lower_space_to_depth(DnnBuilder *b, DnnTensor *x, int block) {
    const int *dims = x->shape.dims;
    if (block < 1)
        dnn_build_fail(b, DNN_ERROR_INVALID, "the block size is %d; expected at least 1", block);
    if (!dnn_build_check_rank(b, x, 4, "the input"))
        return x;
    x = dnn_build_reshape(
        b, x, &(DnnShape){6, {dims[0], dims[1] / block, block, dims[2] / block, block, dims[3]}});
    return dnn_lower_merge(b, dnn_lower_swap(b, x, 2, 3), 3, 6);
}

/* The channels become the width of an image, along which a pooling window can slide. */
DnnTensor *dnn_lower_local_response(DnnBuilder *b, DnnTensor *x, int size, float bias, float alpha,
                                    float beta) {
    size = dnn_build_size(b, size);
    DnnParams params = {
        .pool = {.kind = DNN_POOL_AVERAGE,
                 .window = {{1, size}, {1, 1}, {1, 1}, {0, (size - 1) / 2}, {0, size / 2}},
                 .count_padding = true}};
    DnnTensor *squares = dnn_lower_reshape(
        b, dnn_lower_square(b, x), (DnnShape){4, {1, -1, dnn_shape_channels(&x->shape), 1}});
    DnnTensor *mean =
        dnn_build_reshape(b, dnn_build_node(b, DNN_OP_POOL, &params, &squares, 1), &x->shape);
    DnnTensor *base = dnn_build_affine(b, mean, alpha, bias);
    return dnn_build_binary(b, DNN_BINARY_MUL, x,
                            dnn_build_binary(b, DNN_BINARY_POW, base, dnn_build_scalar(b, -beta)));
}
