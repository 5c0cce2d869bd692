/* The inside of a CLMemory. */
#pragma once

#include <gst/dnn/memory.h>

#include "src/backend/opencl/frames/surface.h"

typedef struct {
    GstMemory parent;
    DnnClSurface *surface; /* a shared part borrows its parent's */
} GstDnnClMemory;

/* `memory` must have a context: see gst_dnn_cl_memory_get_context(). */
static inline DnnClSurface *gst_dnn_cl_memory_surface(GstMemory *memory) {
    return ((GstDnnClMemory *)memory)->surface;
}

/* The context of a buffer that holds one CLMemory, else NULL. */
static inline DnnClContext *gst_dnn_buffer_context(GstBuffer *buffer) {
    return gst_buffer_n_memory(buffer) == 1
               ? gst_dnn_cl_memory_get_context(gst_buffer_peek_memory(buffer, 0))
               : NULL;
}
