/* Cuts parts out of a graph. They share its constants. */
#pragma once

#include "src/graph/graph.h"

bool dnn_graph_needs_host(const DnnGraph *graph);

/* The tail gets the host operators and all that depends on them, and has the graph's outputs. The
 * trunk gets the rest and has the graph's inputs, in the layout of their tensors. Its outputs are
 * the tail's inputs, in the same order. */
gboolean dnn_graph_split(DnnGraph *graph, DnnGraph **trunk, DnnGraph **tail, GError **error);

/* The nodes that compute `result` from the tensors for which `is_known`, by tensor index, is set,
 * as a graph whose one output is `result`. Those tensors that it reads are appended to `operands`,
 * in the order of its inputs. The graph's inputs must be known, and `result` must not. */
DnnGraph *dnn_graph_extract(DnnGraph *graph, const DnnTensor *result, const bool *is_known,
                            GPtrArray *operands, GError **error);
