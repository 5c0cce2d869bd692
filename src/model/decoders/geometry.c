#include "src/model/decoders/geometry.h"

#include <math.h>

#include "src/model/decoders/scores.h"
#include "src/model/labels.h"
#include "src/model/region-rule.h"

/* A normalised box may reach well past the picture; no object in pixels ends this near its corner.
 */
#define LARGEST_NORMALIZED 3

DnnBoxFormat dnn_box_format_read(DnnKeys *keys, DnnBoxFormat fallback) {
    static const char *const names[] = {"xyxy", "yxyx", "xywh", "cxcywh", "cycxhw", NULL};
    return dnn_keys_choice(keys, "box-format", names, (int)fallback);
}

DnnBox dnn_box_decode(DnnBoxFormat format, const float values[DNN_BOX_VALUES]) {
    int swap = format == DNN_BOX_YXYX || format == DNN_BOX_CYCXHW;
    float x = values[swap], y = values[!swap], a = values[2 + swap], b = values[2 + !swap];
    if (format == DNN_BOX_XYXY || format == DNN_BOX_YXYX)
        return (DnnBox){x, y, a, b};
    return format == DNN_BOX_XYWH ? (DnnBox){x, y, x + a, y + b}
                                  : (DnnBox){x - a / 2, y - b / 2, x + a / 2, y + b / 2};
}

DnnPointFormat dnn_point_format_read(DnnKeys *keys) {
    static const char *const names[] = {"x", "y", "z", "confidence", "logit", "unused", NULL};
    int kinds[DNN_MAX_POINT_VALUES];
    int places[G_N_ELEMENTS(names)] = {-1, -1, -1, -1, -1};
    int count = dnn_keys_choices(keys, "point-format", names, kinds, 2, DNN_MAX_POINT_VALUES);
    for (int i = 0; i < count; i++)
        places[kinds[i]] = i;
    if (count && (places[0] < 0 || places[1] < 0))
        dnn_keys_fail(keys, "point-format", "needs both \"x\" and \"y\"");
    return (DnnPointFormat){count, places[0], places[1], places[2], places[3], places[4]};
}

DnnKeypoint dnn_point_decode(const DnnPointFormat *format, const float *values, size_t step,
                             float fallback) {
    float confidence = format->confidence >= 0 ? values[format->confidence * step]
                       : format->logit >= 0    ? dnn_sigmoid(values[format->logit * step])
                                               : fallback;
    return (DnnKeypoint){values[format->x * step], values[format->y * step],
                         format->z >= 0 ? values[format->z * step] : 0, CLAMP(confidence, 0, 1)};
}

int dnn_keypoint_count_read(DnnKeys *keys) {
    return dnn_keys_int(keys, "keypoint-count", 0, 1, DNN_MAX_KEYPOINTS);
}

DnnCoordinates dnn_coordinates_read(DnnKeys *keys) {
    static const char *const names[] = {"auto", "pixels", "normalized", NULL};
    return dnn_keys_choice(keys, "coordinates", names, DNN_COORDINATES_AUTO);
}

static bool looks_normalized(const GPtrArray *objects, int n_keypoints) {
    for (guint i = 0; i < objects->len; i++) {
        const DnnObject *object = g_ptr_array_index(objects, i);
        DnnBox box = n_keypoints ? dnn_keypoint_bounds(object, n_keypoints) : object->box;
        float reach = fmaxf(box.x1, box.y1);
        if (reach > LARGEST_NORMALIZED && isfinite(reach))
            return false;
    }
    return true;
}

/* Some tables have their boxes in one unit and their keypoints in the other. */
static void scale_objects(GPtrArray *objects, DnnPoint for_boxes, DnnPoint for_points) {
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = g_ptr_array_index(objects, i);
        DnnBox box = object->box;
        dnn_object_transform(object, for_points.x, for_points.y, 0, 0);
        object->box = (DnnBox){box.x0 * for_boxes.x, box.y0 * for_boxes.y, box.x1 * for_boxes.x,
                               box.y1 * for_boxes.y};
    }
}

void dnn_coordinates_settle(DnnCoordinates coordinates, const DnnDecoder *decoder,
                            GPtrArray *objects) {
    const DnnPoint size = {(float)decoder->width, (float)decoder->height}, one = {1, 1};
    if (coordinates == DNN_COORDINATES_PIXELS)
        return;
    bool is_stated = coordinates == DNN_COORDINATES_NORMALIZED;
    bool scales_points = is_stated || looks_normalized(objects, decoder->n_keypoints);
    bool scales_boxes =
        decoder->type->finds_boxes ? is_stated || looks_normalized(objects, 0) : scales_points;
    scale_objects(objects, scales_boxes ? size : one, scales_points ? size : one);
}

void dnn_coordinates_from_frame(const DnnDecoder *decoder, GPtrArray *objects, float width,
                                float height) {
    DnnPoint scale = {(float)decoder->width, (float)decoder->height};
    if (!looks_normalized(objects, 0))
        scale = (DnnPoint){scale.x / width, scale.y / height};
    scale_objects(objects, scale, scale);
}

DnnObject *dnn_decoder_add(const DnnDecoder *decoder, GPtrArray *objects, int label_id,
                           float confidence, DnnBox box) {
    DnnObject *object = dnn_object_new();
    object->label_id = label_id;
    object->confidence = CLAMP(confidence, 0, 1);
    object->box = box;
    if (decoder->skeleton)
        dnn_object_set_skeleton(object, decoder->skeleton);
    g_ptr_array_add(objects, object);
    return object;
}

int dnn_class_decode(float value) {
    return value >= 0 && value < DNN_MAX_CLASSES - 1 ? (int)lroundf(value) : -1;
}
