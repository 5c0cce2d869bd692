/* Rewrites that keep a graph's results and make it cheaper to run. */
#pragma once

#include "src/graph/graph.h"

/* Finds norms, GELU and attention, notes what the outputs mean, settles the layout, fuses padding,
 * bias, scale, activation and residual into convolutions and drops what no output needs. Where it
 * can, it orders the nodes so that a convolution directly follows the producer of its
 * DNN_CONV_INPUT, which lets a backend run the two as one. */
gboolean dnn_graph_optimize(DnnGraph *graph, GError **error);

/* Turns a graph for `batch` pictures into one that gives the same for one picture. The inputs and
 * outputs whose first axis is the batch get 1 there. It comes before dnn_graph_optimize(). */
gboolean dnn_graph_narrow_batch(DnnGraph *graph, int batch, GError **error);
