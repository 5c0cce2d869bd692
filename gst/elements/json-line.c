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

    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), json);
    return json_to_string(root, FALSE);
}
