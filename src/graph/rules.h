/* The shape rules of the operator table. A rule gets a node with the right number of inputs, none
 * of them empty, and checks all that the operator's kernels rely on. */
#pragma once

#include "src/graph/graph.h"

typedef gboolean DnnShapeRule(const DnnNode *node, DnnShape *shape, GError **error);

DnnShapeRule dnn_rule_conv, dnn_rule_pool, dnn_rule_resize;
DnnShapeRule dnn_rule_unary, dnn_rule_binary, dnn_rule_reduce, dnn_rule_softmax;
DnnShapeRule dnn_rule_reshape, dnn_rule_transpose, dnn_rule_slice, dnn_rule_concat, dnn_rule_pad;
DnnShapeRule dnn_rule_matmul, dnn_rule_top_k, dnn_rule_gather, dnn_rule_suppress;

/* Fails with "WHAT is 1x2x3; expected EXPECTED". */
gboolean dnn_fail_shape(GError **error, const char *what, const DnnShape *found,
                        const char *expected, ...) G_GNUC_PRINTF(4, 5);

gboolean dnn_check_fusable(const DnnUnary *activation, GError **error);
