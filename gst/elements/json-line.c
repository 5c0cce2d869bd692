#include "gst/elements/json-line.h"

#include <json-glib/json-glib.h>
#include <math.h>

#include "gst/meta/roi.h"

static void set_text(JsonObject *json, const char *key, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    /* json-glib 1.6 leaves this one control character unescaped. */
    json_object_set_string_member(json, key, g_strdelimit(valid, "\x1f", ' '));
}

/* json-glib prints 17 digits, which come out short only for binary fractions. */
static void set_pixels(JsonObject *json, const char *key, double value) {
    json_object_set_double_member(json, key, round(value * 64) / 64);
}

static JsonObject *class_json(const char *label, int label_id, float confidence) {
    JsonObject *json = json_object_new();
    set_text(json, "label", label);
    json_object_set_int_member(json, "label_id", label_id);
    json_object_set_double_member(json, "confidence", confidence);
    return json;
}

static JsonObject *detection_json(const DnnResults *results, const DnnObject *object) {
    JsonObject *box = json_object_new();
    json_object_set_double_member(box, "x_min", (double)object->box.x0 / results->width);
    json_object_set_double_member(box, "x_max", (double)object->box.x1 / results->width);
    json_object_set_double_member(box, "y_min", (double)object->box.y0 / results->height);
    json_object_set_double_member(box, "y_max", (double)object->box.y1 / results->height);
    JsonObject *json = class_json(object->label, object->label_id, object->confidence);
    json_object_set_object_member(json, "bounding_box", box);
    return json;
}

static JsonArray *keypoints_json(const DnnObject *object) {
    JsonArray *points = json_array_sized_new(object->skeleton->n_points);
    for (int i = 0; i < object->skeleton->n_points; i++) {
        const DnnKeypoint *point = &object->keypoints[i];
        JsonObject *json = json_object_new();
        set_text(json, "name", object->skeleton->names[i]);
        set_pixels(json, "x", point->x);
        set_pixels(json, "y", point->y);
        set_pixels(json, "z", point->z);
        json_object_set_double_member(json, "confidence", point->confidence);
        json_array_add_object_element(points, json);
    }
    return points;
}

/* COCO's uncompressed run lengths: down each column of the frame, starting outside the mask. */
static JsonArray *run_lengths_json(const DnnResults *results, const DnnObject *object) {
    JsonArray *counts = json_array_new();
    DnnPixelBox box = dnn_box_round(object->box);
    g_autofree guint8 *pixels = dnn_object_render_mask(object);
    gint64 run_start = 0;
    bool inside = false;
    for (int x = 0; x < box.width; x++) {
        gint64 top = (gint64)(box.x + x) * results->height + box.y;
        /* A run goes on into the next column only if the box is as high as the frame. */
        int rows = box.height + (box.height < results->height || x == box.width - 1);
        for (int y = 0; y < rows; y++) {
            if (inside == (y < box.height && pixels[(size_t)y * box.width + x]))
                continue;
            json_array_add_int_element(counts, top + y - run_start);
            run_start = top + y;
            inside = !inside;
        }
    }
    gint64 rest = (gint64)results->width * results->height - run_start;
    if (rest)
        json_array_add_int_element(counts, rest);
    return counts;
}

static JsonArray *ints_json(const int *values, int count) {
    JsonArray *array = json_array_sized_new(count);
    for (int i = 0; i < count; i++)
        json_array_add_int_element(array, values[i]);
    return array;
}

static JsonObject *mask_json(const DnnResults *results, const DnnObject *object) {
    JsonObject *json = json_object_new();
    json_object_set_array_member(json, "size",
                                 ints_json((int[]){results->height, results->width}, 2));
    json_object_set_array_member(json, "counts", run_lengths_json(results, object));
    return json;
}

static JsonObject *tensor_json(const DnnRawTensor *tensor) {
    JsonObject *json = json_object_new();
    set_text(json, "name", tensor->name);
    if (tensor->stage)
        set_text(json, "stage", tensor->stage);
    if (tensor->parent_id)
        json_object_set_int_member(json, "parent_id", tensor->parent_id);
    json_object_set_array_member(json, "dims", ints_json(tensor->shape.dims, tensor->shape.rank));
    gsize size = 0;
    const float *values = g_bytes_get_data(tensor->values, &size);
    JsonArray *data = json_array_sized_new(size / sizeof *values);
    for (gsize i = 0; i < size / sizeof *values; i++) {
        if (isfinite(values[i]))
            json_array_add_double_element(data, values[i]);
        else
            json_array_add_null_element(data);
    }
    json_object_set_array_member(json, "data", data);
    return json;
}

static JsonArray *tensors_json(const DnnResults *results) {
    JsonArray *tensors = json_array_sized_new(results->tensors->len);
    for (guint i = 0; i < results->tensors->len; i++)
        json_array_add_object_element(tensors, tensor_json(dnn_results_tensor(results, i)));
    return tensors;
}

static void set_identity(JsonObject *json, const DnnObject *object) {
    json_object_set_int_member(json, "region_id", object->id);
    if (object->parent_id)
        json_object_set_int_member(json, "parent_id", object->parent_id);
    if (object->track_id)
        json_object_set_int_member(json, "id", object->track_id);
    if (object->predicted)
        json_object_set_boolean_member(json, "predicted", TRUE);
    set_text(json, "roi_type", object->label);
}

static JsonObject *object_json(const DnnResults *results, const DnnObject *object) {
    JsonObject *json = json_object_new();
    set_identity(json, object);
    GstVideoRectangle box = gst_dnn_whole_pixel_box(object);
    json_object_set_int_member(json, "x", box.x);
    json_object_set_int_member(json, "y", box.y);
    json_object_set_int_member(json, "w", box.w);
    json_object_set_int_member(json, "h", box.h);
    json_object_set_object_member(json, "detection", detection_json(results, object));
    for (guint i = 0; object->attributes && i < object->attributes->len; i++) {
        const DnnAttribute *attribute = &g_array_index(object->attributes, DnnAttribute, i);
        json_object_set_object_member(
            json, attribute->name,
            class_json(attribute->label, attribute->label_id, attribute->confidence));
    }
    if (object->skeleton)
        json_object_set_array_member(json, "keypoints", keypoints_json(object));
    if (object->mask)
        json_object_set_object_member(json, "mask", mask_json(results, object));
    return json;
}

char *gst_dnn_json_line(const GstDnnFrameReport *report) {
    const DnnResults *results = report->results;
    g_autoptr(JsonObject) json = json_object_new();
    if (report->source)
        set_text(json, "source", report->source);
    json_object_set_int_member(json, "frame", (gint64)report->number);
    if (GST_CLOCK_TIME_IS_VALID(report->stream_time))
        json_object_set_int_member(json, "timestamp", (gint64)report->stream_time);

    JsonObject *resolution = json_object_new();
    json_object_set_int_member(resolution, "width", results->width);
    json_object_set_int_member(resolution, "height", results->height);
    json_object_set_object_member(json, "resolution", resolution);

    JsonArray *objects = json_array_sized_new(results->objects->len);
    for (guint i = 0; i < results->objects->len; i++)
        json_array_add_object_element(objects,
                                      object_json(results, dnn_results_object(results, i)));
    json_object_set_array_member(json, "objects", objects);
    if (results->tensors->len)
        json_object_set_array_member(json, "tensors", tensors_json(results));

    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), json);
    return json_to_string(root, FALSE);
}
