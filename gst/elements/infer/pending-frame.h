/* One frame between dnninfer's two pads. */
#pragma once

#include <stdatomic.h>

#include "gst/memory/frame.h"
#include "src/cascade/roi-pass.h"
#include "src/runtime/frame-order.h"
#include "src/runtime/shared-model.h"

typedef struct {
    GstBuffer *buffer;
    GstVideoInfo info;
    atomic_uint *borrowed_count; /* counts the buffer until it leaves; NULL if it is our own copy */
    gboolean caps_on_device;
    gint64 arrived; /* g_get_monotonic_time() */

    GstSegment segment;
    gint64 time;       /* nanoseconds of video since the element started, always rising */
    gboolean restarts; /* nothing from before it is carried on */
    DnnOrientation orientation;
    DnnDoubts doubts; /* for its results */
    DnnSharedModel *instance;
    DnnRoiPass *roi_pass; /* with roi-list */

    const DnnPlacement *choice; /* NULL for a frame that is not inferred */
    DnnOrderedJob ticket;
    GstDnnFrame mapping;
    gboolean mapped, uploaded;
    gsize bytes_moved; /* to bring its CLMemory to the device */
} GstDnnPendingFrame;

/* Takes the buffer. */
GstDnnPendingFrame *gst_dnn_pending_frame_new(GstBuffer *buffer, const GstVideoInfo *info,
                                              gboolean caps_on_device);

/* Puts the pixels where the choice's backend reads them, in place of any earlier choice, and aims
 * the ticket at its service. The ticket must not be running. */
gboolean gst_dnn_pending_frame_place(GstDnnPendingFrame *pending, const DnnPlacement *choice,
                                     GError **error);

/* Frees all but the buffer, which it returns. Results that are still in the ticket go too. */
GstBuffer *gst_dnn_pending_frame_finish(GstDnnPendingFrame *pending);
