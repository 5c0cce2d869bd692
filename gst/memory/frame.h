/* Maps a video buffer as the engine's frame. */
#pragma once

#include <gst/video/video.h>

#include "gst/memory/memory.h"
#include "src/backend/frame.h"

#define GST_DNN_FORMATS                                                                            \
    "{ NV12, NV21, I420, YV12, YUY2, UYVY, Y42B, Y444, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, "       \
    "ARGB, ABGR, RGB, BGR, GRAY8 }"
/* These are taken only from an upstream that has none of those above. */
#define GST_DNN_FURTHER_FORMATS                                                                    \
    "{ P010_10LE, P012_LE, P016_LE, I420_10LE, I420_12LE, I422_10LE, I422_12LE, Y444_10LE, "       \
    "Y444_12LE, Y444_16LE, P010_10BE, I420_10BE, I420_12BE, I422_10BE, I422_12BE, Y444_10BE, "     \
    "Y444_12BE, NV16, NV61, NV24, YVYU, AYUV, GBR, GBR_10LE, GBR_12LE, ARGB64, ARGB64_LE, "        \
    "ARGB64_BE, RGBA64_LE, RGBA64_BE, BGRA64_LE, GRAY16_LE, GRAY16_BE }"

#define GST_DNN_SIDE_RANGE "(int) [ 1, " G_STRINGIFY(DNN_MAX_FRAME_SIDE) " ]"
#define GST_DNN_CAPS_OF(media, formats)                                                            \
    media ", format = (string) " formats ", width = " GST_DNN_SIDE_RANGE                           \
          ", height = " GST_DNN_SIDE_RANGE ", framerate = " GST_VIDEO_FPS_RANGE
#define GST_DNN_ALL_FORMATS_IN(media)                                                              \
    GST_DNN_CAPS_OF(media, GST_DNN_FORMATS) "; " GST_DNN_CAPS_OF(media, GST_DNN_FURTHER_FORMATS)

#define GST_DNN_CAPS_FEATURE_CUDA_MEMORY "memory:CUDAMemory"
#define GST_DNN_SYSTEM_CAPS GST_DNN_ALL_FORMATS_IN("video/x-raw")
#define GST_DNN_OWN_CAPS                                                                           \
    GST_DNN_SYSTEM_CAPS                                                                            \
    "; " GST_DNN_ALL_FORMATS_IN("video/x-raw(" GST_DNN_CAPS_FEATURE_CL_MEMORY ")")
#define GST_DNN_CAPS                                                                               \
    GST_DNN_OWN_CAPS                                                                               \
    "; " GST_DNN_ALL_FORMATS_IN("video/x-raw(" GST_DNN_CAPS_FEATURE_CUDA_MEMORY ")")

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

/* A frame on a device, without its `buffer`, as the buffer's layout says. */
gboolean gst_dnn_frame_describe(DnnFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                                GError **error);

gboolean gst_dnn_format_is_known(GstVideoFormat format);

/* The part of the buffer that is shown, without mapping it. Results refer to this rectangle. */
GstVideoRectangle gst_dnn_visible_area(const GstVideoInfo *info, GstBuffer *buffer);
