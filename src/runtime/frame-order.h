/* One video's frames on their way through a service, or through several in turn. A frame that needs
 * the regions of the one before is held until that one is done; others start at once. Any thread.
 */
#pragma once

#include "src/runtime/batcher.h"

typedef struct DnnFrameOrder DnnFrameOrder;

typedef struct {
    DnnQueuedJob task;
    DnnBatcher *batcher; /* the caller keeps it alive */
    bool follows;        /* it takes regions from the frame before and leaves some for the next */
    bool restarts;       /* nothing from before it is carried on */
    gint64 started, finished; /* g_get_monotonic_time(), set once it is done */
    /* The stream's own. */
    DnnFrameOrder *stream;
    enum { DNN_FRAME_HELD, DNN_FRAME_RUNNING, DNN_FRAME_DONE } state;
} DnnOrderedJob;

DnnFrameOrder *dnn_frame_order_new(void);
/* Every ticket must have been removed. */
void dnn_frame_order_free(DnnFrameOrder *stream);

void dnn_frame_order_add(DnnFrameOrder *stream, DnnOrderedJob *ticket);

/* Waits until the ticket has results or an error. One that failed holds back the frames that follow
 * it until it is retried or removed. */
void dnn_frame_order_wait(DnnFrameOrder *stream, DnnOrderedJob *ticket);

/* Runs a ticket that failed again, in its old place, on the service that it now names. */
void dnn_frame_order_retry(DnnFrameOrder *stream, DnnOrderedJob *ticket);

/* Forgets the ticket. One that is running is waited for; one that is not will never be. */
void dnn_frame_order_remove(DnnFrameOrder *stream, DnnOrderedJob *ticket);

/* The tickets that are not done. */
int dnn_frame_order_backlog(DnnFrameOrder *stream);
