#include "src/model/describe/describe.h"

#include "src/model/decoders/outputs.h"
#include "src/model/export.h"
#include "src/model/labels.h"

#define N_COCO_POINTS 17
#define LIST_WIDTH 6 /* a box, a score and a class */
#define LETTERBOX "\"resize\": \"letterbox\", \"fill\": 114"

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

static bool is_task(const DnnGraph *graph, const char *name) {
    return g_strcmp0(dnn_export_task(graph), name) == 0;
}

static bool mentions(const DnnGraph *graph, const char *key, const char *pattern) {
    const char *value = g_hash_table_lookup(graph->metadata, key);
    return value && g_regex_match_simple(pattern, value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* YOLOv5's own repository writes nothing but these two. */
static bool is_yolov5(const DnnGraph *graph) {
    return !dnn_export_task(graph) && g_hash_table_contains(graph->metadata, "names") &&
           g_hash_table_contains(graph->metadata, "stride") &&
           dnn_graph_output(graph, 0)->shape.rank == 3;
}

bool dnn_is_ultralytics(const DnnGraph *graph) {
    return dnn_export_task(graph) || is_yolov5(graph);
}

/* It takes a stretched picture. Its list has centres where YOLO's has corners; exports that do not
 * name their head may have a score for each class in place of the list. */
static void describe_rt_detr(DnnDraft *draft, guint n_labels) {
    bool is_list = dnn_table_of(draft->graph, 0, false).width == LIST_WIDTH &&
                   (n_labels != 2 || g_hash_table_contains(draft->graph->metadata, "head"));
    draft->type = is_list ? "boxes" : "yolov8";
    draft->box_format = is_list ? "cxcywh" : NULL;
    dnn_draft_add(&draft->decoder, "\"threshold\": 0.25");
}

static void describe_detector(DnnDraft *draft) {
    const DnnGraph *graph = draft->graph;
    g_autoptr(GPtrArray) labels = dnn_export_labels(graph);
    if (mentions(graph, "head", "RTDETR") ||
        mentions(graph, "description", "^Ultralytics rt-?detr")) {
        describe_rt_detr(draft, labels ? labels->len : 0);
        return;
    }
    int points[2] = {0};
    dnn_export_pair(graph, "kpt_shape", points);
    bool is_coco = points[0] == N_COCO_POINTS && g_str_equal(dnn_labels_get(labels, 0), "person");
    draft->type = is_yolov5(graph) ? "yolov5" : "yolov8";
    draft->keypoints = is_coco ? coco_keypoints : NULL;
    dnn_draft_add(&draft->input, LETTERBOX);
}

void dnn_describe_ultralytics(DnnDraft *draft) {
    const DnnGraph *graph = draft->graph;
    if (is_task(graph, "classify")) {
        draft->type = "classify";
        dnn_draft_add(&draft->input, "\"resize\": \"crop\", \"antialias\": true");
    } else if (is_task(graph, "obb")) {
        draft->type = "yolov8";
        dnn_draft_add(&draft->decoder, "\"turned\": true, \"iou-threshold\": 0.7");
        dnn_draft_add(&draft->input, LETTERBOX);
    } else if (is_task(graph, "depth")) {
        draft->type = "depth";
        dnn_draft_add(&draft->input, LETTERBOX);
    } else if (is_task(graph, "semantic")) {
        dnn_draft_set_segmentation(draft);
        dnn_draft_add(&draft->input, LETTERBOX);
    } else if (is_yolov5(graph) || mentions(graph, "task", "^(detect|segment|pose)$")) {
        describe_detector(draft);
    } else {
        dnn_draft_add(&draft->input, LETTERBOX);
    }
    if (dnn_graph_input(graph, 0)->scale > 0)
        dnn_draft_set_scaling(draft, (double[]){0, 0, 0}, (double[]){255, 255, 255});
}
