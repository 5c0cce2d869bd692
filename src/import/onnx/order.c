/* ONNX asks for sorted nodes, but converters that add nodes to a model do not all keep to that. */
#include "src/import/onnx/onnx.h"

#define MOST_NESTING 8

static void list_reads(DnnBuilder *b, const Onnx__Node *node, GHashTable *branches, int depth,
                       GPtrArray *names);

static void list_branch_reads(DnnBuilder *b, const Onnx__Attribute *attribute, GHashTable *branches,
                              int depth, GPtrArray *names) {
    Onnx__Graph *graph = g_hash_table_lookup(branches, attribute);
    if (depth == MOST_NESTING)
        dnn_build_fail(b, DNN_ERROR_LIMIT, "subgraphs nest past the limit of %d", MOST_NESTING);
    if (!graph && !b->error &&
        (graph = dnn_protobuf_unpack(b, &onnx__graph__descriptor, attribute->graph.data,
                                     attribute->graph.len, "a subgraph")))
        g_hash_table_insert(branches, (gpointer)attribute, graph);
    if (!graph)
        return;
    for (size_t i = 0; !b->error && i < graph->n_nodes; i++)
        list_reads(b, graph->nodes[i], branches, depth + 1, names);
    for (size_t i = 0; !b->error && i < graph->n_outputs; i++)
        g_ptr_array_add(names, graph->outputs[i]->name);
}

static void list_reads(DnnBuilder *b, const Onnx__Node *node, GHashTable *branches, int depth,
                       GPtrArray *names) {
    for (size_t i = 0; i < node->n_inputs; i++)
        g_ptr_array_add(names, node->inputs[i]);
    for (size_t i = 0; i < node->n_attributes; i++)
        if (node->attributes[i]->has_graph)
            list_branch_reads(b, node->attributes[i], branches, depth, names);
}

/* On the stack, a node waits beneath the names that it reads. */
typedef struct {
    Onnx__Node *node;
    guint n_names; /* on their stack before its own */
} Visit;

/* A cycle leaves some node before its input, which the reader then reports. */
GPtrArray *dnn_onnx_order_nodes(DnnBuilder *b, const Onnx__Graph *graph, GHashTable *branches) {
    g_autoptr(GHashTable) writers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GPtrArray *order = g_ptr_array_new();
    for (size_t i = graph->n_nodes; i-- > 0;)
        for (size_t k = 0; k < graph->nodes[i]->n_outputs; k++)
            g_hash_table_insert(writers, graph->nodes[i]->outputs[k], graph->nodes[i]);
    g_hash_table_remove(writers, "");

    for (size_t next = 0; next < graph->n_nodes || visits->len;) {
        const Visit *top = visits->len ? &g_array_index(visits, Visit, visits->len - 1) : NULL;
        if (top && top->n_names == names->len) {
            g_ptr_array_add(order, top->node);
            g_array_set_size(visits, visits->len - 1);
            continue;
        }
        Onnx__Node *node =
            top ? g_hash_table_lookup(writers, g_ptr_array_steal_index(names, names->len - 1))
                : graph->nodes[next++];
        if (node && g_hash_table_add(seen, node)) {
            g_array_append_vals(visits, &(Visit){node, names->len}, 1);
            list_reads(b, node, branches, 0, names);
        }
    }
    return order;
}
