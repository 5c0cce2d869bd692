/* Which model dnninfer runs and on which backend, and what it tells the user about that. */
#include "gst/elements/infer/infer.h"
#include "gst/memory/sharing.h"

#define SHARED_BATCH 16

void gst_dnn_infer_post_error(GstDnnInfer *self, const GError *error) {
    GST_OBJECT_LOCK(self);
    gboolean repeats = self->failed;
    self->failed = TRUE;
    GST_OBJECT_UNLOCK(self);
    if (repeats)
        return;
    if (g_error_matches(error, DNN_ERROR, DNN_ERROR_NOT_FOUND))
        GST_ELEMENT_ERROR(self, RESOURCE, NOT_FOUND, ("%s", error->message), (NULL));
    else if (g_error_matches(error, DNN_ERROR, DNN_ERROR_DEVICE))
        GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("%s", error->message), (NULL));
    else
        GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
}

static void clear_loaded(GstDnnLoaded *loaded) {
    g_clear_pointer(&loaded->instance, dnn_shared_model_unref);
    g_clear_pointer(&loaded->classes, dnn_class_filter_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstDnnLoaded, clear_loaded)

static gboolean load(GstDnnLoaded *loaded, const GstDnnSettings *settings, GError **error) {
    if (!settings->model)
        return dnn_fail(error, DNN_ERROR_NOT_FOUND, "no model is set%s%s",
                        settings->instance_id ? ", here or on another element with the instance id "
                                              : "",
                        settings->instance_id ? settings->instance_id : "");
    loaded->instance =
        dnn_shared_model_open(settings->instance_id, settings->model, settings->labels_file, error);
    return loaded->instance && dnn_model_parse_classes(dnn_shared_model_model(loaded->instance),
                                                       settings->classes, &loaded->classes, error);
}

/* Gives `loaded` the element's old one, to be freed outside the lock. */
static void exchange(GstDnnInfer *self, GstDnnLoaded *loaded) {
    GstDnnLoaded old = self->loaded;
    self->loaded = *loaded;
    *loaded = old;
}

/* Takes the context, which may be NULL. */
static void keep_context(GstDnnInfer *self, DnnClContext **place, DnnClContext *context) {
    GST_OBJECT_LOCK(self);
    g_autoptr(DnnClContext) old = *place;
    *place = context;
    GST_OBJECT_UNLOCK(self);
}

static gboolean load_first(GstDnnInfer *self, const GstDnnSettings *settings, GError **error) {
    g_auto(GstDnnLoaded) loaded = {0};
    if (!load(&loaded, settings, error))
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    exchange(self, &loaded);
    return TRUE;
}

/* A device that cannot be had is better reported now than from a running pipeline. */
static gboolean check_device(GstDnnInfer *self, const GstDnnSettings *settings, GError **error) {
    gboolean insists = settings->backend == DNN_BACKEND_OPENCL;
    if (!insists && !(settings->backend == DNN_BACKEND_AUTO && settings->device))
        return TRUE;
    g_autoptr(GError) fault = NULL;
    /* Neighbours will be told of this context, so the application's has to come first. */
    DnnClContext *context = settings->device ? NULL : gst_dnn_find_context(GST_ELEMENT(self));
    if (!context)
        context = dnn_cl_context_open(settings->device, &fault);
    keep_context(self, &self->used_context, context);
    if (context || (!insists && fault->code != DNN_ERROR_INVALID))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&fault));
    return FALSE;
}

static gboolean settle_region(GstDnnInfer *self, const GstDnnSettings *settings, GError **error) {
    if (settings->region == GST_DNN_FULL_FRAME)
        return !settings->object_class ||
               dnn_fail(error, DNN_ERROR_INVALID,
                        "object-class is \"%s\", which needs inference-region=roi-list; to filter "
                        "this model's own results, set classes",
                        settings->object_class);
    self->object_states = dnn_roi_states_new();
    /* Until the first frame says which classes there are, any name will do. */
    g_autoptr(GPtrArray) names = dnn_class_list_split(settings->object_class);
    if (names->len)
        self->object_classes = dnn_class_filter_new(settings->object_class, NULL, NULL, NULL);
    return TRUE;
}

gboolean gst_dnn_infer_start(GstDnnInfer *self) {
    GST_OBJECT_LOCK(self);
    self->stats = (GstDnnStats){0};
    self->fallback = NULL;
    self->failed = FALSE;
    GST_OBJECT_UNLOCK(self);
    gst_dnn_infer_borrow(self);
    GstDnnSettings settings = gst_dnn_infer_settings(self);
    g_autoptr(GError) error = NULL;
    if (!settle_region(self, &settings, &error) || !load_first(self, &settings, &error) ||
        !check_device(self, &settings, &error)) {
        gst_dnn_infer_post_error(self, error);
        gst_dnn_infer_stop(self);
        return FALSE;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    self->started = TRUE;
    return TRUE;
}

void gst_dnn_infer_stop(GstDnnInfer *self) {
    g_auto(GstDnnLoaded) loaded = {0};
    GST_OBJECT_LOCK(self);
    self->started = FALSE;
    exchange(self, &loaded);
    GST_OBJECT_UNLOCK(self);
    keep_context(self, &self->context, NULL);
    keep_context(self, &self->used_context, NULL);
    clear_loaded(&self->current);
    g_clear_pointer(&self->object_states, dnn_object_states_free);
    g_clear_pointer(&self->object_classes, dnn_class_filter_unref);
    self->choice = NULL;
}

/* Kernels that suit one frame repeat work to fill a large GPU, which a batch fills by itself. */
static int usual_batch(const GstDnnSettings *settings) {
    int most = settings->batch_size ? settings->batch_size : SHARED_BATCH;
    return settings->instance_id || settings->batch_size ? MIN(most, SHARED_BATCH) : 1;
}

static const DnnPlacement *choose_for(GstDnnInfer *self, DnnSharedModel *instance, GError **error) {
    GST_OBJECT_LOCK(self);
    const GstDnnSettings *settings = &self->settings;
    DnnPlacementRequest request = {.kind = self->fallback ? DNN_BACKEND_CPU : settings->backend,
                                   .options = {.precision = settings->precision,
                                               .threads = settings->threads,
                                               .low_memory = settings->low_memory,
                                               .usual_batch = usual_batch(settings)},
                                   .batch_size = settings->batch_size};
    g_autoptr(DnnClContext) context = self->context ? dnn_cl_context_ref(self->context) : NULL;
    if (request.kind != DNN_BACKEND_CPU) {
        request.device = settings->device;
        request.context = context;
        request.frames_on_device = self->frames_on_device;
    }
    GST_OBJECT_UNLOCK(self);
    return dnn_shared_model_choose(instance, &request, error);
}

/* Only the first cause gets a warning. */
static void give_up_device(GstDnnInfer *self, const GError *cause) {
    g_autofree char *reason = g_strconcat("OpenCL failed: ", cause->message, NULL);
    GST_OBJECT_LOCK(self);
    gboolean first = !self->fallback;
    if (first)
        self->fallback = g_intern_string(reason);
    GST_OBJECT_UNLOCK(self);
    if (first)
        GST_ELEMENT_WARNING(self, RESOURCE, FAILED, ("going on on the CPU. %s", reason), (NULL));
}

static void report(GstDnnInfer *self, const DnnPlacement *choice) {
    const DnnCascade *cascade = dnn_batcher_cascade(choice->batcher);
    const DnnBackendInfo *info = dnn_backend_info(cascade->backend);
    g_autofree char *on_host = dnn_cascade_host_operators(cascade);
    keep_context(self, &self->used_context,
                 choice->context ? dnn_cl_context_ref(choice->context) : NULL);
    GST_OBJECT_LOCK(self);
    GstDnnStats old = self->stats;
    self->stats.backend = g_intern_string(info->name);
    self->stats.device = g_intern_string(info->device);
    self->stats.reason = self->fallback ? self->fallback : g_intern_string(choice->reason);
    self->stats.precision = dnn_precision_name(info->options.precision);
    self->stats.warning = g_intern_string(cascade->warning);
    self->stats.host_operators = g_intern_string(on_host);
    GstDnnStats now = self->stats;
    GST_OBJECT_UNLOCK(self);
    if (now.warning && now.warning != old.warning)
        GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("%s", now.warning), (NULL));
    if (now.backend == old.backend && now.device == old.device && now.reason == old.reason &&
        now.precision == old.precision)
        return;

    g_autofree char *text = g_strdup_printf("running on %s (%s, %s): %s", now.device, now.backend,
                                            now.precision, now.reason);
    GstStructure *message = gst_structure_new(
        "dnn-backend", "backend", G_TYPE_STRING, now.backend, "device", G_TYPE_STRING, now.device,
        "reason", G_TYPE_STRING, now.reason, "precision", G_TYPE_STRING, now.precision,
        "bytes-uploaded", G_TYPE_UINT64, now.traffic.uploaded + now.bytes_moved, "bytes-downloaded",
        G_TYPE_UINT64, now.traffic.downloaded, NULL);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
    /* gst-launch-1.0 prints an info's debug text, and only that, without being asked. */
    GST_ELEMENT_INFO(self, RESOURCE, SETTINGS, ("%s", text), ("%s", text));
    g_object_notify(G_OBJECT(self), "active-backend");
}

/* Takes up the model that the next frame is to use, and says whether the choice still holds. */
static gboolean refresh(GstDnnInfer *self, DnnClContext *frames_context) {
    g_auto(GstDnnLoaded) old = {0};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    if (self->current.instance != self->loaded.instance) {
        old = self->current;
        self->current.instance = dnn_shared_model_ref(self->loaded.instance);
        self->current.classes =
            self->loaded.classes ? dnn_class_filter_ref(self->loaded.classes) : NULL;
        self->choice = NULL;
        self->restarts = TRUE;
    }
    return self->choice && !(self->fallback && self->choice->context) &&
           frames_context == (self->frames_on_device ? self->context : NULL);
}

static void settle_context(GstDnnInfer *self, DnnClContext *frames_context) {
    DnnClContext *context = NULL;
    if (frames_context)
        context = dnn_cl_context_ref(frames_context);
    else if (gst_dnn_infer_settings(self).backend != DNN_BACKEND_CPU)
        context = gst_dnn_find_context(GST_ELEMENT(self));
    GST_OBJECT_LOCK(self);
    g_autoptr(DnnClContext) old = self->context;
    self->context = context;
    self->frames_on_device = frames_context != NULL;
    GST_OBJECT_UNLOCK(self);
}

gboolean gst_dnn_infer_choose(GstDnnInfer *self, DnnClContext *frames_context) {
    g_autoptr(GError) error = NULL;
    if (refresh(self, frames_context))
        return TRUE;
    settle_context(self, frames_context);
    self->choice = choose_for(self, self->current.instance, &error);
    if (!self->choice) {
        gst_dnn_infer_post_error(self, error);
        return FALSE;
    }
    if (self->choice->failure)
        give_up_device(self, self->choice->failure);
    report(self, self->choice);
    return TRUE;
}

const DnnPlacement *gst_dnn_infer_fall_back(GstDnnInfer *self, DnnSharedModel *instance,
                                            const GError *cause) {
    if (gst_dnn_infer_settings(self).backend != DNN_BACKEND_AUTO) {
        gst_dnn_infer_post_error(self, cause);
        return NULL;
    }
    give_up_device(self, cause);
    g_autoptr(GError) error = NULL;
    const DnnPlacement *choice = choose_for(self, instance, &error);
    if (choice)
        report(self, choice);
    else
        gst_dnn_infer_post_error(self, error);
    return choice;
}

void gst_dnn_infer_swap_model(GstDnnInfer *self, const char *name) {
    GST_OBJECT_LOCK(self);
    GstDnnSettings settings = self->settings;
    gboolean streams = self->stats.backend != NULL;
    GST_OBJECT_UNLOCK(self);
    settings.model = name && *name ? g_intern_string(name) : NULL;

    g_autoptr(GError) error = NULL;
    g_auto(GstDnnLoaded) loaded = {0};
    if (!load(&loaded, &settings, &error) ||
        (streams && !choose_for(self, loaded.instance, &error))) {
        GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("keeping the old model: %s", error->message),
                            (NULL));
        return;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    self->settings.model = settings.model;
    if (self->started)
        exchange(self, &loaded);
}
