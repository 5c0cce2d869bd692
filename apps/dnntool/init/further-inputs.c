#include "apps/dnntool/init/further-inputs.h"

#include "src/base/shape.h"
#include "src/base/text.h"
#include "src/model/inputs.h"

static bool is_named(const DnnPort *port, const char *pattern) {
    return g_regex_match_simple(pattern, port->name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Of the outputs that have the input's shape and are still free, the nearest by name; or -1. */
static int find_state(const DnnGraph *graph, const DnnPort *input, const bool *is_taken) {
    int best = -1, least = G_MAXINT;
    for (int i = (int)graph->outputs->len - 1; i >= 0; i--) {
        const DnnPort *output = dnn_graph_output(graph, i);
        int distance = dnn_text_distance(input->name, output->name);
        if (!is_taken[i] && dnn_shape_equal(&input->shape, &output->shape) && distance < least) {
            best = i;
            least = distance;
        }
    }
    return best;
}

static gboolean add_input(DnnDraft *draft, const DnnPort *input, bool *is_taken, GError **error) {
    g_autofree char *name = dnn_draft_quote(input->name);
    bool is_pair = dnn_shape_count(&input->shape) == 2;
    if (is_pair && is_named(input, "size|shape|scale")) {
        dnn_draft_add(&draft->inputs, "%s: %s", name,
                      is_named(input, "scale") ? "1" : "\"input-size\"");
        return TRUE;
    }
    /* The first output is the result, which a second picture may well have the shape of. */
    is_taken[0] = true;
    int output = find_state(draft->graph, input, is_taken);
    if (output < 0)
        return dnn_fail(error, DNN_ERROR_UNSUPPORTED,
                        "cannot tell what the input %s of %s is for; a manifest gives it under "
                        "\"inputs\" or \"state\"",
                        name, draft->graph->name);
    is_taken[output] = true;
    g_autofree char *from = dnn_draft_quote(dnn_graph_output(draft->graph, output)->name);
    dnn_draft_add(&draft->state, "{\"from\": %s, \"to\": %s}", from, name);
    return TRUE;
}

gboolean dnn_guess_further_inputs(DnnDraft *draft, GError **error) {
    g_autofree bool *is_taken = g_new0(bool, draft->graph->outputs->len + 1);
    if (draft->graph->inputs->len < 2)
        return TRUE;
    for (guint i = 1; i < draft->graph->inputs->len; i++)
        if (!add_input(draft, dnn_graph_input(draft->graph, i), is_taken, error))
            return FALSE;
    DnnDraft plain = {
        .graph = draft->graph, .inputs = draft->inputs, .state = draft->state, .type = "raw"};
    g_autofree char *text = dnn_draft_print(&plain);
    g_autoptr(DnnManifest) manifest = dnn_manifest_parse("the draft", text, error);
    DnnGraph *graph =
        manifest ? dnn_stage_import(manifest->stages, draft->graph->name, NULL, error) : NULL;
    if (!graph)
        return FALSE;
    dnn_graph_unref(draft->graph);
    draft->graph = graph;
    return TRUE;
}
