/* What the network sees of a frame, whatever its format, layout and colours. */
#include "gst/memory/frame.h"
#include "tests/infer/rig.h"

#define WIDTH 641
#define HEIGHT 361
#define N_CELLS (TINY_GRID * TINY_GRID)
#define N_ROUTES (DNN_HAVE_OPENCL ? 3 : 1)

static const char *const routes[] = {
    "dnninfer model=colors.json backend=cpu",
    "dnninfer model=colors.json backend=opencl",
    "clupload ! dnninfer model=colors.json",
};

static guint32 cell_color(int cell, gboolean gray) {
    return gray ? 0x0F0F0FU * (cell + 1) : rig_color_of(cell + 1) + 7 * cell;
}

/* Cells over `area`, and white around it. */
static GstBuffer *checkers(const GstVideoInfo *info, GstVideoRectangle area, gboolean padded) {
    GstVideoInfo rgb = test_video_info(GST_VIDEO_FORMAT_xRGB, info->width, info->height);
    guint32 *pixels = memset(g_malloc(rgb.size), 0xFF, rgb.size);
    g_autoptr(GstBuffer) picture = gst_buffer_new_wrapped(pixels, rgb.size);
    for (int y = 0; y < area.h; y++) {
        for (int x = 0; x < area.w; x++) {
            int cell = y * TINY_GRID / area.h * TINY_GRID + x * TINY_GRID / area.w;
            pixels[(area.y + y) * info->width + area.x + x] =
                GUINT32_TO_BE(cell_color(cell, GST_VIDEO_INFO_IS_GRAY(info)));
        }
    }
    GstBuffer *buffer = test_buffer_new(info, 0xEE, padded);
    test_convert(&rgb, picture, info, buffer);
    return buffer;
}

/* The converter that made the frame is itself up to 5 off. */
static void assert_checkers(Rig *rig, GstBuffer *frame, int width, int height) {
    g_autoptr(GstBuffer) before = gst_buffer_copy_deep(frame);
    g_autoptr(GstBuffer) after = gst_harness_push_and_pull(rig->harness, frame);
    const DnnResults *results = gst_dnn_peek_results(after);
    fail_unless(results->width == width && results->height == height);
    for (int i = 0; i < 3 * N_CELLS; i++) {
        int expected =
            cell_color(i / 3, GST_VIDEO_INFO_IS_GRAY(&rig->info)) >> (16 - i % 3 * 8) & 0xFF;
        double seen = tiny_color(results, i / 3, i % 3);
        fail_unless(ABS(seen - expected) <= 5, "%s: value %d is %g, not %d",
                    GST_VIDEO_INFO_NAME(&rig->info), i, seen, expected);
    }
    GstMapInfo bytes;
    fail_unless(gst_buffer_map(before, &bytes, GST_MAP_READ));
    fail_unless_equals_int(gst_buffer_memcmp(after, 0, bytes.data, bytes.size), 0);
    gst_buffer_unmap(before, &bytes);
}

GST_START_TEST(takes_every_format_tight_and_padded) {
    g_autoptr(Rig) rig = rig_start(routes[__i__]);
    GstVideoRectangle all = {0, 0, WIDTH, HEIGHT};
    for (int i = 0; i < TEST_N_ALL_FORMATS; i++) {
        rig_set_video(rig, test_video_info(test_format(i), WIDTH, HEIGHT), NULL);
        assert_checkers(rig, checkers(&rig->info, all, FALSE), WIDTH, HEIGHT);
        assert_checkers(rig, checkers(&rig->info, all, TRUE), WIDTH, HEIGHT);
    }
    fail_unless_equals_string(rig_text(rig, "backend"), rig_backends[__i__ > 0]);
}
GST_END_TEST

/* As from a decoder: the caps have the visible size, and the video meta the whole. */
GST_START_TEST(looks_only_inside_the_crop) {
    g_autoptr(Rig) rig = rig_start(routes[__i__]);
    GstVideoRectangle area = {101, 43, 320, 200};
    for (int i = 0; i < TEST_N_ALL_FORMATS; i++) {
        GstVideoInfo whole = test_video_info(test_format(i), WIDTH, HEIGHT);
        rig_set_video(rig, test_video_info(test_format(i), area.w, area.h), NULL);
        GstBuffer *frame = checkers(&whole, area, TRUE);
        GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(frame);
        *crop = (GstVideoCropMeta){crop->meta, area.x, area.y, area.w, area.h};
        assert_checkers(rig, frame, area.w, area.h);
    }
}
GST_END_TEST

static const struct {
    const char *colorimetry;
    double kr, kb;
    gboolean full;
} standards[] = {
    {"bt601", 0.299, 0.114, FALSE},    {"bt709", 0.2126, 0.0722, FALSE},
    {"1:4:0:0", 0.299, 0.114, TRUE},   {"1:3:0:0", 0.2126, 0.0722, TRUE},
    {"bt2020", 0.2627, 0.0593, FALSE},
};

/* One colour as Y444, by the standard's formulas. */
static GstBuffer *encode(const GstVideoInfo *info, int standard, const double rgb[3]) {
    double kr = standards[standard].kr;
    double kb = standards[standard].kb;
    gboolean full = standards[standard].full;
    double luma = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
    double chroma_scale = full ? 1 : 224.0 / 255;
    const double yuv[] = {full ? luma : 16 + luma * 219 / 255,
                          128 + chroma_scale * (rgb[2] - luma) / (2 - 2 * kb),
                          128 + chroma_scale * (rgb[0] - luma) / (2 - 2 * kr)};
    GstBuffer *buffer = test_buffer_new(info, 0, FALSE);
    for (int p = 0; p < 3; p++)
        gst_buffer_memset(buffer, info->offset[p], (guint8)(yuv[p] + 0.5), info->size / 3);
    return buffer;
}

GST_START_TEST(follows_the_matrix_and_the_range) {
    g_autoptr(Rig) rig = rig_start(routes[__i__]);
    for (int s = 0; s < (int)G_N_ELEMENTS(standards); s++) {
        GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_Y444, 32, 24);
        fail_unless(gst_video_colorimetry_from_string(&info.colorimetry, standards[s].colorimetry));
        rig_set_video(rig, info, NULL);
        for (int bar = 0; bar < 8; bar++) {
            const double rgb[] = {bar & 1 ? 220 : 20, bar & 2 ? 220 : 20, bar & 4 ? 220 : 20};
            g_autoptr(GstBuffer) out =
                gst_harness_push_and_pull(rig->harness, encode(&info, s, rgb));
            for (int c = 0; c < 3; c++)
                assert_near(tiny_color(gst_dnn_peek_results(out), 0, c), rgb[c], 2);
        }
    }
}
GST_END_TEST

/* The first four are the grey card and the reference white of BT.2408. */
static const struct {
    const char *colorimetry;
    double signal[3], seen[3]; /* in percent, and as bytes */
} hdr_colors[] = {
    {"bt2100-hlg", {38, 38, 38}, {108, 108, 108}},
    {"bt2100-pq", {38, 38, 38}, {108, 108, 108}},
    {"bt2100-hlg", {75, 75, 75}, {238, 238, 238}},
    {"bt2100-pq", {58, 58, 58}, {238, 238, 238}},
    {"bt2100-pq", {100, 100, 100}, {255, 255, 255}},
    {"bt2100-pq", {0, 0, 0}, {0, 0, 0}},
    /* BT.709's 200, 100, 50, by way of BT.2087's matrix. */
    {"bt2100-pq", {48.38, 38.54, 27.64}, {200, 100, 50}},
};

GST_START_TEST(hdr_becomes_sdr) {
    g_autoptr(Rig) rig = rig_start(routes[__i__]);
    for (guint i = 0; i < G_N_ELEMENTS(hdr_colors); i++) {
        GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_RGBA64_LE, 8, 8);
        fail_unless(
            gst_video_colorimetry_from_string(&info.colorimetry, hdr_colors[i].colorimetry));
        info.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
        info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
        rig_set_video(rig, info, NULL);
        guint16 *pixels = g_malloc(info.size);
        for (gsize v = 0; v < info.size / 2; v++)
            pixels[v] = GUINT16_TO_LE((guint16)(hdr_colors[i].signal[v % 4 % 3] * 655.35));
        g_autoptr(GstBuffer) out =
            gst_harness_push_and_pull(rig->harness, gst_buffer_new_wrapped(pixels, info.size));
        for (int c = 0; c < 3; c++)
            assert_near(tiny_color(gst_dnn_peek_results(out), 0, c), hdr_colors[i].seen[c], 2.5);
    }
}
GST_END_TEST

static const struct {
    const char *source, *format;
} choices[] = {
    {"videotestsrc num-buffers=1", NULL},
    {"videotestsrc num-buffers=1 ! video/x-raw,format=P010_10LE", "P010_10LE"},
    {"videotestsrc num-buffers=1 ! video/x-raw,format=I420_10LE ! videoconvert", "I420"},
    {"videotestsrc num-buffers=1 ! video/x-raw,format={GRAY16_LE,NV12}", "NV12"},
};

GST_START_TEST(a_deep_format_is_the_last_choice) {
    static const char *const filters[] = {"dnnoverlay", "clupload", "cldownload",
                                          "dnninfer model=colors.json backend=cpu ! dnnoverlay"};
    for (guint i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autofree char *text = g_strdup_printf("%s ! %s", choices[__i__].source, filters[i]);
        GstHarness *harness = gst_harness_new_parse(text);
        gst_harness_play(harness);
        gst_buffer_unref(gst_harness_pull(harness));
        g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
        const char *name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
        if (!choices[__i__]
                 .format) /* which of the usual ones it prefers depends on GStreamer's version */
            fail_unless(strstr(GST_DNN_FORMATS, name), "it chose %s", name);
        else
            fail_unless_equals_string(name, choices[__i__].format);
        gst_harness_teardown(harness);
    }
}
GST_END_TEST

GST_START_TEST(a_refusal_names_the_format_and_videoconvert) {
    g_autoptr(Rig) rig = rig_start(routes[__i__]);
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_v210, 48, 24), NULL);
    rig_assert_one(rig, GST_MESSAGE_ERROR, "*v210*videoconvert*");
}
GST_END_TEST

static void keep_message(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                         const char *message, gpointer said) {
    g_string_append(said, message);
}

GST_START_TEST(a_link_that_fails_names_them_too) {
    g_autoptr(GString) said = g_string_new(NULL);
    guint handler = g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, keep_message, said);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline =
        gst_parse_launch("videotestsrc ! video/x-raw,format=v210 ! queue ! dnninfer", &error);
    g_log_remove_handler(NULL, handler);
    fail_unless(error && g_pattern_match_simple("*v210*videoconvert*", said->str), "%s", said->str);
}
GST_END_TEST

GST_START_TEST(size_and_format_change_with_frames_in_flight) {
    const GstVideoInfo infos[] = {test_video_info(GST_VIDEO_FORMAT_NV12, 1848, 1173),
                                  test_video_info(GST_VIDEO_FORMAT_BGRx, 1266, 1068),
                                  test_video_info(GST_VIDEO_FORMAT_RGB, 1, 1)};
    g_autoptr(Rig) rig = rig_start(routes[__i__]);
    for (int i = 0; i < 25; i += 5) {
        rig_set_video(rig, infos[i / 5 % 3], NULL);
        rig_push(rig, i, 5);
    }
    for (int i = 0; i < 25; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
        fail_unless_equals_int(gst_dnn_peek_results(buffer)->width, infos[i / 5 % 3].width);
        fail_unless_equals_int(gst_dnn_peek_results(buffer)->height, infos[i / 5 % 3].height);
        rig_assert_results(buffer, i);
    }
}
GST_END_TEST

GST_START_TEST(a_short_buffer_is_an_error) {
    g_autoptr(Rig) rig = rig_new("%s", routes[__i__]);
    GstBuffer *frame = test_buffer_new(&rig->info, 0, TRUE);
    gst_buffer_set_size(frame, 1000);
    fail_unless_equals_int(gst_harness_push(rig->harness, frame), GST_FLOW_ERROR);
    rig_assert_one(rig, GST_MESSAGE_ERROR, "*1000*");
    fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_WARNING), 0);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, takes_every_format_tight_and_padded, 0, N_ROUTES);
    tcase_add_loop_test(cases, looks_only_inside_the_crop, 0, N_ROUTES);
    tcase_add_loop_test(cases, follows_the_matrix_and_the_range, 0, N_BACKENDS);
    tcase_add_loop_test(cases, size_and_format_change_with_frames_in_flight, 0, N_ROUTES);
    tcase_add_loop_test(cases, hdr_becomes_sdr, 0, N_BACKENDS);
    tcase_add_loop_test(cases, a_deep_format_is_the_last_choice, 0, G_N_ELEMENTS(choices));
    tcase_add_loop_test(cases, a_refusal_names_the_format_and_videoconvert, 0, N_ROUTES);
    tcase_add_test(cases, a_link_that_fails_names_them_too);
    tcase_add_loop_test(cases, a_short_buffer_is_an_error, 0, N_ROUTES);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
