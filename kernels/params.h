/* The parameters of the arithmetic, shared by the graph and by every kernel. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define DNN_MAX_RANK 6

/* Row-major. Images are [batch, height, width, channels]. Rank 0 is a scalar. */
typedef struct {
    int rank;
    int dims[DNN_MAX_RANK];
} DnnShape;

/* A tensor in memory is a matrix. Its last dimension is one dense row, and rows lie `pitch`
 * elements apart, so a range of another tensor's channels is a tensor too. What lies between the
 * rows belongs to someone else: a kernel neither writes it nor lets it affect a result. */
typedef struct {
    float *data;
    DnnShape shape;
    int pitch;
} DnnView;

typedef enum {
    DNN_UNARY_NONE,
    DNN_UNARY_CLAMP,      /* min(max(x, a), b); ReLU is 0 and infinity */
    DNN_UNARY_LEAKY_RELU, /* x < 0 ? a * x : x */
    DNN_UNARY_PRELU,      /* the same with a slope per channel; only in a convolution */
    DNN_UNARY_SIGMOID,
    DNN_UNARY_SILU,         /* x * sigmoid(x) */
    DNN_UNARY_HARD_SIGMOID, /* clamp(a * x + b, 0, 1) */
    DNN_UNARY_HARD_SWISH,   /* x * clamp(x / 6 + 0.5, 0, 1) */
    /* The functions above can end a convolution; the ones below stand alone. */
    DNN_UNARY_TANH,
    DNN_UNARY_EXP,
    DNN_UNARY_LOG,
    DNN_UNARY_SQRT,
    DNN_UNARY_ABS,
    DNN_UNARY_ERF,
    DNN_UNARY_SIN,
    DNN_UNARY_COS,
    DNN_UNARY_SOFTPLUS, /* log(1 + exp(x)) */
    DNN_UNARY_ELU,      /* x < 0 ? a * (exp(x) - 1) : x */
    DNN_UNARY_FLOOR,
    DNN_UNARY_ROUND, /* halves go to the even neighbour */
    DNN_UNARY_TRUNCATE,
} DnnUnaryKind;

#define DNN_UNARY_LAST_FUSABLE DNN_UNARY_HARD_SWISH

typedef struct {
    DnnUnaryKind kind;
    float a, b;
} DnnUnary;

typedef enum {
    DNN_BINARY_ADD,
    DNN_BINARY_SUB,
    DNN_BINARY_MUL,
    DNN_BINARY_DIV,
    DNN_BINARY_MIN,
    DNN_BINARY_MAX,
    DNN_BINARY_PRELU, /* x < 0 ? x * y : x */
    DNN_BINARY_POW,
    DNN_BINARY_EQUAL, /* 1 or 0 */
    DNN_BINARY_LESS,  /* 1 or 0 */
    DNN_BINARY_MASK,  /* x != 0 ? y : 0 */
} DnnBinaryKind;

/* Broadcasts as numpy does, then applies a fusable activation other than PRELU. */
typedef struct {
    DnnBinaryKind kind;
    DnnUnary activation;
} DnnBinary;

/* Index 0 is the height and 1 the width. */
typedef struct {
    int size[2], stride[2], dilation[2];
    int pad_before[2], pad_after[2];
} DnnWindow;

/* activation(convolution + bias + residual), or with `residual_last`
 * activation(convolution + bias) + residual. Weights are [out, height, width, in / groups].
 * A residual may have fewer channels than the output; the missing ones count as zero. */
typedef struct {
    DnnWindow window;
    int groups;
    DnnUnary activation;
    bool residual_last;
} DnnConv;

typedef enum { DNN_POOL_MAX, DNN_POOL_AVERAGE } DnnPoolKind;

/* Padding never wins a maximum, and counts in an average only with `count_padding`. With
 * `round_up` a last window may reach past the padding; that part never counts. */
typedef struct {
    DnnPoolKind kind;
    DnnWindow window;
    bool count_padding;
    bool round_up;
} DnnPool;

/* Output pixel i reads the input at s = (i * step + start) / divisor, clamped to the image:
 * between floor(s) and its neighbour if `linear`, else at floor(s). Whole numbers keep the choice
 * of the nearest pixel the same on every device; i * step + start fits an int. */
typedef struct {
    bool linear;
    int size[2];
    int step[2], start[2], divisor[2];
} DnnResize;

typedef enum { DNN_REDUCE_SUM, DNN_REDUCE_MEAN, DNN_REDUCE_MAX } DnnReduceKind;

/* Reduces the neighbouring axes first..last, which stay in the shape with size 1. */
typedef struct {
    DnnReduceKind kind;
    int first, last;
} DnnReduce;

/* Output index i of an axis reads input index start + i * step. A step may be negative, or zero
 * to repeat an element. */
typedef struct {
    int start[DNN_MAX_RANK], step[DNN_MAX_RANK], count[DNN_MAX_RANK];
} DnnSlice;

typedef enum { DNN_PAD_CONSTANT, DNN_PAD_EDGE, DNN_PAD_REFLECT } DnnPadMode;

typedef struct {
    DnnPadMode mode;
    float value;
    int before[DNN_MAX_RANK], after[DNN_MAX_RANK];
} DnnPad;

/* The indices of the `count` largest values along an axis, largest first; among equals, the lower
 * index first. */
typedef struct {
    int axis, count;
} DnnTopK;

/* SSD's last step: suppression within each class, then the best `count` of all classes. A result is
 * (0, class, score, x0, y0, x1, y1), ordered by class and score; an unused one is (-1, 0, ...). */
typedef struct {
    int count;
    int background; /* the class to leave out, or -1 */
    float threshold, iou_threshold;
} DnnSuppress;

#define DNN_DETECTION_FIELDS 7
