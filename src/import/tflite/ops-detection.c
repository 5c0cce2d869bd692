/* The last operator of TensorFlow's SSDs: it decodes the boxes and suppresses them. Its results are
 * the boxes as (y0, x0, y1, x1), their classes, their scores and their number; unused rows are 0.
 */
#include "src/import/tflite/tflite.h"

#include <math.h>

static float option(const DnnTfliteNode *node, const char *key, double fallback) {
    return (float)dnn_flex_number(node->custom_options, key, fallback);
}

static int count_option(const DnnTfliteNode *node, const char *key, int fallback) {
    return (int)fminf(fmaxf(option(node, key, fallback), 0), 1 << 24);
}

static DnnTensor *multiply(DnnBuilder *b, DnnTensor *x, DnnTensor *y) {
    return dnn_build_binary(b, DNN_BINARY_MUL, x, y);
}

/* Offsets and anchors are both a centre and a size, y first. */
static DnnTensor *decode_boxes(DnnTfliteNode *node) {
    DnnBuilder *b = node->b;
    const float scales[] = {option(node, "y_scale", 1), option(node, "x_scale", 1),
                            option(node, "h_scale", 1), option(node, "w_scale", 1)};
    DnnTensor *offsets =
        dnn_build_binary(b, DNN_BINARY_DIV, dnn_lower_take(b, node->in[0], 2, 0, 4),
                         dnn_build_constant(b, &(DnnShape){1, {4}}, scales));
    DnnTensor *sizes = dnn_lower_take(b, node->in[2], -1, 2, 2);
    DnnTensor *centres =
        dnn_build_binary(b, DNN_BINARY_ADD, multiply(b, dnn_lower_take(b, offsets, 2, 0, 2), sizes),
                         dnn_lower_take(b, node->in[2], -1, 0, 2));
    DnnTensor *growth = dnn_build_unary(b, DNN_UNARY_EXP, dnn_lower_take(b, offsets, 2, 2, 2));
    return dnn_lower_corners(b, centres, multiply(b, growth, sizes));
}

/* Lists with a place for each detection. */
typedef struct {
    DnnTensor *anchors, *classes, *scores, *count;
} Chosen;

static DnnTensor *column_of(DnnBuilder *b, DnnTensor *results, int column) {
    return dnn_lower_squeeze(b, dnn_lower_take(b, results, 1, column, 1), 1u << 1);
}

/* Each anchor stands for its best class, and boxes of any classes suppress each other. */
static Chosen choose_across_classes(DnnBuilder *b, DnnTensor *boxes, DnnTensor *scores,
                                    DnnNms nms) {
    Chosen chosen = {0};
    DnnTensor *best = dnn_lower_reduce(b, DNN_LOWER_MAX, scores, 1u << 1, false);
    DnnTensor *results = dnn_lower_nms(
        b, boxes, dnn_lower_reshape(b, best, (DnnShape){3, {1, 1, -1}}), nms, &chosen.count);
    chosen.anchors = column_of(b, results, 2);
    chosen.scores = dnn_lower_gather(b, best, chosen.anchors, 0);
    chosen.classes = dnn_lower_gather(b, column_of(b, dnn_lower_top_k(b, scores, 1, 1, true), 0),
                                      chosen.anchors, 0);
    return chosen;
}

static Chosen choose_in_each_class(DnnBuilder *b, DnnTensor *boxes, DnnTensor *scores, DnnNms nms,
                                   int most) {
    Chosen chosen = {0};
    scores = dnn_lower_swap(b, scores, 0, 1);
    DnnTensor *results =
        dnn_lower_nms(b, boxes, dnn_lower_unsqueeze(b, scores, 0), nms, &chosen.count);
    scores = dnn_lower_gather_tuples(b, scores, dnn_lower_take(b, results, 1, 1, 2), 0);
    DnnTensor *order =
        dnn_lower_top_k(b, dnn_lower_fill_from(b, scores, 0, chosen.count, -INFINITY), 0,
                        MIN(most, dnn_list_length(scores)), true);
    chosen.anchors = dnn_lower_gather(b, column_of(b, results, 2), order, 0);
    chosen.classes = dnn_lower_gather(b, column_of(b, results, 1), order, 0);
    chosen.scores = dnn_lower_gather(b, scores, order, 0);
    chosen.count = dnn_build_clamp(b, chosen.count, 0, (float)most);
    return chosen;
}

static DnnTensor *as_result(DnnBuilder *b, DnnTensor *list, DnnTensor *count, int length) {
    list = dnn_lower_fill_from(b, list, 0, count, 0);
    return dnn_lower_unsqueeze(
        b, dnn_lower_pad(b, list, (DnnPad){.after = {length - list->shape.dims[0]}}), 0);
}

DnnTensor *dnn_tflite_read_detections(DnnTfliteNode *node) {
    DnnBuilder *b = node->b;
    int most = count_option(node, "max_detections", 0),
        n_classes = count_option(node, "num_classes", 0);
    bool is_regular = option(node, "use_regular_nms", 0) != 0;
    if (count_option(node, "max_classes_per_detection", 1) != 1 ||
        node->n_outputs != DNN_TFLITE_N_DETECTION_RESULTS)
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "several classes for one box");
    /* The scores may start with the background's. A score that equals the threshold is kept. */
    DnnTensor *scores = dnn_lower_squeeze(b, node->in[1], 1);
    scores =
        dnn_lower_take(b, scores, 1, dnn_shape_channels(&scores->shape) - n_classes, n_classes);
    DnnNms nms = {is_regular ? count_option(node, "detections_per_class", 100) : most,
                  nextafterf(option(node, "nms_score_threshold", 0), -INFINITY),
                  option(node, "nms_iou_threshold", 0)};
    DnnTensor *boxes = decode_boxes(node);
    Chosen chosen = is_regular ? choose_in_each_class(b, boxes, scores, nms, most)
                               : choose_across_classes(b, boxes, scores, nms);
    node->out[1] = as_result(b, chosen.classes, chosen.count, most);
    node->out[2] = as_result(b, chosen.scores, chosen.count, most);
    node->out[3] = dnn_lower_unsqueeze(b, chosen.count, 0);
    return as_result(b, dnn_lower_gather(b, dnn_lower_squeeze(b, boxes, 1), chosen.anchors, 0),
                     chosen.count, most);
}
