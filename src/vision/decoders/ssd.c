/* Boxes and keypoints as offsets, in input pixels, from a grid of anchors, with a score logit for
 * each class: MediaPipe's detectors. */
#include "src/graph/shape.h"
#include "src/vision/decoder.h"
#include "src/vision/region.h"

#define MAX_GRIDS 16
#define BOX_VALUES 4

typedef struct {
    int stride, per_cell;
    int columns, rows;
} Grid;

typedef struct {
    DnnDecoder base;
    DnnOutputRef boxes, scores;
    Grid grids[MAX_GRIDS];
    int n_grids;
} Ssd;

static void read_keys(DnnDecoder *decoder, DnnKeys *keys) {
    Ssd *ssd = (Ssd *)decoder;
    ssd->boxes = dnn_output_ref_read(keys, "boxes", 0);
    ssd->scores = dnn_output_ref_read(keys, "scores", 1);
    dnn_keys_require(keys, "anchors");
    ssd->n_grids = dnn_keys_count(keys, "anchors", MAX_GRIDS);
    for (int i = 0; i < ssd->n_grids; i++) {
        DnnKeys *grid = dnn_keys_element(keys, "anchors", i);
        dnn_keys_require(grid, "stride");
        ssd->grids[i].stride = dnn_keys_int(grid, "stride", 1, 1, DNN_MAX_FRAME_SIDE);
        ssd->grids[i].per_cell = dnn_keys_int(grid, "per-cell", 1, 1, 64);
    }
    decoder->scores_are_logits = true;
}

static size_t count_anchors(const Grid *grid) {
    return (size_t)grid->columns * grid->rows * grid->per_cell;
}

static gboolean bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error) {
    Ssd *ssd = (Ssd *)decoder;
    if (!dnn_output_ref_bind(&ssd->boxes, graph, error) ||
        !dnn_output_ref_bind(&ssd->scores, graph, error))
        return FALSE;
    size_t anchors = 0;
    for (Grid *grid = ssd->grids; grid < ssd->grids + ssd->n_grids; grid++) {
        grid->columns = (decoder->width + grid->stride - 1) / grid->stride;
        grid->rows = (decoder->height + grid->stride - 1) / grid->stride;
        anchors += count_anchors(grid);
    }
    int values = dnn_shape_channels(&dnn_graph_output(graph, ssd->boxes.index)->shape);
    int classes = dnn_shape_channels(&dnn_graph_output(graph, ssd->scores.index)->shape);
    if (dnn_output_count(graph, ssd->boxes.index) != anchors * values || values < BOX_VALUES ||
        values % 2 != 0 || dnn_output_count(graph, ssd->scores.index) != anchors * classes)
        return dnn_decoder_reject(decoder, graph, error,
                                  "boxes of 1x%zux(4 + 2 per keypoint) and scores of 1x%zuxCLASSES",
                                  anchors, anchors);

    DnnColumns scores = {ssd->scores.index, 0, classes, 1, classes};
    decoder->selections[decoder->n_selections++] = (DnnSelection){
        .rows = (int)anchors,
        .score = scores,
        .fields = {{ssd->boxes.index, 0, values, 1, values}, scores},
        .n_fields = 2,
    };
    decoder->n_classes = classes;
    decoder->n_keypoints = (values - BOX_VALUES) / 2;
    return TRUE;
}

static void find_anchor(const Ssd *ssd, size_t index, float *x, float *y) {
    const Grid *grid = ssd->grids;
    while (index >= count_anchors(grid))
        index -= count_anchors(grid++);
    int cell = (int)(index / grid->per_cell);
    int row = cell / grid->columns;
    *x = ((float)(cell % grid->columns) + 0.5f) * (float)ssd->base.width / (float)grid->columns;
    *y = ((float)row + 0.5f) * (float)ssd->base.height / (float)grid->rows;
}

static DnnObject *decode_box(const Ssd *ssd, size_t anchor, const float *v, float confidence) {
    float x = 0;
    float y = 0;
    find_anchor(ssd, anchor, &x, &y);
    DnnObject *object = dnn_object_new();
    object->confidence = confidence;
    object->box = (DnnBox){x + v[0] - v[2] / 2, y + v[1] - v[3] / 2, x + v[0] + v[2] / 2,
                           y + v[1] + v[3] / 2};
    if (ssd->base.skeleton)
        dnn_object_set_skeleton(object, ssd->base.skeleton);
    v += BOX_VALUES;
    for (int i = 0; i < ssd->base.n_keypoints; i++, v += 2)
        object->keypoints[i] = (DnnKeypoint){x + v[0], y + v[1], 0, confidence};
    return object;
}

static void decode(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects) {
    for (int i = 0; i < candidates->count; i++) {
        const float *record = candidates->records + (size_t)i * candidates->width;
        const float *values = record + 1;
        const float *logits = record + candidates->width - decoder->n_classes;
        for (int id = 0; id < decoder->n_classes && values[2] >= 0 && values[3] >= 0; id++) {
            float confidence = dnn_sigmoid(logits[id]);
            if (!(confidence >= threshold))
                continue;
            DnnObject *object =
                decode_box((const Ssd *)decoder, (size_t)record[0], values, confidence);
            object->label_id = id;
            g_ptr_array_add(objects, object);
        }
    }
}

const DnnDecoderType dnn_ssd_decoder = {
    .name = "ssd",
    .size = sizeof(Ssd),
    .finds_boxes = true,
    .read = read_keys,
    .bind = bind,
    .decode = decode,
};
