/* System memory that stands for a frame in a foreign one, such as CUDA's, for elements that have
 * not asked for that. The frame is brought to the host only when someone maps it. */
#pragma once

#include <gst/video/video.h>

/* Takes the buffer. The result has its metas, and the usual layout of `info`. */
GstBuffer *gst_dnn_buffer_defer_download(GstBuffer *foreign, const GstVideoInfo *info);

/* Copies a picture into the usual layout of `info`, on the host. */
gboolean gst_dnn_buffer_download(GstBuffer *from, GstBuffer *to, const GstVideoInfo *info);
