#include "tests/bench/feed.h"

#include <stdlib.h>

#include "gst/memory/sharing.h"
#include "gst/meta/results.h"

static void quit_on(const GError *error) {
    if (!error)
        return;
    g_printerr("%s\n", error->message);
    _Exit(EXIT_FAILURE);
}

/* A warning counts as a failure: after a fallback the figures would be another device's. */
static GstBusSyncReply watch(G_GNUC_UNUSED GstBus *bus, GstMessage *message,
                             G_GNUC_UNUSED gpointer data) {
    GError *error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
        gst_message_parse_warning(message, &error, NULL);
    quit_on(error);
    return GST_BUS_PASS;
}

static GstElement *launch(const char *description) {
    GError *error = NULL;
    GstElement *pipeline = gst_parse_launch(description, &error);
    quit_on(error);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), watch, NULL, NULL);
    return pipeline;
}

static void wait_for_end(GstElement *pipeline) {
    gst_message_unref(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                                 GST_MESSAGE_EOS));
}

static void probe(GstElement *pipeline, const char *name, const char *pad_name,
                  GstPadProbeCallback callback, gpointer data) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, callback, data, NULL);
}

static GPtrArray *clip_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
}

static GstPadProbeReturn keep_frame(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                    gpointer clip) {
    g_ptr_array_add(clip, gst_buffer_ref(info->data));
    return GST_PAD_PROBE_DROP;
}

GPtrArray *clip_draw(const char *infer, guint n_frames) {
    g_autofree char *description = g_strdup_printf(
        "handtestsrc hands=2 num-buffers=%u ! " FEED_CAPS " ! %s ! fakesink", n_frames, infer);
    g_autoptr(GstElement) pipeline = launch(description);
    GPtrArray *clip = clip_new();
    probe(pipeline, "infer", "sink", keep_frame, clip);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    wait_for_end(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return clip;
}

gboolean clip_is_pinned(GPtrArray *clip) {
    return gst_dnn_buffer_context(g_ptr_array_index(clip, 0)) != NULL;
}

GPtrArray *clip_copy_to_pageable(GPtrArray *clip) {
    GPtrArray *copy = clip_new();
    for (guint i = 0; i < clip->len; i++) {
        gpointer data = NULL;
        gsize size = 0;
        gst_buffer_extract_dup(g_ptr_array_index(clip, i), 0, G_MAXINT, &data, &size);
        g_ptr_array_add(copy, gst_buffer_new_wrapped(data, size));
    }
    return copy;
}

static GstPadProbeReturn on_entry(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                  gpointer feed) {
    __atomic_store_n(&((Feed *)feed)->entered, g_get_monotonic_time(), __ATOMIC_RELAXED);
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_result(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                   gpointer data) {
    Feed *feed = data;
    gint64 entered = __atomic_load_n(&feed->entered, __ATOMIC_RELAXED);
    double delay = (double)(g_get_monotonic_time() - entered) / 1000;
    g_array_append_val(feed->delays, delay);
    g_ptr_array_add(feed->results, dnn_results_copy(gst_dnn_peek_results(info->data)));
    g_async_queue_push(feed->arrived, feed);
    return GST_PAD_PROBE_OK;
}

Feed *feed_new(const char *filters, GPtrArray *clip, guint first, gboolean live) {
    g_autofree char *description = g_strdup_printf(
        "appsrc name=source caps=\"" FEED_CAPS "\" format=time max-bytes=0 is-live=%d "
        "do-timestamp=%d ! %s ! fakesink name=sink enable-last-sample=false",
        live, live, filters);
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){.pipeline = launch(description),
                   .clip = clip,
                   .first = first,
                   .results = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_results_free),
                   .delays = g_array_new(FALSE, FALSE, sizeof(double)),
                   .arrived = g_async_queue_new()};
    feed->source = gst_bin_get_by_name(GST_BIN(feed->pipeline), "source");
    feed->infer = gst_bin_get_by_name(GST_BIN(feed->pipeline), "infer");
    probe(feed->pipeline, "infer", "sink", on_entry, feed);
    probe(feed->pipeline, "infer", "src", on_result, feed);
    gst_element_set_state(feed->pipeline, GST_STATE_PLAYING);
    return feed;
}

void feed_free(Feed *feed) {
    gst_element_set_state(feed->pipeline, GST_STATE_NULL);
    gst_object_unref(feed->source);
    gst_object_unref(feed->infer);
    gst_object_unref(feed->pipeline);
    g_ptr_array_unref(feed->results);
    g_array_unref(feed->delays);
    g_async_queue_unref(feed->arrived);
    g_free(feed);
}

void feed_push(Feed *feed, guint n_frames) {
    guint period = MAX(2 * feed->clip->len - 2, 1);
    for (guint i = 0; i < n_frames; i++) {
        guint phase = (feed->first + feed->n_pushed++) % period;
        GstBuffer *frame = g_ptr_array_index(feed->clip, MIN(phase, period - phase));
        g_autoptr(GstBuffer) buffer = gst_buffer_copy_region(frame, GST_BUFFER_COPY_MEMORY, 0, -1);
        GstFlowReturn flow = GST_FLOW_OK;
        g_signal_emit_by_name(feed->source, "push-buffer", buffer, &flow);
    }
}

void feed_wait(Feed *feed, guint n_frames) {
    for (guint i = 0; i < n_frames; i++)
        g_async_queue_pop(feed->arrived);
}

void feed_finish(Feed *feed) {
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(feed->source, "end-of-stream", &flow);
    wait_for_end(feed->pipeline);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(feed->pipeline), "sink");
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(sink->sinkpads->data);
    feed->on_device = caps && gst_dnn_caps_on_device(caps);
}

GstStructure *feed_stats(Feed *feed) {
    GstStructure *stats = NULL;
    g_object_get(feed->infer, "stats", &stats, NULL);
    return stats;
}
