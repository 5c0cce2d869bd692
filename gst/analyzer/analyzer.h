/* The inside of a GstDnnAnalyzer. */
#pragma once

#include <gst/dnn/dnn.h>

#include "src/vision/instance.h"
#include "src/vision/stream.h"

struct _GstDnnAnalyzer {
    GObject parent;
    GMutex lock; /* over all that follows, for the whole of a call */

    char *model, *labels_file, *class_list, *device;
    DnnBackendKind backend;
    DnnBackendOptions options;
    DnnLimits limits;
    gboolean static_images, attach_tensors;

    /* Each is made when a frame needs it, and dropped when a setting outdates it. */
    DnnInstance *instance;
    GPtrArray *classes;
    const DnnChoice *choice; /* the last one */
    gboolean device_failed;

    DnnStream *stream;
    gboolean followed; /* the last frame left regions for the next */
};
