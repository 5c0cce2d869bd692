/* The OpenCL backend, on the device that DNNINFER_TEST_DEVICE names or else on the best one. */
#include "src/backend/opencl/objects.h"
#include "tests/kernels/targets.h"

static DnnBackend *open_device(const CheckTarget *target, GError **error) {
    g_autoptr(DnnClContext) context = dnn_cl_context_open(g_getenv("DNNINFER_TEST_DEVICE"), error);
    if (!context)
        return NULL;
    g_test_message("device: %s", context->device.name);
    return dnn_cl_backend_new(context, &target->options, error);
}

static gboolean read_back(DnnBackend *backend, DnnFrame *frame, GError **error) {
    cl_command_queue queue = ((DnnClBackend *)backend)->context->queue;
    const DnnPicture *picture = &frame->picture;
    cl_int status = CL_SUCCESS;
    for (int p = 0; p < picture->n_planes && status == CL_SUCCESS; p++)
        status = clEnqueueReadBuffer(queue, frame->device.buffer, CL_TRUE,
                                     frame->device.plane_offsets[p], picture->plane_sizes[p],
                                     picture->planes[p], 0, NULL, NULL);
    return dnn_cl_check(status, "reading a frame back", error);
}

static const CheckTarget opencl[] = {
    {.name = "opencl-fp32",
     .open = open_device,
     .options.precision = DNN_PRECISION_FP32,
     .tolerance = 1e-4,
     .read_back = read_back},
    {.name = "opencl-fp16",
     .open = open_device,
     .options.precision = DNN_PRECISION_FP16,
     .tolerance = 1e-2,
     .read_back = read_back},
};

void check_add_opencl_targets(GPtrArray *targets) {
    for (guint i = 0; i < G_N_ELEMENTS(opencl); i++)
        g_ptr_array_add(targets, (gpointer)&opencl[i]);
}
