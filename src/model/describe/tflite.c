/* From the entries that src/import/tflite/metadata.c and the detection operator leave. */
#include "src/model/describe/describe.h"

#include "src/base/keys.h"
#include "src/model/decoders/outputs.h"

static const char *entry(const DnnGraph *graph, const char *key) {
    return g_hash_table_lookup(graph->metadata, key);
}

static gboolean read_channels(const DnnGraph *graph, const char *key, double values[3],
                              GError **error) {
    g_autofree char *text = g_strdup_printf("{\"%s\": %s}", key, entry(graph, key));
    g_autoptr(DnnKeys) keys = dnn_keys_parse(graph->name, text, error);
    float numbers[3] = {0};
    if (keys)
        dnn_keys_channels(keys, key, numbers);
    for (int c = 0; c < 3; c++)
        values[c] = numbers[c];
    return keys && dnn_keys_finish(keys, error);
}

/* The operator has already suppressed, and it has no class for the background. */
static void describe_detections(DnnDraft *draft) {
    static const char *const parts[] = {"boxes", "scores", "classes"};
    draft->type = "boxes";
    draft->box_format = "yxyx";
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *key = g_strconcat("output.", parts[i], NULL);
        if (entry(draft->graph, key))
            dnn_draft_add(&draft->decoder, "\"%s\": %d", parts[i],
                          (int)g_ascii_strtoll(entry(draft->graph, key), NULL, 10));
    }
    dnn_draft_add(&draft->decoder, "\"coordinates\": \"normalized\"");
}

static void describe_labelled_output(DnnDraft *draft) {
    DnnMap map;
    if (dnn_table_of(draft->graph, 0, false).rows == 1)
        draft->type = "classify";
    else if (dnn_graph_output(draft->graph, 0)->shape.rank == 4 &&
             dnn_map_of(&map, draft->graph, 0, DNN_MAP_AUTO))
        dnn_draft_set_segmentation(draft);
}

gboolean dnn_describe_tflite(DnnDraft *draft, GError **error) {
    const DnnGraph *graph = draft->graph;
    if (entry(graph, "metadata.fault"))
        return dnn_fail(error, DNN_ERROR_INVALID, "the metadata of %s cannot be read: %s",
                        graph->name, entry(graph, "metadata.fault"));
    /* TFLite's own libraries give such an input the picture's bytes, whatever the metadata says. */
    bool takes_bytes = dnn_graph_input(graph, 0)->type == DNN_TYPE_UINT8;
    double mean[3], std[3];
    if (!takes_bytes && entry(graph, "input.mean") && entry(graph, "input.std")) {
        if (!read_channels(graph, "input.mean", mean, error) ||
            !read_channels(graph, "input.std", std, error))
            return FALSE;
        dnn_draft_set_scaling(draft, mean, std);
    }
    if (!takes_bytes && !draft->input)
        return TRUE;
    if (entry(graph, "output.boxes"))
        describe_detections(draft);
    else if (entry(graph, "names") && graph->outputs->len == 1)
        describe_labelled_output(draft);
    return TRUE;
}
