/* What the formats have in common, in terms of the graph's operators. Lists are constants, as in
 * build.h, and these functions check them. */
#pragma once

#include "src/graph/build.h"

/* Shapes: lower-shape.c */

/* Fails for a rank past the limit, and gives 0. */
int dnn_lower_rank(DnnBuilder *b, size_t rank);
/* A list as a shape. Its sizes may be negative yet. */
DnnShape dnn_lower_shape(DnnBuilder *b, const DnnTensor *list);
/* A list of axes as a bit for each. */
unsigned dnn_lower_axes(DnnBuilder *b, const DnnTensor *list, int rank);
static inline unsigned dnn_lower_axes_from(const DnnTensor *x, int first) {
    return ((1u << x->shape.rank) - 1) >> first << first;
}
/* One size may be -1, and takes the elements that remain. */
DnnTensor *dnn_lower_reshape(DnnBuilder *b, DnnTensor *x, DnnShape shape);
/* The axes from `first` up to `end` become one, which is a new one if they are none. */
DnnTensor *dnn_lower_merge(DnnBuilder *b, DnnTensor *x, int first, int end);
DnnTensor *dnn_lower_squeeze(DnnBuilder *b, DnnTensor *x, unsigned axes);
/* Without a list, every axis of size 1 goes. */
DnnTensor *dnn_lower_squeeze_list(DnnBuilder *b, DnnTensor *x, const DnnTensor *axes);
DnnTensor *dnn_lower_unsqueeze(DnnBuilder *b, DnnTensor *x, int axis);
/* Without a list, the axes are reversed. */
DnnTensor *dnn_lower_transpose(DnnBuilder *b, DnnTensor *x, const DnnTensor *permutation);
DnnTensor *dnn_lower_swap(DnnBuilder *b, DnnTensor *x, int axis, int other);
/* Sets one axis of a slice as Python's start:end:step would. */
void dnn_lower_range(DnnBuilder *b, DnnSlice *slice, int axis, int start, int end, int step);
DnnTensor *dnn_lower_take(DnnBuilder *b, DnnTensor *x, int axis, int start, int count);
DnnTensor *dnn_lower_take_steps(DnnBuilder *b, DnnTensor *x, int axis, int start, int count,
                                int step);
/* A size of -1 takes what remains. Without `sizes` the parts are equal, but for a smaller last. */
void dnn_lower_split(DnnBuilder *b, DnnTensor *x, int axis, const DnnTensor *sizes,
                     DnnTensor **parts, int n_parts);
/* Adds axes to the end of `operand`, so that in a broadcast its first meets `axis` of `x`. */
DnnTensor *dnn_lower_align(DnnBuilder *b, DnnTensor *operand, const DnnTensor *x, int axis);
DnnTensor *dnn_lower_reverse(DnnBuilder *b, DnnTensor *x, int axis);
/* Empty inputs are left out. */
DnnTensor *dnn_lower_concat(DnnBuilder *b, int axis, DnnTensor *const *inputs, int n_inputs);
/* Negative amounts crop. */
DnnTensor *dnn_lower_pad(DnnBuilder *b, DnnTensor *x, DnnPad pad);
DnnTensor *dnn_lower_tile(DnnBuilder *b, DnnTensor *x, const DnnTensor *repeats);
/* From a start, an end and a step. */
DnnTensor *dnn_lower_sequence(DnnBuilder *b, DnnTensor *const *numbers);

/* Indices: lower-index.c */

/* numpy's take, take_along_axis, and indexing with tuples after `batch_axes` shared axes. */
DnnTensor *dnn_lower_gather(DnnBuilder *b, DnnTensor *x, DnnTensor *indices, int axis);
DnnTensor *dnn_lower_gather_elements(DnnBuilder *b, DnnTensor *x, DnnTensor *indices, int axis);
DnnTensor *dnn_lower_gather_tuples(DnnBuilder *b, DnnTensor *x, DnnTensor *tuples, int batch_axes);
/* `x` with the updates where the last two would read. `inputs` are x, the indices and the updates.
 */
DnnTensor *dnn_lower_scatter_elements(DnnBuilder *b, DnnTensor *const *inputs, int axis,
                                      DnnScatter how);
DnnTensor *dnn_lower_scatter_tuples(DnnBuilder *b, DnnTensor *const *inputs, DnnScatter how);
DnnTensor *dnn_lower_cumsum(DnnBuilder *b, DnnTensor *x, int axis, bool exclusive, bool reverse);
/* 0 to count - 1, as a list. */
DnnTensor *dnn_lower_count_up(DnnBuilder *b, int count);
/* The flat indices of all elements, first of those that are not zero. `*count` gets how many. */
DnnTensor *dnn_lower_nonzero(DnnBuilder *b, DnnTensor *x, DnnTensor **count);
/* Boxes from their centres and sizes, which have two values on their last axis. */
DnnTensor *dnn_lower_corners(DnnBuilder *b, DnnTensor *centres, DnnTensor *sizes);
/* See DnnNms. `*count` gets the number of results. */
DnnTensor *dnn_lower_nms(DnnBuilder *b, DnnTensor *boxes, DnnTensor *scores, DnnNms nms,
                         DnnTensor **count);
/* `x` with `value` from position `count` on, along an axis. */
DnnTensor *dnn_lower_fill_from(DnnBuilder *b, DnnTensor *x, int axis, DnnTensor *count,
                               float value);

/* Arithmetic: lower-math.c */

typedef DnnTensor *DnnLowerUnary(DnnBuilder *b, DnnTensor *x);
typedef DnnTensor *DnnLowerBinary(DnnBuilder *b, DnnTensor *x, DnnTensor *y);

/* Truth values are 1 and 0. */
DnnLowerUnary dnn_lower_negate, dnn_lower_reciprocal, dnn_lower_square, dnn_lower_ceil,
    dnn_lower_not;
DnnLowerBinary dnn_lower_greater, dnn_lower_at_least, dnn_lower_at_most, dnn_lower_differs;
/* A remainder has the sign of x, and a modulus that of y. */
DnnLowerBinary dnn_lower_floor_divide, dnn_lower_remainder, dnn_lower_floor_modulo;

DnnTensor *dnn_lower_chain(DnnBuilder *b, DnnBinaryKind kind, DnnTensor *const *inputs,
                           int n_inputs);
DnnTensor *dnn_lower_where(DnnBuilder *b, DnnTensor *condition, DnnTensor *x, DnnTensor *y);
DnnTensor *dnn_lower_softmax(DnnBuilder *b, DnnTensor *x, int axis, bool logarithm);

typedef enum {
    DNN_LOWER_SUM,
    DNN_LOWER_MEAN,
    DNN_LOWER_MAX,
    DNN_LOWER_MIN,
    DNN_LOWER_PRODUCT,
    DNN_LOWER_L1,
    DNN_LOWER_L2,
    DNN_LOWER_SUM_OF_SQUARES,
} DnnLowerReduction;

DnnTensor *dnn_lower_reduce(DnnBuilder *b, DnnLowerReduction kind, DnnTensor *x, unsigned axes,
                            bool keep_axes);
/* The indices of the largest or smallest values. */
DnnTensor *dnn_lower_top_k(DnnBuilder *b, DnnTensor *x, int axis, int count, bool largest);
/* (x - mean) / sqrt(variance + epsilon), both taken over `axes`. `statistics`, if not NULL, gets
 * the mean and the divisor. */
DnnTensor *dnn_lower_standardize(DnnBuilder *b, DnnTensor *x, unsigned axes, float epsilon,
                                 DnnTensor **statistics);
/* x * scale + offset, with lists along axis 1. The offset may be NULL. */
DnnTensor *dnn_lower_scale_channels(DnnBuilder *b, DnnTensor *x, DnnTensor *scale,
                                    DnnTensor *offset);
/* A list, shaped to broadcast along one axis of `x`. */
DnnTensor *dnn_lower_along(DnnBuilder *b, DnnTensor *list, const DnnTensor *x, int axis);
/* x [..., in] times constant weights [out, in], plus a constant bias [out] or NULL. */
DnnTensor *dnn_lower_dense(DnnBuilder *b, DnnTensor *x, DnnTensor *weights, DnnTensor *bias);
/* numpy's matmul. */
DnnTensor *dnn_lower_matmul(DnnBuilder *b, DnnTensor *x, DnnTensor *y);

/* NHWC images: lower-image.c */

/* From NCHW and back. Three axes are an image one pixel high. */
DnnTensor *dnn_lower_to_image(DnnBuilder *b, DnnTensor *x);
DnnTensor *dnn_lower_from_image(DnnBuilder *b, DnnTensor *image, int rank);

/* Fails for sizes, strides and dilations past the limits; FALSE after any failure. */
gboolean dnn_lower_check_window(DnnBuilder *b, const DnnWindow *window);
/* Pads so that the output is the input over the stride, rounded up. */
void dnn_lower_pad_same(DnnBuilder *b, DnnWindow *window, const DnnTensor *x, bool extra_first);
/* Weights are [out, height, width, in / groups]; the bias may be NULL. */
DnnTensor *dnn_lower_conv(DnnBuilder *b, DnnTensor *x, DnnTensor *weights, DnnTensor *bias,
                          const DnnWindow *window, int groups);
/* The same. The window's padding is cut from the output; where negative, it extends it. */
DnnTensor *dnn_lower_transposed_conv(DnnBuilder *b, DnnTensor *x, DnnTensor *weights,
                                     DnnTensor *bias, const DnnWindow *window, int groups);
/* The size of that output before anything is cut. */
int dnn_lower_transposed_size(DnnBuilder *b, const DnnWindow *window, const DnnTensor *x, int axis);
/* From [in, out / groups, height, width], as ONNX and Caffe keep a transposed filter. */
DnnTensor *dnn_lower_transposed_filter(DnnBuilder *b, DnnTensor *weights, int groups);

/* Output pixel i reads the input at (i * step + start) / divisor. */
typedef struct {
    gint64 step, start, divisor;
} DnnLowerSource;

typedef enum {
    DNN_LOWER_LINEAR,
    DNN_LOWER_FLOOR,
    DNN_LOWER_CEIL,
    DNN_LOWER_HALF_DOWN,
    DNN_LOWER_HALF_UP,
} DnnLowerRounding;

void dnn_lower_resize_axis(DnnBuilder *b, DnnResize *resize, int axis, int size,
                           DnnLowerSource source, DnnLowerRounding rounding);

typedef struct {
    bool is_cubic; /* else linear */
    float cubic_a;
    bool antialias;        /* the filter widens as the image shrinks */
    bool excludes_outside; /* taps past the edge get no weight; else they read the edge */
} DnnLowerFilter;

/* Resizes one axis by weighted sums of gathered pixels. An output pixel is `spacing` input pixels.
 */
DnnTensor *dnn_lower_filter_axis(DnnBuilder *b, DnnTensor *x, int axis, int size,
                                 DnnLowerSource source, const DnnLowerFilter *filter,
                                 double spacing);

/* With `channels_outermost` the depth is [channel, row, column], else [row, column, channel]. */
DnnTensor *dnn_lower_depth_to_space(DnnBuilder *b, DnnTensor *x, int block,
                                    bool channels_outermost);
DnnTensor *dnn_lower_space_to_depth(DnnBuilder *b, DnnTensor *x, int block);
/* x / (bias + alpha * mean of the squares of `size` neighbouring channels) ^ beta */
DnnTensor *dnn_lower_local_response(DnnBuilder *b, DnnTensor *x, int size, float bias, float alpha,
                                    float beta);
