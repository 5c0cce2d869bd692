#include "gst/elements/infer/messages.h"

void gst_dnn_infer_post_error(GstDnnInfer *self, const GError *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->error_lock);
    GST_OBJECT_LOCK(self);
    gboolean repeats = self->failed;
    self->failed = TRUE;
    GST_OBJECT_UNLOCK(self);
    if (repeats)
        return;
    gst_dnn_post_error(GST_ELEMENT(self), error);
}

void gst_dnn_infer_warn_of_no_detector(GstDnnInfer *self) {
    if (!self->warned_of_no_detector)
        GST_ELEMENT_WARNING(self, STREAM, FAILED,
                            ("inference-region=roi-list has no objects to look at: put a detector "
                             "before this element, with nothing in between that drops metas, or "
                             "set inference-region=full-frame"),
                            (NULL));
    self->warned_of_no_detector = TRUE;
}
