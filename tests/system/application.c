/* An application that knows only the installed headers and library. Says what a frame shows. */
#include <gst/dnn/dnn.h>

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    g_autoptr(GstElement) pipeline =
        gst_parse_launch("handtestsrc attach-truth=true ! fakesink name=sink", NULL);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_autoptr(GstSample) sample = NULL;
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    g_object_get(sink, "last-sample", &sample, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);

    const GstDnnResults *results = gst_dnn_buffer_get_results(gst_sample_get_buffer(sample));
    const GstDnnObject *hand = gst_dnn_results_get_object(results, 0);
    g_print("%s %s\n", gst_dnn_object_get_attribute(hand, "handedness", NULL, NULL),
            gst_dnn_object_get_label(hand));
    return 0;
}
