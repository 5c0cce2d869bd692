#include "gst/elements/infer/pending-frame.h"

GstDnnPendingFrame *gst_dnn_pending_frame_new(GstBuffer *buffer, const GstVideoInfo *info,
                                              gboolean caps_on_device) {
    GstDnnPendingFrame *pending = g_new0(GstDnnPendingFrame, 1);
    pending->buffer = buffer;
    pending->info = *info;
    pending->caps_on_device = caps_on_device;
    pending->arrived = g_get_monotonic_time();
    return pending;
}

static DnnBackend *backend_of(const GstDnnPendingFrame *pending) {
    return dnn_batcher_cascade(pending->choice->batcher)->backend;
}

static void release_pixels(GstDnnPendingFrame *pending) {
    if (pending->uploaded)
        dnn_backend_release(backend_of(pending), &pending->ticket.task.job.frame);
    if (pending->mapped)
        gst_dnn_frame_unmap(&pending->mapping);
    pending->uploaded = pending->mapped = FALSE;
}

/* Under system caps, a buffer from the pool that we offer is just pinned memory to a discrete GPU:
 * the backend's few staging buffers then serve a pool of any size. */
static gboolean reads_in_place(const GstDnnPendingFrame *pending, const DnnClContext *context) {
    return context && gst_dnn_buffer_context(pending->buffer) == context &&
           (pending->caps_on_device || dnn_cl_context_shares_host_memory(context));
}

static gsize bytes_to_move(GstBuffer *buffer, const DnnClContext *context) {
    DnnClSurface *surface = gst_dnn_cl_memory_surface(gst_buffer_peek_memory(buffer, 0));
    return dnn_cl_surface_needs_upload(surface) && !dnn_cl_context_shares_host_memory(context)
               ? gst_buffer_get_size(buffer)
               : 0;
}

gboolean gst_dnn_pending_frame_place(GstDnnPendingFrame *pending, const DnnPlacement *choice,
                                     GError **error) {
    release_pixels(pending);
    pending->choice = choice;
    pending->ticket.batcher = choice->batcher;
    gboolean in_place = reads_in_place(pending, choice->context);
    if (in_place)
        pending->bytes_moved = bytes_to_move(pending->buffer, choice->context);
    pending->mapped =
        gst_dnn_frame_map(&pending->mapping, &pending->info, pending->buffer,
                          in_place ? GST_MAP_READ | GST_DNN_MAP_CL : GST_MAP_READ, error);
    if (!pending->mapped)
        return FALSE;
    DnnFrame *frame = &pending->ticket.task.job.frame;
    *frame = pending->mapping.frame;
    frame->pinned = choice->context && gst_dnn_buffer_context(pending->buffer) == choice->context;
    return in_place || (pending->uploaded = dnn_backend_upload(backend_of(pending), frame, error));
}

GstBuffer *gst_dnn_pending_frame_finish(GstDnnPendingFrame *pending) {
    GstBuffer *buffer = pending->buffer;
    DnnQueuedJob *task = &pending->ticket.task;
    if (pending->ticket.stream)
        dnn_frame_order_remove(pending->ticket.stream, &pending->ticket);
    release_pixels(pending);
    g_clear_error(&task->error);
    g_clear_pointer(&task->job.results, dnn_results_free);
    g_clear_pointer(&task->job.classes, dnn_class_filter_unref);
    g_clear_pointer(&pending->roi_pass, dnn_roi_pass_free);
    g_clear_pointer(&pending->instance, dnn_shared_model_unref);
    if (pending->borrowed_count)
        --*pending->borrowed_count;
    g_free(pending);
    return buffer;
}
