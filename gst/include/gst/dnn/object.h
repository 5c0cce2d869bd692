/* One thing that was found in a frame. */
#pragma once

#include <gst/dnn/prelude.h>

G_BEGIN_DECLS

/**
 * GstDnnObject:
 *
 * A labelled box, perhaps with keypoints, attributes and a mask. Coordinates are pixels of the
 * visible picture, from its top left corner, and always finite. Strings are UTF-8 and are never
 * freed.
 */
typedef struct GstDnnObject GstDnnObject;

#define GST_TYPE_DNN_OBJECT (gst_dnn_object_get_type())

GST_DNN_API GType gst_dnn_object_get_type(void);

/**
 * gst_dnn_object_copy:
 * @object: a #GstDnnObject
 *
 * Returns: (transfer full): a copy that depends on no #GstDnnResults
 */
GST_DNN_API GstDnnObject *gst_dnn_object_copy(const GstDnnObject *object);

/**
 * gst_dnn_object_free:
 * @object: (transfer full): a #GstDnnObject that the caller owns
 */
GST_DNN_API void gst_dnn_object_free(GstDnnObject *object);

/**
 * gst_dnn_object_get_id:
 * @object: a #GstDnnObject
 *
 * Returns: a number from 1 that is unique in the frame, and is the id of the object's ROI meta
 */
GST_DNN_API gint gst_dnn_object_get_id(const GstDnnObject *object);

/**
 * gst_dnn_object_get_parent_id:
 * @object: a #GstDnnObject
 *
 * Returns: the id of the object that this one is part of, or 0
 */
GST_DNN_API gint gst_dnn_object_get_parent_id(const GstDnnObject *object);

/**
 * gst_dnn_object_get_track_id:
 * @object: a #GstDnnObject
 *
 * Returns: a number that the object keeps from frame to frame, or 0 if it is not tracked
 */
GST_DNN_API gint gst_dnn_object_get_track_id(const GstDnnObject *object);

/**
 * gst_dnn_object_get_label:
 * @object: a #GstDnnObject
 *
 * Returns: (transfer none): the name of its class; empty if the class has none
 */
GST_DNN_API const gchar *gst_dnn_object_get_label(const GstDnnObject *object);

/**
 * gst_dnn_object_get_label_id:
 * @object: a #GstDnnObject
 *
 * Returns: the number of its class, from 0
 */
GST_DNN_API gint gst_dnn_object_get_label_id(const GstDnnObject *object);

/**
 * gst_dnn_object_get_confidence:
 * @object: a #GstDnnObject
 *
 * Returns: the model's score, from 0 to 1
 */
GST_DNN_API gfloat gst_dnn_object_get_confidence(const GstDnnObject *object);

/**
 * gst_dnn_object_get_box:
 * @object: a #GstDnnObject
 * @x: (out) (optional): the left edge
 * @y: (out) (optional): the top edge
 * @width: (out) (optional): in pixels
 * @height: (out) (optional): in pixels
 *
 * Gets the box, which lies within the frame.
 */
GST_DNN_API void gst_dnn_object_get_box(const GstDnnObject *object, gfloat *x, gfloat *y,
                                        gfloat *width, gfloat *height);

/**
 * gst_dnn_object_is_predicted:
 * @object: a #GstDnnObject
 *
 * Returns: whether it was carried over from an earlier frame instead of found in this one
 */
GST_DNN_API gboolean gst_dnn_object_is_predicted(const GstDnnObject *object);

/**
 * gst_dnn_object_get_n_keypoints:
 * @object: a #GstDnnObject
 *
 * Returns: the number of keypoints, which may be 0
 */
GST_DNN_API guint gst_dnn_object_get_n_keypoints(const GstDnnObject *object);

/**
 * gst_dnn_object_get_keypoint_name:
 * @object: a #GstDnnObject
 * @index: counts from 0
 *
 * Returns: (transfer none) (nullable): the name, or %NULL if there is no such keypoint
 */
GST_DNN_API const gchar *gst_dnn_object_get_keypoint_name(const GstDnnObject *object, guint index);

/**
 * gst_dnn_object_find_keypoint:
 * @object: a #GstDnnObject
 * @name: such as "wrist"
 *
 * Returns: the keypoint's index, or -1
 */
GST_DNN_API gint gst_dnn_object_find_keypoint(const GstDnnObject *object, const gchar *name);

/**
 * gst_dnn_object_get_keypoint:
 * @object: a #GstDnnObject
 * @index: counts from 0
 * @x: (out) (optional): may lie outside the frame
 * @y: (out) (optional): may lie outside the frame
 * @z: (out) (optional): depth in the unit of @x, smaller is nearer; 0 if the model gives none
 * @confidence: (out) (optional): from 0 to 1
 *
 * Returns: %FALSE if there is no such keypoint
 */
GST_DNN_API gboolean gst_dnn_object_get_keypoint(const GstDnnObject *object, guint index, gfloat *x,
                                                 gfloat *y, gfloat *z, gfloat *confidence);

/**
 * gst_dnn_object_get_n_attributes:
 * @object: a #GstDnnObject
 *
 * An attribute is a class that describes the object further, such as the side of a hand.
 *
 * Returns: the number of attributes, which may be 0
 */
GST_DNN_API guint gst_dnn_object_get_n_attributes(const GstDnnObject *object);

/**
 * gst_dnn_object_get_attribute_name:
 * @object: a #GstDnnObject
 * @index: counts from 0
 *
 * Returns: (transfer none) (nullable): the name, or %NULL past the last attribute
 */
GST_DNN_API const gchar *gst_dnn_object_get_attribute_name(const GstDnnObject *object, guint index);

/**
 * gst_dnn_object_get_attribute:
 * @object: a #GstDnnObject
 * @name: such as "handedness"
 * @label_id: (out) (optional): the number of the class
 * @confidence: (out) (optional): from 0 to 1
 *
 * Returns: (transfer none) (nullable): the label, such as "left", or %NULL without that attribute
 */
GST_DNN_API const gchar *gst_dnn_object_get_attribute(const GstDnnObject *object, const gchar *name,
                                                      gint *label_id, gfloat *confidence);

/**
 * gst_dnn_object_get_mask:
 * @object: a #GstDnnObject
 * @x: (out) (optional): the left edge of the object's box, rounded to whole pixels
 * @y: (out) (optional): its top edge
 * @width: (out) (optional): in pixels
 * @height: (out) (optional): in pixels
 *
 * Draws the object's mask at the frame's resolution. No pixel outside the box belongs to the
 * object.
 *
 * Returns: (transfer full) (nullable): @height rows of @width bytes, 255 where the pixel belongs to
 *   the object and 0 elsewhere; %NULL if the object has no mask
 */
GST_DNN_API GBytes *gst_dnn_object_get_mask(const GstDnnObject *object, gint *x, gint *y,
                                            gint *width, gint *height);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstDnnObject, gst_dnn_object_free)

G_END_DECLS
