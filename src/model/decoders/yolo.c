/* The YOLO family: one table, in which a candidate is a box, an objectness in some, a score for
 * each class, and then any keypoints, mask weights or angle. */
#include "src/model/decoders/anchors.h"
#include "src/model/decoders/geometry.h"
#include "src/model/decoders/prototypes.h"
#include "src/model/decoders/scores.h"
#include "src/model/export.h"

#define FOR_GRIDS 4        /* in evidence(): a table has a candidate for each cell */
#define ANCHORS_PER_CELL 3 /* in YOLOv5 */

typedef struct {
    DnnDecoder base;
    DnnOutputRef output, prototypes;
    DnnTableLayout layout;
    DnnCoordinates coordinates;
    DnnPointFormat point;
    DnnAnchors cells; /* none if the network decodes its boxes */
    DnnMap map;       /* of the prototypes; no channels without them */
    bool has_objectness;
    bool end_to_end; /* a candidate is its corners, one score and its class */
    bool turned;     /* a candidate ends with its angle, and its box is always a centre and sides */
    int n_scores;    /* columns between the box and the keypoints */
} Yolo;

static void read_table_keys(Yolo *self, DnnKeys *keys, bool has_objectness) {
    self->output = dnn_output_read(keys, "output", -1);
    self->prototypes.index = -1;
    self->layout = dnn_table_layout_read(keys);
    self->coordinates = dnn_coordinates_read(keys);
    self->has_objectness = has_objectness;
    self->base.default_threshold = 0.25f;
}

static void read_yolov8(DnnDecoder *decoder, DnnKeys *keys) {
    Yolo *self = (Yolo *)decoder;
    read_table_keys(self, keys, false);
    self->prototypes = dnn_output_read(keys, "prototypes", -1);
    self->point = dnn_point_format_read(keys);
    self->end_to_end = dnn_keys_bool(keys, "end-to-end", false);
    self->turned = dnn_keys_bool(keys, "turned", false);
    decoder->n_keypoints = dnn_keypoint_count_read(keys);
}

static void read_yolov5(DnnDecoder *decoder, DnnKeys *keys) {
    read_table_keys((Yolo *)decoder, keys, true);
    ((Yolo *)decoder)->prototypes = dnn_output_read(keys, "prototypes", -1);
}

static void read_yolox(DnnDecoder *decoder, DnnKeys *keys) {
    read_table_keys((Yolo *)decoder, keys, true);
    dnn_anchors_read_strides(&((Yolo *)decoder)->cells, keys);
}

static int rank_of(const DnnGraph *graph, int output) {
    return dnn_graph_output(graph, output)->shape.rank;
}

/* A segmenter has two outputs, in either order. */
static gboolean bind_outputs(Yolo *self, const DnnGraph *graph, GError **error) {
    if (!dnn_output_bind(&self->output, graph, error))
        return FALSE;
    bool two = graph->outputs->len == 2;
    if (self->output.index < 0)
        self->output.index = two && rank_of(graph, 0) == 4 && rank_of(graph, 1) == 3;
    int other = 1 - self->output.index;
    if (self->prototypes.index < 0 && two && rank_of(graph, other) == 4 && !self->cells.n_grids)
        self->prototypes.index = self->prototypes.name ? -1 : other;
    if (!dnn_output_bind(&self->prototypes, graph, error))
        return FALSE;
    return self->prototypes.index < 0 ||
           dnn_map_of(&self->map, graph, self->prototypes.index, DNN_MAP_AUTO) ||
           dnn_decoder_reject(&self->base, graph, error, "prototypes of 1xCHANNELSxHEIGHTxWIDTH");
}

static void settle_keypoints(Yolo *self, const DnnGraph *graph) {
    DnnDecoder *decoder = &self->base;
    int shape[2] = {decoder->n_named_points, 3};
    if (self->has_objectness)
        return;
    dnn_export_pair(graph, "kpt_shape", shape);
    if (!decoder->n_keypoints)
        decoder->n_keypoints = shape[0];
    if (!self->point.count)
        self->point = shape[1] == 2 ? DNN_POINT_XY : DNN_POINT_XY_CONFIDENCE;
}

/* The values of a candidate that are not class scores. */
static int other_values(const Yolo *self) {
    return DNN_BOX_VALUES + self->has_objectness + self->base.n_keypoints * self->point.count +
           self->map.channels + self->turned;
}

/* Whether one of the usual sets of grids has `rows` anchors. */
static bool fills_grids(const DnnDecoder *decoder, int rows, int per_cell) {
    for (int first = 4; first <= 16; first *= 2)
        for (int last = 32; last <= 64; last *= 2)
            if (rows == per_cell * dnn_count_cells(decoder->width, decoder->height, first, last))
                return true;
    return false;
}

/* The evidence that the table lies this way round; 0 if it cannot. */
static int evidence(const Yolo *self, DnnTable table) {
    const DnnDecoder *decoder = &self->base;
    int classes = table.width - other_values(self);
    if (self->end_to_end ? classes != 2 : classes < 1)
        return 0;
    bool gridded =
        fills_grids(decoder, table.rows, 1) || fills_grids(decoder, table.rows, ANCHORS_PER_CELL);
    return 1 + 2 * (decoder->labels && (int)decoder->labels->len == classes) + FOR_GRIDS * gridded;
}

/* Returns false if neither way round fits, or there is no evidence for either. */
static bool find_table(const Yolo *self, const DnnGraph *graph, DnnTable *table) {
    bool transposed = self->layout == DNN_TABLE_AUTO ? !self->has_objectness && !self->end_to_end
                                                     : self->layout == DNN_TABLE_COLUMNS;
    DnnTable usual = dnn_table_of(graph, self->output.index, transposed);
    DnnTable other = dnn_table_of(graph, self->output.index, !transposed);
    int for_usual = evidence(self, usual);
    int for_other = evidence(self, other);
    *table = for_other > for_usual ? other : usual;
    /* A stated layout holds, unless only the other way round has a candidate for each cell. */
    if (self->layout != DNN_TABLE_AUTO) {
        *table = usual;
        return for_usual > 1 || (for_usual && (for_other < FOR_GRIDS || usual.rows >= usual.width));
    }
    return for_other != for_usual || for_usual > 1 || (for_usual && usual.rows >= usual.width);
}

static gboolean reject_table(const Yolo *self, const DnnGraph *graph, GError **error) {
    const DnnDecoder *decoder = &self->base;
    g_autofree char *values = self->end_to_end ? g_strdup_printf("%d", other_values(self) + 2)
                              : decoder->labels
                                  ? g_strdup_printf("%u", other_values(self) + decoder->labels->len)
                                  : g_strdup_printf("(%d + CLASSES)", other_values(self));
    return dnn_decoder_reject(decoder, graph, error,
                              "1x%sxN (\"layout\": \"columns\") or 1xNx%s (\"layout\": \"rows\")",
                              values, values);
}

/* The tables of YOLO versions differ by one column, and a wrong guess would give no error. */
static gboolean check_generation(Yolo *self, const DnnGraph *graph, DnnTable table,
                                 GError **error) {
    DnnDecoder *decoder = &self->base;
    size_t cells = dnn_anchors_bind(&self->cells, decoder);
    if (cells && cells != (size_t)table.rows)
        return dnn_decoder_reject(decoder, graph, error, "%zu candidates for its \"strides\"",
                                  cells);
    if (self->layout != DNN_TABLE_AUTO || cells || self->end_to_end)
        return TRUE;
    bool one_per_cell = fills_grids(decoder, table.rows, 1);
    if (self->has_objectness && one_per_cell && table.transposed)
        return dnn_decoder_reject(decoder, graph, error,
                                  "an objectness; this shape is the yolov8 decoder's");
    if (!self->has_objectness && !one_per_cell &&
        fills_grids(decoder, table.rows, ANCHORS_PER_CELL))
        return dnn_decoder_reject(decoder, graph, error,
                                  "no objectness; this shape is the yolov5 decoder's");
    return TRUE;
}

/* Older exports do not say that they are end-to-end, but any other has a column for each cell. */
static bool exported_end_to_end(const Yolo *self, const DnnGraph *graph) {
    DnnTable table = dnn_table_of(graph, self->output.index, false);
    return !self->has_objectness && dnn_export_task(graph) &&
           table.width == other_values(self) + 2 && !fills_grids(&self->base, table.width, 1) &&
           !fills_grids(&self->base, table.rows, 1);
}

static gboolean bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error) {
    Yolo *self = (Yolo *)decoder;
    if (!bind_outputs(self, graph, error))
        return FALSE;
    /* A table has two long axes, and a head has one for the grid's rows and one for its columns. */
    if (dnn_output_long_axes(graph, self->output.index) > 2)
        return dnn_decoder_reject(
            decoder, graph, error,
            "one table; for heads that are not yet decoded, use the grid decoder");
    settle_keypoints(self, graph);
    self->turned = self->turned || g_strcmp0(dnn_export_task(graph), "obb") == 0;
    self->end_to_end = self->end_to_end || exported_end_to_end(self, graph);
    DnnTable table;
    if (!find_table(self, graph, &table))
        return reject_table(self, graph, error);
    if (!check_generation(self, graph, table, error))
        return FALSE;

    int classes = table.width - other_values(self);
    self->n_scores = self->has_objectness + classes;
    decoder->n_classes = self->end_to_end ? 0 : classes;
    decoder->suppressed = self->end_to_end;
    /* A product of two probabilities is no greater than the objectness. */
    int deciding = self->has_objectness || self->end_to_end ? 1 : classes;
    decoder->selections[decoder->n_selections++] = (DnnSelection){
        .rows = table.rows,
        .score = dnn_table_columns(table, DNN_BOX_VALUES, deciding),
        .fields = {dnn_table_columns(table, 0, table.width)},
        .n_fields = 1,
    };
    dnn_output_take(&self->prototypes, decoder);
    return TRUE;
}

static float best_class(const Yolo *self, const float *scores, int *id) {
    if (self->end_to_end) {
        *id = dnn_class_decode(scores[1]);
        return scores[0];
    }
    const float *classes = scores + self->has_objectness;
    *id = dnn_best_of(classes, self->base.n_classes);
    return classes[*id] * (self->has_objectness ? scores[0] : 1);
}

static void turn_boxes(const DnnCandidates *candidates, GPtrArray *objects) {
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = objects->pdata[i];
        DnnBox box = object->box;
        float angle = dnn_candidate_fields(candidates, object->id)[candidates->width - 2];
        dnn_object_set_polygon(
            object, dnn_polygon_of((DnnTurnedBox){(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2,
                                                  box.x1 - box.x0, box.y1 - box.y0, angle}));
    }
}

static void decode(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects) {
    const Yolo *self = (const Yolo *)decoder;
    for (int i = 0; i < candidates->count; i++) {
        const float *v = dnn_candidate_fields(candidates, i);
        int id = 0;
        float confidence = best_class(self, v + DNN_BOX_VALUES, &id);
        DnnBox box =
            self->cells.n_grids
                ? dnn_cell_box(dnn_anchors_find(&self->cells, dnn_candidate_row(candidates, i)), v)
                : dnn_box_decode(self->end_to_end && !self->turned ? DNN_BOX_XYXY : DNN_BOX_CXCYWH,
                                 v);
        if (!(confidence >= threshold && id >= 0 && box.x1 > box.x0 && box.y1 > box.y0))
            continue;
        DnnObject *object = dnn_decoder_add(decoder, objects, id, confidence, box);
        object->id = i;
        v += DNN_BOX_VALUES + self->n_scores;
        for (int k = 0; k < decoder->n_keypoints; k++, v += self->point.count)
            object->keypoints[k] = dnn_point_decode(&self->point, v, 1, confidence);
    }
    if (!self->cells.n_grids)
        dnn_coordinates_settle(self->coordinates, decoder, objects);
    if (self->turned)
        turn_boxes(candidates, objects);
}

static void add_mask(const DnnDecoder *decoder, const DnnCandidates *candidates,
                     DnnObject *object) {
    const Yolo *self = (const Yolo *)decoder;
    if (!self->map.channels)
        return;
    const float *end = dnn_candidate_fields(candidates, object->id) + candidates->width - 1;
    dnn_prototypes_apply(decoder, &self->map, dnn_output_values(&self->prototypes, candidates),
                         end - self->map.channels, object);
}

#define YOLO_TYPE(generation)                                                                      \
    {                                                                                              \
        .name = #generation, .size = sizeof(Yolo), .finds_boxes = true, .read = read_##generation, \
        .bind = bind, .decode = decode, .complete = add_mask                                       \
    }

const DnnDecoderType dnn_yolov5_decoder = YOLO_TYPE(yolov5);
const DnnDecoderType dnn_yolov8_decoder = YOLO_TYPE(yolov8);
const DnnDecoderType dnn_yolox_decoder = YOLO_TYPE(yolox);
