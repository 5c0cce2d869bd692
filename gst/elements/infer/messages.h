/* What dnninfer tells the application. Any thread. */
#pragma once

#include "gst/elements/infer/infer.h"
#include "gst/elements/status.h"

/* Posts the first error only: the frames in flight and the caps would each repeat it. That error
 * is on the bus when any call returns, so it comes before the one that the source then posts. */
void gst_dnn_infer_post_error(GstDnnInfer *self, const GError *error);
/* Only once. For the sink pad's thread. */
void gst_dnn_infer_warn_of_no_detector(GstDnnInfer *self);
