/* A quantised model's dense convolutions keep their weights as bytes, in the order in which the CPU
 * multiplies them. The importers give floats, and the passes fold and move those. The whole numbers
 * are found again afterwards, from the values alone. */
#pragma once

#include "src/graph/graph.h"

/* An output's weights are its scale times the sum of `passes` bytes. Weights with a zero point can
 * lie further from 0 than one signed byte reaches, and take two. */
typedef struct DnnByteWeights {
    gint8 *values; /* for each group, as in word-weights.h; a sum runs through all its passes */
    float *scales; /* by output */
    gint32 *sums;  /* of each output's bytes */
    int passes;
    size_t group_bytes;
} DnnByteWeights;

void dnn_byte_weights_free(DnnByteWeights *weights);

/* Does nothing to a graph without quantised tensors. The graph is tidy before and after. */
gboolean dnn_graph_narrow_weights(DnnGraph *graph, GError **error);

/* The weights of `count` of a convolution's outputs as floats, however they are kept. `*copy` is to
 * be freed once they are no longer needed. */
const float *dnn_conv_filters(const DnnNode *conv, size_t first, size_t count, float **copy);
