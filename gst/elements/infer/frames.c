/* A frame's way through dnninfer: in on the stream thread, out on the lane's. */
#include "gst/elements/infer/infer.h"
#include "gst/elements/upstream/borders.h"
#include "gst/meta/orientation.h"
#include "gst/meta/results.h"
#include "gst/meta/times.h"

/* Filters have long forgotten everything by then, and sums of it cannot overflow. */
#define LONGEST_GAP (60 * GST_SECOND)
/* Timestamps that go back by no more frames than this are just out of order. */
#define MOST_REORDERED 4

guint gst_dnn_infer_frame_limit(GstDnnInfer *self) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    if (self->settings.max_in_flight)
        return self->settings.max_in_flight;
    guint limit = MAX(GST_DNN_USUAL_IN_FLIGHT,
                      self->settings.instance_id ? 0 : 2 * self->settings.batch_size);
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
    GstClockTime time = gst_dnn_frame_times(&self->segment, buffer).running_time;
    int backlog = dnn_frame_order_backlog(self->stream);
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
static Boarding board_on_cpu(GstDnnInfer *self, GstDnnPendingFrame *pending, const GError *cause) {
    if (!pending->choice->context || cause->code == DNN_ERROR_INVALID ||
        cause->code == DNN_ERROR_UNSUPPORTED) {
        gst_dnn_infer_post_error(self, cause);
        return FAILED;
    }
    const DnnPlacement *cpu = gst_dnn_infer_fall_back(self, pending->instance, cause);
    if (!cpu)
        return FAILED;
    return gst_dnn_pending_frame_place(pending, cpu, NULL) ? BOARDED : LOST;
}

static Boarding depart(GstDnnInfer *self, GstDnnPendingFrame *pending) {
    GstDnnSettings settings = gst_dnn_infer_settings(self);
    DnnOrderedJob *ticket = &pending->ticket;
    if (pending->roi_pass) {
        ticket->task.job.rois =
            dnn_roi_pass_choose(pending->roi_pass, settings.reclassify_interval);
        if (!ticket->task.job.rois->len)
            return BOARDED;
    }
    ticket->follows = dnn_shared_model_model(pending->instance)->tracks &&
                      !settings.static_images && !pending->roi_pass;
    ticket->restarts = self->restarts || !self->followed;
    ticket->task.job.orientation = pending->orientation;
    ticket->task.job.limits = settings.limits;
    ticket->task.job.attach_tensors = settings.attach_tensors;
    ticket->task.job.classes =
        self->current.classes ? dnn_class_filter_ref(self->current.classes) : NULL;

    g_autoptr(GError) error = NULL;
    Boarding boarding = gst_dnn_pending_frame_place(pending, self->choice, &error)
                            ? BOARDED
                            : board_on_cpu(self, pending, error);
    if (boarding == BOARDED) {
        self->followed = ticket->follows;
        dnn_frame_order_add(self->stream, ticket);
    }
    return boarding;
}

/* Filters need a time that rises, which timestamps do not when they are missing, repeat or run
 * backward. */
static gint64 advance_time(GstDnnInfer *self, GstClockTime pts) {
    GstClockTime last = self->last_pts;
    self->last_pts = pts;
    if (GST_CLOCK_TIME_IS_VALID(pts) && GST_CLOCK_TIME_IS_VALID(last) && pts != last)
        return self->time += (gint64)MIN(MAX(pts, last) - MIN(pts, last), LONGEST_GAP);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    return self->time += (gint64)MIN(self->pacer.frame_duration, LONGEST_GAP);
}

/* As when a source loops without a new segment. */
static gboolean jumps_back(GstDnnInfer *self, GstClockTime pts) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    return GST_CLOCK_TIME_IS_VALID(pts) && GST_CLOCK_TIME_IS_VALID(self->last_pts) &&
           self->segment.rate > 0 && self->last_pts > pts &&
           self->last_pts - pts > MOST_REORDERED * self->pacer.frame_duration;
}

/* Without a tag, crops are turned as the frame was for the detector upstream. */
static DnnOrientation orientation_for(GstDnnInfer *self, GstBuffer *buffer) {
    GstVideoOrientationMethod method = gst_dnn_infer_settings(self).direction;
    const DnnResults *upstream = self->object_states ? gst_dnn_peek_results(buffer) : NULL;
    if (method != GST_VIDEO_ORIENTATION_AUTO)
        return gst_dnn_orientation_of(method);
    return upstream && !self->direction.is_tagged ? upstream->orientation
                                                  : self->direction.orientation;
}

/* A slow model holds more frames than upstream was told of. A source whose pool then runs dry loses
 * frames, so the further ones are copied. One place stays free for the frame that is being copied.
 */
static gboolean must_copy(GstDnnInfer *self, GstBuffer *buffer) {
    if (self->n_borrowed + 1 < self->announced ||
        gst_dnn_infer_frame_limit(self) <= self->announced)
        return FALSE;
    g_autoptr(GstStructure) config = buffer->pool ? gst_buffer_pool_get_config(buffer->pool) : NULL;
    guint most = 0;
    if (config)
        gst_buffer_pool_config_get_params(config, NULL, NULL, NULL, &most);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    return self->pacer.live || most > 0;
}

/* Takes the buffer. */
static GstDnnPendingFrame *new_flight(GstDnnInfer *self, GstBuffer *buffer) {
    GstBuffer *copy = must_copy(self, buffer) ? gst_buffer_copy_deep(buffer) : NULL;
    if (copy)
        gst_buffer_unref(buffer);
    GstDnnPendingFrame *pending =
        gst_dnn_pending_frame_new(copy ? copy : buffer, &self->info, self->caps_on_device);
    if (!copy)
        ++*(pending->borrowed_count = &self->n_borrowed);
    return pending;
}

static gboolean has_lost_results(GstDnnInfer *self, GstBuffer *buffer) {
    if (self->object_states || self->is_first_detector || gst_dnn_peek_results(buffer))
        return FALSE;
    self->is_first_detector = !gst_dnn_expects_results(self->sink_pad);
    return !self->is_first_detector;
}

/* Takes the buffer. */
static GstDnnPendingFrame *check_in(GstDnnInfer *self, GstBuffer *buffer) {
    buffer = gst_dnn_settle_buffer(self->sink_pad, buffer);
    GstVideoRectangle area = gst_dnn_visible_area(&self->info, buffer);
    DnnOrientation orientation = orientation_for(self, buffer);
    GstClockTime pts = GST_BUFFER_PTS(buffer);
    self->restarts = self->restarts || area.w != self->area.w || area.h != self->area.h ||
                     orientation != self->orientation || jumps_back(self, pts);
    self->area = area;
    self->orientation = orientation;
    GstDnnPendingFrame *pending = new_flight(self, buffer);
    pending->segment = self->segment;
    pending->time = advance_time(self, pts);
    pending->restarts = self->restarts;
    pending->orientation = orientation;
    pending->doubts = has_lost_results(self, pending->buffer) ? DNN_DOUBT_LOST : 0;
    pending->instance = dnn_shared_model_ref(self->current.instance);
    return pending;
}

void gst_dnn_infer_warn_of_no_detector(GstDnnInfer *self) {
    if (!self->warned_of_no_detector)
        GST_ELEMENT_WARNING(self, STREAM, FAILED,
                            ("inference-region=roi-list has no objects to look at: put a detector "
                             "before this element, with nothing in between that drops metas, or "
                             "set inference-region=full-frame"),
                            (NULL));
    self->warned_of_no_detector = TRUE;
}

static gboolean start_survey(GstDnnInfer *self, GstDnnPendingFrame *pending) {
    g_autoptr(DnnResults) upstream =
        gst_dnn_read_upstream_results(self->sink_pad, pending->buffer, &pending->info);
    if (gst_dnn_silence_add_frame(&self->silence, upstream) ||
        (upstream->doubts & DNN_DOUBT_UNREPORTED && upstream->doubts & DNN_DOUBT_LOST))
        gst_dnn_infer_warn_of_no_detector(self);
    GstDnnSettings settings = gst_dnn_infer_settings(self);
    g_autoptr(GError) error = NULL;
    if (self->object_classes && settings.object_class &&
        !dnn_class_filter_update(&self->object_classes, settings.object_class, upstream->classes,
                                 &error)) {
        g_prefix_error(&error, "object-class: ");
        gst_dnn_infer_post_error(self, error);
        return FALSE;
    }
    if (pending->restarts || settings.static_images)
        dnn_object_states_clear(self->object_states);
    pending->roi_pass =
        dnn_roi_pass_new(self->object_states, g_steal_pointer(&upstream), self->object_classes);
    return TRUE;
}

static Boarding dispatch(GstDnnInfer *self, GstDnnPendingFrame *pending) {
    if (self->object_states && !start_survey(self, pending))
        return FAILED;
    if (is_due(self, pending->buffer))
        return depart(self, pending);
    if (gst_dnn_infer_settings(self).static_images)
        pending->doubts |= DNN_DOUBT_SKIPPED;
    return BOARDED;
}

GstFlowReturn gst_dnn_infer_chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer) {
    GstDnnInfer *self = GST_DNN_INFER(parent);
    GstFlowReturn flow =
        gst_dnn_output_queue_wait_for_room(&self->output, gst_dnn_infer_frame_limit(self));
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

    GstDnnPendingFrame *pending = check_in(self, buffer);
    Boarding boarding = dispatch(self, pending);
    if (boarding == BOARDED) {
        self->restarts = FALSE;
        return gst_dnn_output_queue_add_frame(&self->output, pending);
    }
    gst_buffer_unref(gst_dnn_pending_frame_finish(pending));
    return boarding == LOST ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static Boarding await(GstDnnInfer *self, GstDnnPendingFrame *pending) {
    for (;;) {
        dnn_frame_order_wait(self->stream, &pending->ticket);
        if (!pending->ticket.task.error)
            return BOARDED;
        Boarding boarding = board_on_cpu(self, pending, pending->ticket.task.error);
        if (boarding != BOARDED)
            return boarding;
        dnn_frame_order_retry(self->stream, &pending->ticket);
    }
}

static void count_inference(GstDnnInfer *self, const GstDnnPendingFrame *pending) {
    const DnnOrderedJob *ticket = &pending->ticket;
    DnnBackend *backend = dnn_batcher_cascade(ticket->batcher)->backend;
    /* Waiting for this stream's own earlier frames is no part of the frame's cost. */
    gint64 cost = ticket->finished - MAX(ticket->started, self->last_finished);
    self->last_finished = ticket->finished;

    GST_OBJECT_LOCK(self);
    self->stats.inferred++;
    self->stats.crops += ticket->task.job.rois ? ticket->task.job.rois->len : 0;
    self->stats.batched += ticket->task.batch_size;
    self->stats.total_latency += (ticket->finished - pending->arrived) * GST_USECOND;
    self->stats.bytes_moved += pending->bytes_moved;
    if (dnn_backend_is_opencl(backend))
        self->stats.traffic = dnn_backend_traffic(backend);
    gboolean changed =
        gst_dnn_pacer_observe(&self->pacer, MAX(cost, 1) * GST_USECOND) && self->pacer.live;
    GST_OBJECT_UNLOCK(self);
    if (changed)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static void discard(G_GNUC_UNUSED gpointer element, gpointer pending) {
    gst_buffer_unref(gst_dnn_pending_frame_finish(pending));
}

static GstFlowReturn finish(gpointer element, gpointer data, GstBuffer **buffer) {
    GstDnnInfer *self = element;
    GstDnnPendingFrame *pending = data;
    if (pending->restarts)
        g_clear_pointer(&self->predictor, dnn_predictor_free);
    Boarding boarding = pending->choice ? await(self, pending) : BOARDED;
    if (boarding != BOARDED) {
        discard(self, pending);
        return boarding == LOST ? GST_FLOW_OK : GST_FLOW_ERROR;
    }
    if (pending->choice)
        count_inference(self, pending);
    GST_OBJECT_LOCK(self);
    self->stats.frames++;
    GST_OBJECT_UNLOCK(self);
    *buffer = gst_dnn_infer_conclude(self, pending);
    return GST_FLOW_OK;
}

const GstDnnOutputQueueCalls gst_dnn_infer_lane_calls = {finish, discard};
