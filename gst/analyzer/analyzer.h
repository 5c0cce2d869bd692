/* The inside of a GstDnnAnalyzer. */
#pragma once

#include <gst/dnn/dnn.h>
#include <unistd.h>

#include "src/runtime/frame-order.h"
#include "src/runtime/shared-model.h"

struct _GstDnnAnalyzer {
    GObject parent;
    pid_t process; /* the one that the lock and the threads belong to; atomic */
    GMutex lock;   /* over all that follows, for the whole of a call */

    char *model, *labels_file, *class_list, *device;
    DnnBackendKind backend;
    DnnBackendOptions options;
    DnnLimits limits;
    GstVideoOrientationMethod direction;
    gboolean static_images, attach_tensors;

    /* Each is made when a frame needs it, and dropped when a setting outdates it. */
    DnnSharedModel *instance;
    DnnClassFilter *classes;
    const DnnPlacement *choice; /* the last one */
    gboolean device_failed;

    DnnFrameOrder *stream;
    gboolean followed; /* the last frame left regions for the next */
};

/* Locks the analyzer. In a child of fork(), it first lets go of all that needs the parent's
 * threads, so that the model is loaded afresh. */
GMutexLocker *gst_dnn_analyzer_lock(GstDnnAnalyzer *self);
