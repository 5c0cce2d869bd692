/* Runs an application's own OpenCL work on frames. Not part of <gst/dnn/dnn.h>, since it needs
 * OpenCL's headers; it is installed only by a build that has OpenCL.
 *
 * Map the memory with GST_DNN_MAP_CL, queue the work and unmap; nothing needs to wait. On the
 * context's own queue that is all. On another queue, start after gst_dnn_cl_memory_get_event(),
 * flush, and hand the last event to gst_dnn_cl_memory_add_event() before unmapping. */
#pragma once

#include <CL/cl.h>
#include <gst/dnn/memory.h>

G_BEGIN_DECLS

/* Works in the application's own context, and retains it. */
GST_DNN_API GstDnnClContext *gst_dnn_cl_context_new_wrapped(cl_context handle, cl_device_id device,
                                                            GError **error);

/* These live as long as `context`. The queue runs in order. */
GST_DNN_API cl_context gst_dnn_cl_context_get_handle(GstDnnClContext *context);
GST_DNN_API cl_device_id gst_dnn_cl_context_get_device(GstDnnClContext *context);
GST_DNN_API cl_command_queue gst_dnn_cl_context_get_queue(GstDnnClContext *context);

/* For a memory that is mapped on the device: the event after which it may be used, or NULL if it
 * may be used now. The caller releases it. */
GST_DNN_API cl_event gst_dnn_cl_memory_get_event(GstMemory *memory);

/* Puts every later use of the memory after `event`, whether that work reads or writes. */
GST_DNN_API gboolean gst_dnn_cl_memory_add_event(GstMemory *memory, cl_event event, GError **error);

G_END_DECLS
