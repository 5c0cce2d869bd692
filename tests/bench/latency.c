/* The time that frames take through some elements, one frame at a time, and what they read back.
 *
 *   bench-latency 'SOURCE' 'ELEMENTS'
 *
 * The element that runs the model must be named `model`. */
#include <gst/gst.h>
#include <stdlib.h>

#define FRAMES 300

typedef struct {
    GAsyncQueue *turns; /* holds one entry while no frame is inside */
    gint64 entered, times[FRAMES];
    int count;
} Watch;

static GstPadProbeReturn on_entry(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                  gpointer data) {
    Watch *watch = data;
    g_async_queue_timeout_pop(watch->turns, (guint64)30 * G_USEC_PER_SEC);
    watch->entered = g_get_monotonic_time();
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_leaving(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                    gpointer data) {
    Watch *watch = data;
    if (watch->count < FRAMES)
        watch->times[watch->count++] = g_get_monotonic_time() - watch->entered;
    g_async_queue_push(watch->turns, watch);
    return GST_PAD_PROBE_OK;
}

static void watch_pad(GstElement *pipeline, const char *name, GstPadProbeCallback callback,
                      Watch *watch) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, callback, watch, NULL);
}

static int shorter_first(const void *a, const void *b) {
    return (int)(*(const gint64 *)a - *(const gint64 *)b);
}

static void report(GstElement *pipeline, Watch *watch) {
    g_autoptr(GstStructure) stats = NULL;
    guint64 bytes = 0;
    gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "model::stats", &stats, NULL);
    gst_structure_get_uint64(stats, "bytes-downloaded", &bytes);
    qsort(watch->times, watch->count, sizeof *watch->times, shorter_first);
    int middle = watch->count / 2;
    g_print("%.2f ms a frame on %s in %s; %" G_GUINT64_FORMAT
            " bytes of results read back for each\n",
            (double)watch->times[middle] / 1000, gst_structure_get_string(stats, "device"),
            gst_structure_get_string(stats, "precision"), bytes / MAX(watch->count, 1));
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    if (argc != 3) {
        g_printerr("usage: bench-latency 'SOURCE' 'ELEMENTS'\n");
        return 2;
    }
    g_autofree char *text =
        g_strdup_printf("%s ! identity name=entry eos-after=%d ! %s ! fakesink name=exit", argv[1],
                        FRAMES + 1, argv[2]);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline =
        gst_parse_launch_full(text, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_autoptr(GAsyncQueue) turns = g_async_queue_new();
    Watch watch = {.turns = turns};
    if (pipeline) {
        g_async_queue_push(turns, &watch);
        watch_pad(pipeline, "entry", on_entry, &watch);
        watch_pad(pipeline, "exit", on_leaving, &watch);
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
            GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
        if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
            gst_message_parse_error(end, &error, NULL);
        else
            report(pipeline, &watch);
        gst_element_set_state(pipeline, GST_STATE_NULL);
    }
    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
