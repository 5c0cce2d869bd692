#include "apps/dnntool/init/picture.h"

#include <gst/video/video.h>
#include <string.h>

#include "src/base/error.h"

/* The decoders of BMP and some other formats need the whole file in one buffer. */
#define PIPELINE                                                                                   \
    "filesrc name=source blocksize=67108864 ! queue ! decodebin ! videoconvert "                   \
    "! videoflip video-direction=auto ! video/x-raw,format=RGB ! fakesink name=sink"
#define TIME_LIMIT (60 * GST_SECOND)

static gboolean preroll(GstElement *pipeline, GError **error) {
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(bus, TIME_LIMIT, GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_ERROR);
    if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
        gst_message_parse_error(message, error, NULL);
        return FALSE;
    }
    return message || dnn_fail(error, DNN_ERROR_INVALID, "no picture came out of it");
}

static gboolean copy_sample(DnnFrame *frame, GstSample *sample, GError **error) {
    GstVideoInfo info;
    GstVideoFrame decoded;
    if (!sample || !gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(&decoded, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
        return dnn_fail(error, DNN_ERROR_INVALID, "it holds no picture");
    size_t row = (size_t)3 * info.width;
    guint8 *pixels = g_malloc(row * info.height);
    for (size_t y = 0; y < (size_t)info.height; y++)
        memcpy(pixels + y * row, (guint8 *)decoded.data[0] + y * decoded.info.stride[0], row);
    gst_video_frame_unmap(&decoded);
    *frame = dnn_frame_from_rgb(pixels, info.width, info.height);
    return TRUE;
}

static gboolean decode(DnnFrame *frame, GstElement *pipeline, const char *path, GError **error) {
    g_autoptr(GstSample) sample = NULL;
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "source::location", path, NULL);
    gboolean is_ready = preroll(pipeline, error);
    gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "sink::last-sample", &sample, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return is_ready && copy_sample(frame, sample, error);
}

gboolean dnn_picture_load(DnnFrame *frame, const char *path, GError **error) {
    g_autoptr(GstElement) pipeline =
        gst_init_check(NULL, NULL, error)
            ? gst_parse_launch_full(PIPELINE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error)
            : NULL;
    if (pipeline && decode(frame, pipeline, path, error))
        return TRUE;
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}
