/* A video buffer as what a stream's frame is rendered into. */
#pragma once

#include "gst/memory/frame.h"
#include "src/runtime/input.h"

/* The caller fills in `buffer`, which is writable, and `info`. */
typedef struct {
    DnnPixelSource source;
    GstBuffer *buffer;
    const GstVideoInfo *info;
    GstDnnFrame mapping;
} GstDnnTarget;

/* Makes it the input's target. */
void gst_dnn_target_attach(GstDnnTarget *target, DnnStreamInput *input);
