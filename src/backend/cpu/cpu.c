#include "src/backend/cpu/cpu.h"

#include "kernels/cpu/picture.h"
#include "src/backend/table.h"

static void free_backend(DnnBackend *backend) {
    g_free(backend);
}

static gboolean blend(DnnBackend *backend G_GNUC_UNUSED, DnnFrame *frame, const DnnPatch *patches,
                      int n_patches, GError **error) {
    if (!frame->picture.planes[0])
        return dnn_fail(error, DNN_ERROR_INVALID, "the CPU cannot reach a frame on a device");
    for (int i = 0; i < n_patches; i++)
        dnn_reference_blend(&frame->picture, &patches[i]);
    return TRUE;
}

static const DnnBackendTable table = {.free_backend = free_backend, .blend = blend};

const char *dnn_cpu_level_name(GError **error G_GNUC_UNUSED) {
    return "scalar";
}

DnnBackend *dnn_cpu_backend_new(const DnnBackendOptions *options, GError **error) {
    DnnBackendInfo info = {"cpu", g_strdup(dnn_cpu_level_name(error)), *options};
    info.options.precision = DNN_PRECISION_FP32;
    info.options.threads = 1;
    DnnBackend *backend = g_new0(DnnBackend, 1);
    dnn_backend_init(backend, &table, &info);
    return backend;
}
