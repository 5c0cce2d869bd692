/* Makes dnninfer's stream from its settings. Those calls that return FALSE have posted an error. */
#pragma once

#include "gst/elements/infer/infer.h"

gboolean gst_dnn_infer_start(GstDnnInfer *self);
void gst_dnn_infer_stop(GstDnnInfer *self);

/* For the sink pad's thread: has the stream choose its backend, for frames that lie in
 * `frames_context`, or on the host if that is NULL. */
gboolean gst_dnn_infer_place(GstDnnInfer *self, DnnClContext *frames_context);

/* Loads and prepares a model for a running stream, in the caller's thread. If that fails, it posts
 * a warning and the old model stays. */
void gst_dnn_infer_swap_model(GstDnnInfer *self, DnnStream *stream, const char *name);

/* A GstDnnGetContext. Before the backend has been chosen, it opens the GPU that would be. */
DnnClContext *gst_dnn_infer_context_for_cuda(GstElement *element);
