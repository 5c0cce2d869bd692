/* Adds nodes to a graph without a check after every step. The first failure is kept; from then on
 * every function returns a scalar placeholder, so a result can always be passed on and looked at.
 */
#pragma once

#include "src/base/shape.h"
#include "src/graph/graph.h"

typedef struct {
    DnnGraph *graph;
    const char *name; /* of the nodes being added */
    GError *error;    /* the owner's to clear */
    /* Optional: from an input's tensor to its values, for dnn_build_known(). */
    GHashTable *input_values;
    DnnTensor placeholder;
    float placeholder_value;
} DnnBuilder;

DnnTensor *dnn_build_fail(DnnBuilder *b, DnnErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Fails unless `x` has `rank` axes. Like the next, it is FALSE after any failure. */
gboolean dnn_build_check_rank(DnnBuilder *b, const DnnTensor *x, int rank, const char *what);
gboolean dnn_build_check_length(DnnBuilder *b, const DnnTensor *list, int length, const char *what);

/* Counts a negative axis from the end. An axis out of range fails and gives 0. */
int dnn_build_axis(DnnBuilder *b, int axis, int rank);
/* Fails for a size past the limits, and gives 1. */
int dnn_build_size(DnnBuilder *b, gint64 size);

DnnTensor *dnn_build_constant(DnnBuilder *b, const DnnShape *shape, const float *values);
DnnTensor *dnn_build_scalar(DnnBuilder *b, float value);
DnnTensor *dnn_build_list(DnnBuilder *b, const int *values, int count);

/* `x` as a constant, or a failure that names `what`. NULL stays NULL. */
DnnTensor *dnn_build_known(DnnBuilder *b, DnnTensor *x, const char *what);

/* A constant serves as a list of numbers, and NULL as an empty one. */
int dnn_list_length(const DnnTensor *list);
/* Clamped to half an int's range, so that sums do not overflow; `fallback` past the end. */
int dnn_list_int(const DnnTensor *list, int index, int fallback);
float dnn_list_float(const DnnTensor *list, int index, float fallback);

DnnTensor *dnn_build_node(DnnBuilder *b, DnnOp op, const DnnParams *params,
                          DnnTensor *const *inputs, int n_inputs);

DnnTensor *dnn_build_function(DnnBuilder *b, DnnTensor *x, DnnUnary function);
DnnTensor *dnn_build_unary(DnnBuilder *b, DnnUnaryKind kind, DnnTensor *x);
DnnTensor *dnn_build_clamp(DnnBuilder *b, DnnTensor *x, float low, float high);
DnnTensor *dnn_build_binary(DnnBuilder *b, DnnBinaryKind kind, DnnTensor *x, DnnTensor *y);
/* x * scale + offset */
DnnTensor *dnn_build_affine(DnnBuilder *b, DnnTensor *x, float scale, float offset);

/* Reduces the axes whose bits are set in `axes`; they stay in the shape. */
DnnTensor *dnn_build_reduce(DnnBuilder *b, DnnReduceKind kind, DnnTensor *x, unsigned axes);

/* These add no node that would change nothing, and no transposition that a reshape can do. */
DnnTensor *dnn_build_reshape(DnnBuilder *b, DnnTensor *x, const DnnShape *shape);
DnnTensor *dnn_build_transpose(DnnBuilder *b, DnnTensor *x, const int *permutation);
DnnTensor *dnn_build_slice(DnnBuilder *b, DnnTensor *x, const DnnSlice *slice);
/* Broadcasts `x` with a shape. */
DnnTensor *dnn_build_expand(DnnBuilder *b, DnnTensor *x, DnnShape shape);

/* The slice that takes all of a shape. */
DnnSlice dnn_whole_slice(const DnnShape *shape);
