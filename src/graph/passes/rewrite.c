#include "src/graph/passes/rewrite.h"

static void replace(DnnTensor **tensor, DnnTensor *const *replacements) {
    if (*tensor && replacements[(*tensor)->index])
        *tensor = replacements[(*tensor)->index];
}

gboolean dnn_graph_rewrite(DnnGraph *graph, DnnRewrite *const *rules, GError **error) {
    g_autofree DnnTensor **replacements = g_new0(DnnTensor *, graph->tensors->len + 1);
    DnnBuilder b = {.graph = graph};
    for (guint i = 0, n_old = graph->nodes->len; i < n_old && !b.error; i++) {
        DnnNode *node = dnn_graph_node(graph, i);
        DnnTensor **result = &replacements[node->output->index];
        for (int slot = 0; slot < node->n_inputs; slot++)
            replace(&node->inputs[slot], replacements);
        b.name = node->name;
        for (DnnRewrite *const *rule = rules; *rule && !*result; rule++)
            *result = (*rule)(&b, node);
        if (*result)
            dnn_tensor_keep_annotation(*result, node->output);
    }
    if (b.error) {
        g_propagate_prefixed_error(error, b.error, "node '%s': ", b.name);
        return FALSE;
    }
    for (guint i = 0; i < graph->outputs->len; i++)
        replace(&dnn_graph_output(graph, i)->tensor, replacements);
    dnn_graph_tidy(graph);
    return TRUE;
}

const DnnNode *dnn_match_unary(const DnnTensor *tensor, DnnUnaryKind kind) {
    const DnnNode *node = dnn_producer(tensor, DNN_OP_UNARY);
    return node && node->params.unary.kind == kind ? node : NULL;
}

const DnnNode *dnn_match_binary(const DnnTensor *tensor, DnnBinaryKind kind) {
    const DnnNode *node = dnn_producer(tensor, DNN_OP_BINARY);
    return node && node->params.binary.kind == kind &&
                   node->params.binary.activation.kind == DNN_UNARY_NONE
               ? node
               : NULL;
}

DnnTensor *dnn_match_scalar(const DnnTensor *tensor, DnnBinaryKind kind, float *number) {
    const DnnNode *node = dnn_match_binary(tensor, kind);
    int n_sides = kind == DNN_BINARY_ADD || kind == DNN_BINARY_MUL ? 2 : 1;
    for (int side = 0; node && side < n_sides; side++) {
        if (dnn_is_scalar(node->inputs[1 - side]) &&
            dnn_shape_equal(&node->inputs[side]->shape, &tensor->shape)) {
            *number = *node->inputs[1 - side]->data;
            return node->inputs[side];
        }
    }
    return NULL;
}

DnnTensor *dnn_match_factor(const DnnTensor *tensor, float *factor) {
    DnnTensor *dividend = dnn_match_scalar(tensor, DNN_BINARY_DIV, factor);
    if (!dividend)
        return dnn_match_scalar(tensor, DNN_BINARY_MUL, factor);
    *factor = 1 / *factor;
    return dividend;
}
