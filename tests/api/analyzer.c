/* Running a manifest with no pipeline. */
#include <gst/dnn/dnn.h>
#include <sys/wait.h>

#include "tests/infer/rig.h"

static GstDnnAnalyzer *analyzer_on(const char *model, const char *backend) {
    GstDnnAnalyzer *analyzer = gst_dnn_analyzer_new(model);
    gst_util_set_object_arg(G_OBJECT(analyzer), "backend", backend);
    return analyzer;
}

static GstSample *sample_of(GstBuffer *buffer, GstVideoInfo *info) {
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(info);
    return gst_sample_new(buffer, caps, NULL, NULL);
}

static GstSample *plain_sample(GstVideoFormat format, guint32 color) {
    GstVideoInfo info = test_video_info(format, 33, 25);
    g_autoptr(GstBuffer) buffer = test_buffer_new(&info, 0, TRUE);
    rig_paint(&info, buffer, color);
    return sample_of(buffer, &info);
}

/* Takes colors.json's results. */
static void assert_color(GstDnnResults *results, guint32 color) {
    fail_unless(results);
    for (int channel = 0; channel < 3; channel++)
        assert_near(tiny_color((DnnResults *)results, 5, channel),
                    (color >> (16 - 8 * channel)) & 255, 4);
    gst_dnn_results_free(results);
}

static void assert_backend(GstDnnAnalyzer *analyzer, const char *expected) {
    g_autofree char *backend = NULL;
    g_object_get(analyzer, "active-backend", &backend, NULL);
    fail_unless_equals_string(backend, expected);
}

static void assert_error(GError **error, GstDnnError code, const char *pattern) {
    fail_unless(*error, "no error like %s", pattern);
    fail_unless(g_error_matches(*error, GST_DNN_ERROR, code) &&
                    g_pattern_match_simple(pattern, (*error)->message),
                "%d: %s", (*error)->code, (*error)->message);
    g_clear_error(error);
}

GST_START_TEST(takes_samples_frames_and_pixels) {
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("colors.json", rig_backends[__i__]);
    assert_backend(analyzer, NULL);
    fail_unless(gst_dnn_analyzer_prepare(analyzer, NULL));
    assert_backend(analyzer, rig_backends[__i__]);
    g_autoptr(GstSample) sample = plain_sample(GST_VIDEO_FORMAT_NV12, 0xC08040);
    assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), 0xC08040);
    fail_if(gst_dnn_buffer_get_results(gst_sample_get_buffer(sample)));

    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 33, 25);
    GstVideoFrame frame;
    fail_unless(gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ));
    assert_color(gst_dnn_analyzer_run_frame(analyzer, &frame, NULL), 0xC08040);
    gst_video_frame_unmap(&frame);

    /* Rows of 15 bytes, which GStreamer would pad; then their first 3 pixels, with no more bytes.
     */
    guint8 pixels[4 * 15];
    for (gsize i = 0; i < sizeof pixels; i++)
        pixels[i] = 0x20 << (i % 3);
    assert_color(gst_dnn_analyzer_run_pixels(analyzer, pixels, sizeof pixels, GST_VIDEO_FORMAT_BGR,
                                             5, 4, 0, NULL),
                 0x804020);
    assert_color(gst_dnn_analyzer_run_pixels(analyzer, pixels, 3 * 15 + 9, GST_VIDEO_FORMAT_RGB, 3,
                                             4, 15, NULL),
                 0x204080);
}
GST_END_TEST

static guint count_objects(GstDnnAnalyzer *analyzer, GstSample *sample) {
    g_autoptr(GstDnnResults) results = gst_dnn_analyzer_run(analyzer, sample, NULL);
    fail_unless(results);
    return gst_dnn_results_get_n_objects(results);
}

GST_START_TEST(settings_hold_from_the_next_frame) {
    /* Red has a confidence of 0.98, and green of 0.73. */
    g_autoptr(GstSample) sample = plain_sample(GST_VIDEO_FORMAT_RGB, 0xFFA000);
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("spots.json", "cpu");
    g_object_set(analyzer, "threshold", 0.9, NULL);
    fail_unless_equals_int(count_objects(analyzer, sample), TINY_GRID * TINY_GRID);
    g_object_set(analyzer, "classes", "green", NULL);
    fail_unless_equals_int(count_objects(analyzer, sample), 0);
    g_object_set(analyzer, "threshold", 0.5, "classes", NULL, "max-detections", 3, NULL);
    fail_unless_equals_int(count_objects(analyzer, sample), 3);
    g_object_set(analyzer, "model", "colors.json", NULL);
    assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), 0xFFA000);
}
GST_END_TEST

GST_START_TEST(wrong_settings_are_named) {
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on(NULL, "cpu");
    GError *error = NULL;
    fail_if(gst_dnn_analyzer_prepare(analyzer, &error));
    assert_error(&error, GST_DNN_ERROR_NOT_FOUND, "no model*");
    g_object_set(analyzer, "model", "nowhere.json", NULL);
    fail_if(gst_dnn_analyzer_prepare(analyzer, &error));
    assert_error(&error, GST_DNN_ERROR_NOT_FOUND, "*nowhere.json*");
    g_object_set(analyzer, "model", "spots.json", "classes", "red,purple", NULL);
    fail_if(gst_dnn_analyzer_prepare(analyzer, &error));
    assert_error(&error, GST_DNN_ERROR_INVALID, "*purple*");
    g_object_set(analyzer, "classes", "red", NULL);
    fail_unless(gst_dnn_analyzer_prepare(analyzer, NULL));
}
GST_END_TEST

static const struct {
    const char *caps;
    GstDnnError code;
    const char *message;
} wrong_samples[] = {
    {NULL, GST_DNN_ERROR_INVALID, "*expected a frame of raw video"},
    {"audio/x-raw", GST_DNN_ERROR_INVALID, "*audio/x-raw*"},
    {"image/jpeg,width=4,height=4", GST_DNN_ERROR_INVALID, "*image/jpeg*"},
    {"video/x-raw,format=RGB,width=[1,4],height=4", GST_DNN_ERROR_INVALID, "*raw video"},
    {"video/x-raw,format=RGB16,width=4,height=4", GST_DNN_ERROR_UNSUPPORTED, "*RGB16*NV12*"},
    {"video/x-raw,format=GRAY8,width=100000,height=1", GST_DNN_ERROR_LIMIT, "*100000x1*"},
    {"video/x-raw,format=RGB,width=40,height=40", GST_DNN_ERROR_INVALID, "*64 bytes*"},
};

static const struct {
    GstVideoFormat format;
    int width, stride;
    GstDnnError code;
    const char *message;
} wrong_pixels[] = {
    {GST_VIDEO_FORMAT_UNKNOWN, 4, 0, GST_DNN_ERROR_UNSUPPORTED, "*expected one of*"},
    {GST_VIDEO_FORMAT_NV12, 4, 0, GST_DNN_ERROR_UNSUPPORTED, "*several planes*"},
    {GST_VIDEO_FORMAT_RGB, 0, 0, GST_DNN_ERROR_INVALID, "*0x4*"},
    {GST_VIDEO_FORMAT_RGB, 4, -12, GST_DNN_ERROR_INVALID, "*stride is -12*"},
    {GST_VIDEO_FORMAT_RGB, 6, 0, GST_DNN_ERROR_INVALID, "*needs 72 bytes*64"},
};

GST_START_TEST(wrong_frames_are_refused) {
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("colors.json", "cpu");
    g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(NULL, 64, NULL);
    GError *error = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(wrong_samples); i++) {
        g_autoptr(GstCaps) caps =
            wrong_samples[i].caps ? gst_caps_from_string(wrong_samples[i].caps) : NULL;
        g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
        fail_if(gst_dnn_analyzer_run(analyzer, sample, &error));
        assert_error(&error, wrong_samples[i].code, wrong_samples[i].message);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(wrong_pixels); i++) {
        fail_if(gst_dnn_analyzer_run_pixels(analyzer, (guint8[64]){0}, 64, wrong_pixels[i].format,
                                            wrong_pixels[i].width, 4, wrong_pixels[i].stride,
                                            &error));
        assert_error(&error, wrong_pixels[i].code, wrong_pixels[i].message);
    }
    g_autoptr(GstSample) sample = plain_sample(GST_VIDEO_FORMAT_RGB, 0x102030);
    assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), 0x102030);
}
GST_END_TEST

static gpointer run_often(gpointer analyzer) {
    static int threads;
    guint32 color = 0x402010 * (1 + g_atomic_int_add(&threads, 1) % 3);
    g_autoptr(GstSample) sample = plain_sample(GST_VIDEO_FORMAT_RGB, color);
    for (int i = 0; i < 20; i++) {
        assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), color);
        if (i % 8 == 0)
            g_object_set(analyzer, "threads", 1, NULL);
    }
    return NULL;
}

GST_START_TEST(threads_take_turns) {
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("colors.json", "cpu");
    GThread *other = g_thread_new(NULL, run_often, analyzer);
    run_often(analyzer);
    g_thread_join(other);
}
GST_END_TEST

/* Whether the detector ran, and did not leave it to the last frame's hand. */
static gboolean detects(GstDnnAnalyzer *analyzer, GstSample *sample) {
    g_autoptr(GstDnnResults) results = gst_dnn_analyzer_run(analyzer, sample, NULL);
    fail_unless_equals_int(gst_dnn_results_get_n_objects(results), 1);
    return g_str_equal(gst_dnn_tensor_get_stage(gst_dnn_results_get_tensor(results, 0)), "palm");
}

GST_START_TEST(hands_are_carried_to_the_next_frame) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_I420, 320, 240);
    g_autoptr(GPtrArray) frames = rig_draw_hands(&info, 1, 1);
    g_autoptr(GstSample) sample = sample_of(frames->pdata[0], &info);
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("hand-lite.json", "cpu");
    g_object_set(analyzer, "attach-tensors", TRUE, "max-detections", 1, NULL);
    fail_unless(detects(analyzer, sample));
    fail_if(detects(analyzer, sample));
    gst_dnn_analyzer_reset(analyzer);
    fail_unless(detects(analyzer, sample));
    g_object_set(analyzer, "static-images", TRUE, NULL);
    fail_unless(detects(analyzer, sample));
    fail_unless(detects(analyzer, sample));
}
GST_END_TEST

GST_START_TEST(device_frames_run_where_they_lie) {
    g_autoptr(Rig) rig = rig_new("clupload ! capsfilter caps=video/x-raw(memory:CLMemory)");
    g_autoptr(GstBuffer) buffer =
        gst_harness_push_and_pull(rig->harness, rig_plain_frame(rig, 0x306090));
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
    long contexts = test_cl.contexts;
    for (int on_cpu = 0; on_cpu < 2; on_cpu++) {
        g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("colors.json", on_cpu ? "cpu" : "auto");
        assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), 0x306090);
        assert_backend(analyzer, on_cpu ? "cpu" : "opencl");
    }
    fail_unless_equals_int(test_cl.contexts, contexts);
}
GST_END_TEST

GST_START_TEST(only_auto_survives_a_lost_device) {
    gboolean insists = __i__;
    g_autoptr(GstSample) sample = plain_sample(GST_VIDEO_FORMAT_RGB, 0x306090);
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("colors.json", insists ? "opencl" : "auto");
    g_object_set(analyzer, "device", "0", NULL);
    assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), 0x306090);
    assert_backend(analyzer, "opencl");
    test_cl.lost_at_launch = test_cl.launches;
    GError *error = NULL;
    GstDnnResults *results = gst_dnn_analyzer_run(analyzer, sample, &error);
    if (insists) {
        fail_if(results);
        assert_error(&error, GST_DNN_ERROR_DEVICE, "*");
    } else {
        assert_color(results, 0x306090);
        assert_backend(analyzer, "cpu");
    }
}
GST_END_TEST

GST_START_TEST(pixels_of_another_layout_are_refused) {
    static const struct {
        gsize size;
        int stride;
        const char *message;
    } cases[] = {{30 * 10 * 4, 0, "*4 a pixel*"},
                 {30 * 10 * 12, 90, "*12 a pixel*"},
                 {92 * 10, 0, "*pass the stride 92"},
                 {92 * 10, 92, NULL},
                 {4096, 0, NULL}};
    static const guint8 pixels[4096];
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("colors.json", "cpu");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        GstDnnResults *results = gst_dnn_analyzer_run_pixels(
            analyzer, pixels, cases[i].size, GST_VIDEO_FORMAT_RGB, 30, 10, cases[i].stride, &error);
        if (cases[i].message)
            assert_error(&error, GST_DNN_ERROR_INVALID, cases[i].message);
        else
            assert_color(results, 0);
    }
}
GST_END_TEST

/* On the CPU it works; OpenCL, which the parent has used, is an error. */
GST_START_TEST(a_child_of_fork_does_not_hang) {
    g_autoptr(GstDnnAnalyzer) analyzer = analyzer_on("heavy.json", rig_backends[__i__]);
    g_autoptr(GstSample) sample = plain_sample(GST_VIDEO_FORMAT_RGB, 0x204060);
    assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), 0x204060);
    pid_t child = fork();
    if (!child) {
        GError *error = NULL;
        GstDnnResults *results = gst_dnn_analyzer_run(analyzer, sample, &error);
        gboolean is_right =
            __i__ ? error && strstr(error->message, "after fork()")
                  : results && ABS(tiny_color((DnnResults *)results, 5, 1) - 0x40) < 4;
        g_object_unref(analyzer);
        _exit(!is_right);
    }
    int status = -1;
    fail_unless(waitpid(child, &status, 0) == child && status == 0);
    assert_color(gst_dnn_analyzer_run(analyzer, sample, NULL), 0x204060);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, takes_samples_frames_and_pixels, 0, N_BACKENDS);
    tcase_add_test(cases, settings_hold_from_the_next_frame);
    tcase_add_test(cases, wrong_settings_are_named);
    tcase_add_test(cases, wrong_frames_are_refused);
    tcase_add_test(cases, threads_take_turns);
    tcase_add_test(cases, pixels_of_another_layout_are_refused);
    tcase_add_loop_test(cases, a_child_of_fork_does_not_hang, 0, N_BACKENDS);
    tcase_add_test(rig_hand_cases(), hands_are_carried_to_the_next_frame);
    if (DNN_HAVE_OPENCL) {
        tcase_add_test(cases, device_frames_run_where_they_lie);
        tcase_add_loop_test(cases, only_auto_survives_a_lost_device, 0, 2);
    }
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
