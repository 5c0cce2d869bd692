/* The results' mirror for other people's elements, and the way in for what those have found: a
 * GstVideoRegionOfInterestMeta per object. */
#pragma once

#include <gst/video/video.h>

#include "src/results/results.h"

/* The object's box, with its edges rounded to whole pixels. */
GstVideoRectangle gst_dnn_whole_pixel_box(const DnnObject *object);

/* The highest id among the buffer's ROI metas that leaves room for more, or 0. */
int gst_dnn_last_roi_id(GstBuffer *buffer);

/* A table from object ids to the buffer's ROI metas that have the same id and label. It lasts while
 * those metas do. */
GHashTable *gst_dnn_find_mirrors(GstBuffer *buffer, const DnnResults *results);

/* Adds an object to `results`, and an entry to `mirrors`, for each other ROI meta that reaches into
 * the frame. It keeps the meta's id if that is free. Does not change the buffer. */
void gst_dnn_adopt_rois(GstBuffer *buffer, DnnResults *results, GHashTable *mirrors);

/* On a writable buffer, brings the metas in `mirrors` up to date, adds those that are missing, and
 * removes those whose object is gone. Other people's params stay. It uses up the table's entries.
 */
void gst_dnn_write_rois(GstBuffer *buffer, const DnnResults *results, GHashTable *mirrors);
