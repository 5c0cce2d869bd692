/* The operator table: each operator's name, traits, shape rule, cost and reference. */
#pragma once

#include "src/graph/graph.h"

const char *dnn_op_name(DnnOp op);

typedef enum {
    DNN_TRAIT_IMAGE = 1 << 0,     /* its first input is [batch, height, width, channels] */
    DNN_TRAIT_ANY_ORDER = 1 << 1, /* it works as well with its axes in another order */
    DNN_TRAIT_MOVES = 1 << 2,   /* its results are its first input's values, or lie between them */
    DNN_TRAIT_PRODUCT = 1 << 3, /* it runs on the tiles of a matrix product */
    DNN_TRAIT_LAYER = 1 << 4,   /* it mixes many values, so their rounding errors average out */
    DNN_TRAIT_CHOOSES = 1 << 5, /* the least change of an input can change which values it takes */
    DNN_TRAIT_HOST = 1 << 6,    /* no device has a kernel for it */
} DnnTrait;

bool dnn_op_has(DnnOp op, DnnTrait trait);

/* Whether the input is an index, a coordinate or the like, which fp16 would spoil. */
bool dnn_op_needs_exact(DnnOp op, int slot);

/* The most that a device's top-k kernel can rank in its local memory. */
#define DNN_MAX_DEVICE_TOP_K 2048
/* The most boxes that its suppression can keep a bit for there. */
#define DNN_MAX_DEVICE_NMS_BOXES 65536
/* The same for the state of a recurrent layer. */
#define DNN_MAX_DEVICE_CELLS 1024

/* Whether no device has a kernel for it, so that it runs on the CPU after the trunk. */
bool dnn_node_needs_host(const DnnNode *node);

/* Of a convolution: each of its several channels is a group. */
bool dnn_node_is_depthwise(const DnnNode *conv);

/* The function that the node ends with, or NULL if it takes none. */
DnnUnary *dnn_node_activation(const DnnNode *node);

/* Checks a node's operands and parameters, and gives the shape of its result. */
gboolean dnn_node_infer_shape(const DnnNode *node, DnnShape *shape, GError **error);

/* Multiply-adds of a convolution, a matrix product, attention or a recurrent layer; 0 for other
 * nodes. */
guint64 dnn_node_multiply_adds(const DnnNode *node);

/* Whether the least change of an input can change the result by a whole step, as in rounding. */
bool dnn_node_is_discontinuous(const DnnNode *node);

/* Whether its window is the whole image. If so, `reduce` does the same. */
bool dnn_pool_is_reduction(const DnnNode *pool, DnnReduce *reduce);

/* Roughly how many steps the reference takes for a node. */
guint64 dnn_node_work(const DnnNode *node);

/* Computes a node with the reference kernel. `inputs` has one view per input slot, with NULL data
 * for an empty slot. */
void dnn_node_evaluate(const DnnNode *node, const DnnView *inputs, const DnnView *output);

/* The same on dense arrays: a constant's own, and `values[index]` for a computed tensor. A
 * result that is stored in bytes is rounded to them. */
void dnn_node_evaluate_dense(const DnnNode *node, float *const *values);

/* Computes a whole graph with the reference kernels and no memory plan: the truth that backends
 * are checked against. Values are dense, one array per port, in the layout of its tensor. */
void dnn_graph_evaluate(const DnnGraph *graph, const float *const *inputs, float *const *outputs);
