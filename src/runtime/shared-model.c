#include "src/runtime/shared-model.h"

#include "src/backend/cpu/cpu.h"
#include "src/runtime/timing-trial.h"

struct DnnSharedModel {
    int references; /* under `open_lock` */
    char *id, *name, *labels_file;
    DnnModel *model;
    GMutex lock;
    GHashTable *choices;  /* the wish as text -> DnnPlacement */
    GHashTable *batchers; /* place and options as text -> DnnBatcher */
    GPtrArray *contexts;  /* those that the wishes name, kept so that their addresses stay theirs */
};

/* The instances that have an id, newest first. The list holds no reference. */
static GMutex open_lock;
static GSList *open_instances;

static void free_choice(gpointer data) {
    DnnPlacement *choice = data;
    g_clear_pointer(&choice->context, dnn_cl_context_unref);
    g_clear_error(&choice->failure);
    g_free(choice->reason);
    g_free(choice);
}

static DnnSharedModel *find_open(const char *id, const char *name, const char *labels_file) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    for (GSList *link = open_instances; link; link = link->next) {
        DnnSharedModel *instance = link->data;
        if (g_str_equal(instance->id, id) && g_str_equal(instance->name, name) &&
            g_strcmp0(instance->labels_file, labels_file) == 0) {
            instance->references++;
            return instance;
        }
    }
    return NULL;
}

static DnnSharedModel *load(const char *id, const char *name, const char *labels_file,
                            GError **error) {
    DnnModel *model = dnn_model_load(name, labels_file, error);
    if (!model)
        return NULL;
    DnnSharedModel *instance = g_new(DnnSharedModel, 1);
    *instance = (DnnSharedModel){
        .references = 1,
        .id = g_strdup(id),
        .name = g_strdup(name),
        .labels_file = g_strdup(labels_file),
        .model = model,
        .choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_choice),
        .batchers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)dnn_batcher_free),
        .contexts = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_cl_context_unref),
    };
    g_mutex_init(&instance->lock);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    if (id)
        open_instances = g_slist_prepend(open_instances, instance);
    return instance;
}

DnnSharedModel *dnn_shared_model_open(const char *id, const char *name, const char *labels_file,
                                      GError **error) {
    /* Streams that start together wait for one load, and do not each make their own. */
    static GMutex load_lock;
    g_autoptr(GMutexLocker) locker = id ? g_mutex_locker_new(&load_lock) : NULL;
    DnnSharedModel *instance = id ? find_open(id, name, labels_file) : NULL;
    return instance ? instance : load(id, name, labels_file, error);
}

DnnSharedModel *dnn_shared_model_ref(DnnSharedModel *instance) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    instance->references++;
    return instance;
}

void dnn_shared_model_unref(DnnSharedModel *instance) {
    g_mutex_lock(&open_lock);
    bool last = --instance->references == 0;
    if (last)
        open_instances = g_slist_remove(open_instances, instance);
    g_mutex_unlock(&open_lock);
    if (!last)
        return;
    g_hash_table_unref(instance->choices);
    g_hash_table_unref(instance->batchers);
    g_ptr_array_unref(instance->contexts);
    g_mutex_clear(&instance->lock);
    dnn_model_unref(instance->model);
    g_free(instance->id);
    g_free(instance->name);
    g_free(instance->labels_file);
    g_free(instance);
}

DnnModel *dnn_shared_model_model(const DnnSharedModel *instance) {
    return instance->model;
}

/* On the CPU if `context` is NULL. */
static DnnCascade *prepare(DnnModel *model, DnnClContext *context, const DnnBackendOptions *options,
                           GError **error) {
    if (context)
        return dnn_cascade_new_verified(model, context, options, error);
    g_autoptr(DnnBackend) cpu = dnn_cpu_backend_new(options, error);
    return cpu ? dnn_cascade_new(model, cpu, error) : NULL;
}

/* Finds or starts the service for the choice's context. `prepared` may be NULL. */
static gboolean serve(DnnSharedModel *instance, DnnPlacement *choice, DnnCascade *prepared,
                      const DnnPlacementRequest *request, GError **error) {
    const DnnBackendOptions *options = &request->options;
    g_autofree char *key = g_strdup_printf(
        "%p %d %d", (void *)choice->context,
        choice->context ? (int)options->precision : options->threads, options->low_memory);
    choice->batcher = g_hash_table_lookup(instance->batchers, key);
    if (!choice->batcher) {
        g_autoptr(DnnCascade) cascade =
            prepared ? dnn_cascade_ref(prepared)
                     : prepare(instance->model, choice->context, options, error);
        if (!cascade || !(choice->batcher = dnn_batcher_new(cascade, error)))
            return FALSE;
        g_hash_table_insert(instance->batchers, g_steal_pointer(&key), choice->batcher);
    }
    dnn_batcher_limit_batch(choice->batcher, request->batch_size);
    return TRUE;
}

static gboolean serve_on_faster(DnnSharedModel *instance, DnnPlacement *choice,
                                const DnnPlacementRequest *request, GError **error) {
    DnnTrialTimes times;
    g_autoptr(DnnCascade) cascade =
        dnn_timing_trial(instance->model, choice->context, &request->options, &times, error);
    if (!cascade)
        return FALSE;
    g_free(choice->reason);
    choice->reason =
        g_strdup_printf("it is the faster: %" G_GINT64_FORMAT " us a frame on the GPU, "
                        "%" G_GINT64_FORMAT " us on the CPU",
                        times.device, times.cpu);
    if (!dnn_backend_is_opencl(cascade->backend))
        g_clear_pointer(&choice->context, dnn_cl_context_unref);
    return serve(instance, choice, cascade, request, error);
}

static gboolean serve_with_opencl(DnnSharedModel *instance, DnnPlacement *choice,
                                  const DnnPlacementRequest *request, GError **error) {
    bool named = request->device && *request->device;
    bool inherits = request->context && (request->frames_on_device ||
                                         (!named && (request->kind == DNN_BACKEND_OPENCL ||
                                                     dnn_cl_context_is_gpu(request->context))));
    choice->context = inherits ? dnn_cl_context_ref(request->context)
                               : dnn_cl_context_open(request->device, error);
    if (!choice->context)
        return FALSE;
    bool races = request->kind == DNN_BACKEND_AUTO && !request->frames_on_device && !named;
    return races ? serve_on_faster(instance, choice, request, error)
                 : serve(instance, choice, NULL, request, error);
}

static gboolean make_choice(DnnSharedModel *instance, DnnPlacement *choice,
                            const DnnPlacementRequest *request, GError **error) {
    const char *reason = "the frames are in its memory";
    bool opencl = (request->frames_on_device && request->kind != DNN_BACKEND_CPU) ||
                  dnn_backend_takes_opencl(request->kind, request->device, &reason);
    choice->reason = g_strdup(reason);
    if (opencl) {
        if (serve_with_opencl(instance, choice, request, &choice->failure))
            return TRUE;
        /* A `device` that matches nothing is the user's mistake, and no fault of the driver's. */
        if (request->kind == DNN_BACKEND_OPENCL || choice->failure->code == DNN_ERROR_INVALID) {
            g_propagate_error(error, g_steal_pointer(&choice->failure));
            return FALSE;
        }
        g_clear_pointer(&choice->context, dnn_cl_context_unref);
        g_free(choice->reason);
        choice->reason = g_strconcat("OpenCL failed: ", choice->failure->message, NULL);
    }
    return serve(instance, choice, NULL, request, error);
}

const DnnPlacement *dnn_shared_model_choose(DnnSharedModel *instance,
                                            const DnnPlacementRequest *request, GError **error) {
    const DnnBackendOptions *options = &request->options;
    g_autofree char *key = g_strdup_printf(
        "%d %d %d %d %d %p %d %s", request->kind, options->precision, options->threads,
        options->low_memory, request->batch_size, (void *)request->context,
        request->frames_on_device, request->device ? request->device : "");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instance->lock);
    DnnPlacement *choice = g_hash_table_lookup(instance->choices, key);
    if (choice)
        return choice;
    choice = g_new0(DnnPlacement, 1);
    if (!make_choice(instance, choice, request, error)) {
        free_choice(choice);
        return NULL;
    }
    g_hash_table_insert(instance->choices, g_steal_pointer(&key), choice);
    if (request->context)
        g_ptr_array_add(instance->contexts, dnn_cl_context_ref(request->context));
    return choice;
}
