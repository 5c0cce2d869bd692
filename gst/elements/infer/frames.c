/* A frame's way through dnninfer: in on the stream thread, out on the lane's. */
#include "gst/elements/infer/infer.h"
#include "gst/meta/results.h"

/* One frame uploads while another runs and a third leaves, with one to spare. */
#define USUAL_IN_FLIGHT 4

guint gst_dnn_infer_frame_limit(GstDnnInfer *self) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    if (self->settings.max_in_flight)
        return self->settings.max_in_flight;
    guint limit =
        MAX(USUAL_IN_FLIGHT, self->settings.instance_id ? 0 : 2 * self->settings.batch_size);
    return MAX(limit, gst_dnn_pacer_frames_held(&self->pacer));
}

static void learn_source(GstDnnInfer *self) {
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = FALSE;
    GstClockTime latency = 0;
    if (gst_pad_peer_query(self->sink_pad, query))
        gst_query_parse_latency(query, &live, &latency, NULL);
    const GstVideoInfo *info = &self->info;
    GstClockTime duration = info->fps_n > 0
                                ? gst_util_uint64_scale_int(GST_SECOND, info->fps_d, info->fps_n)
                                : GST_CLOCK_TIME_NONE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    gst_dnn_pacer_set_source(&self->pacer, live, latency, duration);
    self->knows_source = TRUE;
}

static gboolean is_due(GstDnnInfer *self, GstBuffer *buffer) {
    self->countdown = MIN(self->countdown, gst_dnn_infer_settings(self).interval - 1);
    if (!self->restarts && self->countdown > 0) {
        self->countdown--;
        return FALSE;
    }
    GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(self));
    GstClockTime time =
        self->segment.format == GST_FORMAT_TIME
            ? gst_segment_to_running_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
            : GST_CLOCK_TIME_NONE;
    int backlog = dnn_stream_backlog(self->stream);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    if (self->restarts)
        gst_dnn_pacer_restart(&self->pacer);
    if (!gst_dnn_pacer_admit(&self->pacer, time, now, backlog)) {
        self->stats.skipped++;
        return FALSE;
    }
    self->countdown = self->settings.interval - 1;
    return TRUE;
}

typedef enum { BOARDED, LOST, FAILED } Boarding;

/* After `cause` has stopped the frame on its backend. */
static Boarding board_on_cpu(GstDnnInfer *self, GstDnnFlight *flight, const GError *cause) {
    if (!flight->choice->context || cause->code == DNN_ERROR_INVALID ||
        cause->code == DNN_ERROR_UNSUPPORTED) {
        gst_dnn_infer_post_error(self, cause);
        return FAILED;
    }
    const DnnChoice *cpu = gst_dnn_infer_fall_back(self, flight->instance, cause);
    if (!cpu)
        return FAILED;
    return gst_dnn_flight_board(flight, cpu, NULL) ? BOARDED : LOST;
}

static Boarding depart(GstDnnInfer *self, GstDnnFlight *flight) {
    GstDnnSettings settings = gst_dnn_infer_settings(self);
    DnnTicket *ticket = &flight->ticket;
    flight->instance = dnn_instance_ref(self->current.instance);
    ticket->follows = dnn_instance_model(flight->instance)->tracks && !settings.static_images;
    ticket->restarts = self->restarts || !self->followed;
    ticket->task.job.limits = settings.limits;
    ticket->task.job.attach_tensors = settings.attach_tensors;
    ticket->task.job.classes =
        self->current.classes ? g_ptr_array_ref(self->current.classes) : NULL;

    g_autoptr(GError) error = NULL;
    Boarding boarding = gst_dnn_flight_board(flight, self->choice, &error)
                            ? BOARDED
                            : board_on_cpu(self, flight, error);
    if (boarding == BOARDED) {
        self->restarts = FALSE;
        self->followed = ticket->follows;
        dnn_stream_add(self->stream, ticket);
    }
    return boarding;
}

GstFlowReturn gst_dnn_infer_chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer) {
    GstDnnInfer *self = GST_DNN_INFER(parent);
    GstFlowReturn flow = gst_dnn_lane_wait_for_room(&self->lane, gst_dnn_infer_frame_limit(self));
    if (flow == GST_FLOW_OK && GST_VIDEO_INFO_FORMAT(&self->info) == GST_VIDEO_FORMAT_UNKNOWN)
        flow = GST_FLOW_NOT_NEGOTIATED;
    if (flow == GST_FLOW_OK &&
        !gst_dnn_infer_choose(self, self->caps_on_device ? gst_dnn_buffer_context(buffer) : NULL))
        flow = GST_FLOW_ERROR;
    if (flow != GST_FLOW_OK) {
        gst_buffer_unref(buffer);
        return flow;
    }
    if (!self->knows_source)
        learn_source(self);

    GstDnnFlight *flight = gst_dnn_flight_new(buffer, &self->info, self->caps_on_device);
    Boarding boarding = is_due(self, buffer) ? depart(self, flight) : BOARDED;
    if (boarding == BOARDED)
        return gst_dnn_lane_add_frame(&self->lane, flight);
    gst_buffer_unref(gst_dnn_flight_land(flight));
    return boarding == LOST ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static Boarding await(GstDnnInfer *self, GstDnnFlight *flight) {
    for (;;) {
        dnn_stream_wait(self->stream, &flight->ticket);
        if (!flight->ticket.task.error)
            return BOARDED;
        Boarding boarding = board_on_cpu(self, flight, flight->ticket.task.error);
        if (boarding != BOARDED)
            return boarding;
        dnn_stream_retry(self->stream, &flight->ticket);
    }
}

static void count_inference(GstDnnInfer *self, const GstDnnFlight *flight) {
    const DnnTicket *ticket = &flight->ticket;
    DnnBackend *backend = dnn_service_cascade(ticket->service)->backend;
    /* Waiting for this stream's own earlier frames is no part of the frame's cost. */
    gint64 cost = ticket->finished - MAX(ticket->started, self->last_finished);
    self->last_finished = ticket->finished;

    GST_OBJECT_LOCK(self);
    self->stats.inferred++;
    self->stats.batched += ticket->task.batch_size;
    self->stats.total_latency += (ticket->finished - flight->arrived) * GST_USECOND;
    self->stats.bytes_moved += flight->bytes_moved;
    if (dnn_backend_is_opencl(backend))
        self->stats.traffic = dnn_backend_traffic(backend);
    gboolean changed =
        gst_dnn_pacer_observe(&self->pacer, MAX(cost, 1) * GST_USECOND) && self->pacer.live;
    GST_OBJECT_UNLOCK(self);
    if (changed)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static DnnResults *carry_over(GstDnnInfer *self, const GstDnnFlight *flight) {
    GstVideoRectangle area = gst_dnn_visible_area(&flight->info, flight->buffer);
    const DnnResults *last = self->last_results;
    if (!last || last->width != area.w || last->height != area.h ||
        gst_dnn_infer_settings(self).static_images)
        return dnn_results_new(area.w, area.h, flight->info.par_n, flight->info.par_d);
    DnnResults *results = dnn_results_copy(last);
    g_array_set_size(results->tensors, 0);
    for (guint i = 0; i < results->objects->len; i++)
        dnn_results_object(results, i)->predicted = TRUE;
    return results;
}

static void discard(G_GNUC_UNUSED gpointer element, gpointer flight) {
    gst_buffer_unref(gst_dnn_flight_land(flight));
}

static GstFlowReturn finish(gpointer element, gpointer data, GstBuffer **buffer) {
    GstDnnInfer *self = element;
    GstDnnFlight *flight = data;
    Boarding boarding = flight->instance ? await(self, flight) : BOARDED;
    if (boarding != BOARDED) {
        discard(self, flight);
        return boarding == LOST ? GST_FLOW_OK : GST_FLOW_ERROR;
    }
    DnnResults *results = g_steal_pointer(&flight->ticket.task.job.results);
    if (results) {
        count_inference(self, flight);
        g_clear_pointer(&self->last_results, dnn_results_free);
        self->last_results = dnn_results_copy(results);
    } else {
        results = carry_over(self, flight);
    }
    GST_OBJECT_LOCK(self);
    self->stats.frames++;
    GST_OBJECT_UNLOCK(self);
    *buffer = gst_buffer_make_writable(gst_dnn_flight_land(flight));
    gst_dnn_attach_results(*buffer, results);
    return GST_FLOW_OK;
}

const GstDnnLaneCalls gst_dnn_infer_lane_calls = {finish, discard};
