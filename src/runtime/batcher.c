#include "src/runtime/batcher.h"

/* While one thread waits for the device, the other decodes and queues. The CPU backend spreads one
 * network over all cores by itself. */
#define DEVICE_THREADS 2
#define DEVICE_BATCH 32

typedef struct {
    DnnService *service;
    DnnRunner *runner;
    GThread *thread;
    GCond wake;
    bool idle;
} Worker;

struct DnnService {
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
static void wake_one(DnnService *service) {
    for (int i = 0; i < service->n_workers; i++) {
        if (service->workers[i].idle) {
            g_cond_signal(&service->workers[i].wake);
            return;
        }
    }
}

/* A thread that has only just started, and was not woken, must stand back too. */
static bool has_turn(const Worker *worker) {
    for (const Worker *earlier = worker->service->workers; earlier < worker; earlier++)
        if (earlier->idle)
            return false;
    return !g_queue_is_empty(&worker->service->tasks);
}

/* FALSE when the service stops. */
static gboolean take_batch(Worker *worker, GPtrArray *batch, GError **loss) {
    DnnService *service = worker->service;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&service->lock);
    while (!has_turn(worker) && !service->stopping)
        g_cond_wait(&worker->wake, &service->lock);
    worker->idle = false;
    g_ptr_array_set_size(batch, 0);
    int most = service->batch_limit ? service->batch_limit : service->usual_batch;
    while ((int)batch->len < most && !g_queue_is_empty(&service->tasks))
        g_ptr_array_add(batch, g_queue_pop_head(&service->tasks));
    if (!g_queue_is_empty(&service->tasks))
        wake_one(service);
    if (service->loss)
        *loss = g_error_copy(service->loss);
    return batch->len > 0;
}

static gpointer work(gpointer data) {
    Worker *worker = data;
    DnnService *service = worker->service;
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (;;) {
        g_autoptr(GError) error = NULL;
        if (!take_batch(worker, batch, &error))
            return NULL;
        if (!error) /* a task starts with its job */
            dnn_runner_run(worker->runner, (DnnJob **)batch->pdata, (int)batch->len, &error);

        g_mutex_lock(&service->lock);
        worker->idle = true;
        if (error && !service->loss)
            service->loss = g_error_copy(error);
        g_mutex_unlock(&service->lock);
        for (guint i = 0; i < batch->len; i++) {
            DnnTask *task = g_ptr_array_index(batch, i);
            task->error = error ? g_error_copy(error) : NULL;
            task->batch_size = (int)batch->len;
            task->done(task);
        }
    }
}

DnnService *dnn_service_new(DnnCascade *cascade, GError **error) {
    bool on_device = dnn_backend_is_opencl(cascade->backend);
    bool low_memory = dnn_backend_info(cascade->backend)->options.low_memory;
    g_autoptr(DnnService) service = g_new0(DnnService, 1);
    service->cascade = dnn_cascade_ref(cascade);
    service->usual_batch = on_device ? DEVICE_BATCH : 1;
    service->n_workers = on_device && !low_memory ? DEVICE_THREADS : 1;
    g_mutex_init(&service->lock);
    for (int i = 0; i < service->n_workers; i++) {
        Worker *worker = &service->workers[i];
        *worker = (Worker){.service = service, .runner = dnn_runner_new(cascade), .idle = true};
        g_cond_init(&worker->wake);
    }
    if (on_device && dnn_runner_rehearse(service->workers[0].runner, error) < 0)
        return NULL;
    for (Worker *worker = service->workers; worker < service->workers + service->n_workers;
         worker++)
        if (!(worker->thread = g_thread_try_new("dnn-service", work, worker, error)))
            return NULL;
    return g_steal_pointer(&service);
}

void dnn_service_free(DnnService *service) {
    g_mutex_lock(&service->lock);
    service->stopping = true;
    for (int i = 0; i < service->n_workers; i++)
        g_cond_signal(&service->workers[i].wake);
    g_mutex_unlock(&service->lock);
    for (int i = 0; i < service->n_workers; i++) {
        Worker *worker = &service->workers[i];
        g_clear_pointer(&worker->thread, g_thread_join);
        dnn_runner_free(worker->runner);
        g_cond_clear(&worker->wake);
    }
    g_clear_error(&service->loss);
    g_mutex_clear(&service->lock);
    dnn_cascade_unref(service->cascade);
    g_free(service);
}

const DnnCascade *dnn_service_cascade(const DnnService *service) {
    return service->cascade;
}

void dnn_service_limit_batch(DnnService *service, int batch_size) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&service->lock);
    if (batch_size > 0 && (!service->batch_limit || batch_size < service->batch_limit))
        service->batch_limit = batch_size;
}

void dnn_service_submit(DnnService *service, DnnTask *task) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&service->lock);
    g_queue_push_tail(&service->tasks, task);
    wake_one(service);
}

gboolean dnn_service_withdraw(DnnService *service, DnnTask *task) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&service->lock);
    return g_queue_remove(&service->tasks, task);
}
