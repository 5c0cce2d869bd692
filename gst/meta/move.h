/* Results follow their pixels when another element scales, crops, flips or places the picture. */
#pragma once

#include <gst/video/video.h>

#include "src/results/results.h"

/* The results after a meta transform of this type and data, without the objects that it hides.
 * NULL for a transform that they cannot follow. */
DnnResults *gst_dnn_move_results(const DnnResults *source, GQuark type, gconstpointer data);

/* Where videoscale puts the picture when it keeps its displayed shape, rounding included. */
GstVideoRectangle gst_dnn_area_between_borders(const GstVideoInfo *in, const GstVideoInfo *out);
