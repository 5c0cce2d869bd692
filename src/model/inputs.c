#include "src/model/inputs.h"

#include "src/base/shape.h"
#include "src/import/import.h"

static int find_port(const DnnGraph *graph, const char *name) {
    int index = (int)graph->inputs->len;
    while (--index >= 0 && !g_str_equal(dnn_graph_input(graph, index)->name, name))
        continue;
    return index;
}

static gboolean fail_to_find(const DnnGraph *graph, const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < graph->inputs->len; i++)
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "", dnn_graph_input(graph, i)->name);
    return dnn_fail(error, DNN_ERROR_INVALID, "%s has no further input \"%s\"; its inputs are %s",
                    graph->name, name, names->str);
}

/* Returns whether a state came out in another shape than it went in. */
static bool learn_state_shapes(const DnnStage *stage, const DnnGraph *graph, DnnNamedInput *named) {
    bool differs = false;
    for (int i = 0; i < stage->n_inputs; i++) {
        DnnOutputRef from = stage->inputs[i].from;
        if (!named[i].is_state || !named[i].is_found || !dnn_output_bind(&from, graph, NULL))
            continue;
        const DnnPort *input = dnn_graph_input(graph, find_port(graph, named[i].name));
        if (dnn_shape_count(&input->shape) != (size_t)from.count) {
            named[i].shape = dnn_graph_output(graph, from.index)->shape;
            differs = true;
        }
    }
    return differs;
}

DnnGraph *dnn_stage_import(const DnnStage *stage, const char *path, const char *definition,
                           GError **error) {
    DnnNamedInput named[DNN_MAX_FURTHER_INPUTS];
    for (int i = 0; i < stage->n_inputs; i++) {
        const DnnFurtherInput *input = &stage->inputs[i];
        named[i] =
            (DnnNamedInput){.name = input->name,
                            .is_state = input->kind == DNN_INPUT_STATE,
                            .values = input->numbers,
                            .n_values = input->kind == DNN_INPUT_NUMBERS ? input->n_numbers : 0};
    }
    const int *size = stage->input.size[0] ? stage->input.size : stage->input.open_size;
    const DnnImportOptions options = {.width = size[0],
                                      .height = size[1],
                                      .definition = definition,
                                      .member = stage->member,
                                      .named = named,
                                      .n_named = stage->n_inputs,
                                      .takes_one_picture = true};
    g_autoptr(DnnGraph) graph = dnn_import(path, &options, error);
    for (int i = 0; graph && i < stage->n_inputs; i++) {
        if (!named[i].is_found) {
            fail_to_find(graph, named[i].name, error);
            return NULL;
        }
    }
    return graph && learn_state_shapes(stage, graph, named) ? dnn_import(path, &options, error)
                                                            : g_steal_pointer(&graph);
}

static gboolean bind_state(DnnFurtherInput *input, const DnnGraph *graph, GError **error) {
    const DnnPort *port = dnn_graph_input(graph, input->port);
    if (!dnn_output_bind(&input->from, graph, error))
        return FALSE;
    if (port->scale > 0)
        return dnn_fail(error, DNN_ERROR_UNSUPPORTED,
                        "the state \"%s\" of %s is quantised; expected floats", input->name,
                        graph->name);
    return dnn_shape_count(&port->shape) == (size_t)input->from.count ||
           dnn_fail(error, DNN_ERROR_INVALID,
                    "the state \"%s\" of %s has %zu values, but its \"from\" has %d", input->name,
                    graph->name, dnn_shape_count(&port->shape), input->from.count);
}

static gboolean bind_input(DnnFurtherInput *input, const DnnGraph *graph, GError **error) {
    input->port = find_port(graph, input->name);
    if (input->kind == DNN_INPUT_NUMBERS)
        return TRUE;
    if (input->port <= 0)
        return fail_to_find(graph, input->name, error);
    if (input->kind == DNN_INPUT_STATE)
        return bind_state(input, graph, error);
    size_t count = dnn_shape_count(&dnn_graph_input(graph, input->port)->shape);
    return count == 2 ||
           dnn_fail(error, DNN_ERROR_INVALID,
                    "the input \"%s\" of %s has %zu values; a size is a width and a height",
                    input->name, graph->name, count);
}

gboolean dnn_stage_bind_inputs(DnnStage *stage, const DnnGraph *graph, GError **error) {
    g_autofree bool *is_filled = g_new0(bool, graph->inputs->len + 1);
    for (DnnFurtherInput *input = stage->inputs; input < stage->inputs + stage->n_inputs; input++) {
        if (!bind_input(input, graph, error))
            return FALSE;
        is_filled[MAX(input->port, 0)] |= input->kind != DNN_INPUT_NUMBERS;
    }
    for (guint i = 1; i < graph->inputs->len; i++)
        if (!is_filled[i])
            return dnn_fail(
                error, DNN_ERROR_INVALID,
                "%s has the further input \"%s\"; give it under \"inputs\" or \"state\"",
                graph->name, dnn_graph_input(graph, i)->name);
    return graph->inputs->len || dnn_fail(error, DNN_ERROR_UNSUPPORTED,
                                          "%s has no input; expected one image", graph->name);
}

bool dnn_stage_has_input(const DnnStage *stage, DnnInputKind kind) {
    for (int i = 0; i < stage->n_inputs; i++)
        if (stage->inputs[i].kind == kind)
            return true;
    return false;
}
