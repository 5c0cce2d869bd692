#include "gst/meta/results.h"
#include "tests/support/video.h"

static GstHarness *start(const char *description, const GstVideoInfo *info) {
    GstHarness *harness = gst_harness_new_parse(description);
    gst_harness_set_sink_caps(harness, gst_video_info_to_caps(info));
    gst_harness_set_blocking_push_mode(harness);
    gst_harness_play(harness);
    return harness;
}

/* The wall is darker than any joint. */
static void assert_hands_are_drawn(const GstVideoInfo *info, GstBuffer *buffer, guint n_hands) {
    g_autofree guint8 *pixels = test_to_rgba(info, buffer);
    const DnnResults *truth = gst_dnn_peek_results(buffer);
    fail_unless(truth->width == info->width && truth->objects->len == n_hands);
    fail_unless(pixels[0] < 100 && pixels[3] == 255);
    for (guint h = 0; h < n_hands; h++)
        for (int i = 0; i < 21; i++) {
            const DnnKeypoint *joint = &dnn_results_object(truth, h)->keypoints[i];
            const guint8 *pixel = &pixels[4 * ((int)joint->y * info->width + (int)joint->x)];
            fail_unless(pixel[0] > 100 && pixel[0] >= pixel[2] && pixel[3] == 255);
        }
}

GST_START_TEST(draws_in_every_format) {
    GstVideoInfo info = test_video_info(test_format(__i__), 641, 361);
    g_autoptr(GstHarness) harness = start("handtestsrc hands=2 attach-truth=true", &info);
    g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
    assert_hands_are_drawn(&info, buffer, 2);
}
GST_END_TEST

static const char *const endings[] = {
    "num-buffers=2 hands=2 ! video/x-raw,width=1,height=1",
    "num-buffers=2 hands=2 ! video/x-raw,width=2,height=16384",
    "num-buffers=2 hands=2 ! video/x-raw,width=16384,height=2",
    "num-buffers=2 hands=0",
    "num-buffers=2 is-live=true",
    "! video/x-raw,framerate=0/1",
};

GST_START_TEST(runs_to_its_end) {
    g_autofree char *description = g_strdup_printf("handtestsrc %s ! fakesink", endings[__i__]);
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, NULL);
    fail_if(test_play(pipeline, NULL));
}
GST_END_TEST

static gboolean same_pixels(GstBuffer *a, GstBuffer *b) {
    g_autofree gpointer bytes = NULL;
    gsize size = 0;
    gst_buffer_extract_dup(a, 0, gst_buffer_get_size(a), &bytes, &size);
    return gst_buffer_memcmp(b, 0, bytes, size) == 0;
}

static GstBuffer *frame_after_seek(GstElement *pipeline, GstClockTime time) {
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    fail_unless(
        gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64)time));
    gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    g_autoptr(GstSample) sample = NULL;
    g_object_get(sink, "last-sample", &sample, NULL);
    return gst_buffer_ref(gst_sample_get_buffer(sample));
}

GST_START_TEST(the_picture_depends_on_time_alone) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_RGBA, 320, 240);
    g_autoptr(GstHarness) harness = start("handtestsrc", &info);
    g_autoptr(GstElement) pipeline = gst_parse_launch(
        "handtestsrc ! video/x-raw,format=RGBA,width=320,height=240 ! fakesink name=sink", NULL);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    g_autoptr(GstBuffer) sought = frame_after_seek(pipeline, 80 * GST_MSECOND);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    for (int i = 0; i < 4; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
        fail_unless_equals_uint64(GST_BUFFER_PTS(buffer), i * 40 * GST_MSECOND);
        fail_unless_equals_uint64(GST_BUFFER_DURATION(buffer), 40 * GST_MSECOND);
        fail_unless_equals_int(same_pixels(buffer, sought), i == 2);
        fail_if(gst_dnn_peek_results(buffer));
    }
}
GST_END_TEST

GST_START_TEST(a_live_source_waits_for_the_clock) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 64, 48);
    g_autoptr(GstHarness) harness = gst_harness_new("handtestsrc");
    g_object_set(harness->element, "is-live", TRUE, NULL);
    gst_harness_set_sink_caps(harness, gst_video_info_to_caps(&info));
    gst_harness_play(harness);
    for (guint i = 0; i < 3; i++) {
        fail_unless(gst_harness_wait_for_clock_id_waits(harness, 1, 60));
        fail_unless_equals_int(gst_harness_buffers_received(harness), i);
        fail_unless(gst_harness_crank_single_clock_wait(harness));
        gst_buffer_unref(gst_harness_pull(harness));
    }
    fail_unless_equals_uint64(gst_harness_query_latency(harness), 40 * GST_MSECOND);
}
GST_END_TEST

static GstPadProbeReturn offer_pool(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe,
                                    gpointer pool) {
    GstQuery *query = gst_pad_probe_info_get_query(probe);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    gst_query_add_allocation_pool(query, pool, 0, 0, 0);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

static GstBufferPool *padded_pool_new(const GstVideoInfo *info) {
    GstBufferPool *pool = gst_video_buffer_pool_new();
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(info);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, info->size, 0, 0);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment(config, &(GstVideoAlignment){.padding_right = 64});
    fail_unless(gst_buffer_pool_set_config(pool, config));
    return pool;
}

GST_START_TEST(fills_the_pool_that_downstream_offers) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_I420, 640, 360);
    g_autoptr(GstBufferPool) pool = padded_pool_new(&info);
    g_autoptr(GstHarness) harness = gst_harness_new_parse("handtestsrc attach-truth=true");
    gst_harness_set_sink_caps(harness, gst_video_info_to_caps(&info));
    gst_harness_set_blocking_push_mode(harness);
    gst_pad_add_probe(harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_pool, pool,
                      NULL);
    gst_harness_play(harness);
    for (int i = 0; i < 5; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
        fail_unless(buffer->pool == pool);
        fail_unless_equals_int(gst_buffer_get_video_meta(buffer)->stride[0], 704);
        assert_hands_are_drawn(&info, buffer, 1);
    }
}
GST_END_TEST

GST_START_TEST(follows_a_change_of_caps) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 320, 240);
    g_autoptr(GstHarness) harness = start("handtestsrc attach-truth=true", &info);
    gst_buffer_unref(gst_harness_pull(harness));
    info = test_video_info(GST_VIDEO_FORMAT_YUY2, 800, 600);
    info.fps_n = 10;
    gst_harness_set_sink_caps(harness, gst_video_info_to_caps(&info));
    GstClockTime next = 40 * GST_MSECOND;
    for (int i = 0; i < 4; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
        fail_unless_equals_uint64(GST_BUFFER_PTS(buffer), next);
        next += GST_BUFFER_DURATION(buffer);
        if (i == 3)
            assert_hands_are_drawn(&info, buffer, 1);
    }
}
GST_END_TEST

static Suite *handtestsrc_suite(void) {
    Suite *suite = suite_create("handtestsrc");
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    tcase_add_loop_test(cases, draws_in_every_format, 0, TEST_N_FORMATS);
    tcase_add_loop_test(cases, runs_to_its_end, 0, G_N_ELEMENTS(endings));
    tcase_add_test(cases, the_picture_depends_on_time_alone);
    tcase_add_test(cases, a_live_source_waits_for_the_clock);
    tcase_add_test(cases, fills_the_pool_that_downstream_offers);
    tcase_add_test(cases, follows_a_change_of_caps);
    return suite;
}

GST_CHECK_MAIN(handtestsrc)
