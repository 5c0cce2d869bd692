#include "src/runtime/frame-order.h"

struct DnnStream {
    GMutex lock;
    GCond changed;
    GQueue tickets;
    DnnCarried carried; /* used by the one running ticket that follows */
};

DnnStream *dnn_stream_new(void) {
    DnnStream *stream = g_new0(DnnStream, 1);
    g_mutex_init(&stream->lock);
    g_cond_init(&stream->changed);
    return stream;
}

void dnn_stream_free(DnnStream *stream) {
    dnn_carried_clear(&stream->carried);
    g_cond_clear(&stream->changed);
    g_mutex_clear(&stream->lock);
    g_free(stream);
}

static void start_ready(DnnStream *stream) {
    bool blocked = false;
    for (GList *link = stream->tickets.head; link; link = link->next) {
        DnnTicket *ticket = link->data;
        if (ticket->state == DNN_TICKET_HELD && !(ticket->follows && blocked)) {
            if (ticket->follows && ticket->restarts)
                dnn_carried_clear(&stream->carried);
            ticket->state = DNN_TICKET_RUNNING;
            ticket->started = g_get_monotonic_time();
            ticket->task.job.carried = ticket->follows ? &stream->carried : NULL;
            dnn_service_submit(ticket->service, &ticket->task);
        }
        bool succeeded = ticket->state == DNN_TICKET_DONE && !ticket->task.error;
        blocked = blocked || (ticket->follows && !succeeded);
    }
}

static void on_done(DnnTask *task) {
    DnnTicket *ticket = (DnnTicket *)task;
    DnnStream *stream = ticket->stream;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    ticket->state = DNN_TICKET_DONE;
    ticket->finished = g_get_monotonic_time();
    start_ready(stream);
    g_cond_broadcast(&stream->changed);
}

void dnn_stream_add(DnnStream *stream, DnnTicket *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    ticket->stream = stream;
    ticket->state = DNN_TICKET_HELD;
    ticket->task.done = on_done;
    g_queue_push_tail(&stream->tickets, ticket);
    start_ready(stream);
}

void dnn_stream_wait(DnnStream *stream, DnnTicket *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    while (ticket->state != DNN_TICKET_DONE)
        g_cond_wait(&stream->changed, &stream->lock);
}

void dnn_stream_retry(DnnStream *stream, DnnTicket *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    g_clear_error(&ticket->task.error);
    ticket->state = DNN_TICKET_HELD;
    start_ready(stream);
}

void dnn_stream_remove(DnnStream *stream, DnnTicket *ticket) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (ticket->state == DNN_TICKET_RUNNING &&
        !dnn_service_withdraw(ticket->service, &ticket->task))
        while (ticket->state != DNN_TICKET_DONE)
            g_cond_wait(&stream->changed, &stream->lock);
    g_queue_remove(&stream->tickets, ticket);
    start_ready(stream);
}

int dnn_stream_backlog(DnnStream *stream) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    int count = 0;
    for (GList *link = stream->tickets.head; link; link = link->next)
        count += ((DnnTicket *)link->data)->state != DNN_TICKET_DONE;
    return count;
}
