#include "tests/faults/outcome.h"

#include <math.h>

#define PIXEL_TOLERANCE 12 /* an edge that is a hundredth of a pixel off is smoothed otherwise */

static GstPadProbeReturn keep_frame(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                    gpointer frames) {
    GstBuffer *buffer = info->data;
    GstBuffer *copy = gst_buffer_new();
    GstMapInfo map;
    if (gst_buffer_map(buffer, &map, GST_MAP_READ)) {
        gpointer bytes = g_memdup2(map.data, map.size);
        gst_buffer_append_memory(
            copy, gst_memory_new_wrapped(0, bytes, map.size, 0, map.size, bytes, g_free));
        gst_buffer_unmap(buffer, &map);
    }
    GST_BUFFER_PTS(copy) = GST_BUFFER_PTS(buffer);
    if (gst_dnn_peek_results(buffer))
        gst_dnn_attach_results(copy, dnn_results_copy(gst_dnn_peek_results(buffer)));
    g_ptr_array_add(frames, copy);
    return GST_PAD_PROBE_OK;
}

/* Says whether the message ends the stream. */
static gboolean note(Outcome *outcome, GstMessage *message) {
    g_autoptr(GError) error = NULL;
    gboolean warns = GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
        return TRUE;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_INFO) {
        gst_message_parse_info(message, &error, NULL);
        outcome->n_returns += g_str_has_suffix(error->message, "the device works again");
        return FALSE;
    }
    (warns ? gst_message_parse_warning : gst_message_parse_error)(message, &error, NULL);
    gboolean echoes = outcome->errors->len && error->domain == GST_STREAM_ERROR &&
                      GST_OBJECT_FLAG_IS_SET(message->src, GST_ELEMENT_FLAG_SOURCE);
    if (!echoes)
        g_ptr_array_add(warns ? outcome->warnings : outcome->errors,
                        g_strconcat(GST_MESSAGE_SRC_NAME(message), ": ", error->message, NULL));
    return !warns;
}

static void note_until_end(Outcome *outcome, GstBus *bus, GstClockTime patience) {
    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            bus, patience,
            GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_INFO);
        if (!message || (note(outcome, message) && patience))
            return;
    }
}

/* Gives other threads the time to report a consequence before its cause, if they can. */
static GstBusSyncReply delay_errors(G_GNUC_UNUSED GstBus *bus, GstMessage *message,
                                    G_GNUC_UNUSED gpointer data) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR &&
        !GST_OBJECT_FLAG_IS_SET(message->src, GST_ELEMENT_FLAG_SOURCE))
        g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    return GST_BUS_PASS;
}

static const char *backend_of(GstElement *pipeline) {
    g_autoptr(GstIterator) all =
        gst_bin_iterate_all_by_element_factory_name(GST_BIN(pipeline), "dnninfer");
    g_auto(GValue) infer = G_VALUE_INIT;
    g_autofree char *backend = NULL;
    if (gst_iterator_next(all, &infer) == GST_ITERATOR_OK)
        g_object_get(g_value_get_object(&infer), "active-backend", &backend, NULL);
    return g_intern_string(backend);
}

Outcome *outcome_new_empty(void) {
    Outcome *outcome = g_new(Outcome, 1);
    *outcome = (Outcome){.frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref),
                         .errors = g_ptr_array_new_with_free_func(g_free),
                         .warnings = g_ptr_array_new_with_free_func(g_free)};
    return outcome;
}

Outcome *outcome_new(const char *format, ...) {
    g_autoptr(GString) description = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(description, format, arguments);
    va_end(arguments);
    g_string_append(description, " ! fakesink name=end enable-last-sample=false");

    Outcome *outcome = outcome_new_empty();
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(description->str, &error);
    fail_if(error, "%s", error ? error->message : "");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "end");
    gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, keep_frame, outcome->frames,
                      NULL);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), delay_errors, NULL, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    note_until_end(outcome, GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE);
    outcome->backend = backend_of(pipeline);
    gst_element_set_state(pipeline, GST_STATE_READY);
    note_until_end(outcome, GST_ELEMENT_BUS(pipeline), 0);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return outcome;
}

void outcome_free(Outcome *outcome) {
    g_ptr_array_unref(outcome->frames);
    g_ptr_array_unref(outcome->errors);
    g_ptr_array_unref(outcome->warnings);
    g_free(outcome);
}

/* NaN is near nothing. */
static gboolean are_near(const float *values, const float *expected, gsize count) {
    for (gsize i = 0; i < count; i++)
        if (!(fabsf(values[i] - expected[i]) <= 0.002F * (1 + fabsf(expected[i]))))
            return FALSE;
    return TRUE;
}

static gboolean is_same_object(const DnnObject *object, const DnnObject *expected) {
    gboolean same = object->label == expected->label && !object->skeleton == !expected->skeleton &&
                    are_near(&object->confidence, &expected->confidence, 1) &&
                    are_near((const float *)&object->box, (const float *)&expected->box, 4);
    for (int i = 0; same && object->skeleton && i < object->skeleton->n_points; i++)
        same = are_near((const float *)&object->keypoints[i],
                        (const float *)&expected->keypoints[i], 4);
    return same;
}

/* Rounding may swap two objects of one confidence. */
static gboolean has_same_objects(const DnnResults *results, const DnnResults *expected) {
    for (guint i = 0; i < expected->objects->len; i++)
        if (!g_ptr_array_find_with_equal_func(results->objects, dnn_results_object(expected, i),
                                              (GEqualFunc)is_same_object, NULL))
            return FALSE;
    return results->objects->len == expected->objects->len;
}

static gboolean has_same_tensors(const DnnResults *results, const DnnResults *expected) {
    gboolean same = results->tensors->len == expected->tensors->len;
    for (guint i = 0; same && i < expected->tensors->len; i++) {
        GBytes *values = dnn_results_tensor(results, i)->values;
        gsize size = 0;
        const float *truth = g_bytes_get_data(dnn_results_tensor(expected, i)->values, &size);
        same = g_bytes_get_size(values) == size &&
               are_near(g_bytes_get_data(values, NULL), truth, size / sizeof(float));
    }
    return same;
}

static gboolean has_same_pixels(GstBuffer *frame, GstBuffer *expected) {
    gsize size = gst_buffer_get_size(expected);
    g_autofree guint8 *bytes = g_malloc(2 * size);
    gst_buffer_extract(expected, 0, bytes, size);
    gboolean same = gst_buffer_extract(frame, 0, bytes + size, size) == size;
    for (gsize i = 0; same && i < size; i++)
        same = ABS(bytes[i] - bytes[size + i]) <= PIXEL_TOLERANCE;
    return same;
}

const char *outcome_frame_differs(GstBuffer *frame, GstBuffer *expected) {
    const DnnResults *results = gst_dnn_peek_results(frame);
    const DnnResults *truth = gst_dnn_peek_results(expected);
    if (GST_BUFFER_PTS(frame) != GST_BUFFER_PTS(expected))
        return "another time";
    if (!results != !truth || (truth && !has_same_objects(results, truth)))
        return "other objects";
    if (truth && !has_same_tensors(results, truth))
        return "other tensors";
    return has_same_pixels(frame, expected) ? NULL : "other pixels";
}

void outcome_assert_same(const Outcome *outcome, const Outcome *expected) {
    fail_if(outcome->errors->len, "%s",
            outcome->errors->len ? (char *)outcome->errors->pdata[0] : "");
    fail_if(outcome->warnings->len, "%s",
            outcome->warnings->len ? (char *)outcome->warnings->pdata[0] : "");
    fail_unless(expected->frames->len > 0);
    fail_unless_equals_int(outcome->frames->len, expected->frames->len);
    for (guint i = 0; i < expected->frames->len; i++) {
        const char *difference =
            outcome_frame_differs(outcome->frames->pdata[i], expected->frames->pdata[i]);
        fail_if(difference, "frame %u has %s", i, difference ? difference : "");
    }
}

const float *outcome_tensor(GstBuffer *frame, gsize *count) {
    const DnnResults *results = gst_dnn_peek_results(frame);
    fail_unless(results && results->tensors->len > 0);
    const float *values = g_bytes_get_data(dnn_results_tensor(results, 0)->values, count);
    *count /= sizeof(float);
    return values;
}
