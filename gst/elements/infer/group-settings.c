#include "gst/elements/infer/group-settings.h"

/* Every dnninfer there is, newest first; no references. Locked before any element's own lock. */
static GMutex lock;
static GSList *elements;

void gst_dnn_infer_register(GstDnnInfer *self) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    elements = g_slist_prepend(elements, self);
}

void gst_dnn_infer_unregister(GstDnnInfer *self) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    elements = g_slist_remove(elements, self);
}

/* Any element with this id can supply the settings, but one that the user has given them comes
 * first. Without any, the result has no model. */
static GstDnnSettings find_group_settings(const char *id) {
    GstDnnSettings found = {0};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (GSList *link = elements; link; link = link->next) {
        GstDnnSettings other = gst_dnn_infer_settings(link->data);
        if (other.instance_id != id || !other.group_model)
            continue;
        if (!other.is_from_group)
            return other;
        found = other;
    }
    return found;
}

void gst_dnn_infer_take_group_settings(GstDnnInfer *self) {
    GstDnnSettings now = gst_dnn_infer_settings(self);
    gboolean has_own = now.model && (!now.is_from_group || now.model != now.group_model);
    if (!now.instance_id || has_own)
        return;
    GstDnnSettings group = find_group_settings(now.instance_id);
    if (!group.group_model)
        return;
    GST_INFO_OBJECT(self, "taking the model %s from the group %s", group.group_model,
                    now.instance_id);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    GstDnnSettings *own = &self->settings;
    own->is_from_group = TRUE;
    own->model = own->group_model = group.group_model;
    own->labels_file = group.labels_file;
    own->backend = group.backend;
    own->device = group.device;
    own->precision = group.precision;
    own->threads = group.threads;
    own->low_memory = group.low_memory;
}
