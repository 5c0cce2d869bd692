/* Threads that run a cascade for any number of streams. Whatever is queued when a thread comes
 * free makes its next batch, so a batch never waits for a stream. Any thread. */
#pragma once

#include "src/cascade/cascade.h"

typedef struct DnnBatcher DnnBatcher;
typedef struct DnnQueuedJob DnnQueuedJob;

struct DnnQueuedJob {
    DnnJob job;
    /* Called on one of the service's threads, with `error` or `job.results` set. It must not drop
     * the last reference to the service. */
    void (*done)(DnnQueuedJob *task);
    GError *error;
    int batch_size; /* frames in the batch that it ran in */
};

/* On OpenCL it rehearses once, so that the first frame meets no delay of the driver's and a broken
 * device shows at once. */
DnnBatcher *dnn_batcher_new(DnnCascade *cascade, GError **error);
/* Every task must be done. */
void dnn_batcher_free(DnnBatcher *batcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnBatcher, dnn_batcher_free)

const DnnCascade *dnn_batcher_cascade(const DnnBatcher *batcher);

/* Sets the most frames in a batch. Of several limits the least holds; 0 is none. */
void dnn_batcher_limit_batch(DnnBatcher *batcher, int batch_size);

/* After a batch has failed, the device counts as lost, and every later task fails likewise. */
void dnn_batcher_submit(DnnBatcher *batcher, DnnQueuedJob *task);
/* Takes back a task that has not started, and says whether it did. */
gboolean dnn_batcher_withdraw(DnnBatcher *batcher, DnnQueuedJob *task);
