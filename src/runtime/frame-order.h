/* One video's frames on their way through a service, or through several in turn. A frame that needs
 * the regions of the one before is held until that one is done; others start at once. Any thread.
 */
#pragma once

#include "src/runtime/batcher.h"

typedef struct DnnStream DnnStream;

typedef struct {
    DnnTask task;
    DnnService *service; /* the caller keeps it alive */
    bool follows;        /* it takes regions from the frame before and leaves some for the next */
    bool restarts;       /* nothing from before it is carried on */
    gint64 started, finished; /* g_get_monotonic_time(), set once it is done */
    /* The stream's own. */
    DnnStream *stream;
    enum { DNN_TICKET_HELD, DNN_TICKET_RUNNING, DNN_TICKET_DONE } state;
} DnnTicket;

DnnStream *dnn_stream_new(void);
/* Every ticket must have been removed. */
void dnn_stream_free(DnnStream *stream);

void dnn_stream_add(DnnStream *stream, DnnTicket *ticket);

/* Waits until the ticket has results or an error. One that failed holds back the frames that follow
 * it until it is retried or removed. */
void dnn_stream_wait(DnnStream *stream, DnnTicket *ticket);

/* Runs a ticket that failed again, in its old place, on the service that it now names. */
void dnn_stream_retry(DnnStream *stream, DnnTicket *ticket);

/* Forgets the ticket. One that is running is waited for; one that is not will never be. */
void dnn_stream_remove(DnnStream *stream, DnnTicket *ticket);

/* The tickets that are not done. */
int dnn_stream_backlog(DnnStream *stream);
