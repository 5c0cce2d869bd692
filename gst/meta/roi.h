/* The results' mirror for other people's elements: a GstVideoRegionOfInterestMeta per object. */
#pragma once

#include <gst/video/video.h>

#include "src/vision/results.h"

/* The object's box, with its edges rounded to whole pixels. */
GstVideoRectangle gst_dnn_whole_pixel_box(const DnnObject *object);

/* Mirrors one of the objects of `results` on a writable buffer. */
void gst_dnn_add_roi(GstBuffer *buffer, const DnnResults *results, const DnnObject *object);

/* Scaling drops a ROI meta's params and ignores borders. This puts both right, from the scaled
 * results, in the mirrors that the buffer still has. */
void gst_dnn_restore_rois(GstBuffer *buffer, const DnnResults *results);
