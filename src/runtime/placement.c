#include "src/runtime/placement.h"

#include "src/backend/verify/verify.h"

static bool names_device(const DnnPlacementRequest *request) {
    return request->device && *request->device;
}

/* The request's context if that is the one to use, or else NULL. */
static DnnClContext *inherited_context(const DnnPlacementRequest *request) {
    bool inherits =
        request->context && (request->frames_on_device ||
                             (!names_device(request) && (request->kind == DNN_BACKEND_OPENCL ||
                                                         dnn_cl_context_is_gpu(request->context))));
    return inherits ? request->context : NULL;
}

/* Sets the context and the batcher, unless the CPU is faster. */
static gboolean try_opencl(DnnPlacement *placement, const DnnPlacementRequest *request,
                           GError **error) {
    DnnClContext *inherited = inherited_context(request);
    if (request->kind == DNN_BACKEND_AUTO && !request->frames_on_device && !names_device(request)) {
        DnnTrialTimes times;
        if (!dnn_shared_model_time(placement->model, inherited, &request->options, &times, error))
            return FALSE;
        g_free(placement->reason);
        placement->reason =
            g_strdup_printf("it is the faster: %" G_GINT64_FORMAT " us a frame on the GPU, "
                            "%" G_GINT64_FORMAT " us on the CPU",
                            times.device, times.cpu);
        if (!dnn_trial_favours_device(times))
            return TRUE;
    }
    placement->context = inherited ? dnn_cl_context_renew(inherited, error)
                                   : dnn_cl_context_open(request->device, error);
    return placement->context &&
           (placement->batcher = dnn_shared_model_batcher(placement->model, placement->context,
                                                          &request->options, error));
}

/* Returns FALSE if the failure is an error. */
static gboolean accept_failure(DnnPlacement *placement, DnnBackendKind kind, GError **error) {
    placement->is_rejected = placement->failure->domain == DNN_REJECTION;
    if (placement->is_rejected)
        placement->failure->domain = DNN_ERROR;
    /* A `device` that matches nothing is the user's mistake, and no fault of the driver's. */
    if (kind == DNN_BACKEND_OPENCL || placement->failure->code == DNN_ERROR_INVALID) {
        g_propagate_error(error, g_steal_pointer(&placement->failure));
        return FALSE;
    }
    g_clear_pointer(&placement->context, dnn_cl_context_unref);
    g_free(placement->reason);
    placement->reason = g_strconcat("OpenCL failed: ", placement->failure->message, NULL);
    return TRUE;
}

DnnPlacement *dnn_placement_new(DnnSharedModel *model, const DnnPlacementRequest *request,
                                GError **error) {
    g_autoptr(DnnPlacement) placement = g_atomic_rc_box_new0(DnnPlacement);
    placement->model = dnn_shared_model_ref(model);
    const char *reason = "the frames are in its memory";
    bool takes_opencl = (request->frames_on_device && request->kind != DNN_BACKEND_CPU) ||
                        dnn_backend_takes_opencl(request->kind, request->device, &reason);
    placement->reason = g_strdup(reason);
    if (takes_opencl && !try_opencl(placement, request, &placement->failure) &&
        !accept_failure(placement, request->kind, error))
        return NULL;
    if (!placement->batcher &&
        !(placement->batcher = dnn_shared_model_batcher(model, NULL, &request->options, error)))
        return NULL;
    dnn_batcher_limit_batch(placement->batcher, request->batch_size);
    return g_steal_pointer(&placement);
}

DnnPlacement *dnn_placement_ref(DnnPlacement *placement) {
    return g_atomic_rc_box_acquire(placement);
}

static void clear_placement(gpointer data) {
    DnnPlacement *placement = data;
    g_clear_pointer(&placement->batcher, dnn_batcher_unref);
    g_clear_pointer(&placement->context, dnn_cl_context_unref);
    dnn_shared_model_unref(placement->model);
    g_clear_error(&placement->failure);
    g_free(placement->reason);
}

void dnn_placement_unref(DnnPlacement *placement) {
    g_atomic_rc_box_release_full(placement, clear_placement);
}
