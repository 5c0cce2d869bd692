#include <stdlib.h>

#include "kernels/word-weights.h"
#include "src/backend/cpu/memory.h"
#include "src/backend/cpu/objects.h"
#include "src/graph/edit.h"
#include "src/graph/integers.h"
#include "src/graph/ops.h"

static void run_reference(const DnnCpuTask *task) {
    const DnnNode *node = task->step->node;
    DnnView *inputs = g_newa(DnnView, node->n_inputs);
    for (int slot = 0; slot < node->n_inputs; slot++)
        inputs[slot] = node->inputs[slot] ? *dnn_task_input(task, slot) : (DnnView){0};
    dnn_node_evaluate(node, inputs, dnn_task_output(task));
}

static void clear_step(gpointer data) {
    DnnCpuStep *step = data;
    for (int i = 0; i < step->n_convs; i++)
        free(step->convs[i].packed);
}

static bool find_kernel(const DnnCpuTarget *target, DnnCpuStep *step) {
    return dnn_cpu_conv_step(target, step) || dnn_cpu_byte_step(target, step) ||
           dnn_cpu_math_step(target, step) || dnn_cpu_matmul_step(target, step) ||
           dnn_cpu_attention_step(target, step) || dnn_cpu_layer_step(target, step) ||
           dnn_cpu_index_step(target, step) || dnn_cpu_copy_step(target, step);
}

bool dnn_cpu_target_has_kernel(const DnnCpuTarget *target, const DnnNode *node) {
    return find_kernel(target, &(DnnCpuStep){.node = node});
}

static GArray *choose_steps(const DnnCpuTarget *target, const DnnGraph *graph) {
    int *readers = dnn_graph_count_readers(graph);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(DnnCpuStep));
    g_array_set_clear_func(steps, clear_step);
    for (guint next = 0; next < graph->nodes->len;) {
        DnnCpuStep step = {.node = dnn_graph_node(graph, next)};
        if (!dnn_cpu_chain_step(target, graph, readers, &step) && !find_kernel(target, &step))
            dnn_cpu_step_set(&step, "reference", run_reference, 1, (DnnCpuCut){1, 1, 1});
        /* Each thread's scratch starts on a cache line. */
        step.scratch += -step.scratch % (DNN_CPU_ALIGNMENT / sizeof(float));
        DnnCpuStep before = {.node = step.node};
        if (dnn_cpu_words_step(target, &step, &before))
            g_array_append_val(steps, before);
        g_array_append_val(steps, step);
        next = step.node->index + 1;
    }
    g_free(readers);
    return steps;
}

static DnnPlan *plan_arena(const DnnCpuTarget *target, const DnnGraph *graph, const GArray *steps,
                           GError **error) {
    g_autofree DnnNodeNeeds *needs = g_new0(DnnNodeNeeds, graph->nodes->len + 1);
    for (guint i = 0; i < steps->len; i++) {
        const DnnCpuStep *step = &g_array_index(steps, DnnCpuStep, i);
        for (int k = 0; k + 1 < step->n_convs; k++)
            needs[step->convs[k].node->index].fuses_with_next = true;
        needs[step->node->index].scratch =
            (step->scratch * target->threads + step->shared_scratch) * sizeof(float);
    }
    g_autofree DnnStorage *storage = dnn_choose_storage(graph, DNN_STORAGE_F32);
    DnnPlanOptions options = {
        .alignment = DNN_CPU_ALIGNMENT, .view_alignment = 1, .storage = storage, .needs = needs};
    for (guint i = 0; i < graph->tensors->len; i++)
        if (storage[i] == DNN_STORAGE_BYTES)
            options.view_alignment = DNN_WORD_BYTES;
    return dnn_plan_new(graph, &options, error);
}

static gboolean prepare(DnnCpuNetwork *network, const DnnCpuTarget *target, const DnnGraph *graph,
                        GError **error) {
    for (guint i = 0; i < graph->nodes->len; i++)
        network->multiply_adds += dnn_node_multiply_adds(dnn_graph_node(graph, i));
    network->steps = choose_steps(target, graph);
    network->plan = plan_arena(target, graph, network->steps, error);
    if (!network->plan)
        return FALSE;
    for (guint i = network->steps->len; i-- > 0;) {
        DnnCpuStep *step = &g_array_index(network->steps, DnnCpuStep, i);
        for (int k = 0; k < step->n_convs; k++)
            if (!dnn_cpu_conv_pack(&step->convs[k], target->level, error))
                return FALSE;
        if (dnn_cpu_step_is_in_place(step, network->plan))
            g_array_remove_index(network->steps, i);
    }
    return TRUE;
}

DnnNetwork *dnn_cpu_network_new(DnnBackend *backend, DnnGraph *graph, GError **error) {
    const DnnCpuBackend *cpu = (const DnnCpuBackend *)backend;
    g_autoptr(DnnGraph) own = cpu->uses_integers
                                  ? dnn_graph_in_integers(graph, DNN_MODEL_FORMATS, error)
                                  : dnn_graph_ref(graph);
    if (!own)
        return NULL;
    DnnCpuNetwork *network = g_new0(DnnCpuNetwork, 1);
    if (own != graph)
        network->base.precision = DNN_PRECISION_INT8;
    if (!prepare(network, &cpu->target, own, error)) {
        dnn_cpu_network_free(&network->base);
        return NULL;
    }
    network->base.lowered = g_steal_pointer(&own);
    return &network->base;
}

void dnn_cpu_network_free(DnnNetwork *network) {
    DnnCpuNetwork *self = (DnnCpuNetwork *)network;
    g_array_unref(self->steps);
    g_clear_pointer(&self->plan, dnn_plan_free);
    g_free(self);
}
