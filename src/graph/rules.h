/* The shape rules of the operator table. A rule gets a node with the right number of inputs, none
 * of them empty, and checks all that the operator's kernels rely on. */
#pragma once

#include "src/graph/graph.h"

typedef gboolean DnnShapeRule(const DnnNode *node, DnnShape *shape, GError **error);

DnnShapeRule dnn_rule_conv, dnn_rule_pool, dnn_rule_resize, dnn_rule_grid_sample,
    dnn_rule_roi_align;
DnnShapeRule dnn_rule_same_shape, dnn_rule_unary, dnn_rule_binary, dnn_rule_reduce,
    dnn_rule_softmax;
DnnShapeRule dnn_rule_reshape, dnn_rule_transpose, dnn_rule_slice, dnn_rule_concat, dnn_rule_pad;
DnnShapeRule dnn_rule_matmul, dnn_rule_norm, dnn_rule_attention, dnn_rule_recurrent;
DnnShapeRule dnn_rule_cumsum, dnn_rule_top_k, dnn_rule_gather, dnn_rule_scatter, dnn_rule_nms,
    dnn_rule_suppress;

/* Fails with "WHAT is 1x2x3; expected EXPECTED". */
gboolean dnn_fail_shape(GError **error, const char *what, const DnnShape *found,
                        const char *expected, ...) G_GNUC_PRINTF(4, 5);

gboolean dnn_check_fusable(const DnnUnary *activation, GError **error);
gboolean dnn_check_axis(int axis, const DnnShape *shape, GError **error);
gboolean dnn_check_rank(const char *what, const DnnShape *shape, int rank, GError **error);
gboolean dnn_check_shape(const char *what, const DnnShape *found, DnnShape expected,
                         GError **error);
gboolean dnn_check_constant(const char *what, const DnnTensor *tensor, GError **error);
/* A constant with a value for each channel. */
gboolean dnn_check_per_channel(const char *what, const DnnTensor *tensor, int channels,
                               GError **error);
