#include "gst/elements/infer/pending-frame.h"

GstDnnFlight *gst_dnn_flight_new(GstBuffer *buffer, const GstVideoInfo *info,
                                 gboolean caps_on_device) {
    GstDnnFlight *flight = g_new0(GstDnnFlight, 1);
    flight->buffer = buffer;
    flight->info = *info;
    flight->caps_on_device = caps_on_device;
    flight->arrived = g_get_monotonic_time();
    return flight;
}

static DnnBackend *backend_of(const GstDnnFlight *flight) {
    return dnn_service_cascade(flight->choice->service)->backend;
}

static void release_pixels(GstDnnFlight *flight) {
    if (flight->uploaded)
        dnn_backend_release(backend_of(flight), &flight->ticket.task.job.frame);
    if (flight->mapped)
        gst_dnn_frame_unmap(&flight->mapping);
    flight->uploaded = flight->mapped = FALSE;
}

/* Under system caps, a buffer from the pool that we offer is just pinned memory to a discrete GPU:
 * the backend's few staging buffers then serve a pool of any size. */
static gboolean reads_in_place(const GstDnnFlight *flight, const DnnClContext *context) {
    return context && gst_dnn_buffer_context(flight->buffer) == context &&
           (flight->caps_on_device || dnn_cl_context_shares_host_memory(context));
}

static gsize bytes_to_move(GstBuffer *buffer, const DnnClContext *context) {
    DnnClSurface *surface = gst_dnn_cl_memory_surface(gst_buffer_peek_memory(buffer, 0));
    return dnn_cl_surface_needs_upload(surface) && !dnn_cl_context_shares_host_memory(context)
               ? gst_buffer_get_size(buffer)
               : 0;
}

gboolean gst_dnn_flight_board(GstDnnFlight *flight, const DnnChoice *choice, GError **error) {
    release_pixels(flight);
    flight->choice = choice;
    flight->ticket.service = choice->service;
    gboolean in_place = reads_in_place(flight, choice->context);
    if (in_place)
        flight->bytes_moved = bytes_to_move(flight->buffer, choice->context);
    flight->mapped =
        gst_dnn_frame_map(&flight->mapping, &flight->info, flight->buffer,
                          in_place ? GST_MAP_READ | GST_DNN_MAP_CL : GST_MAP_READ, error);
    if (!flight->mapped)
        return FALSE;
    DnnFrame *frame = &flight->ticket.task.job.frame;
    *frame = flight->mapping.frame;
    frame->pinned = choice->context && gst_dnn_buffer_context(flight->buffer) == choice->context;
    return in_place || (flight->uploaded = dnn_backend_upload(backend_of(flight), frame, error));
}

GstBuffer *gst_dnn_flight_land(GstDnnFlight *flight) {
    GstBuffer *buffer = flight->buffer;
    DnnTask *task = &flight->ticket.task;
    if (flight->ticket.stream)
        dnn_stream_remove(flight->ticket.stream, &flight->ticket);
    release_pixels(flight);
    g_clear_error(&task->error);
    g_clear_pointer(&task->job.results, dnn_results_free);
    g_clear_pointer(&task->job.classes, dnn_class_filter_unref);
    g_clear_pointer(&flight->survey, dnn_survey_free);
    g_clear_pointer(&flight->instance, dnn_instance_unref);
    if (flight->borrowed_count)
        --*flight->borrowed_count;
    g_free(flight);
    return buffer;
}
