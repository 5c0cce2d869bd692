/* Threads that run a cascade for any number of streams. Whatever is queued when a thread comes
 * free makes its next batch, so a batch never waits for a stream. Counted; any thread. */
#pragma once

#include "src/cascade/cascade.h"

typedef struct DnnBatcher DnnBatcher;
typedef struct DnnQueuedJob DnnQueuedJob;

struct DnnQueuedJob {
    DnnJob job;
    /* Called on one of the batcher's threads, with `error` or the job's results set. It must not
     * drop the last reference to the batcher. */
    void (*done)(DnnQueuedJob *queued);
    GError *error;
    int batch_size; /* frames in the batch that it ran in; 0 if the device was already lost */
};

/* A device runs the model once here, so that the first frame meets no delay of the driver's and a
 * broken device shows at once. */
DnnBatcher *dnn_batcher_new(DnnCascade *cascade, GError **error);
DnnBatcher *dnn_batcher_ref(DnnBatcher *batcher);
/* Before the last one, every job must be done. */
void dnn_batcher_unref(DnnBatcher *batcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnBatcher, dnn_batcher_unref)

const DnnCascade *dnn_batcher_cascade(const DnnBatcher *batcher);

/* Sets the most frames in a batch. Of several limits the least holds; 0 is none. */
void dnn_batcher_limit_batch(DnnBatcher *batcher, int batch_size);

/* A failure fails the jobs of that batch alone, unless it turns out that the device is lost. Then
 * every later job fails too, and only a new batcher can use the device again. */
void dnn_batcher_submit(DnnBatcher *batcher, DnnQueuedJob *queued);
/* Takes back a job that has not started, and says whether it did. */
gboolean dnn_batcher_withdraw(DnnBatcher *batcher, DnnQueuedJob *queued);

/* For a failure outside a batch, such as an upload's: finds out whether the device is lost. */
void dnn_batcher_note_failure(DnnBatcher *batcher, const GError *cause);
bool dnn_batcher_is_lost(DnnBatcher *batcher);
