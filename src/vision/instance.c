#include "src/vision/instance.h"

#include "src/backend/cpu/cpu.h"
#include "src/vision/race.h"

struct DnnInstance {
    int references; /* under `open_lock` */
    char *id, *name, *labels_file;
    DnnModel *model;
    GMutex lock;
    GHashTable *choices; /* the wish as text -> DnnChoice */
    GPtrArray *contexts; /* those that the wishes name, kept so that their addresses stay theirs */
};

/* The instances that have an id, newest first. The list holds no reference. */
static GMutex open_lock;
static GSList *open_instances;

static void free_choice(gpointer data) {
    DnnChoice *choice = data;
    g_clear_pointer(&choice->service, dnn_service_unref);
    g_clear_pointer(&choice->context, dnn_cl_context_unref);
    g_clear_error(&choice->setback);
    g_free(choice->reason);
    g_free(choice);
}

static DnnInstance *find_open(const char *id, const char *name, const char *labels_file) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    for (GSList *link = open_instances; link; link = link->next) {
        DnnInstance *instance = link->data;
        if (g_str_equal(instance->id, id) &&
            (!name || (g_str_equal(instance->name, name) &&
                       g_strcmp0(instance->labels_file, labels_file) == 0))) {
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
    if (instance || name)
        return instance ? instance : load(id, name, labels_file, error);
    g_set_error(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, "no model is set%s%s",
                id ? ", here or on another element with the instance id " : "", id ? id : "");
    return NULL;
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

/* Takes the backend, which is NULL if it could not be made. */
static DnnCascade *prepare(DnnModel *model, DnnBackend *backend, GError **error) {
    g_autoptr(DnnBackend) owned = backend;
    return owned ? dnn_cascade_new(model, owned, error) : NULL;
}

/* Takes the cascade, which is NULL if it could not be made. */
static gboolean serve(DnnChoice *choice, DnnCascade *cascade, const DnnWish *wish, GError **error) {
    g_autoptr(DnnCascade) owned = cascade;
    choice->service = owned ? dnn_service_new(owned, wish->batch_size, error) : NULL;
    if (!choice->service || !dnn_backend_is_opencl(owned->backend))
        g_clear_pointer(&choice->context, dnn_cl_context_unref);
    return choice->service != NULL;
}

static DnnCascade *take_faster(DnnChoice *choice, DnnModel *model, const DnnWish *wish,
                               GError **error) {
    DnnRaceTimes times;
    DnnCascade *cascade = dnn_race(model, choice->context, &wish->options, &times, error);
    if (!cascade)
        return NULL;
    g_free(choice->reason);
    choice->reason =
        g_strdup_printf("it is the faster: %" G_GINT64_FORMAT " us a frame on the GPU, "
                        "%" G_GINT64_FORMAT " us on the CPU",
                        times.device, times.cpu);
    return cascade;
}

static gboolean serve_with_opencl(DnnChoice *choice, DnnModel *model, const DnnWish *wish,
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
    return serve(
        choice,
        races ? take_faster(choice, model, wish, error)
              : prepare(model, dnn_cl_backend_new(choice->context, &wish->options, error), error),
        wish, error);
}

static gboolean make_choice(DnnChoice *choice, DnnModel *model, const DnnWish *wish,
                            GError **error) {
    const char *reason = "the frames are in its memory";
    bool opencl = (wish->frames_on_device && wish->kind != DNN_BACKEND_CPU) ||
                  dnn_backend_takes_opencl(wish->kind, wish->device, &reason);
    choice->reason = g_strdup(reason);
    if (opencl) {
        if (serve_with_opencl(choice, model, wish, &choice->setback))
            return TRUE;
        /* A `device` that matches nothing is the user's mistake, and no fault of the driver's. */
        if (wish->kind == DNN_BACKEND_OPENCL || choice->setback->code == DNN_ERROR_INVALID) {
            g_propagate_error(error, g_steal_pointer(&choice->setback));
            return FALSE;
        }
        g_free(choice->reason);
        choice->reason = g_strconcat("OpenCL failed: ", choice->setback->message, NULL);
    }
    return serve(choice, prepare(model, dnn_cpu_backend_new(&wish->options, error), error), wish,
                 error);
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
    if (!make_choice(choice, instance->model, wish, error)) {
        free_choice(choice);
        return NULL;
    }
    g_hash_table_insert(instance->choices, g_steal_pointer(&key), choice);
    if (wish->context)
        g_ptr_array_add(instance->contexts, dnn_cl_context_ref(wish->context));
    return choice;
}
