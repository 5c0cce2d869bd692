/* The base of elements that follow results over time. It takes any memory and maps none. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "src/results/results.h"

typedef struct {
    GstBuffer *buffer;
    DnnResults
        *results; /* to be changed in place; empty, and in doubt, if the buffer came with none */
    /* Nanoseconds of video so far. It runs forward in reverse playback and at any rate. */
    gint64 time;
    /* To be added to a limit on absence, since even an object that is in every frame was last seen
     * one frame ago. */
    gint64 grace;
} GstDnnFollowedFrame;

#define GST_TYPE_DNN_FOLLOWER (gst_dnn_follower_get_type())
G_DECLARE_DERIVABLE_TYPE(GstDnnFollower, gst_dnn_follower, GST, DNN_FOLLOWER, GstBaseTransform)

/* They are called one at a time, and post an error before they return FALSE. */
struct _GstDnnFollowerClass {
    GstBaseTransformClass parent;
    /* Unlike the parent's start(), it has returned before the first frame can come. */
    gboolean (*prepare)(GstDnnFollower *self);
    gboolean (*follow)(GstDnnFollower *self, const GstDnnFollowedFrame *frame);
    /* No frame continues the last one: a flush, a jump to a new segment, a new stream or the end.
     */
    void (*interrupt)(GstDnnFollower *self);
};

/* `max-age`, in seconds. */
GParamSpec *gst_dnn_max_age_spec(const char *blurb);

#define GST_DNN_LIVE_PROPERTY                                                                      \
    (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_DNN_MAX_SECONDS 86400
