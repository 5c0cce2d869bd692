/* Makes results without a model: for tests of what consumes them, and for detectors of one's own.
 * Only what the caller owns may be changed. Numbers must be finite and strings UTF-8. */
#pragma once

#include <gst/dnn/results.h>

G_BEGIN_DECLS

/**
 * gst_dnn_object_new:
 * @label: the name of its class
 * @confidence: from 0 to 1
 * @x: the left edge
 * @y: the top edge
 * @width: in pixels
 * @height: in pixels
 *
 * Returns: (transfer full): an object with nothing but a box
 */
GST_DNN_API GstDnnObject *gst_dnn_object_new(const gchar *label, gfloat confidence, gfloat x,
                                             gfloat y, gfloat width, gfloat height);

/**
 * gst_dnn_object_set_label_id:
 * @object: a #GstDnnObject
 * @label_id: the number of its class, from 0
 */
GST_DNN_API void gst_dnn_object_set_label_id(GstDnnObject *object, gint label_id);

/**
 * gst_dnn_object_set_track_id:
 * @object: a #GstDnnObject
 * @track_id: from 1; 0 if it is not tracked
 */
GST_DNN_API void gst_dnn_object_set_track_id(GstDnnObject *object, gint track_id);

/**
 * gst_dnn_object_set_parent_id:
 * @object: a #GstDnnObject
 * @parent_id: what gst_dnn_results_add_object() returned for its parent, or 0
 */
GST_DNN_API void gst_dnn_object_set_parent_id(GstDnnObject *object, gint parent_id);

/**
 * gst_dnn_object_set_predicted:
 * @object: a #GstDnnObject
 * @predicted: whether it was carried over from an earlier frame
 */
GST_DNN_API void gst_dnn_object_set_predicted(GstDnnObject *object, gboolean predicted);

/**
 * gst_dnn_object_set_keypoint:
 * @object: a #GstDnnObject
 * @name: such as "wrist"
 * @x: in pixels of the frame
 * @y: in pixels of the frame
 * @z: depth in the unit of @x, smaller is nearer
 * @confidence: from 0 to 1
 *
 * Moves the keypoint of that name, or adds it after the others.
 */
GST_DNN_API void gst_dnn_object_set_keypoint(GstDnnObject *object, const gchar *name, gfloat x,
                                             gfloat y, gfloat z, gfloat confidence);

/**
 * gst_dnn_object_set_attribute:
 * @object: a #GstDnnObject
 * @name: such as "handedness"; not a key that an object has in dnnpublish's JSON
 * @label: such as "left"
 * @label_id: the number of that class
 * @confidence: from 0 to 1
 *
 * Replaces the attribute of that name, or adds it after the others.
 */
GST_DNN_API void gst_dnn_object_set_attribute(GstDnnObject *object, const gchar *name,
                                              const gchar *label, gint label_id, gfloat confidence);

/**
 * gst_dnn_object_set_mask:
 * @object: a #GstDnnObject
 * @cells: @height rows of @width bytes, from 128 up where the object is
 * @width: the cells in a row
 * @height: the rows
 *
 * Gives the object a mask, which is stretched over its box.
 */
GST_DNN_API void gst_dnn_object_set_mask(GstDnnObject *object, GBytes *cells, gint width,
                                         gint height);

/**
 * gst_dnn_results_new:
 * @width: of the visible picture, in pixels
 * @height: in pixels
 *
 * Returns: (transfer full): results without objects, for a frame with square pixels
 */
GST_DNN_API GstDnnResults *gst_dnn_results_new(gint width, gint height);

/**
 * gst_dnn_results_set_pixel_aspect_ratio:
 * @results: a #GstDnnResults
 * @numerator: a pixel's relative width
 * @denominator: a pixel's relative height
 */
GST_DNN_API void gst_dnn_results_set_pixel_aspect_ratio(GstDnnResults *results, gint numerator,
                                                        gint denominator);

/**
 * gst_dnn_results_add_object:
 * @results: a #GstDnnResults
 * @object: an object whose parent, if it has one, is in @results
 *
 * Adds a copy of @object, with its box clipped to the frame.
 *
 * Returns: the copy's id
 */
GST_DNN_API gint gst_dnn_results_add_object(GstDnnResults *results, const GstDnnObject *object);

/**
 * gst_dnn_buffer_add_results:
 * @buffer: a writable video buffer
 * @results: what was found in it
 *
 * Attaches a copy of @results as dnninfer does, with the mirrors for other people's elements. The
 * objects go after any that @buffer has, and their ids after those in use on it.
 */
GST_DNN_API void gst_dnn_buffer_add_results(GstBuffer *buffer, const GstDnnResults *results);

G_END_DECLS
