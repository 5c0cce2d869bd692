#include "gst/meta/results.h"
#include "tests/support/video.h"

#define SOURCE "handtestsrc num-buffers=3 attach-truth=true ! "

static const struct {
    const char *pipeline;
    int n_warnings;
} arrangements[] = {
    {SOURCE "overlay", 1},
    {SOURCE "overlay ! fakesink", 0},
    {SOURCE "overlay video-sink=fakesink", 0},
    {"handtestsrc num-buffers=3 is-live=true ! overlay", 1},
    {SOURCE "( ( overlay ) )", 1},
    {SOURCE "tee name=t ! queue ! overlay t. ! queue ! overlay ! fakesink", 1},
};

GST_START_TEST(reaches_the_end_without_a_display) {
    g_unsetenv("DISPLAY");
    g_unsetenv("WAYLAND_DISPLAY");
    g_autoptr(GstElement) pipeline = gst_parse_launch(arrangements[__i__].pipeline, NULL);
    for (int run = 0; run < 2; run++) {
        int n_warnings = 0;
        fail_if(test_play(pipeline, &n_warnings));
        fail_unless_equals_int(n_warnings, arrangements[__i__].n_warnings);
    }
}
GST_END_TEST

GST_START_TEST(decides_anew_at_each_start) {
    g_unsetenv("DISPLAY");
    g_unsetenv("WAYLAND_DISPLAY");
    g_autoptr(GstElement) top = gst_pipeline_new(NULL);
    GstElement *source = gst_parse_launch("handtestsrc num-buffers=3", NULL);
    GstElement *bin = gst_parse_bin_from_description("identity ! overlay", TRUE, NULL);
    gst_bin_add_many(GST_BIN(top), source, bin, NULL);
    fail_unless(gst_element_link(source, bin));
    int n_warnings = 0;
    fail_if(test_play(top, &n_warnings));
    fail_unless_equals_int(n_warnings, 1);

    GstElement *sink = gst_element_factory_make("fakesink", NULL);
    gst_bin_add(GST_BIN(top), sink);
    fail_unless(gst_element_link(bin, sink));
    fail_if(test_play(top, &n_warnings));
    fail_unless_equals_int(n_warnings, 0);
}
GST_END_TEST

static void count_drawn(G_GNUC_UNUSED GstElement *sink, GstBuffer *buffer, GstPad *pad,
                        gpointer count) {
    GstVideoInfo info;
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    fail_unless(gst_video_info_from_caps(&info, caps));
    g_autofree guint8 *pixels = test_to_rgba(&info, buffer);
    const DnnKeypoint *wrist = dnn_results_object(gst_dnn_peek_results(buffer), 0)->keypoints;
    *(int *)count += pixels[4 * ((int)wrist->y * info.width + (int)wrist->x) + 2] > 200;
}

GST_START_TEST(shows_drawn_frames_on_the_chosen_sink) {
    g_autoptr(GstElement) pipeline =
        gst_parse_launch(SOURCE "overlay name=it video-sink=fakesink", NULL);
    g_autoptr(GstElement) overlay = gst_bin_get_by_name(GST_BIN(pipeline), "it");
    g_autoptr(GstElement) sink = NULL;
    int count = 0;
    g_object_get(overlay, "video-sink", &sink, NULL);
    g_object_set(sink, "signal-handoffs", TRUE, NULL);
    g_signal_connect(sink, "handoff", G_CALLBACK(count_drawn), &count);
    fail_if(test_play(pipeline, NULL));
    fail_unless_equals_int(count, 3);

    g_object_set(overlay, "show-keypoints", FALSE, NULL);
    fail_if(test_play(pipeline, NULL));
    fail_unless_equals_int(count, 3);
}
GST_END_TEST

GST_START_TEST(names_an_unfit_sink) {
    g_autoptr(GstElement) pipeline =
        gst_parse_launch(SOURCE "overlay video-sink=\"audioconvert name=deaf\"", NULL);
    g_autoptr(GError) error = test_play(pipeline, NULL);
    fail_unless(error && strstr(error->message, "deaf"));
}
GST_END_TEST

GST_START_TEST(is_a_plain_filter_when_linked) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_RGB, 1280, 720);
    g_autoptr(GstHarness) harness = test_harness_new("overlay", &info);
    fail_if(GST_OBJECT_FLAG_IS_SET(harness->element, GST_ELEMENT_FLAG_SINK));
    g_autoptr(GstBuffer) output =
        gst_harness_push_and_pull(harness, test_buffer_with_results(&info, 0));
    fail_if(gst_buffer_memcmp(output, 3 * (360 * 1280 + 640), "\xFF\0\0", 3));
}
GST_END_TEST

static Suite *overlay_suite(void) {
    Suite *suite = suite_create("overlay");
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    tcase_add_loop_test(cases, reaches_the_end_without_a_display, 0, G_N_ELEMENTS(arrangements));
    tcase_add_test(cases, decides_anew_at_each_start);
    tcase_add_test(cases, shows_drawn_frames_on_the_chosen_sink);
    tcase_add_test(cases, names_an_unfit_sink);
    tcase_add_test(cases, is_a_plain_filter_when_linked);
    return suite;
}

GST_CHECK_MAIN(overlay)
