/* Maps a video buffer as the engine's frame. */
#pragma once

#include <gst/video/video.h>

#include "gst/memory/memory.h"
#include "src/backend/frame.h"

#define GST_DNN_FORMATS                                                                            \
    "{ NV12, NV21, I420, YV12, YUY2, UYVY, Y42B, Y444, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, "       \
    "ARGB, ABGR, RGB, BGR, GRAY8 }"

#define GST_DNN_SIDE_RANGE "(int) [ 1, " G_STRINGIFY(DNN_MAX_FRAME_SIDE) " ]"
#define GST_DNN_CAPS_FIELDS                                                                        \
    "format = (string) " GST_DNN_FORMATS ", width = " GST_DNN_SIDE_RANGE                           \
    ", height = " GST_DNN_SIDE_RANGE ", framerate = " GST_VIDEO_FPS_RANGE

#define GST_DNN_SYSTEM_CAPS "video/x-raw, " GST_DNN_CAPS_FIELDS

#define GST_DNN_DEVICE_CAPS "video/x-raw(" GST_DNN_CAPS_FEATURE_CL_MEMORY "), " GST_DNN_CAPS_FIELDS
#define GST_DNN_CAPS GST_DNN_SYSTEM_CAPS "; " GST_DNN_DEVICE_CAPS

typedef struct {
    DnnFrame frame;
    GstVideoFrame mapping;
    GstMapInfo device_mapping;
} GstDnnFrame;

/* Honours the buffer's video and crop metas and the colorimetry in `info`. Takes no reference to
 * the buffer, which must outlive the mapping. Fails if the buffer is smaller than its layout,
 * and with DNN_ERROR_DEVICE if its contents were lost with a device.
 *
 * With GST_DNN_MAP_CL, for a buffer that has a gst_dnn_buffer_context(), the frame is on that
 * device alone. What is queued on the context's queue before the unmap is seen by every later map.
 */
gboolean gst_dnn_frame_map(GstDnnFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                           GstMapFlags flags, GError **error);
void gst_dnn_frame_unmap(GstDnnFrame *frame);
/* Unmaps after writing has failed. On a device, that brings the host's copy back into force, so
 * that the work can be done again there. */
void gst_dnn_frame_abandon(GstDnnFrame *frame);

/* The part of the buffer that is shown, without mapping it. Results refer to this rectangle. */
GstVideoRectangle gst_dnn_visible_area(const GstVideoInfo *info, GstBuffer *buffer);
