/* A video buffer as the pixels of a stream's frame. */
#pragma once

#include "gst/memory/cuda.h"
#include "src/runtime/input.h"

/* The caller fills in the first three after `source`, and keeps the buffer alive. */
typedef struct {
    DnnPixelSource source;
    GstBuffer *buffer;
    GstVideoInfo info;
    gboolean caps_on_device; /* the caps say CLMemory */
    GstDnnFrame mapping;
    GstDnnCudaFrame cuda;
    GError *import_error; /* why CUDA memory went through the host, if it did; the caller's */
} GstDnnPixels;

/* An input with these pixels and their visible size, and all else zeroed. */
DnnStreamInput gst_dnn_pixels_input(GstDnnPixels *pixels);
