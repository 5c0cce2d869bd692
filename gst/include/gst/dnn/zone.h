/* The polygons and lines of dnnzones, their counts, and which objects are in them. */
#pragma once

#include <gst/dnn/results.h>

G_BEGIN_DECLS

/**
 * GstDnnZone:
 *
 * A zone's shape, and its counts as they stand after a frame.
 */
typedef struct GstDnnZone GstDnnZone;

/**
 * GstDnnZoneKind:
 * @GST_DNN_ZONE_KIND_POLYGON: an area that objects enter and leave
 * @GST_DNN_ZONE_KIND_LINE: a line that objects cross
 */
typedef enum { GST_DNN_ZONE_KIND_POLYGON, GST_DNN_ZONE_KIND_LINE } GstDnnZoneKind;

#define GST_TYPE_DNN_ZONE (gst_dnn_zone_get_type())

GST_DNN_API GType gst_dnn_zone_get_type(void);

/**
 * gst_dnn_zone_copy:
 * @zone: a #GstDnnZone
 *
 * Returns: (transfer full): a copy that depends on no #GstDnnResults
 */
GST_DNN_API GstDnnZone *gst_dnn_zone_copy(const GstDnnZone *zone);

/**
 * gst_dnn_zone_free:
 * @zone: (transfer full): a #GstDnnZone that the caller owns
 */
GST_DNN_API void gst_dnn_zone_free(GstDnnZone *zone);

/**
 * gst_dnn_results_get_n_zones:
 * @results: a #GstDnnResults
 *
 * Returns: the number of zones; 0 unless the frame has been through dnnzones
 */
GST_DNN_API guint gst_dnn_results_get_n_zones(const GstDnnResults *results);

/**
 * gst_dnn_results_get_zone:
 * @results: a #GstDnnResults
 * @index: counts from 0, in the order of the zone file
 *
 * Returns: (transfer none) (nullable): a zone that lives as long as @results, or %NULL past the
 * last one
 */
GST_DNN_API const GstDnnZone *gst_dnn_results_get_zone(const GstDnnResults *results, guint index);

/**
 * gst_dnn_results_find_zone:
 * @results: a #GstDnnResults
 * @name: as in the zone file
 *
 * Returns: (transfer none) (nullable): a zone that lives as long as @results, or %NULL
 */
GST_DNN_API const GstDnnZone *gst_dnn_results_find_zone(const GstDnnResults *results,
                                                        const gchar *name);

/**
 * gst_dnn_zone_get_name:
 * @zone: a #GstDnnZone
 *
 * Returns: (transfer none): its name in the zone file
 */
GST_DNN_API const gchar *gst_dnn_zone_get_name(const GstDnnZone *zone);

/**
 * gst_dnn_zone_get_kind:
 * @zone: a #GstDnnZone
 *
 * Returns: whether it is a polygon or a line
 */
GST_DNN_API GstDnnZoneKind gst_dnn_zone_get_kind(const GstDnnZone *zone);

/**
 * gst_dnn_zone_get_n_points:
 * @zone: a #GstDnnZone
 *
 * Returns: the number of its corners
 */
GST_DNN_API guint gst_dnn_zone_get_n_points(const GstDnnZone *zone);

/**
 * gst_dnn_zone_get_point:
 * @zone: a #GstDnnZone
 * @index: counts from 0
 * @x: (out) (optional): in pixels of the frame
 * @y: (out) (optional): in pixels of the frame
 *
 * Returns: %FALSE past the last point
 */
GST_DNN_API gboolean gst_dnn_zone_get_point(const GstDnnZone *zone, guint index, gfloat *x,
                                            gfloat *y);

/**
 * gst_dnn_zone_get_inside:
 * @zone: a #GstDnnZone
 *
 * Returns: the objects that are in the polygon now; 0 for a line
 */
GST_DNN_API guint gst_dnn_zone_get_inside(const GstDnnZone *zone);

/**
 * gst_dnn_zone_get_entered:
 * @zone: a #GstDnnZone
 *
 * Returns: how often the polygon has been entered; 0 for a line
 */
GST_DNN_API guint64 gst_dnn_zone_get_entered(const GstDnnZone *zone);

/**
 * gst_dnn_zone_get_exited:
 * @zone: a #GstDnnZone
 *
 * Returns: how often the polygon has been left; 0 for a line
 */
GST_DNN_API guint64 gst_dnn_zone_get_exited(const GstDnnZone *zone);

/**
 * gst_dnn_zone_get_forward:
 * @zone: a #GstDnnZone
 *
 * Returns: how often the line has been crossed forward, which is downward if it is drawn from left
 * to right; 0 for a polygon
 */
GST_DNN_API guint64 gst_dnn_zone_get_forward(const GstDnnZone *zone);

/**
 * gst_dnn_zone_get_backward:
 * @zone: a #GstDnnZone
 *
 * Returns: how often the line has been crossed the other way; 0 for a polygon
 */
GST_DNN_API guint64 gst_dnn_zone_get_backward(const GstDnnZone *zone);

/**
 * gst_dnn_object_get_n_zones:
 * @object: a #GstDnnObject
 *
 * Returns: the number of polygons that it is in
 */
GST_DNN_API guint gst_dnn_object_get_n_zones(const GstDnnObject *object);

/**
 * gst_dnn_object_get_zone_name:
 * @object: a #GstDnnObject
 * @index: counts from 0
 *
 * Returns: (transfer none) (nullable): a polygon that it is in, or %NULL past the last one
 */
GST_DNN_API const gchar *gst_dnn_object_get_zone_name(const GstDnnObject *object, guint index);

/**
 * gst_dnn_object_get_dwell_time:
 * @object: a #GstDnnObject
 * @zone: the name of a polygon
 *
 * Returns: how long it has been in it; 0 if it is not tracked; %GST_CLOCK_TIME_NONE if it is
 * outside
 */
GST_DNN_API GstClockTime gst_dnn_object_get_dwell_time(const GstDnnObject *object,
                                                       const gchar *zone);

/**
 * gst_dnn_object_is_in_zone:
 * @object: a #GstDnnObject
 * @zone: the name of a polygon
 *
 * Returns: whether it is in that polygon
 */
GST_DNN_API gboolean gst_dnn_object_is_in_zone(const GstDnnObject *object, const gchar *zone);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstDnnZone, gst_dnn_zone_free)

G_END_DECLS
