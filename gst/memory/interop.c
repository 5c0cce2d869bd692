/* The public calls that speak OpenCL's types. */
#include <gst/dnn/opencl.h>

#include "gst/memory/memory.h"
#include "src/backend/opencl/driver/context.h"

GstDnnClContext *gst_dnn_cl_context_new_wrapped(cl_context handle, cl_device_id device,
                                                GError **error) {
    g_return_val_if_fail(handle && device, NULL);
    return dnn_cl_context_wrap(handle, device, error);
}

cl_context gst_dnn_cl_context_get_handle(GstDnnClContext *context) {
    g_return_val_if_fail(context, NULL);
    return context->handle;
}

cl_device_id gst_dnn_cl_context_get_device(GstDnnClContext *context) {
    g_return_val_if_fail(context, NULL);
    return context->device.id;
}

cl_command_queue gst_dnn_cl_context_get_queue(GstDnnClContext *context) {
    g_return_val_if_fail(context, NULL);
    return context->queue;
}

cl_event gst_dnn_cl_memory_get_event(GstMemory *memory) {
    g_return_val_if_fail(gst_dnn_cl_memory_get_context(memory), NULL);
    return dnn_cl_surface_get_event(gst_dnn_cl_memory_surface(memory));
}

gboolean gst_dnn_cl_memory_add_event(GstMemory *memory, cl_event event, GError **error) {
    g_return_val_if_fail(gst_dnn_cl_memory_get_context(memory) && event, FALSE);
    return dnn_cl_surface_add_event(gst_dnn_cl_memory_surface(memory), event, error);
}
