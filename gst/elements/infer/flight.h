/* One frame between dnninfer's two pads. */
#pragma once

#include "gst/memory/frame.h"
#include "src/vision/instance.h"
#include "src/vision/stream.h"

typedef struct {
    GstBuffer *buffer;
    GstVideoInfo info;
    gboolean caps_on_device;
    gint64 arrived; /* g_get_monotonic_time() */

    DnnInstance *instance; /* NULL for a frame that is not inferred */
    const DnnChoice *choice;
    DnnTicket ticket;
    GstDnnFrame mapping;
    gboolean mapped, uploaded;
    gsize bytes_moved; /* to bring its CLMemory to the device */
} GstDnnFlight;

/* Takes the buffer. */
GstDnnFlight *gst_dnn_flight_new(GstBuffer *buffer, const GstVideoInfo *info,
                                 gboolean caps_on_device);

/* Puts the pixels where the choice's backend reads them, in place of any earlier choice, and aims
 * the ticket at its service. The ticket must not be running. */
gboolean gst_dnn_flight_board(GstDnnFlight *flight, const DnnChoice *choice, GError **error);

/* Frees all but the buffer, which it returns. Results that are still in the ticket go too. */
GstBuffer *gst_dnn_flight_land(GstDnnFlight *flight);
