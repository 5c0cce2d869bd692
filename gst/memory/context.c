/* The engine's OpenCL context as a boxed type and as a GstContext. */
#include <gst/dnn/memory.h>

#include "src/backend/opencl/opencl.h"

#define FIELD "context"

G_DEFINE_BOXED_TYPE(GstDnnClContext, gst_dnn_cl_context, gst_dnn_cl_context_ref,
                    gst_dnn_cl_context_unref)

GstDnnClContext *gst_dnn_cl_context_new(const char *device, GError **error) {
    return dnn_cl_context_open(device, error);
}

GstDnnClContext *gst_dnn_cl_context_ref(GstDnnClContext *context) {
    g_return_val_if_fail(context, NULL);
    return dnn_cl_context_ref(context);
}

void gst_dnn_cl_context_unref(GstDnnClContext *context) {
    g_return_if_fail(context);
    dnn_cl_context_unref(context);
}

GstContext *gst_dnn_cl_context_to_gst_context(GstDnnClContext *context) {
    g_return_val_if_fail(context, NULL);
    GstContext *result = gst_context_new(GST_DNN_CL_CONTEXT_TYPE, TRUE);
    gst_structure_set(gst_context_writable_structure(result), FIELD, GST_TYPE_DNN_CL_CONTEXT,
                      context, NULL);
    return result;
}

GstDnnClContext *gst_dnn_cl_context_from_gst_context(GstContext *context) {
    g_return_val_if_fail(GST_IS_CONTEXT(context), NULL);
    GstDnnClContext *result = NULL;
    if (gst_context_has_context_type(context, GST_DNN_CL_CONTEXT_TYPE))
        gst_structure_get(gst_context_get_structure(context), FIELD, GST_TYPE_DNN_CL_CONTEXT,
                          &result, NULL);
    return result;
}
