#include "apps/dnntool/guess.h"

#include "src/model/decoders/anchors.h"
#include "src/model/decoders/outputs.h"
#include "src/model/decoders/scores.h"

#define GRAY_LETTERBOX "\"resize\": \"letterbox\", \"fill\": 114"
#define BGR_BYTES_AT_TOP_LEFT                                                                      \
    "\"resize\": \"letterbox\", \"align\": \"top-left\", \"order\": \"bgr\", \"std\": [1]"
#define CAFFE_MEAN "\"order\": \"bgr\", \"mean\": [104, 117, 123]"
#define IMAGENET "\"mean\": [123.675, 116.28, 103.53], \"std\": [58.395, 57.12, 57.375]"
#define MINUS_ONE_TO_ONE "\"mean\": [127.5], \"std\": [127.5]"

static const DnnShape *image_of(const DnnGraph *graph) {
    return &dnn_graph_input(graph, 0)->tensor->shape;
}

static int count_cells(const DnnGraph *graph, int first, int last) {
    return dnn_count_cells(image_of(graph)->dims[2], image_of(graph)->dims[1], first, last);
}

static bool has_softmax(const DnnGraph *graph) {
    for (guint i = 0; i < graph->nodes->len; i++)
        if (dnn_graph_node(graph, i)->op == DNN_OP_SOFTMAX)
            return true;
    return false;
}

static bool has_exp(const DnnGraph *graph) {
    for (guint i = 0; i < graph->nodes->len; i++) {
        const DnnNode *node = dnn_graph_node(graph, i);
        if (node->op == DNN_OP_UNARY && node->params.unary.kind == DNN_UNARY_EXP)
            return true;
    }
    return false;
}

/* The scaling that is most common in the model's format; quantised inputs take plain bytes. */
static const char *usual_input(const DnnGraph *graph) {
    const DnnPort *port = dnn_graph_input(graph, 0);
    g_autofree char *name = g_ascii_strdown(graph->name, -1);
    if (port->type != DNN_TYPE_FLOAT32 || image_of(graph)->dims[3] != 3)
        return NULL;
    return g_str_has_suffix(name, ".caffemodel") ? CAFFE_MEAN
           : port->channels_first                ? IMAGENET
                                                 : NULL;
}

static const char *guess_export(DnnDraft *draft, const DnnGraph *graph) {
    return dnn_draft_from_export(draft, graph)
               ? "The model's metadata gives its task and labels, so dnninfer also takes the model "
                 "file itself."
               : NULL;
}

static const char *guess_yunet(DnnDraft *draft, G_GNUC_UNUSED const DnnGraph *graph) {
    *draft = (DnnDraft){.type = "yunet", .input = BGR_BYTES_AT_TOP_LEFT};
    return "Guessed YuNet from the outputs' names, with its usual input.";
}

static const char *guess_yolo(DnnDraft *draft, const DnnGraph *graph) {
    int output = graph->outputs->len == 2 && dnn_graph_output(graph, 0)->shape.rank == 4;
    DnnTable table = dnn_table_of(graph, output, false);
    int cells = count_cells(graph, 8, 32), more_cells = count_cells(graph, 8, 64);
    bool in_rows = table.rows == cells || table.rows == more_cells;
    *draft = (DnnDraft){.type = "yolov5", .input = GRAY_LETTERBOX};
    if (dnn_graph_output(graph, output)->shape.rank != 3)
        return NULL;
    if (table.rows == 3 * cells || table.rows == 3 * more_cells || (in_rows && has_exp(graph)))
        return "Guessed YOLOv5's table, with an objectness, from the number of candidates.";
    draft->type = "yolov8";
    if (table.width == cells || table.width == more_cells || (in_rows && has_softmax(graph)))
        return "Guessed YOLOv8's table from the number of candidates. For a pose model, add "
               "\"keypoint-count\" to the decoder.";
    *draft = (DnnDraft){.type = "yolox", .input = BGR_BYTES_AT_TOP_LEFT ", \"fill\": 114"};
    return "Guessed YOLOX from the number of candidates, with its usual input.";
}

static const char *guess_list(DnnDraft *draft, const DnnGraph *graph) {
    DnnTable table = dnn_table_of(graph, 0, false);
    if (graph->outputs->len != 1 || table.rows < 2 || table.rows > 1000)
        return NULL;
    *draft = (DnnDraft){.type = "boxes",
                        .input = table.width == 7 ? usual_input(graph) : GRAY_LETTERBOX};
    return "Guessed a finished list of boxes. Check \"input\" against the model's training, and "
           "give \"columns\" if the order of a row's values is not the usual one.";
}

/* The first grids, with strides that double from `stride`, that have `count` anchors in all. */
static bool append_grids(GString *text, const DnnGraph *graph, int stride, int n_grids, int count) {
    static const int per_cell[] = {2, 3, 6, 1};
    if (!n_grids)
        return count == 0;
    gsize length = text->len;
    for (size_t i = 0; i < G_N_ELEMENTS(per_cell); i++) {
        g_string_append_printf(g_string_truncate(text, length),
                               "{\"stride\": %d, \"per-cell\": %d}%s", stride, per_cell[i],
                               n_grids > 1 ? ", " : "");
        if (append_grids(text, graph, 2 * stride, n_grids - 1,
                         count - per_cell[i] * count_cells(graph, stride, stride)))
            return true;
    }
    g_string_truncate(text, length);
    return false;
}

static char *find_anchors(const DnnGraph *graph, int count) {
    g_autoptr(GString) text = g_string_new("\"anchors\": [");
    for (int n_grids = 1; n_grids <= 5; n_grids++)
        for (int stride = 16; stride >= 4; stride /= 2)
            if (append_grids(text, graph, stride, n_grids, count))
                return g_strconcat(text->str, "]", NULL);
    return NULL;
}

static const char *guess_pair(DnnDraft *draft, const DnnGraph *graph) {
    int rows = dnn_table_of(graph, 0, false).rows;
    if (graph->outputs->len != 2 || rows < 2 || dnn_graph_output(graph, 0)->shape.rank > 3)
        return NULL;
    char *anchors = has_exp(graph) ? NULL : find_anchors(graph, rows);
    *draft = (DnnDraft){anchors ? "ssd" : "boxes", anchors, MINUS_ONE_TO_ONE, NULL};
    if (!anchors)
        return "Guessed corners and scores from the two outputs. Check \"input\" against the "
               "model's training, and the decoder's \"box-format\".";
    return "Guessed offsets from anchors, and grids that have the right number of them. If the "
           "model was trained with prior boxes, each grid needs their \"widths\". Check \"input\" "
           "against the model's training.";
}

static const char *guess_map(DnnDraft *draft, const DnnGraph *graph) {
    DnnMap map;
    if (!dnn_map_of(&map, graph, 0, DNN_MAP_AUTO) || map.width > image_of(graph)->dims[2] ||
        map.height > image_of(graph)->dims[1] || graph->outputs->len > 2)
        return NULL;
    bool coarse = 4 * map.width <= image_of(graph)->dims[2] && map.channels > 2 &&
                  dnn_output_activation(graph, 0) != DNN_ACTIVATION_SOFTMAX;
    *draft = (DnnDraft){.type = coarse ? "heatmaps" : "segment", .input = usual_input(graph)};
    return coarse ? "Guessed a heatmap for each keypoint from the coarse map; if its channels are "
                    "classes, the decoder is segment. Check \"input\" against the model's training."
                  : "Guessed a segmentation from the map's size. Check \"input\" against the "
                    "model's training.";
}

static const char *guess_classes(DnnDraft *draft, const DnnGraph *graph) {
    *draft = (DnnDraft){.type = "classify", .input = usual_input(graph)};
    return graph->outputs->len == 1 ? "Guessed a classifier from the one row of scores. Check "
                                      "\"input\" against the model's training."
                                    : NULL;
}

static const char *guess_nothing(DnnDraft *draft, const DnnGraph *graph) {
    *draft = (DnnDraft){.type = "raw", .input = usual_input(graph)};
    return "The outputs' shapes suggest no decoder, so this attaches them as they are. If they are "
           "the keypoints of one object, use the landmarks decoder. Check \"input\" against the "
           "model's training.";
}

DnnGuess *const dnn_guesses[] = {guess_export, guess_yunet,   guess_yolo,    guess_list, guess_pair,
                                 guess_map,    guess_classes, guess_nothing, NULL};
