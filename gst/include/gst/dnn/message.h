/* Results on the bus, for applications that would rather not touch a streaming thread. */
#pragma once

#include <gst/dnn/results.h>

G_BEGIN_DECLS

/**
 * gst_dnn_message_new_results:
 * @source: (nullable): the element that posts it
 * @buffer: a buffer that has results
 * @segment: (nullable): the segment of @buffer; without one, stream time and running time are
 *   %GST_CLOCK_TIME_NONE
 *
 * Makes the element message `dnn-results`, as dnninfer posts it with `post-messages`. It has the
 * buffer's `timestamp`, `stream-time`, `running-time` and `duration` as #GstClockTime, and a copy
 * of its `results`. It does not hold the buffer.
 *
 * Returns: (transfer full): the message
 */
GST_DNN_API GstMessage *gst_dnn_message_new_results(GstObject *source, GstBuffer *buffer,
                                                    const GstSegment *segment);

/**
 * gst_dnn_message_parse_results:
 * @message: any message
 *
 * Returns: (transfer none) (nullable): results that live as long as @message, or %NULL unless it is
 *   a `dnn-results` message
 */
GST_DNN_API const GstDnnResults *gst_dnn_message_parse_results(GstMessage *message);

G_END_DECLS
