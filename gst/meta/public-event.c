#include "gst/meta/public.h"

G_STATIC_ASSERT((int)GST_DNN_EVENT_KIND_ENTER == (int)DNN_EVENT_ENTER);
G_STATIC_ASSERT((int)GST_DNN_EVENT_KIND_EXIT == (int)DNN_EVENT_EXIT);
G_STATIC_ASSERT((int)GST_DNN_EVENT_KIND_DWELL == (int)DNN_EVENT_DWELL);
G_STATIC_ASSERT((int)GST_DNN_EVENT_KIND_CROSS == (int)DNN_EVENT_CROSS);

G_DEFINE_BOXED_TYPE(GstDnnEvent, gst_dnn_event, gst_dnn_event_copy, gst_dnn_event_free)

static const DnnEvent *inner(const GstDnnEvent *event) {
    return (const DnnEvent *)event;
}

GstDnnEvent *gst_dnn_event_copy(const GstDnnEvent *event) {
    return g_memdup2(event, sizeof(DnnEvent));
}

void gst_dnn_event_free(GstDnnEvent *event) {
    g_free(event);
}

guint gst_dnn_results_get_n_events(const GstDnnResults *results) {
    g_return_val_if_fail(results, 0);
    return ((const DnnResults *)results)->events->len;
}

const GstDnnEvent *gst_dnn_results_get_event(const GstDnnResults *results, guint index) {
    if (index >= gst_dnn_results_get_n_events(results))
        return NULL;
    return (const GstDnnEvent *)dnn_results_event((const DnnResults *)results, index);
}

GList *gst_dnn_results_list_events(const GstDnnResults *results) {
    GList *list = NULL;
    for (guint i = gst_dnn_results_get_n_events(results); i-- > 0;)
        list = g_list_prepend(list, gst_dnn_event_copy(gst_dnn_results_get_event(results, i)));
    return list;
}

GstDnnEventKind gst_dnn_event_get_kind(const GstDnnEvent *event) {
    g_return_val_if_fail(event, GST_DNN_EVENT_KIND_ENTER);
    return (GstDnnEventKind)inner(event)->kind;
}

const gchar *gst_dnn_event_get_zone_name(const GstDnnEvent *event) {
    g_return_val_if_fail(event, "");
    return inner(event)->zone;
}

gint gst_dnn_event_get_track_id(const GstDnnEvent *event) {
    g_return_val_if_fail(event, 0);
    return inner(event)->track_id;
}

gint gst_dnn_event_get_object_id(const GstDnnEvent *event) {
    g_return_val_if_fail(event, 0);
    return inner(event)->object_id;
}

const gchar *gst_dnn_event_get_label(const GstDnnEvent *event) {
    g_return_val_if_fail(event, "");
    return inner(event)->label ? inner(event)->label : "";
}

GstClockTime gst_dnn_event_get_dwell_time(const GstDnnEvent *event) {
    g_return_val_if_fail(event, 0);
    return inner(event)->dwell;
}

gboolean gst_dnn_event_is_forward(const GstDnnEvent *event) {
    g_return_val_if_fail(event, FALSE);
    return inner(event)->kind == DNN_EVENT_CROSS && inner(event)->forward;
}
