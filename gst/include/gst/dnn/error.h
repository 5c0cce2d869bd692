/* The errors of every call in this library. */
#pragma once

#include <gst/dnn/prelude.h>

G_BEGIN_DECLS

/**
 * GST_DNN_ERROR:
 *
 * The domain of #GstDnnError. A message names the file or the setting, and what is wrong with it.
 */
#define GST_DNN_ERROR (gst_dnn_error_quark())

/**
 * GstDnnError:
 * @GST_DNN_ERROR_NOT_FOUND: a file or a device is missing
 * @GST_DNN_ERROR_INVALID: a damaged model, a wrong manifest, a wrong setting or a wrong frame
 * @GST_DNN_ERROR_UNSUPPORTED: valid, but not something that this library can run
 * @GST_DNN_ERROR_LIMIT: past a stated limit, or out of memory
 * @GST_DNN_ERROR_DEVICE: OpenCL failed
 */
typedef enum {
    GST_DNN_ERROR_NOT_FOUND,
    GST_DNN_ERROR_INVALID,
    GST_DNN_ERROR_UNSUPPORTED,
    GST_DNN_ERROR_LIMIT,
    GST_DNN_ERROR_DEVICE,
} GstDnnError;

GST_DNN_API GQuark gst_dnn_error_quark(void);

G_END_DECLS
