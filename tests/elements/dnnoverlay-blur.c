#include "gst/meta/results.h"
#include "tests/support/results.h"
#include "tests/support/video.h"

#define NO_DRAWING "show-boxes=false show-labels=false"
#define BLUR "dnnoverlay blur-classes=face " NO_DRAWING

typedef GstVideoRectangle Area;

static GstBuffer *noise(const GstVideoInfo *info, gboolean padded) {
    GstBuffer *buffer = test_buffer_new(info, 0, padded);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GstMapInfo bytes;
    fail_unless(gst_buffer_map(buffer, &bytes, GST_MAP_WRITE));
    for (gsize i = 0; i < bytes.size; i++)
        bytes.data[i] = (guint8)g_rand_int(random);
    gst_buffer_unmap(buffer, &bytes);
    return buffer;
}

static GstBuffer *with_object(GstBuffer *buffer, const GstVideoInfo *info, const char *label,
                              DnnBox box) {
    DnnResults *results = dnn_results_new(info->width, info->height, 1, 1);
    dnn_results_add(results, test_object_new(label, box));
    gst_dnn_attach_results(buffer, results);
    return buffer;
}

static GBytes *bytes_of(GstBuffer *buffer) {
    void *data = NULL;
    gsize size = 0;
    gst_buffer_extract_dup(buffer, 0, G_MAXSSIZE, &data, &size);
    return g_bytes_new_take(data, size);
}

/* Takes the buffer. */
static GBytes *through(const char *description, const GstVideoInfo *info, GstBuffer *buffer) {
    g_autoptr(GstHarness) harness = test_harness_new(description, info);
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, buffer);
    return bytes_of(output);
}

/* Checks that a component's noise has become smooth where it serves the area, and puts it back. */
static void check_and_restore(GstVideoFrame *blurred, GstVideoFrame *original, int c, Area area) {
    const GstVideoFormatInfo *format = blurred->info.finfo;
    int step = GST_VIDEO_FRAME_COMP_PSTRIDE(blurred, c);
    int farthest = 0;
    for (int y = area.y >> format->h_sub[c]; y << format->h_sub[c] < area.y + area.h; y++)
        for (int x = area.x >> format->w_sub[c]; x << format->w_sub[c] < area.x + area.w; x++) {
            int at = y * GST_VIDEO_FRAME_COMP_STRIDE(blurred, c) + x * step;
            guint8 *sample = GST_VIDEO_FRAME_COMP_DATA(blurred, c) + at;
            farthest = MAX(farthest, ABS(*sample - 128));
            *sample = GST_VIDEO_FRAME_COMP_DATA(original, c)[at];
        }
    assert_near(farthest, 0, 40);
}

/* Of noise() that was stored as `info`. No other byte may have changed. */
static void assert_blurred(const GstVideoInfo *info, gboolean padded, GstBuffer *output,
                           Area area) {
    g_autoptr(GstBuffer) input = noise(info, padded);
    g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(output);
    GstVideoFrame blurred;
    GstVideoFrame original;
    fail_unless(gst_video_frame_map(&blurred, info, copy, GST_MAP_READWRITE));
    fail_unless(gst_video_frame_map(&original, info, input, GST_MAP_READ));
    for (int c = 0; c < MIN((int)GST_VIDEO_INFO_N_COMPONENTS(info), 3); c++)
        check_and_restore(&blurred, &original, c, area);
    gst_video_frame_unmap(&original);
    gst_video_frame_unmap(&blurred);
    g_autoptr(GBytes) expected = bytes_of(input);
    g_autoptr(GBytes) actual = bytes_of(copy);
    fail_unless(g_bytes_equal(actual, expected));
}

GST_START_TEST(blurs_its_classes_and_nothing_else) {
    GstVideoInfo info = test_video_info(test_format(__i__), 321, 181);
    g_autoptr(GstHarness) harness = test_harness_new(BLUR, &info);
    GstBuffer *input = with_object(noise(&info, TRUE), &info, "car", (DnnBox){0, 0, 99, 99});
    with_object(input, &info, "face", (DnnBox){201.9F, 77.9F, 400, 400});
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, input);
    assert_blurred(&info, TRUE, output, (Area){201, 77, 120, 104});
}
GST_END_TEST

static const struct {
    const char *element;
    Area area;
} settings[] = {
    {"dnnoverlay blur-classes=\"car , face,\" " NO_DRAWING, {40, 20, 81, 60}},
    {"dnnoverlay blur-classes=* " NO_DRAWING, {40, 20, 81, 60}},
    {"overlay blur-classes=face " NO_DRAWING, {40, 20, 81, 60}},
    {BLUR " blur-margin=0.25", {19, 5, 122, 90}},
    {BLUR " blur-margin=4", {0, 0, 200, 100}},
    {"dnnoverlay blur-classes=car " NO_DRAWING, {0}},
    {"dnnoverlay blur-classes=\"\" " NO_DRAWING, {0}},
};

GST_START_TEST(follows_its_settings_for_a_predicted_box) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_GRAY8, 200, 100);
    g_autoptr(GstHarness) harness = test_harness_new(settings[__i__].element, &info);
    GstBuffer *input =
        with_object(noise(&info, FALSE), &info, "face", (DnnBox){40, 20, 120.2F, 80});
    dnn_results_object(gst_dnn_peek_results(input), 0)->predicted = TRUE;
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, input);
    assert_blurred(&info, FALSE, output, settings[__i__].area);
}
GST_END_TEST

/* A side of the face, and of the cells that it is cut into. */
static const int sizes[][2] = {{4, 4}, {12, 12}, {16, 8}, {32, 8}, {200, 50}, {2000, 500}};

/* Whatever its size, a face and the same with each cell turned over must come out alike. */
GST_START_TEST(keeps_nothing_but_the_means_of_cells) {
    const int side = sizes[__i__][0];
    const int cell = sizes[__i__][1];
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_GRAY8, side, side);
    GstBuffer *face = noise(&info, FALSE);
    g_autoptr(GBytes) bytes = bytes_of(face);
    const guint8 *from = g_bytes_get_data(bytes, NULL);
    guint8 *to = g_malloc(info.size);
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            to[y * side + x] =
                from[(y + cell - 1 - y % cell * 2) * side + x + cell - 1 - x % cell * 2];
    GstBuffer *other = gst_buffer_new_wrapped(to, info.size);

    DnnBox box = {0, 0, side, side};
    g_autoptr(GBytes) first = through(BLUR, &info, with_object(face, &info, "face", box));
    g_autoptr(GBytes) second = through(BLUR, &info, with_object(other, &info, "face", box));
    fail_unless(g_bytes_equal(first, second));
}
GST_END_TEST

/* Of two cells, the far one has the share t * t / 2 at t of the way across the near one. */
GST_START_TEST(joins_the_means_with_a_spline) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_GRAY8, 16, 1);
    GstBuffer *input = test_buffer_new(&info, 20, FALSE);
    gst_buffer_memset(input, 8, 220, 8);
    g_autoptr(GBytes) output =
        through(BLUR, &info, with_object(input, &info, "face", (DnnBox){0, 0, 16, 1}));
    const guint8 *row = g_bytes_get_data(output, NULL);
    for (int x = 0; x < 8; x++) {
        double t = (x + 0.5) / 8;
        assert_near(row[x], 20 + 200 * t * t / 2, 1);
        assert_near(row[15 - x], 220 - 200 * t * t / 2, 1);
    }
}
GST_END_TEST

GST_START_TEST(a_small_box_in_a_large_one_shows_no_detail) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 200, 200);
    DnnBox large = {0, 0, 200, 200};
    GstBuffer *both = with_object(noise(&info, FALSE), &info, "face", (DnnBox){50, 50, 82, 82});
    with_object(both, &info, "face", large);
    with_object(both, &info, "face", (DnnBox){100, 100, 132, 132});
    g_autoptr(GBytes) actual = through(BLUR, &info, both);
    g_autoptr(GBytes) expected =
        through(BLUR, &info, with_object(noise(&info, FALSE), &info, "face", large));
    fail_unless(g_bytes_equal(actual, expected));
}
GST_END_TEST

GST_START_TEST(blurs_within_the_crop) {
    GstVideoInfo shown = test_video_info(GST_VIDEO_FORMAT_I420, 200, 100);
    GstVideoInfo stored = test_video_info(GST_VIDEO_FORMAT_I420, 300, 200);
    g_autoptr(GstHarness) harness = test_harness_new(BLUR, &shown);
    GstBuffer *input = with_object(noise(&stored, TRUE), &shown, "face", (DnnBox){90, 0, 999, 999});
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(input);
    *crop = (GstVideoCropMeta){crop->meta, 31, 57, 200, 100};
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, input);
    assert_blurred(&stored, TRUE, output, (Area){121, 57, 110, 100});
}
GST_END_TEST

GST_START_TEST(is_burnt_into_a_copy_for_a_sink_that_draws) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_BGRx, 200, 100);
    g_autoptr(GstHarness) harness = gst_harness_new_parse("dnnoverlay blur-classes=face");
    gst_harness_set_caps(
        harness, gst_video_info_to_caps(&info),
        gst_caps_from_string("video/x-raw(memory:SystemMemory, meta:GstVideoOverlayComposition)"));
    g_autoptr(GstBuffer) shared =
        with_object(noise(&info, FALSE), &info, "face", (DnnBox){40, 20, 120, 80});
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, gst_buffer_ref(shared));
    fail_unless(gst_buffer_get_video_overlay_composition_meta(output));
    assert_blurred(&info, FALSE, output, (Area){40, 20, 80, 60});
    assert_blurred(&info, FALSE, shared, (Area){0});
}
GST_END_TEST

static GstBus *listen_to(GstHarness *harness) {
    GstBus *bus = gst_bus_new();
    gst_element_set_bus(harness->element, bus);
    return bus;
}

/* Without results, then with those of a frame that was since cropped. */
GST_START_TEST(hides_a_frame_that_its_results_do_not_describe) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_YUY2, 200, 100);
    g_autoptr(GstHarness) harness = test_harness_new(BLUR, &info);
    g_autoptr(GstBus) bus = listen_to(harness);
    for (int i = 0; i < 3; i++) {
        GstBuffer *input = noise(&info, FALSE);
        if (__i__)
            gst_dnn_attach_results(input, dnn_results_new(400, 200, 1, 1));
        g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, input);
        assert_blurred(&info, FALSE, output, (Area){0, 0, 200, 100});
        g_autoptr(GstMessage) warning = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING);
        fail_unless_equals_int(warning != NULL, i == 0);
    }
    gst_element_set_bus(harness->element, NULL);
}
GST_END_TEST

GST_START_TEST(an_unknown_class_lets_no_frame_through) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_GRAY8, 200, 100);
    g_autoptr(GstHarness) harness = test_harness_new(BLUR, &info);
    g_autoptr(GstBus) bus = listen_to(harness);
    g_autoptr(GArray) known = dnn_classes_new();
    g_array_append_vals(known, &(DnnClass){.label = g_intern_string("face")}, 1);
    DnnResults *results = dnn_results_new(200, 100, 1, 1);
    results->classes = g_array_ref(known);
    g_autoptr(GstBuffer) input = noise(&info, FALSE);
    gst_dnn_attach_results(input, results);
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, gst_buffer_ref(input));
    fail_unless(output == input);

    gst_harness_set(harness, "dnnoverlay", "blur-classes", "face,fcae", NULL);
    fail_unless_equals_int(gst_harness_push(harness, gst_buffer_ref(input)), GST_FLOW_ERROR);
    fail_unless_equals_int(gst_harness_buffers_received(harness), 1);
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(message, &error, NULL);
    fail_unless(strstr(error->message, "\"fcae\""), "got %s", error->message);
    gst_element_set_bus(harness->element, NULL);
}
GST_END_TEST

static Suite *blur_suite(void) {
    Suite *suite = suite_create("dnnoverlay-blur");
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    tcase_add_loop_test(cases, blurs_its_classes_and_nothing_else, 0, TEST_N_FORMATS);
    tcase_add_loop_test(cases, follows_its_settings_for_a_predicted_box, 0, G_N_ELEMENTS(settings));
    tcase_add_loop_test(cases, keeps_nothing_but_the_means_of_cells, 0, G_N_ELEMENTS(sizes));
    tcase_add_test(cases, joins_the_means_with_a_spline);
    tcase_add_test(cases, a_small_box_in_a_large_one_shows_no_detail);
    tcase_add_test(cases, blurs_within_the_crop);
    tcase_add_test(cases, is_burnt_into_a_copy_for_a_sink_that_draws);
    tcase_add_loop_test(cases, hides_a_frame_that_its_results_do_not_describe, 0, 2);
    tcase_add_test(cases, an_unknown_class_lets_no_frame_through);
    return suite;
}

GST_CHECK_MAIN(blur)
