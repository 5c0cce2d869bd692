#include "src/graph/passes/passes.h"

#include "src/base/limits.h"
#include "src/base/shape.h"
#include "src/graph/edit.h"
#include "src/graph/ops.h"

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

/* A backend packs weights for each convolution, however many share them. */
static gboolean check_cost(DnnGraph *graph, GError **error) {
    double work = 0;
    for (guint i = 0; i < graph->nodes->len; i++) {
        const DnnNode *node = dnn_graph_node(graph, i);
        work += (double)dnn_node_work(node);
        if (node->op == DNN_OP_CONV &&
            !dnn_graph_spend(graph, dnn_shape_count(&node->inputs[DNN_CONV_WEIGHTS]->shape), error))
            return FALSE;
    }
    return work <= DNN_MAX_RUN_TERASTEPS * 1e12 ||
           dnn_fail(error, DNN_ERROR_LIMIT,
                    "a run takes %.0f trillion steps; the limit is %d trillion", work / 1e12,
                    DNN_MAX_RUN_TERASTEPS);
}

gboolean dnn_graph_optimize(DnnGraph *graph, GError **error) {
    dnn_graph_tidy(graph);
    if (!dnn_graph_settle_layout(graph, error))
        return FALSE;
    dnn_graph_tidy(graph);
    dnn_graph_simplify(graph);
    dnn_graph_tidy(graph);
    if (!dnn_graph_fuse(graph, error) || !dnn_graph_separate_outputs(graph, error))
        return FALSE;
    dnn_graph_tidy(graph);
    return check_cost(graph, error);
}
