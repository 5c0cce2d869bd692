/* The order of one video's jobs. A job that needs the regions of the frame before is held until
 * that one is done; the others go to their batcher at once. Any thread. */
#pragma once

#include "src/runtime/batcher.h"

typedef struct DnnFrameOrder DnnFrameOrder;

typedef struct {
    DnnQueuedJob queued;
    DnnBatcher *batcher; /* the caller keeps it alive */
    bool is_dependent;   /* it takes regions from the frame before, and leaves some for the next */
    bool restarts;       /* it takes none */
    gint64 started, finished; /* g_get_monotonic_time(), set once it is done */
    /* The order's own. */
    DnnFrameOrder *order;
    enum { DNN_JOB_HELD, DNN_JOB_RUNNING, DNN_JOB_DONE } state;
} DnnOrderedJob;

DnnFrameOrder *dnn_frame_order_new(void);
/* Every job must have been removed. */
void dnn_frame_order_free(DnnFrameOrder *order);

void dnn_frame_order_add(DnnFrameOrder *order, DnnOrderedJob *job);

/* Waits until the job has results or an error. One that failed holds back the jobs that depend on
 * it until it is retried or removed. */
void dnn_frame_order_wait(DnnFrameOrder *order, DnnOrderedJob *job);

/* Runs a job that failed again, in its old place, on the batcher that it now names. */
void dnn_frame_order_retry(DnnFrameOrder *order, DnnOrderedJob *job);

/* Forgets the job. One that is running is waited for; one that is not will never run. */
void dnn_frame_order_remove(DnnFrameOrder *order, DnnOrderedJob *job);

/* The jobs that are not done. */
int dnn_frame_order_backlog(DnnFrameOrder *order);
