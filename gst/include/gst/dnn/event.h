/* What tracked objects do in the zones of dnnzones. */
#pragma once

#include <gst/dnn/results.h>

G_BEGIN_DECLS

/**
 * GstDnnEvent:
 *
 * Something that a tracked object did in one frame.
 */
typedef struct GstDnnEvent GstDnnEvent;

/**
 * GstDnnEventKind:
 * @GST_DNN_EVENT_KIND_ENTER: it came into a polygon
 * @GST_DNN_EVENT_KIND_EXIT: it left a polygon, or vanished in it
 * @GST_DNN_EVENT_KIND_DWELL: it has been in a polygon for the time that the zone file sets
 * @GST_DNN_EVENT_KIND_CROSS: it crossed a line
 */
typedef enum {
    GST_DNN_EVENT_KIND_ENTER,
    GST_DNN_EVENT_KIND_EXIT,
    GST_DNN_EVENT_KIND_DWELL,
    GST_DNN_EVENT_KIND_CROSS,
} GstDnnEventKind;

#define GST_TYPE_DNN_EVENT (gst_dnn_event_get_type())

GST_DNN_API GType gst_dnn_event_get_type(void);

/**
 * gst_dnn_event_copy:
 * @event: a #GstDnnEvent
 *
 * Returns: (transfer full): a copy that depends on no #GstDnnResults
 */
GST_DNN_API GstDnnEvent *gst_dnn_event_copy(const GstDnnEvent *event);

/**
 * gst_dnn_event_free:
 * @event: (transfer full): a #GstDnnEvent that the caller owns
 */
GST_DNN_API void gst_dnn_event_free(GstDnnEvent *event);

/**
 * gst_dnn_results_get_n_events:
 * @results: a #GstDnnResults
 *
 * Returns: the number of events in this frame, which may be 0
 */
GST_DNN_API guint gst_dnn_results_get_n_events(const GstDnnResults *results);

/**
 * gst_dnn_results_get_event:
 * @results: a #GstDnnResults
 * @index: counts from 0
 *
 * Returns: (transfer none) (nullable): an event that lives as long as @results, or %NULL past the
 * last one
 */
GST_DNN_API const GstDnnEvent *gst_dnn_results_get_event(const GstDnnResults *results, guint index);

/**
 * gst_dnn_results_list_events:
 * @results: a #GstDnnResults
 *
 * Returns: (transfer full) (element-type GstDnnEvent): a copy of each event, for languages that
 * loop over lists
 */
GST_DNN_API GList *gst_dnn_results_list_events(const GstDnnResults *results);

/**
 * gst_dnn_event_get_kind:
 * @event: a #GstDnnEvent
 *
 * Returns: what happened
 */
GST_DNN_API GstDnnEventKind gst_dnn_event_get_kind(const GstDnnEvent *event);

/**
 * gst_dnn_event_get_zone_name:
 * @event: a #GstDnnEvent
 *
 * Returns: (transfer none): where it happened
 */
GST_DNN_API const gchar *gst_dnn_event_get_zone_name(const GstDnnEvent *event);

/**
 * gst_dnn_event_get_track_id:
 * @event: a #GstDnnEvent
 *
 * Returns: the track of the object
 */
GST_DNN_API gint gst_dnn_event_get_track_id(const GstDnnEvent *event);

/**
 * gst_dnn_event_get_object_id:
 * @event: a #GstDnnEvent
 *
 * Returns: the id of the object in this frame, or 0 if it is out of sight
 */
GST_DNN_API gint gst_dnn_event_get_object_id(const GstDnnEvent *event);

/**
 * gst_dnn_event_get_label:
 * @event: a #GstDnnEvent
 *
 * Returns: (transfer none): the class of the object
 */
GST_DNN_API const gchar *gst_dnn_event_get_label(const GstDnnEvent *event);

/**
 * gst_dnn_event_get_dwell_time:
 * @event: a #GstDnnEvent
 *
 * Returns: for an exit or a dwell, how long the object has been inside; else 0
 */
GST_DNN_API GstClockTime gst_dnn_event_get_dwell_time(const GstDnnEvent *event);

/**
 * gst_dnn_event_is_forward:
 * @event: a #GstDnnEvent
 *
 * Returns: whether it is a crossing that gst_dnn_zone_get_forward() counts
 */
GST_DNN_API gboolean gst_dnn_event_is_forward(const GstDnnEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstDnnEvent, gst_dnn_event_free)

G_END_DECLS
