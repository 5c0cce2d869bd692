#include "src/runtime/frame-order.h"

struct DnnFrameOrder {
    GMutex lock;
    GCond changed;
    GQueue tickets;
    DnnTrackedRegions tracked; /* used by the one running ticket that follows */
};

DnnFrameOrder *dnn_frame_order_new(void) {
    DnnFrameOrder *stream = g_new0(DnnFrameOrder, 1);
    g_mutex_init(&stream->lock);
    g_cond_init(&stream->changed);
    return stream;
}

void dnn_frame_order_free(DnnFrameOrder *stream) {
    dnn_tracked_regions_clear(&stream->tracked);
    g_cond_clear(&stream->changed);
    g_mutex_clear(&stream->lock);
    g_free(stream);
}

static void start_ready(DnnFrameOrder *stream) {
    bool blocked = false;
    for (GList *link = stream->tickets.head; link; link = link->next) {
        DnnOrderedJob *ticket = link->data;
        if (ticket->state == DNN_FRAME_HELD && !(ticket->follows && blocked)) {
            if (ticket->follows && ticket->restarts)
                dnn_tracked_regions_clear(&stream->tracked);
            ticket->state = DNN_FRAME_RUNNING;
            ticket->started = g_get_monotonic_time();
            ticket->task.job.tracked = ticket->follows ? &stream->tracked : NULL;
            dnn_batcher_submit(ticket->batcher, &ticket->task);
        }
        bool succeeded = ticket->state == DNN_FRAME_DONE && !ticket->task.error;
        blocked = blocked || (ticket->follows && !succeeded);
    }
}

static void on_done(DnnQueuedJob *task) {
    DnnOrderedJob *ticket = (DnnOrderedJob *)task;
    DnnFrameOrder *stream = ticket->stream;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    ticket->state = DNN_FRAME_DONE;
    ticket->finished = g_get_monotonic_time();
    start_ready(stream);
    g_cond_broadcast(&stream->changed);
}

void dnn_frame_order_add(DnnFrameOrder *stream, DnnOrderedJob *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    ticket->stream = stream;
    ticket->state = DNN_FRAME_HELD;
    ticket->task.done = on_done;
    g_queue_push_tail(&stream->tickets, ticket);
    start_ready(stream);
}

void dnn_frame_order_wait(DnnFrameOrder *stream, DnnOrderedJob *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    while (ticket->state != DNN_FRAME_DONE)
        g_cond_wait(&stream->changed, &stream->lock);
}

void dnn_frame_order_retry(DnnFrameOrder *stream, DnnOrderedJob *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    g_clear_error(&ticket->task.error);
    ticket->state = DNN_FRAME_HELD;
    start_ready(stream);
}

void dnn_frame_order_remove(DnnFrameOrder *stream, DnnOrderedJob *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (ticket->state == DNN_FRAME_RUNNING && !dnn_batcher_withdraw(ticket->batcher, &ticket->task))
        while (ticket->state != DNN_FRAME_DONE)
            g_cond_wait(&stream->changed, &stream->lock);
    g_queue_remove(&stream->tickets, ticket);
    start_ready(stream);
}

int dnn_frame_order_backlog(DnnFrameOrder *stream) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    int count = 0;
    for (GList *link = stream->tickets.head; link; link = link->next)
        count += ((DnnOrderedJob *)link->data)->state != DNN_FRAME_DONE;
    return count;
}
