#include "src/runtime/batcher.h"

/* While one thread waits for the device, the other decodes and queues. The CPU backend spreads one
 * network over all cores by itself. */
#define DEVICE_THREADS 2
#define DEVICE_BATCH 32

typedef struct {
    DnnBatcher *batcher;
    DnnRunner *runner;
    GThread *thread;
    GCond wake;
    bool idle;
} Worker;

struct DnnBatcher {
    DnnCascade *cascade;
    int usual_batch;
    Worker workers[DEVICE_THREADS];
    int n_workers;

    GMutex lock; /* guards the rest, and the workers' `idle` */
    GQueue tasks;
    int batch_limit; /* 0: none was set */
    GError *loss;
    bool stopping;
};

/* Always the first idle one, so that a single stream never makes the second allocate its arenas. */
static void wake_one(DnnBatcher *batcher) {
    for (int i = 0; i < batcher->n_workers; i++) {
        if (batcher->workers[i].idle) {
            g_cond_signal(&batcher->workers[i].wake);
            return;
        }
    }
}

/* A thread that has only just started, and was not woken, must stand back too. */
static bool has_turn(const Worker *worker) {
    for (const Worker *earlier = worker->batcher->workers; earlier < worker; earlier++)
        if (earlier->idle)
            return false;
    return !g_queue_is_empty(&worker->batcher->tasks);
}

/* FALSE when the service stops. */
static gboolean take_batch(Worker *worker, GPtrArray *batch, GError **loss) {
    DnnBatcher *batcher = worker->batcher;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batcher->lock);
    while (!has_turn(worker) && !batcher->stopping)
        g_cond_wait(&worker->wake, &batcher->lock);
    worker->idle = false;
    g_ptr_array_set_size(batch, 0);
    int most = batcher->batch_limit ? batcher->batch_limit : batcher->usual_batch;
    while ((int)batch->len < most && !g_queue_is_empty(&batcher->tasks))
        g_ptr_array_add(batch, g_queue_pop_head(&batcher->tasks));
    if (!g_queue_is_empty(&batcher->tasks))
        wake_one(batcher);
    if (batcher->loss)
        *loss = g_error_copy(batcher->loss);
    return batch->len > 0;
}

static gpointer work(gpointer data) {
    Worker *worker = data;
    DnnBatcher *batcher = worker->batcher;
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (;;) {
        g_autoptr(GError) error = NULL;
        if (!take_batch(worker, batch, &error))
            return NULL;
        if (!error) /* a task starts with its job */
            dnn_runner_run(worker->runner, (DnnJob **)batch->pdata, (int)batch->len, &error);

        g_mutex_lock(&batcher->lock);
        worker->idle = true;
        if (error && !batcher->loss)
            batcher->loss = g_error_copy(error);
        g_mutex_unlock(&batcher->lock);
        for (guint i = 0; i < batch->len; i++) {
            DnnQueuedJob *task = g_ptr_array_index(batch, i);
            task->error = error ? g_error_copy(error) : NULL;
            task->batch_size = (int)batch->len;
            task->done(task);
        }
    }
}

DnnBatcher *dnn_batcher_new(DnnCascade *cascade, GError **error) {
    bool on_device = dnn_backend_is_opencl(cascade->backend);
    bool low_memory = dnn_backend_info(cascade->backend)->options.low_memory;
    g_autoptr(DnnBatcher) batcher = g_new0(DnnBatcher, 1);
    batcher->cascade = dnn_cascade_ref(cascade);
    batcher->usual_batch = on_device ? DEVICE_BATCH : 1;
    batcher->n_workers = on_device && !low_memory ? DEVICE_THREADS : 1;
    g_mutex_init(&batcher->lock);
    for (int i = 0; i < batcher->n_workers; i++) {
        Worker *worker = &batcher->workers[i];
        *worker = (Worker){.batcher = batcher, .runner = dnn_runner_new(cascade), .idle = true};
        g_cond_init(&worker->wake);
    }
    if (on_device && dnn_runner_warm_up(batcher->workers[0].runner, error) < 0)
        return NULL;
    for (Worker *worker = batcher->workers; worker < batcher->workers + batcher->n_workers;
         worker++)
        if (!(worker->thread = g_thread_try_new("dnn-service", work, worker, error)))
            return NULL;
    return g_steal_pointer(&batcher);
}

void dnn_batcher_free(DnnBatcher *batcher) {
    g_mutex_lock(&batcher->lock);
    batcher->stopping = true;
    for (int i = 0; i < batcher->n_workers; i++)
        g_cond_signal(&batcher->workers[i].wake);
    g_mutex_unlock(&batcher->lock);
    for (int i = 0; i < batcher->n_workers; i++) {
        Worker *worker = &batcher->workers[i];
        g_clear_pointer(&worker->thread, g_thread_join);
        dnn_runner_free(worker->runner);
        g_cond_clear(&worker->wake);
    }
    g_clear_error(&batcher->loss);
    g_mutex_clear(&batcher->lock);
    dnn_cascade_unref(batcher->cascade);
    g_free(batcher);
}

const DnnCascade *dnn_batcher_cascade(const DnnBatcher *batcher) {
    return batcher->cascade;
}

void dnn_batcher_limit_batch(DnnBatcher *batcher, int batch_size) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batcher->lock);
    if (batch_size > 0 && (!batcher->batch_limit || batch_size < batcher->batch_limit))
        batcher->batch_limit = batch_size;
}

void dnn_batcher_submit(DnnBatcher *batcher, DnnQueuedJob *task) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batcher->lock);
    g_queue_push_tail(&batcher->tasks, task);
    wake_one(batcher);
}

gboolean dnn_batcher_withdraw(DnnBatcher *batcher, DnnQueuedJob *task) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batcher->lock);
    return g_queue_remove(&batcher->tasks, task);
}
