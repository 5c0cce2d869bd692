#include "src/model/draft.h"

#include <json-glib/json-glib.h>
#include <string.h>

#include "src/import/import.h"
#include "src/model/export.h"
#include "src/model/labels.h"

/* Every usual stride divides it. */
#define TRIAL_SIDE 640
#define LINE_WIDTH 100
#define N_COCO_POINTS 17

static const char coco_keypoints[] =
    "{\n"
    "    \"names\": [\n"
    "      \"nose\", \"left_eye\", \"right_eye\", \"left_ear\", \"right_ear\",\n"
    "      \"left_shoulder\", \"right_shoulder\", \"left_elbow\", \"right_elbow\",\n"
    "      \"left_wrist\", \"right_wrist\", \"left_hip\", \"right_hip\",\n"
    "      \"left_knee\", \"right_knee\", \"left_ankle\", \"right_ankle\"\n"
    "    ],\n"
    "    \"bones\": [\n"
    "      {\"points\": [3, 1, 0, 2, 4], \"color\": \"#f0f0f0\"},\n"
    "      {\"points\": [5, 6, 12, 11, 5], \"color\": \"#f0f0f0\"},\n"
    "      {\"points\": [5, 7, 9], \"color\": \"#ffc83c\"},\n"
    "      {\"points\": [11, 13, 15], \"color\": \"#ffc83c\"},\n"
    "      {\"points\": [6, 8, 10], \"color\": \"#3cb4ff\"},\n"
    "      {\"points\": [12, 14, 16], \"color\": \"#3cb4ff\"}\n"
    "    ]\n"
    "  }";

void dnn_draft_clear(DnnDraft *draft) {
    g_free(draft->decoder);
    *draft = (DnnDraft){0};
}

static DnnGraph *import_sized(const char *path, int width, int height, GError **error) {
    return dnn_import(path, &(DnnImportOptions){.width = width, .height = height}, error);
}

/* The metadata can be read only from a graph, and a graph needs a size. So a size is tried first.
 */
DnnGraph *dnn_draft_import(const char *path, bool *guessed_size, GError **error) {
    g_autoptr(GError) as_it_is = NULL;
    g_autoptr(GError) on_trial = NULL;
    g_autoptr(DnnGraph) graph = dnn_import(path, NULL, &as_it_is);
    if (graph)
        return g_steal_pointer(&graph);
    if (as_it_is->code == DNN_ERROR_INVALID)
        graph = import_sized(path, TRIAL_SIDE, TRIAL_SIDE, &on_trial);
    if (!graph) {
        bool got_further = on_trial && on_trial->code == DNN_ERROR_UNSUPPORTED;
        g_propagate_error(error, g_error_copy(got_further ? on_trial : as_it_is));
        return NULL;
    }
    int size[2] = {TRIAL_SIDE, TRIAL_SIDE};
    if (!dnn_export_pair(graph, "imgsz", size) && guessed_size)
        *guessed_size = true;
    if (size[0] == TRIAL_SIDE && size[1] == TRIAL_SIDE)
        return g_steal_pointer(&graph);
    return import_sized(path, size[1], size[0], error);
}

static bool is_task(const char *task, const char *name) {
    return g_strcmp0(task, name) == 0;
}

bool dnn_draft_from_export(DnnDraft *draft, const DnnGraph *graph) {
    const char *task = dnn_export_task(graph);
    GHashTable *metadata = graph->metadata;
    if (!graph->inputs->len)
        return false;
    if (is_task(task, "classify")) {
        *draft = (DnnDraft){.type = "classify", .input = "\"resize\": \"crop\""};
        return true;
    }
    /* YOLOv5's own repository writes nothing but these two. */
    bool is_v5 = !task && g_hash_table_contains(metadata, "names") &&
                 g_hash_table_contains(metadata, "stride") &&
                 dnn_graph_output(graph, 0)->shape.rank == 3;
    if (!is_v5 && !is_task(task, "detect") && !is_task(task, "segment") && !is_task(task, "pose"))
        return false;
    int points[2] = {0};
    dnn_export_pair(graph, "kpt_shape", points);
    g_autoptr(GPtrArray) labels = dnn_export_labels(graph);
    bool is_coco = points[0] == N_COCO_POINTS && g_str_equal(dnn_labels_get(labels, 0), "person");
    *draft = (DnnDraft){.type = is_v5 ? "yolov5" : "yolov8",
                        .input = "\"resize\": \"letterbox\", \"fill\": 114",
                        .keypoints = is_coco ? coco_keypoints : NULL};
    return true;
}

static void append_quoted(GString *text, const char *string) {
    g_autofree char *valid = g_utf8_make_valid(string, -1);
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), valid);
    g_autofree char *quoted = json_to_string(node, FALSE);
    g_string_append(text, quoted);
}

static void append_input(GString *text, const DnnDraft *draft, const DnnGraph *graph) {
    const DnnShape *shape = &dnn_graph_input(graph, 0)->tensor->shape;
    g_string_append_printf(text, ",\n  \"input\": {\"size\": [%d, %d]", MAX(shape->dims[2], 1),
                           MAX(shape->dims[1], 1));
    if (shape->dims[3] == 1)
        g_string_append(text, ", \"order\": \"gray\"");
    if (draft->input)
        g_string_append_printf(text, ", %s", draft->input);
    g_string_append_c(text, '}');
}

static void append_labels(GString *text, const GPtrArray *labels) {
    g_string_append(text, ",\n  \"labels\": [");
    gsize line_end = 0;
    for (guint i = 0; i < labels->len; i++) {
        const char *label = dnn_labels_get(labels, (int)i);
        bool breaks = text->len + strlen(label) + strlen(", \"\",") > line_end;
        line_end = breaks ? text->len + LINE_WIDTH : line_end;
        g_string_append_printf(text, "%s%s", i ? "," : "", breaks ? "\n    " : " ");
        append_quoted(text, label);
    }
    g_string_append(text, "\n  ]");
}

char *dnn_draft_print(const DnnDraft *draft, const DnnGraph *graph) {
    GString *text = g_string_new("{\n  \"version\": 1,\n  \"model\": ");
    append_quoted(text, graph->name);
    append_input(text, draft, graph);
    g_string_append_printf(text, ",\n  \"decoder\": {\"type\": \"%s\"%s%s}", draft->type,
                           draft->decoder ? ", " : "", draft->decoder ? draft->decoder : "");
    g_autoptr(GPtrArray) labels = dnn_export_labels(graph);
    if (labels)
        append_labels(text, labels);
    if (draft->keypoints)
        g_string_append_printf(text, ",\n  \"keypoints\": %s", draft->keypoints);
    return g_string_free(g_string_append(text, "\n}\n"), FALSE);
}
