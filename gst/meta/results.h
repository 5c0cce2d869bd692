/* The result meta as the elements use it. */
#pragma once

#include <gst/video/video.h>

#include "src/vision/results.h"

/* Takes `results` and attaches them to a writable buffer, after any objects that it has already,
 * with their mirrors. A frame without objects gets a meta too. */
void gst_dnn_attach_results(GstBuffer *buffer, DnnResults *results);

/* The buffer's results, or NULL without a meta. They live as long as the meta. */
const DnnResults *gst_dnn_peek_results(GstBuffer *buffer);

/* Makes the results refer to a frame of width x height, in which their old frame fills `area`. */
void gst_dnn_place_results(DnnResults *results, const GstVideoRectangle *area, int width,
                           int height);
