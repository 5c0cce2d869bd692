#include "gst/elements/motion/follower.h"

#include "gst/elements/elements.h"
#include "gst/meta/results.h"
#include "src/vision/motion/tracker.h"

/* For video with neither a frame rate nor durations. */
#define USUAL_DURATION (GST_SECOND / 30)
/* Longer than any limit on absence, and short enough for the clock never to overflow. */
#define LONGEST_STEP (4 * GST_SECOND * GST_DNN_MAX_SECONDS)

typedef struct {
    GstVideoInfo info;
    GstClockTime last_stamp;
    gint64 time;
} GstDnnFollowerPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(GstDnnFollower, gst_dnn_follower, GST_TYPE_BASE_TRANSFORM)

static GstDnnFollowerPrivate *private_of(GstBaseTransform *base) {
    return gst_dnn_follower_get_instance_private(GST_DNN_FOLLOWER(base));
}

static gint64 duration_of(const GstVideoInfo *info, GstBuffer *buffer) {
    GstClockTime duration = GST_BUFFER_DURATION(buffer);
    if (!GST_CLOCK_TIME_IS_VALID(duration) || !duration)
        duration = info->fps_n > 0 ? gst_util_uint64_scale_int(GST_SECOND, info->fps_d, info->fps_n)
                                   : USUAL_DURATION;
    return (gint64)MIN(duration, LONGEST_STEP);
}

/* A jump either way, as at a loop's end, is a gap that tracks do not survive if it is long. */
static void advance(GstBaseTransform *base, GstBuffer *buffer, gint64 duration) {
    GstDnnFollowerPrivate *state = private_of(base);
    GstClockTime stamp =
        base->segment.format == GST_FORMAT_TIME
            ? gst_segment_to_stream_time(&base->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
            : GST_BUFFER_PTS(buffer);
    GstClockTime last = state->last_stamp;
    gboolean known = GST_CLOCK_TIME_IS_VALID(stamp) && GST_CLOCK_TIME_IS_VALID(last);
    GstClockTime step = known ? MAX(stamp, last) - MIN(stamp, last) : 0;
    state->time += step ? (gint64)MIN(step, LONGEST_STEP) : duration;
    state->last_stamp = stamp;
}

static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output) {
    g_autoptr(GstBuffer) buffer = g_steal_pointer(&base->queued_buf);
    *output = NULL;
    if (!buffer)
        return GST_FLOW_OK;
    GstDnnFollowerPrivate *state = private_of(base);
    const GstVideoInfo *info = &state->info;
    if (!info->width)
        return GST_FLOW_NOT_NEGOTIATED;
    g_autoptr(DnnResults) results = gst_dnn_read_results(buffer, info);
    if (!results)
        results = gst_dnn_empty_results(buffer, info);
    gint64 duration = duration_of(info, buffer);
    advance(base, buffer, duration);
    GstDnnFollowedFrame frame = {buffer, results, state->time, duration + duration / 2};
    if (!GST_DNN_FOLLOWER_GET_CLASS(base)->follow(GST_DNN_FOLLOWER(base), &frame))
        return GST_FLOW_ERROR;
    *output = gst_buffer_make_writable(g_steal_pointer(&buffer));
    gst_dnn_replace_results(*output, g_steal_pointer(&results));
    return GST_FLOW_OK;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
    GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START || type == GST_EVENT_EOS) {
        private_of(base)->last_stamp = GST_CLOCK_TIME_NONE;
        GST_DNN_FOLLOWER_GET_CLASS(base)->interrupt(GST_DNN_FOLLOWER(base));
    }
    return GST_BASE_TRANSFORM_CLASS(gst_dnn_follower_parent_class)->sink_event(base, event);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *caps, G_GNUC_UNUSED GstCaps *out) {
    return gst_video_info_from_caps(&private_of(base)->info, caps);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change) {
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED) {
        private_of(GST_BASE_TRANSFORM(element))->last_stamp = GST_CLOCK_TIME_NONE;
        if (!GST_DNN_FOLLOWER_GET_CLASS(element)->prepare(GST_DNN_FOLLOWER(element)))
            return GST_STATE_CHANGE_FAILURE;
    }
    return GST_ELEMENT_CLASS(gst_dnn_follower_parent_class)->change_state(element, change);
}

static void gst_dnn_follower_init(GstDnnFollower *self) {
    /* So the base class passes allocation queries on. */
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_dnn_follower_class_init(GstDnnFollowerClass *class) {
    gst_dnn_add_filter_pads(GST_ELEMENT_CLASS(class), "video/x-raw(ANY)");
    GST_ELEMENT_CLASS(class)->change_state = change_state;
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(class);
    transform->set_caps = set_caps;
    transform->sink_event = sink_event;
    transform->generate_output = generate_output;
}

GParamSpec *gst_dnn_max_age_spec(const char *blurb) {
    return g_param_spec_double("max-age", "Maximum age", blurb, 0, GST_DNN_MAX_SECONDS,
                               (double)dnn_tracker_defaults.max_age / GST_SECOND,
                               GST_DNN_LIVE_PROPERTY | G_PARAM_CONSTRUCT);
}
