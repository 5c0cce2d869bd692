/* Carries frames and serialized events from a sink pad's thread to a thread of the source pad's,
 * in order. The sink pad's thread calls these, unless they say otherwise. */
#pragma once

#include <gst/gst.h>

typedef struct {
    /* On the queue's thread: waits for the frame's work and frees the frame. It may leave `buffer`
     * NULL to drop it. */
    GstFlowReturn (*finish)(gpointer element, gpointer frame, GstBuffer **buffer);
    /* Frees the oldest frame, which will never be pushed. */
    void (*discard)(gpointer element, gpointer frame);
    /* Stops the work on all frames, which are then discarded. */
    void (*flush)(gpointer element);
} GstDnnOutputQueueCalls;

typedef struct {
    GstPad *pad;
    const GstDnnOutputQueueCalls *calls;
    GMutex lock;
    GCond changed;
    GQueue entries;
    guint n_frames;   /* entered and not yet finished */
    guint n_segments; /* queued events after which downstream takes data again */
    gboolean busy, flushing, failed;
    GstFlowReturn flow;     /* of the last frame */
    GstFlowReturn reported; /* what upstream was last told */
} GstDnnOutputQueue;

void gst_dnn_output_queue_init(GstDnnOutputQueue *output, GstPad *source_pad,
                               const GstDnnOutputQueueCalls *calls);
void gst_dnn_output_queue_clear(GstDnnOutputQueue *output);

/* Opens the queue, empty. Sticky events that a flush leaves valid are kept. */
gboolean gst_dnn_output_queue_open(GstDnnOutputQueue *output);
/* From any thread: refuses everything from now on, and wakes whoever waits. */
void gst_dnn_output_queue_close(GstDnnOutputQueue *output);
/* Discards what a closed queue holds, once its thread and the sink pad's thread have left it. */
void gst_dnn_output_queue_empty(GstDnnOutputQueue *output);

/* Waits until fewer than `limit` frames are inside. Returns OK, FLUSHING or, once a frame has
 * failed here or downstream, ERROR. */
GstFlowReturn gst_dnn_output_queue_wait_for_room(GstDnnOutputQueue *output, guint limit);
/* Takes the frame, and returns what downstream last answered. */
GstFlowReturn gst_dnn_output_queue_add_frame(GstDnnOutputQueue *output, gpointer frame);
/* Takes the event. Returns OK or FLUSHING. */
GstFlowReturn gst_dnn_output_queue_add_event(GstDnnOutputQueue *output, GstEvent *event);
/* Waits until all has been pushed. FALSE if the queue was closed. */
gboolean gst_dnn_output_queue_drain(GstDnnOutputQueue *output);
