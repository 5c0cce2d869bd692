#include "src/runtime/frame-order.h"

struct DnnFrameOrder {
    GMutex lock;
    GCond changed;
    GQueue jobs;
    DnnCarried carried; /* used by the one dependent job that is running */
};

DnnFrameOrder *dnn_frame_order_new(void) {
    DnnFrameOrder *order = g_new0(DnnFrameOrder, 1);
    g_mutex_init(&order->lock);
    g_cond_init(&order->changed);
    return order;
}

void dnn_frame_order_free(DnnFrameOrder *order) {
    dnn_carried_clear(&order->carried);
    g_cond_clear(&order->changed);
    g_mutex_clear(&order->lock);
    g_free(order);
}

static void start_ready(DnnFrameOrder *order) {
    bool blocked = false;
    for (GList *link = order->jobs.head; link; link = link->next) {
        DnnOrderedJob *job = link->data;
        if (job->state == DNN_JOB_HELD && !(job->is_dependent && blocked)) {
            if (job->is_dependent && job->restarts)
                dnn_carried_clear(&order->carried);
            job->state = DNN_JOB_RUNNING;
            job->started = g_get_monotonic_time();
            job->queued.job.carried = job->is_dependent ? &order->carried : NULL;
            dnn_batcher_submit(job->batcher, &job->queued);
        }
        bool succeeded = job->state == DNN_JOB_DONE && !job->queued.error;
        blocked = blocked || (job->is_dependent && !succeeded);
    }
}

static void on_done(DnnQueuedJob *queued) {
    DnnOrderedJob *job = (DnnOrderedJob *)queued;
    DnnFrameOrder *order = job->order;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    job->state = DNN_JOB_DONE;
    job->finished = g_get_monotonic_time();
    start_ready(order);
    g_cond_broadcast(&order->changed);
}

void dnn_frame_order_add(DnnFrameOrder *order, DnnOrderedJob *job) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    job->order = order;
    job->state = DNN_JOB_HELD;
    job->queued.done = on_done;
    g_queue_push_tail(&order->jobs, job);
    start_ready(order);
}

void dnn_frame_order_wait(DnnFrameOrder *order, DnnOrderedJob *job) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    while (job->state != DNN_JOB_DONE)
        g_cond_wait(&order->changed, &order->lock);
}

void dnn_frame_order_retry(DnnFrameOrder *order, DnnOrderedJob *job) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    g_clear_error(&job->queued.error);
    job->state = DNN_JOB_HELD;
    start_ready(order);
}

void dnn_frame_order_remove(DnnFrameOrder *order, DnnOrderedJob *job) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    if (job->state == DNN_JOB_RUNNING && !dnn_batcher_withdraw(job->batcher, &job->queued))
        while (job->state != DNN_JOB_DONE)
            g_cond_wait(&order->changed, &order->lock);
    g_queue_remove(&order->jobs, job);
    start_ready(order);
}

int dnn_frame_order_backlog(DnnFrameOrder *order) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    int count = 0;
    for (GList *link = order->jobs.head; link; link = link->next)
        count += ((DnnOrderedJob *)link->data)->state != DNN_JOB_DONE;
    return count;
}
