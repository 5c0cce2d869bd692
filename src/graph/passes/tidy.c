/* Puts a graph in order again after a pass. */
#include "src/graph/edit.h"

typedef struct {
    DnnNode *node;
    int n_visited;
} Visit;

/* A convolution's slots are visited backwards, so that its input is computed last. */
static DnnNode *next_producer(Visit *visit) {
    const DnnNode *node = visit->node;
    int turn = visit->n_visited++;
    const DnnTensor *input =
        node->inputs[node->op == DNN_OP_CONV ? node->n_inputs - 1 - turn : turn];
    return input ? input->producer : NULL;
}

static void push_unseen(GArray *stack, bool *seen, DnnNode *node) {
    if (!node || seen[node->index])
        return;
    seen[node->index] = true;
    Visit visit = {node, 0};
    g_array_append_val(stack, visit);
}

/* Depth first, on a stack of our own: a model can be deeper than a thread's. */
void dnn_graph_tidy(DnnGraph *graph) {
    g_autofree bool *seen = g_new0(bool, graph->nodes->len + 1);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < graph->outputs->len; i++) {
        push_unseen(stack, seen, dnn_graph_output(graph, i)->tensor->producer);
        while (stack->len) {
            Visit *visit = &g_array_index(stack, Visit, stack->len - 1);
            if (visit->n_visited < visit->node->n_inputs) {
                push_unseen(stack, seen, next_producer(visit));
            } else {
                g_ptr_array_add(order, visit->node);
                g_array_set_size(stack, stack->len - 1);
            }
        }
    }
    dnn_graph_keep_nodes(graph, order);
}

gboolean dnn_graph_separate_outputs(DnnGraph *graph, GError **error) {
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graph->outputs->len; i++) {
        DnnPort *port = dnn_graph_output(graph, i);
        if (port->tensor->producer && g_hash_table_add(taken, port->tensor))
            continue;
        DnnTensor *copy =
            dnn_graph_append_node(graph, port->name, DNN_OP_RESHAPE,
                                  &(DnnParams){.shape = port->shape}, &port->tensor, 1, error);
        if (!copy)
            return FALSE;
        port->tensor = copy;
    }
    return TRUE;
}
