/* Everything that was found in one frame. */
#pragma once

#include <gst/dnn/object.h>

G_BEGIN_DECLS

/**
 * GstDnnResults:
 *
 * The objects of one frame, and the size of that frame. Any number of threads may read it at once.
 */
typedef struct GstDnnResults GstDnnResults;

#define GST_TYPE_DNN_RESULTS (gst_dnn_results_get_type())

GST_DNN_API GType gst_dnn_results_get_type(void);

/**
 * gst_dnn_results_copy:
 * @results: a #GstDnnResults
 *
 * Returns: (transfer full): a copy that depends on no buffer
 */
GST_DNN_API GstDnnResults *gst_dnn_results_copy(const GstDnnResults *results);

/**
 * gst_dnn_results_free:
 * @results: (transfer full): a #GstDnnResults that the caller owns
 */
GST_DNN_API void gst_dnn_results_free(GstDnnResults *results);

/**
 * gst_dnn_results_get_frame_size:
 * @results: a #GstDnnResults
 * @width: (out) (optional): in pixels
 * @height: (out) (optional): in pixels
 *
 * Gets the size of the visible picture that all coordinates refer to.
 */
GST_DNN_API void gst_dnn_results_get_frame_size(const GstDnnResults *results, gint *width,
                                                gint *height);

/**
 * gst_dnn_results_get_pixel_aspect_ratio:
 * @results: a #GstDnnResults
 * @numerator: (out) (optional): a pixel's relative width
 * @denominator: (out) (optional): a pixel's relative height
 */
GST_DNN_API void gst_dnn_results_get_pixel_aspect_ratio(const GstDnnResults *results,
                                                        gint *numerator, gint *denominator);

/**
 * gst_dnn_results_get_n_objects:
 * @results: a #GstDnnResults
 *
 * Returns: the number of objects, which may be 0
 */
GST_DNN_API guint gst_dnn_results_get_n_objects(const GstDnnResults *results);

/**
 * gst_dnn_results_get_object:
 * @results: a #GstDnnResults
 * @index: counts from 0
 *
 * Returns: (transfer none) (nullable): an object that lives as long as @results, or %NULL past the
 *   last one
 */
GST_DNN_API const GstDnnObject *gst_dnn_results_get_object(const GstDnnResults *results,
                                                           guint index);

/**
 * gst_dnn_results_find_object:
 * @results: a #GstDnnResults
 * @id: such as another object's parent id
 *
 * Returns: (transfer none) (nullable): an object that lives as long as @results, or %NULL
 */
GST_DNN_API const GstDnnObject *gst_dnn_results_find_object(const GstDnnResults *results, gint id);

/**
 * gst_dnn_results_list_objects:
 * @results: a #GstDnnResults
 *
 * Returns: (transfer full) (element-type GstDnnObject): a copy of each object, for languages that
 * loop over lists
 */
GST_DNN_API GList *gst_dnn_results_list_objects(const GstDnnResults *results);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstDnnResults, gst_dnn_results_free)

G_END_DECLS
