/* Decides what dnnoverlay blurs. If it is not sure where the objects are, it blurs the whole frame
 * and posts a warning. The streaming thread's. */
#pragma once

#include "gst/elements/upstream/detectors.h"
#include "kernels/blur.h"

/* Starts zeroed, and is so again once it has been cleared. */
typedef struct {
    DnnClassFilter *classes;
    GstDnnSilence silence;
    gboolean has_warned;
} GstDnnBlurPolicy;

typedef struct {
    const char *list; /* `blur-classes`; may be NULL */
    float margin;
    const DnnResults *results; /* may be NULL */
    GstVideoRectangle frame;
} GstDnnBlurRequest;

/* Appends DnnBlurAreas. It fails for a class of which there can never be an object. */
gboolean gst_dnn_blur_policy_find_areas(GstDnnBlurPolicy *policy, GstElement *element,
                                        const GstDnnBlurRequest *request, GArray *areas,
                                        GError **error);
/* At the end of the stream. */
void gst_dnn_blur_policy_end(GstDnnBlurPolicy *policy, GstElement *element);
void gst_dnn_blur_policy_clear(GstDnnBlurPolicy *policy);
