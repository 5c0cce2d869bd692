/* Lets an element that has a model-instance-id and no model take its settings from one that has
 * both. Elements start in no fixed order, so it goes by their properties, not by what is loaded. */
#include "gst/elements/infer/infer.h"

/* Every dnninfer there is, newest first; no references. Locked before any element's own lock. */
static GMutex lock;
static GSList *elements;

void gst_dnn_infer_enlist(GstDnnInfer *self) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    elements = g_slist_prepend(elements, self);
}

void gst_dnn_infer_delist(GstDnnInfer *self) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    elements = g_slist_remove(elements, self);
}

/* A borrower lends on when the first lender has gone. Without any, the result has no model. */
static GstDnnSettings find_lender(const char *id) {
    GstDnnSettings found = {0};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (GSList *link = elements; link; link = link->next) {
        GstDnnSettings other = gst_dnn_infer_settings(link->data);
        if (other.instance_id != id || !other.model)
            continue;
        if (!other.borrowed)
            return other;
        found = other;
    }
    return found;
}

void gst_dnn_infer_borrow(GstDnnInfer *self) {
    GstDnnSettings now = gst_dnn_infer_settings(self);
    if (!now.instance_id || (now.model && !now.borrowed))
        return;
    GstDnnSettings lender = find_lender(now.instance_id);
    if (!lender.model)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    GstDnnSettings *own = &self->settings;
    own->borrowed = TRUE;
    own->model = lender.model;
    own->labels_file = lender.labels_file;
    own->backend = lender.backend;
    own->device = lender.device;
    own->precision = lender.precision;
    own->threads = lender.threads;
    own->low_memory = lender.low_memory;
}
