/* A buffer's way through dnninfer: into the stream on the sink pad's thread, and out of it on the
 * source pad's. */
#pragma once

#include "gst/elements/infer/infer.h"

extern const GstDnnOutputQueueCalls gst_dnn_infer_output_calls;

GstFlowReturn gst_dnn_infer_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer);

/* The most frames between the two pads. */
guint gst_dnn_infer_frame_limit(GstDnnInfer *self);
