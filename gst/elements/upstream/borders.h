/* Before GStreamer 1.28, a scaler does not tell the metas whether it has added borders, and ours
 * guesses that it has. The scaler itself can be asked. */
#pragma once

#include <gst/gst.h>

#include "src/results/results.h"

/* For results that have reached `sink`: a copy with the guess replaced by the truth. NULL if they
 * hold no guess, or if the scalers cannot be found, as when they are in another pipeline. */
DnnResults *gst_dnn_settle_borders(GstPad *sink, const DnnResults *results);

/* The same for a buffer's own results. Takes the buffer, and returns it or a copy. */
GstBuffer *gst_dnn_settle_buffer(GstPad *sink, GstBuffer *buffer);
