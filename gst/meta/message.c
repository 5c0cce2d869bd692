#include <gst/dnn/dnn.h>

#define RESULTS_MESSAGE "dnn-results"

GstMessage *gst_dnn_message_new_results(GstObject *source, GstBuffer *buffer,
                                        const GstSegment *segment) {
    const GstDnnResults *results = gst_dnn_buffer_get_results(buffer);
    g_return_val_if_fail(results, NULL);
    GstClockTime time = GST_BUFFER_PTS(buffer);
    GstClockTime stream_time = GST_CLOCK_TIME_NONE;
    GstClockTime running_time = GST_CLOCK_TIME_NONE;
    if (segment && segment->format == GST_FORMAT_TIME) {
        stream_time = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, time);
        running_time = gst_segment_to_running_time(segment, GST_FORMAT_TIME, time);
    }
    /* clang-format off */
    return gst_message_new_element(source, gst_structure_new(RESULTS_MESSAGE,
        "timestamp", GST_TYPE_CLOCK_TIME, time,
        "stream-time", GST_TYPE_CLOCK_TIME, stream_time,
        "running-time", GST_TYPE_CLOCK_TIME, running_time,
        "duration", GST_TYPE_CLOCK_TIME, GST_BUFFER_DURATION(buffer),
        "results", GST_TYPE_DNN_RESULTS, results, NULL));
    /* clang-format on */
}

const GstDnnResults *gst_dnn_message_parse_results(GstMessage *message) {
    g_return_val_if_fail(GST_IS_MESSAGE(message), NULL);
    if (!gst_message_has_name(message, RESULTS_MESSAGE))
        return NULL;
    const GValue *value = gst_structure_get_value(gst_message_get_structure(message), "results");
    return value && G_VALUE_HOLDS(value, GST_TYPE_DNN_RESULTS) ? g_value_get_boxed(value) : NULL;
}
