#include "src/backend/opencl/driver/objects.h"

size_t dnn_cl_buffer_size(cl_mem buffer) {
    size_t size = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    return size;
}

cl_mem dnn_cl_backend_allocate(DnnClBackend *backend, size_t size, const void *data,
                               GError **error) {
    cl_mem buffer = dnn_cl_buffer_new(backend->context, size, data, error);
    if (buffer)
        backend->base.device_memory += size;
    return buffer;
}

void dnn_cl_backend_free_buffer(DnnClBackend *backend, cl_mem buffer) {
    if (!buffer)
        return;
    backend->base.device_memory -= dnn_cl_buffer_size(buffer);
    clReleaseMemObject(buffer);
}

gboolean dnn_cl_request_wait(DnnRequest *base, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    cl_event done = NULL;
    gboolean ok =
        !request->network->backend->base.info.options.busy_wait &&
                clEnqueueMarkerWithWaitList(request->queue, 0, NULL, &done) == CL_SUCCESS &&
                clFlush(request->queue) == CL_SUCCESS
            ? dnn_cl_wait_as_before(done, &request->last_wait_us, error)
            : dnn_cl_check(clFinish(request->queue), "waiting for the device", error);
    g_clear_pointer(&done, clReleaseEvent);
    if (!ok)
        request->network->backend->context->has_failed = true;
    return ok;
}
