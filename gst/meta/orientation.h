/* GStreamer's names for the engine's orientations. */
#pragma once

#include <gst/video/video.h>

#include "src/results/orientation.h"

/* Upright for `auto` and `custom`. */
static inline DnnOrientation gst_dnn_orientation_of(GstVideoOrientationMethod method) {
    static const DnnOrientation orientations[] = {
        [GST_VIDEO_ORIENTATION_IDENTITY] = DNN_UPRIGHT,
        [GST_VIDEO_ORIENTATION_90R] = DNN_TRANSPOSE | DNN_FLIP_X,
        [GST_VIDEO_ORIENTATION_180] = DNN_FLIP_X | DNN_FLIP_Y,
        [GST_VIDEO_ORIENTATION_90L] = DNN_TRANSPOSE | DNN_FLIP_Y,
        [GST_VIDEO_ORIENTATION_HORIZ] = DNN_FLIP_X,
        [GST_VIDEO_ORIENTATION_VERT] = DNN_FLIP_Y,
        [GST_VIDEO_ORIENTATION_UL_LR] = DNN_TRANSPOSE,
        [GST_VIDEO_ORIENTATION_UR_LL] = DNN_TRANSPOSE | DNN_FLIP_X | DNN_FLIP_Y,
    };
    return method < G_N_ELEMENTS(orientations) ? orientations[method] : DNN_UPRIGHT;
}

static inline GstVideoOrientationMethod gst_dnn_method_of(DnnOrientation orientation) {
    GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
    while (gst_dnn_orientation_of(method) != orientation)
        method++;
    return method;
}
