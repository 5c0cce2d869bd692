/* A quantised model as a backend with integer arithmetic runs it.
 *
 * The quantised tensors on the way to a convolution are stored in bytes, and rounded to them. What
 * follows the last convolution stays in floats, clamped but not rounded. The ports are floats too.
 * These nodes work on bytes:
 *
 *   - a dense convolution with byte weights; it writes bytes if it ends in a clamp at most
 *   - a depthwise convolution that ends in a clamp at most
 *   - a sum, difference or product of two operands, each with all rows or one, likewise;
 *     the second may be in floats
 *   - pooling, which includes a mean or maximum over an image, and resizing
 *   - reshapes, transpositions, slices, concatenations and padding, with one format throughout
 *   - DNN_OP_LOOK_UP, for any run of elementwise nodes that is a function of one tensor
 *   - DNN_OP_CONVERT, the border to all other nodes; to floats, its `affine` is the identity */
#pragma once

#include "src/graph/graph.h"

typedef enum {
    DNN_MODEL_FORMATS,
    /* A concatenation's input may be rounded to the steps of the result at once, for all its
     * readers, if those are at most twice as large. It then needs no copy. */
    DNN_JOINED_FORMATS,
} DnnFormatChoice;

/* Returns a new reference to `graph` itself if none of its convolutions can take bytes. The result
 * has the same ports, in the same order. */
DnnGraph *dnn_graph_in_integers(DnnGraph *graph, DnnFormatChoice choice, GError **error);
