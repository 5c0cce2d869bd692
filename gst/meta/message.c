#include <gst/dnn/dnn.h>

#include "gst/meta/times.h"

#define RESULTS_MESSAGE "dnn-results"

GstMessage *gst_dnn_message_new_results(GstObject *source, GstBuffer *buffer,
                                        const GstSegment *segment) {
    const GstDnnResults *results = gst_dnn_buffer_get_results(buffer);
    g_return_val_if_fail(results, NULL);
    GstDnnFrameTimes times = gst_dnn_frame_times(segment, buffer);
    /* clang-format off */
    return gst_message_new_element(source, gst_structure_new(RESULTS_MESSAGE,
        "timestamp", GST_TYPE_CLOCK_TIME, times.timestamp,
        "stream-time", GST_TYPE_CLOCK_TIME, times.stream_time,
        "running-time", GST_TYPE_CLOCK_TIME, times.running_time,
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
