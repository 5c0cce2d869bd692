/* The meta that carries results on a buffer. */
#pragma once

#include <gst/dnn/results.h>

G_BEGIN_DECLS

/**
 * GstDnnMeta:
 *
 * Holds a frame's #GstDnnResults. A buffer has at most one. It follows the frame through copies,
 * conversion and scaling.
 */
typedef struct GstDnnMeta GstDnnMeta;

#define GST_DNN_META_API_TYPE (gst_dnn_meta_api_get_type())
#define GST_DNN_META_INFO (gst_dnn_meta_get_info())

GST_DNN_API GType gst_dnn_meta_api_get_type(void);

/**
 * gst_dnn_meta_get_info:
 *
 * Returns: (transfer none): the implementation of #GstDnnMeta
 */
GST_DNN_API const GstMetaInfo *gst_dnn_meta_get_info(void);

/**
 * gst_dnn_buffer_get_results:
 * @buffer: a video buffer
 *
 * Does not map the buffer. The results stay valid until the buffer is freed or its metas change;
 * gst_dnn_results_copy() keeps them for longer.
 *
 * Returns: (transfer none) (nullable): what was found in @buffer, or %NULL if nothing has looked
 */
GST_DNN_API const GstDnnResults *gst_dnn_buffer_get_results(GstBuffer *buffer);

G_END_DECLS
