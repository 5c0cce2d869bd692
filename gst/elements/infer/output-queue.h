/* Carries frames and serialized events from a sink pad's thread to a thread of the source pad's,
 * in order. The element's stream thread calls these, unless they say otherwise. */
#pragma once

#include <gst/gst.h>

typedef struct {
    /* On the lane's thread: waits for the frame's work and frees the frame. It may leave `buffer`
     * NULL to drop it. */
    GstFlowReturn (*finish)(gpointer element, gpointer frame, GstBuffer **buffer);
    /* Frees a frame that will never be pushed. */
    void (*discard)(gpointer element, gpointer frame);
} GstDnnLaneCalls;

typedef struct {
    GstPad *pad;
    const GstDnnLaneCalls *calls;
    GMutex lock;
    GCond changed;
    GQueue entries;
    guint n_frames;   /* entered and not yet finished */
    guint n_segments; /* queued events after which downstream takes data again */
    gboolean busy, flushing, failed;
    GstFlowReturn flow;     /* of the last frame */
    GstFlowReturn reported; /* what upstream was last told */
} GstDnnLane;

void gst_dnn_lane_init(GstDnnLane *lane, GstPad *source_pad, const GstDnnLaneCalls *calls);
void gst_dnn_lane_clear(GstDnnLane *lane);

/* Opens the lane, empty. Sticky events that a flush leaves valid are kept. */
gboolean gst_dnn_lane_open(GstDnnLane *lane);
/* From any thread: refuses everything from now on, and wakes whoever waits. */
void gst_dnn_lane_close(GstDnnLane *lane);
/* Discards what a closed lane holds, once its thread and the stream thread have left it. */
void gst_dnn_lane_empty(GstDnnLane *lane);

/* Waits until fewer than `limit` frames are inside. Returns OK, FLUSHING or, once a frame has
 * failed here or downstream, ERROR. */
GstFlowReturn gst_dnn_lane_wait_for_room(GstDnnLane *lane, guint limit);
/* Takes the frame, and returns what downstream last answered. */
GstFlowReturn gst_dnn_lane_add_frame(GstDnnLane *lane, gpointer frame);
/* Takes the event. */
gboolean gst_dnn_lane_add_event(GstDnnLane *lane, GstEvent *event);
/* Waits until all has been pushed. FALSE if the lane was closed. */
gboolean gst_dnn_lane_drain(GstDnnLane *lane);
