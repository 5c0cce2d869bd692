#include "src/runtime/shared-model.h"

#include "src/backend/cpu/cpu.h"
#include "src/runtime/timing-trial.h"

struct DnnInstance {
    int references; /* under `open_lock` */
    char *id, *name, *labels_file;
    DnnModel *model;
    GMutex lock;
    GHashTable *choices;  /* the wish as text -> DnnChoice */
    GHashTable *services; /* place and options as text -> DnnService */
    GPtrArray *contexts;  /* those that the wishes name, kept so that their addresses stay theirs */
};

/* The instances that have an id, newest first. The list holds no reference. */
static GMutex open_lock;
static GSList *open_instances;

static void free_choice(gpointer data) {
    DnnChoice *choice = data;
    g_clear_pointer(&choice->context, dnn_cl_context_unref);
    g_clear_error(&choice->setback);
    g_free(choice->reason);
    g_free(choice);
}

static DnnInstance *find_open(const char *id, const char *name, const char *labels_file) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    for (GSList *link = open_instances; link; link = link->next) {
        DnnInstance *instance = link->data;
        if (g_str_equal(instance->id, id) && g_str_equal(instance->name, name) &&
            g_strcmp0(instance->labels_file, labels_file) == 0) {
            instance->references++;
            return instance;
        }
    }
    return NULL;
}

static DnnInstance *load(const char *id, const char *name, const char *labels_file,
                         GError **error) {
    DnnModel *model = dnn_model_load(name, labels_file, error);
    if (!model)
        return NULL;
    DnnInstance *instance = g_new(DnnInstance, 1);
    *instance = (DnnInstance){
        .references = 1,
        .id = g_strdup(id),
        .name = g_strdup(name),
        .labels_file = g_strdup(labels_file),
        .model = model,
        .choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_choice),
        .services = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)dnn_service_free),
        .contexts = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_cl_context_unref),
    };
    g_mutex_init(&instance->lock);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    if (id)
        open_instances = g_slist_prepend(open_instances, instance);
    return instance;
}

DnnInstance *dnn_instance_open(const char *id, const char *name, const char *labels_file,
                               GError **error) {
    /* Streams that start together wait for one load, and do not each make their own. */
    static GMutex load_lock;
    g_autoptr(GMutexLocker) locker = id ? g_mutex_locker_new(&load_lock) : NULL;
    DnnInstance *instance = id ? find_open(id, name, labels_file) : NULL;
    return instance ? instance : load(id, name, labels_file, error);
}

DnnInstance *dnn_instance_ref(DnnInstance *instance) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    instance->references++;
    return instance;
}

void dnn_instance_unref(DnnInstance *instance) {
    g_mutex_lock(&open_lock);
    bool last = --instance->references == 0;
    if (last)
        open_instances = g_slist_remove(open_instances, instance);
    g_mutex_unlock(&open_lock);
    if (!last)
        return;
    g_hash_table_unref(instance->choices);
    g_hash_table_unref(instance->services);
    g_ptr_array_unref(instance->contexts);
    g_mutex_clear(&instance->lock);
    dnn_model_unref(instance->model);
    g_free(instance->id);
    g_free(instance->name);
    g_free(instance->labels_file);
    g_free(instance);
}

DnnModel *dnn_instance_model(const DnnInstance *instance) {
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
static gboolean serve(DnnInstance *instance, DnnChoice *choice, DnnCascade *prepared,
                      const DnnWish *wish, GError **error) {
    const DnnBackendOptions *options = &wish->options;
    g_autofree char *key = g_strdup_printf(
        "%p %d %d", (void *)choice->context,
        choice->context ? (int)options->precision : options->threads, options->low_memory);
    choice->service = g_hash_table_lookup(instance->services, key);
    if (!choice->service) {
        g_autoptr(DnnCascade) cascade =
            prepared ? dnn_cascade_ref(prepared)
                     : prepare(instance->model, choice->context, options, error);
        if (!cascade || !(choice->service = dnn_service_new(cascade, error)))
            return FALSE;
        g_hash_table_insert(instance->services, g_steal_pointer(&key), choice->service);
    }
    dnn_service_limit_batch(choice->service, wish->batch_size);
    return TRUE;
}

static gboolean serve_on_faster(DnnInstance *instance, DnnChoice *choice, const DnnWish *wish,
                                GError **error) {
    DnnRaceTimes times;
    g_autoptr(DnnCascade) cascade =
        dnn_race(instance->model, choice->context, &wish->options, &times, error);
    if (!cascade)
        return FALSE;
    g_free(choice->reason);
    choice->reason =
        g_strdup_printf("it is the faster: %" G_GINT64_FORMAT " us a frame on the GPU, "
                        "%" G_GINT64_FORMAT " us on the CPU",
                        times.device, times.cpu);
    if (!dnn_backend_is_opencl(cascade->backend))
        g_clear_pointer(&choice->context, dnn_cl_context_unref);
    return serve(instance, choice, cascade, wish, error);
}

static gboolean serve_with_opencl(DnnInstance *instance, DnnChoice *choice, const DnnWish *wish,
                                  GError **error) {
    bool named = wish->device && *wish->device;
    bool inherits =
        wish->context &&
        (wish->frames_on_device ||
         (!named && (wish->kind == DNN_BACKEND_OPENCL || dnn_cl_context_is_gpu(wish->context))));
    choice->context =
        inherits ? dnn_cl_context_ref(wish->context) : dnn_cl_context_open(wish->device, error);
    if (!choice->context)
        return FALSE;
    bool races = wish->kind == DNN_BACKEND_AUTO && !wish->frames_on_device && !named;
    return races ? serve_on_faster(instance, choice, wish, error)
                 : serve(instance, choice, NULL, wish, error);
}

static gboolean make_choice(DnnInstance *instance, DnnChoice *choice, const DnnWish *wish,
                            GError **error) {
    const char *reason = "the frames are in its memory";
    bool opencl = (wish->frames_on_device && wish->kind != DNN_BACKEND_CPU) ||
                  dnn_backend_takes_opencl(wish->kind, wish->device, &reason);
    choice->reason = g_strdup(reason);
    if (opencl) {
        if (serve_with_opencl(instance, choice, wish, &choice->setback))
            return TRUE;
        /* A `device` that matches nothing is the user's mistake, and no fault of the driver's. */
        if (wish->kind == DNN_BACKEND_OPENCL || choice->setback->code == DNN_ERROR_INVALID) {
            g_propagate_error(error, g_steal_pointer(&choice->setback));
            return FALSE;
        }
        g_clear_pointer(&choice->context, dnn_cl_context_unref);
        g_free(choice->reason);
        choice->reason = g_strconcat("OpenCL failed: ", choice->setback->message, NULL);
    }
    return serve(instance, choice, NULL, wish, error);
}

const DnnChoice *dnn_instance_choose(DnnInstance *instance, const DnnWish *wish, GError **error) {
    const DnnBackendOptions *options = &wish->options;
    g_autofree char *key =
        g_strdup_printf("%d %d %d %d %d %p %d %s", wish->kind, options->precision, options->threads,
                        options->low_memory, wish->batch_size, (void *)wish->context,
                        wish->frames_on_device, wish->device ? wish->device : "");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instance->lock);
    DnnChoice *choice = g_hash_table_lookup(instance->choices, key);
    if (choice)
        return choice;
    choice = g_new0(DnnChoice, 1);
    if (!make_choice(instance, choice, wish, error)) {
        free_choice(choice);
        return NULL;
    }
    g_hash_table_insert(instance->choices, g_steal_pointer(&key), choice);
    if (wish->context)
        g_ptr_array_add(instance->contexts, dnn_cl_context_ref(wish->context));
    return choice;
}
