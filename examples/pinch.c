/* Reports when a hand brings its thumb and index finger together, and when it lets go.
 *
 *   pinch [SOURCE]      a piece of a pipeline, as for gst-launch-1.0; without one, drawn hands
 *   pinch 'v4l2src ! decodebin'
 *
 *   cc pinch.c -lm $(pkg-config --cflags --libs gstreamer-dnn-1.0) */
#include <gst/dnn/dnn.h>
#include <math.h>
#include <stdlib.h>

/* The gap between the two tips, in lengths of the palm. Two limits keep a finger that trembles near
 * one of them from pinching again and again. */
#define CLOSED 0.35F
#define OPEN 0.55F

static float distance(const GstDnnObject *hand, const char *from, const char *to) {
    float x[2] = {0};
    float y[2] = {0};
    gst_dnn_object_get_keypoint(hand, gst_dnn_object_find_keypoint(hand, from), &x[0], &y[0], NULL,
                                NULL);
    gst_dnn_object_get_keypoint(hand, gst_dnn_object_find_keypoint(hand, to), &x[1], &y[1], NULL,
                                NULL);
    return hypotf(x[1] - x[0], y[1] - y[0]);
}

/* `pinching` has the track ids of the hands that pinched when they were last seen. */
static void on_frame(G_GNUC_UNUSED GstElement *sink, GstBuffer *buffer, G_GNUC_UNUSED GstPad *pad,
                     GHashTable *pinching) {
    const GstDnnResults *results = gst_dnn_buffer_get_results(buffer);
    for (guint i = 0; results && i < gst_dnn_results_get_n_objects(results); i++) {
        const GstDnnObject *hand = gst_dnn_results_get_object(results, i);
        gpointer track = GINT_TO_POINTER(gst_dnn_object_get_track_id(hand));
        float gap =
            distance(hand, "thumb_tip", "index_tip") / distance(hand, "wrist", "middle_mcp");
        const char *change = NULL;
        if (track && gap < CLOSED && g_hash_table_add(pinching, track))
            change = "pinches";
        if (gap > OPEN && g_hash_table_remove(pinching, track))
            change = "lets go";
        if (change)
            g_print("%.2f s: the %s hand %s\n", (double)GST_BUFFER_PTS(buffer) / GST_SECOND,
                    gst_dnn_object_get_attribute(hand, "handedness", NULL, NULL), change);
    }
}

static void play(GstElement *pipeline, GError **error) {
    g_autoptr(GHashTable) pinching = g_hash_table_new(NULL, NULL);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_signal_connect(sink, "handoff", G_CALLBACK(on_frame), pinching);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        gst_message_parse_error(end, error, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    g_autofree char *description =
        g_strconcat(argc > 1 ? argv[1] : "handtestsrc gesture=pinch hands=2 num-buffers=120",
                    " ! videoconvert ! dnninfer model=hand.json ! dnntrack",
                    " ! fakesink name=sink signal-handoffs=true", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, &error);
    if (!error)
        play(pipeline, &error);
    if (error)
        g_printerr("%s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
