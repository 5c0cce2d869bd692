/* Rewrites that keep a graph's results and make it cheaper to run. */
#pragma once

#include "src/graph/graph.h"

/* Settles the layout, fuses padding, bias, scale, activation and residual into convolutions and
 * drops what no output needs. Where it can, it orders the nodes so that a convolution directly
 * follows the producer of its DNN_CONV_INPUT, which lets a backend run the two as one. */
gboolean dnn_graph_optimize(DnnGraph *graph, GError **error);
