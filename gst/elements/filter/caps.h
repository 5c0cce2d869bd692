/* What dnnfilter's two pads can have. The frame rate stays, the sides grow by the model's
 * enlargement, and the format and the memory are free. */
#pragma once

#include <gst/video/video.h>

/* For the other pad than that of `direction`. An enlargement of 0 is not known yet. */
GstCaps *gst_dnn_filter_transform_caps(const GstCaps *caps, GstPadDirection direction,
                                       int enlargement);

/* Takes `offered`, and returns that of them which is most like the input; with an alpha, if there
 * is a matte to keep and one is offered. HDR comes out as SDR. */
GstCaps *gst_dnn_filter_fixate_caps(const GstCaps *input, GstCaps *offered, gboolean has_matte);
