/* Threads that run a cascade for any number of streams. Whatever is queued when a thread comes
 * free makes its next batch, so a batch never waits for a stream. Any thread. */
#pragma once

#include "src/cascade/cascade.h"

typedef struct DnnService DnnService;
typedef struct DnnTask DnnTask;

struct DnnTask {
    DnnJob job;
    /* Called on one of the service's threads, with `error` or `job.results` set. It must not drop
     * the last reference to the service. */
    void (*done)(DnnTask *task);
    GError *error;
    int batch_size; /* frames in the batch that it ran in */
};

/* On OpenCL it rehearses once, so that the first frame meets no delay of the driver's and a broken
 * device shows at once. */
DnnService *dnn_service_new(DnnCascade *cascade, GError **error);
/* Every task must be done. */
void dnn_service_free(DnnService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnService, dnn_service_free)

const DnnCascade *dnn_service_cascade(const DnnService *service);

/* Sets the most frames in a batch. Of several limits the least holds; 0 is none. */
void dnn_service_limit_batch(DnnService *service, int batch_size);

/* After a batch has failed, the device counts as lost, and every later task fails likewise. */
void dnn_service_submit(DnnService *service, DnnTask *task);
/* Takes back a task that has not started, and says whether it did. */
gboolean dnn_service_withdraw(DnnService *service, DnnTask *task);
