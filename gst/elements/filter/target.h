/* A video buffer as what a stream's frame is rendered into. */
#pragma once

#include "gst/memory/frame.h"
#include "src/runtime/input.h"

/* The caller fills in `buffer`, which is writable, and the next two. */
typedef struct {
    DnnPixelSource source;
    GstBuffer *buffer;
    const GstVideoInfo *info;
    gboolean caps_on_device; /* the caps say CLMemory */
    GstDnnFrame mapping;
} GstDnnTarget;

/* Makes it the input's target. */
void gst_dnn_target_attach(GstDnnTarget *target, DnnStreamInput *input);
