/* opencl.h in a build without OpenCL: there is never a device, and so never a context. */
#include "src/backend/opencl/opencl.h"

static const char absent[] = "this build has no OpenCL (-Dopencl=disabled)";

DnnClContext *dnn_cl_context_open(G_GNUC_UNUSED const char *device, GError **error) {
    g_set_error_literal(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, absent);
    return NULL;
}

DnnClContext *dnn_cl_context_ref(G_GNUC_UNUSED DnnClContext *context) {
    g_return_val_if_reached(NULL);
}

void dnn_cl_context_unref(G_GNUC_UNUSED DnnClContext *context) {
    g_return_if_reached();
}

gboolean dnn_cl_has_device(void) {
    return FALSE;
}

gboolean dnn_cl_has_gpu(void) {
    return FALSE;
}

const char *dnn_cl_context_identity(G_GNUC_UNUSED const DnnClContext *context) {
    g_return_val_if_reached(NULL);
}

char *dnn_cl_describe(void) {
    return g_strdup_printf("OpenCL loader: none; %s\n", absent);
}

DnnBackend *dnn_cl_backend_new(G_GNUC_UNUSED DnnClContext *context,
                               G_GNUC_UNUSED const DnnBackendOptions *options, GError **error) {
    g_set_error_literal(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, absent);
    return NULL;
}
