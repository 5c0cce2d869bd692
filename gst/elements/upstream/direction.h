/* How the frames that reach a pad must be turned to be upright, by their orientation tag. */
#pragma once

#include <gst/video/video.h>

#include "src/results/orientation.h"

/* Starts zeroed. The streaming thread's. */
typedef struct {
    DnnOrientation orientation; /* what is left to do, after what elements upstream have done */
    gboolean is_tagged;

    DnnOrientation tags[2]; /* by GstTagScope */
    gboolean has_tag[2];
    guint stream; /* a hash of its id */
} GstDnnDirection;

/* For every event that reaches `sink`. */
void gst_dnn_direction_hear(GstDnnDirection *direction, GstPad *sink, GstEvent *event);
