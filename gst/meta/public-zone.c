#include "gst/meta/public.h"

G_STATIC_ASSERT((int)GST_DNN_ZONE_KIND_POLYGON == (int)DNN_ZONE_POLYGON);
G_STATIC_ASSERT((int)GST_DNN_ZONE_KIND_LINE == (int)DNN_ZONE_LINE);

G_DEFINE_BOXED_TYPE(GstDnnZone, gst_dnn_zone, gst_dnn_zone_copy, gst_dnn_zone_free)

static const DnnZone *inner(const GstDnnZone *zone) {
    return (const DnnZone *)zone;
}

GstDnnZone *gst_dnn_zone_copy(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, NULL);
    DnnZone *copy = g_memdup2(zone, sizeof *copy);
    copy->points = g_memdup2(copy->points, copy->n_points * sizeof(DnnPoint));
    return (GstDnnZone *)copy;
}

void gst_dnn_zone_free(GstDnnZone *zone) {
    g_return_if_fail(zone);
    g_free(inner(zone)->points);
    g_free(zone);
}

guint gst_dnn_results_get_n_zones(const GstDnnResults *results) {
    g_return_val_if_fail(results, 0);
    return ((const DnnResults *)results)->zones->len;
}

const GstDnnZone *gst_dnn_results_get_zone(const GstDnnResults *results, guint index) {
    if (index >= gst_dnn_results_get_n_zones(results))
        return NULL;
    return (const GstDnnZone *)dnn_results_zone((const DnnResults *)results, index);
}

const GstDnnZone *gst_dnn_results_find_zone(const GstDnnResults *results, const gchar *name) {
    for (guint i = 0; i < gst_dnn_results_get_n_zones(results); i++) {
        const GstDnnZone *zone = gst_dnn_results_get_zone(results, i);
        if (g_strcmp0(inner(zone)->name, name) == 0)
            return zone;
    }
    return NULL;
}

const gchar *gst_dnn_zone_get_name(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, "");
    return inner(zone)->name;
}

GstDnnZoneKind gst_dnn_zone_get_kind(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, GST_DNN_ZONE_KIND_POLYGON);
    return (GstDnnZoneKind)inner(zone)->kind;
}

guint gst_dnn_zone_get_n_points(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, 0);
    return inner(zone)->n_points;
}

gboolean gst_dnn_zone_get_point(const GstDnnZone *zone, guint index, gfloat *x, gfloat *y) {
    if (index >= gst_dnn_zone_get_n_points(zone))
        return FALSE;
    SET_OUT(x, inner(zone)->points[index].x);
    SET_OUT(y, inner(zone)->points[index].y);
    return TRUE;
}

guint gst_dnn_zone_get_inside(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, 0);
    return inner(zone)->inside;
}

guint64 gst_dnn_zone_get_entered(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, 0);
    return inner(zone)->entered;
}

guint64 gst_dnn_zone_get_exited(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, 0);
    return inner(zone)->exited;
}

guint64 gst_dnn_zone_get_forward(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, 0);
    return inner(zone)->forward;
}

guint64 gst_dnn_zone_get_backward(const GstDnnZone *zone) {
    g_return_val_if_fail(zone, 0);
    return inner(zone)->backward;
}

static const DnnPresence *presence(const GstDnnObject *object, guint index) {
    return &g_array_index(((const DnnObject *)object)->zones, DnnPresence, index);
}

guint gst_dnn_object_get_n_zones(const GstDnnObject *object) {
    g_return_val_if_fail(object, 0);
    const GArray *zones = ((const DnnObject *)object)->zones;
    return zones ? zones->len : 0;
}

const gchar *gst_dnn_object_get_zone_name(const GstDnnObject *object, guint index) {
    return index < gst_dnn_object_get_n_zones(object) ? presence(object, index)->zone : NULL;
}

GstClockTime gst_dnn_object_get_dwell_time(const GstDnnObject *object, const gchar *zone) {
    for (guint i = 0; i < gst_dnn_object_get_n_zones(object); i++)
        if (g_strcmp0(presence(object, i)->zone, zone) == 0)
            return presence(object, i)->dwell;
    return GST_CLOCK_TIME_NONE;
}

gboolean gst_dnn_object_is_in_zone(const GstDnnObject *object, const gchar *zone) {
    return GST_CLOCK_TIME_IS_VALID(gst_dnn_object_get_dwell_time(object, zone));
}
