/* What an element that runs a model tells the application about it. Any thread. */
#pragma once

#include <gst/gst.h>

#include "src/runtime/stream.h"

void gst_dnn_post_error(GstElement *self, const GError *error);
/* Says where the model runs from now on, and why. */
void gst_dnn_post_status(GstElement *self, const DnnStreamStatus *status, DnnTraffic traffic);

/* `active-backend` and `stats`, with these ids; and the value of the second. */
void gst_dnn_install_status_properties(GObjectClass *class, guint active_backend, guint stats);
GstStructure *gst_dnn_describe_stream(const DnnStreamStatus *status, const DnnStreamStats *stats);
