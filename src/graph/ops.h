/* The operator table: each operator's name, shape rule, cost and reference. */
#pragma once

#include "src/graph/graph.h"

const char *dnn_op_name(DnnOp op);

/* Whether no device has a kernel for it, so that it runs on the CPU after the trunk. */
bool dnn_op_needs_host(DnnOp op);

/* Checks a node's operands and parameters, and gives the shape of its result. */
gboolean dnn_node_infer_shape(const DnnNode *node, DnnShape *shape, GError **error);

/* Multiply-adds of a convolution or matrix product; 0 for other nodes. */
guint64 dnn_node_multiply_adds(const DnnNode *node);

/* Whether the least change of an input can change the result by a whole step, as in rounding. */
bool dnn_node_is_discontinuous(const DnnNode *node);

/* Roughly how many steps the reference takes for a node. */
guint64 dnn_node_work(const DnnNode *node);

/* Computes a node with the reference kernel. `inputs` has one view per input slot, with NULL data
 * for an empty slot. */
void dnn_node_evaluate(const DnnNode *node, const DnnView *inputs, const DnnView *output);

/* The same on dense arrays: a constant's own, and `values[index]` for a computed tensor. */
void dnn_node_evaluate_dense(const DnnNode *node, float *const *values);

/* Computes a whole graph with the reference kernels and no memory plan: the truth that backends
 * are checked against. Values are dense, one array per port, in the layout of its tensor. */
void dnn_graph_evaluate(const DnnGraph *graph, const float *const *inputs, float *const *outputs);
