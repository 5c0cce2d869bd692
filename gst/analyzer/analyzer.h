/* The inside of a GstDnnAnalyzer. */
#pragma once

#include <gst/dnn/dnn.h>
#include <unistd.h>

#include "src/runtime/stream.h"

struct _GstDnnAnalyzer {
    GObject parent;
    pid_t process; /* the one that the lock and the threads belong to; atomic */
    GMutex lock;   /* over all that follows, for the whole of a call */

    char *model, *labels_file, *class_list, *device, *tiles;
    DnnBackendKind backend;
    DnnBackendOptions options;
    DnnFrameOptions frame_options;
    GstVideoOrientationMethod direction;

    /* Made when a frame needs them, and dropped when a setting outdates them. */
    DnnSharedModel *loaded;
    DnnStream *stream;
    gboolean has_set_classes; /* the stream has the model and `class_list` */
};

/* Locks the analyzer. In a child of fork(), it first lets go of all that needs the parent's
 * threads, so that the model is loaded afresh. */
GMutexLocker *gst_dnn_analyzer_lock(GstDnnAnalyzer *self);
