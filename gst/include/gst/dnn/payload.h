/* What an object may carry beside its class and its box: text, an embedding, a turned box, a depth
 * and keypoints in metres. What a getter returns lives as long as the object, or until it is set.
 */
#pragma once

#include <gst/dnn/object.h>

G_BEGIN_DECLS

/**
 * gst_dnn_object_get_text:
 * @object: a #GstDnnObject
 *
 * Returns: (transfer none) (nullable): what was read on it
 */
GST_DNN_API const gchar *gst_dnn_object_get_text(const GstDnnObject *object);

/**
 * gst_dnn_object_set_text:
 * @object: a #GstDnnObject
 * @text: (nullable): UTF-8; %NULL removes it
 */
GST_DNN_API void gst_dnn_object_set_text(GstDnnObject *object, const gchar *text);

/**
 * gst_dnn_object_get_embedding:
 * @object: a #GstDnnObject
 * @length: (out): the number of values
 *
 * Returns: (transfer none) (nullable) (array length=length): a vector of length 1
 */
GST_DNN_API const gfloat *gst_dnn_object_get_embedding(const GstDnnObject *object, guint *length);

/**
 * gst_dnn_object_set_embedding:
 * @object: a #GstDnnObject
 * @values: (array length=length): finite, and not all zero; they are scaled to length 1
 * @length: their number; 0 removes the embedding
 */
GST_DNN_API void gst_dnn_object_set_embedding(GstDnnObject *object, const gfloat *values,
                                              guint length);

/**
 * gst_dnn_object_get_polygon:
 * @object: a #GstDnnObject
 * @length: (out): 8, or 0 without a polygon
 *
 * The corners of a turned box, clockwise from its own top left. They may lie outside the frame.
 *
 * Returns: (transfer none) (nullable) (array length=length): x and y of each, in pixels
 */
GST_DNN_API const gfloat *gst_dnn_object_get_polygon(const GstDnnObject *object, guint *length);

/**
 * gst_dnn_object_set_polygon:
 * @object: a #GstDnnObject
 * @corners: (array fixed-size=8): x and y of four corners
 *
 * The object's box becomes their upright bounds.
 */
GST_DNN_API void gst_dnn_object_set_polygon(GstDnnObject *object, const gfloat *corners);

/**
 * gst_dnn_object_get_depth:
 * @object: a #GstDnnObject
 * @depth: (out) (optional): the median over the object, in the model's own unit
 *
 * Returns: %FALSE if it has none
 */
GST_DNN_API gboolean gst_dnn_object_get_depth(const GstDnnObject *object, gfloat *depth);

/**
 * gst_dnn_object_set_depth:
 * @object: a #GstDnnObject
 * @depth: a finite number
 */
GST_DNN_API void gst_dnn_object_set_depth(GstDnnObject *object, gfloat depth);

/**
 * gst_dnn_object_get_world_keypoint:
 * @object: a #GstDnnObject
 * @index: as for gst_dnn_object_get_keypoint()
 * @x: (out) (optional): metres to the right of the object's centre
 * @y: (out) (optional): metres below it
 * @z: (out) (optional): metres behind it
 *
 * Returns: %FALSE if there is no such keypoint, or the model gives no metres
 */
GST_DNN_API gboolean gst_dnn_object_get_world_keypoint(const GstDnnObject *object, guint index,
                                                       gfloat *x, gfloat *y, gfloat *z);

G_END_DECLS
