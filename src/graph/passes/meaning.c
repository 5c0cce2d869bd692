/* Notes on each output what its values mean, so that no later pass can change how it is decoded. */
#include "src/graph/edit.h"

#include "src/graph/ops.h"
#include "src/graph/passes/rewrite.h"

/* Whether its first input's values come out meaning the same. A concatenation's inputs are a
 * detector's heads, which are alike; the functions and the constant are a quantiser's. */
static bool passes_on(const DnnNode *node) {
    const DnnUnary *function = dnn_node_activation(node);
    if (!function)
        return dnn_op_has(node->op, DNN_TRAIT_MOVES);
    return (function->kind == DNN_UNARY_NONE || function->kind == DNN_UNARY_CLAMP ||
            function->kind == DNN_UNARY_ROUND) &&
           (node->op == DNN_OP_UNARY ||
            (node->op == DNN_OP_BINARY && dnn_is_scalar(node->inputs[1])));
}

static void describe(DnnPort *port, const DnnNode *source) {
    const DnnUnary *function = dnn_node_activation(source);
    if (function && function->kind == DNN_UNARY_SIGMOID) {
        port->meaning = DNN_MEANS_SIGMOID;
    } else if (source->op == DNN_OP_SOFTMAX) {
        port->meaning = DNN_MEANS_SOFTMAX;
    } else if (source->op == DNN_OP_TOP_K) {
        port->meaning = DNN_MEANS_INDICES;
    } else if (source->op == DNN_OP_SUPPRESS) {
        port->meaning = DNN_MEANS_DETECTIONS;
        port->n_classes = source->inputs[1]->shape.dims[1];
        port->background = source->params.suppress.background;
    }
}

void dnn_graph_describe_outputs(DnnGraph *graph) {
    for (guint i = 0; i < graph->outputs->len; i++) {
        DnnPort *port = dnn_graph_output(graph, i);
        const DnnNode *source = port->tensor->producer;
        while (source && passes_on(source))
            source = source->inputs[0]->producer;
        if (source)
            describe(port, source);
    }
}
