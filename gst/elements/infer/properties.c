#include "gst/elements/infer/properties.h"

#include "gst/elements/infer/lifecycle.h"
#include "gst/elements/infer/messages.h"

enum { PROP_ACTIVE_BACKEND = GST_DNN_N_SETTING_IDS, PROP_STATS };

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec) {
    GstDnnInfer *self = GST_DNN_INFER(object);
    if (id == GST_DNN_SETTING(direction) &&
        g_value_get_enum(value) == GST_VIDEO_ORIENTATION_CUSTOM) {
        GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS,
                            ("video-direction cannot be custom; it stays as it was"), (NULL));
        return;
    }
    GST_OBJECT_LOCK(self);
    gboolean swaps = id == GST_DNN_SETTING(model) && self->stream;
    g_autoptr(DnnStream) stream = swaps ? dnn_stream_ref(self->stream) : NULL;
    if (!swaps)
        gst_dnn_settings_set(&self->settings, id, value);
    GST_OBJECT_UNLOCK(self);
    if (swaps)
        gst_dnn_infer_swap_model(self, stream, g_value_get_string(value));
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec) {
    GstDnnInfer *self = GST_DNN_INFER(object);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    DnnStreamStatus status = self->stream ? dnn_stream_status(self->stream) : self->last_status;
    if (id == PROP_ACTIVE_BACKEND) {
        g_value_set_string(value, status.backend);
    } else if (id == PROP_STATS) {
        DnnStreamStats stats = self->stream ? dnn_stream_stats(self->stream) : self->last_stats;
        g_value_take_boxed(value, gst_dnn_describe_stream(&status, &stats));
    } else {
        gst_dnn_settings_get(&self->settings, id, value);
    }
}

void gst_dnn_infer_install_properties(GObjectClass *class) {
    class->set_property = set_property;
    class->get_property = get_property;
    gst_dnn_settings_install(class);
    gst_dnn_install_status_properties(class, PROP_ACTIVE_BACKEND, PROP_STATS);
}
