#include "tests/support/video.h"

#include "gst/memory/frame.h"
#include "gst/meta/results.h"
#include "tests/support/results.h"

GstVideoFormat test_format(int index) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(GST_DNN_SYSTEM_CAPS);
    gboolean is_usual = index < TEST_N_FORMATS;
    const GValue *formats =
        gst_structure_get_value(gst_caps_get_structure(caps, !is_usual), "format");
    fail_unless_equals_int(gst_value_list_get_size(formats),
                           is_usual ? TEST_N_FORMATS : TEST_N_ALL_FORMATS - TEST_N_FORMATS);
    return gst_video_format_from_string(g_value_get_string(
        gst_value_list_get_value(formats, is_usual ? index : index - TEST_N_FORMATS)));
}

GstVideoInfo test_video_info(GstVideoFormat format, int width, int height) {
    GstVideoInfo info;
    fail_unless(gst_video_info_set_format(&info, format, width, height));
    info.fps_n = 25;
    return info;
}

GstHarness *test_harness_new(const char *description, const GstVideoInfo *info) {
    GstHarness *harness = gst_harness_new_parse(description);
    gst_harness_set_src_caps(harness, gst_video_info_to_caps(info));
    return harness;
}

GstBuffer *test_buffer_new(const GstVideoInfo *info, guint8 fill, gboolean padded) {
    GstVideoInfo layout = *info;
    guint n_planes = GST_VIDEO_INFO_N_PLANES(info);
    if (padded) {
        layout.size = 24;
        for (guint p = 0; p < n_planes; p++) {
            layout.offset[p] = layout.size;
            layout.stride[p] += 20;
            layout.size += (gsize)layout.stride[p] * info->height + 40;
        }
    }
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, layout.size, NULL);
    gst_buffer_memset(buffer, 0, fill, layout.size);
    if (padded)
        gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                       GST_VIDEO_INFO_FORMAT(info), info->width, info->height,
                                       n_planes, layout.offset, layout.stride);
    return buffer;
}

GstBuffer *test_buffer_with_results(const GstVideoInfo *info, guint8 fill) {
    GstBuffer *buffer = test_buffer_new(info, fill, FALSE);
    gst_dnn_attach_results(buffer, test_results_new(info->width, info->height));
    return buffer;
}

void test_convert(const GstVideoInfo *from_info, GstBuffer *from, const GstVideoInfo *to_info,
                  GstBuffer *to) {
    GstVideoFrame source;
    GstVideoFrame target;
    fail_unless(gst_video_frame_map(&source, from_info, from, GST_MAP_READ));
    fail_unless(gst_video_frame_map(&target, to_info, to, GST_MAP_WRITE));
    GstVideoConverter *converter = gst_video_converter_new(from_info, to_info, NULL);
    gst_video_converter_frame(converter, &source, &target);
    gst_video_converter_free(converter);
    gst_video_frame_unmap(&target);
    gst_video_frame_unmap(&source);
}

guint8 *test_to_rgba(const GstVideoInfo *info, GstBuffer *buffer) {
    GstVideoInfo rgba = test_video_info(GST_VIDEO_FORMAT_RGBA, info->width, info->height);
    rgba.fps_n = info->fps_n;
    rgba.fps_d = info->fps_d;
    guint8 *pixels = g_malloc(rgba.size);
    g_autoptr(GstBuffer) target =
        gst_buffer_new_wrapped_full(0, pixels, rgba.size, 0, rgba.size, NULL, NULL);
    test_convert(info, buffer, &rgba, target);
    return pixels;
}

GError *test_play(GstElement *pipeline, int *n_warnings) {
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    GError *error = NULL;
    int warnings = 0;
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (;; warnings++) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
            gst_message_parse_error(message, &error, NULL);
        if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING)
            break;
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
    if (n_warnings)
        *n_warnings = warnings;
    return error;
}
