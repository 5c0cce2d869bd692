#include "tests/infer/rig.h"
#include "tests/support/hands.h"
#include "tests/support/skip.h"

const char *const rig_backends[2] = {"cpu", "opencl"};

Rig *rig_start(const char *description) {
    Rig *rig = g_new0(Rig, 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) bin = gst_parse_bin_from_description(description, TRUE, &error);
    fail_if(error, "%s", error ? error->message : "");
    gst_object_ref_sink(bin);
    rig->bus = gst_bus_new();
    rig->messages = g_ptr_array_new_with_free_func((GDestroyNotify)gst_message_unref);
    gst_element_set_bus(bin, rig->bus);
    rig->harness = gst_harness_new_with_element(bin, "sink", "src");
    gst_harness_set_live(rig->harness, FALSE);
    rig->infer = gst_harness_find_element(rig->harness, "dnninfer");
    return rig;
}

Rig *rig_new(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Rig *rig = rig_start(description);
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_RGB, 32, 24), NULL);
    return rig;
}

void rig_free(Rig *rig) {
    gst_bus_set_flushing(rig->bus, TRUE);
    g_ptr_array_unref(rig->messages);
    gst_clear_object(&rig->infer);
    gst_harness_teardown(rig->harness);
    gst_object_unref(rig->bus);
    g_free(rig);
}

static void send_segment(Rig *rig) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(rig->harness, gst_event_new_segment(&segment));
}

void rig_set_video(Rig *rig, GstVideoInfo info, const char *feature) {
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    if (feature)
        gst_caps_set_features_simple(caps, gst_caps_features_from_string(feature));
    gst_harness_push_event(rig->harness, gst_event_new_caps(caps));
    if (!rig->info.finfo)
        send_segment(rig);
    rig->info = info;
}

void rig_paint(const GstVideoInfo *info, GstBuffer *buffer, guint32 color) {
    GstVideoInfo rgb = test_video_info(GST_VIDEO_FORMAT_xRGB, info->width, info->height);
    guint32 *pixels = g_malloc(rgb.size);
    for (gsize i = 0; i < rgb.size / 4; i++)
        pixels[i] = GUINT32_TO_BE(color);
    g_autoptr(GstBuffer) plain = gst_buffer_new_wrapped(pixels, rgb.size);
    test_convert(&rgb, plain, info, buffer);
}

GstBuffer *rig_plain_frame(const Rig *rig, guint32 color) {
    GstBuffer *buffer = test_buffer_new(&rig->info, 0, FALSE);
    rig_paint(&rig->info, buffer, color);
    return buffer;
}

guint32 rig_color_of(int number) {
    return (guint32)(number * 37 % 256) << 16 | (guint32)(number * 101 % 256) << 8 | 0x80;
}

GstBuffer *rig_frame(const Rig *rig, int number) {
    GstBuffer *buffer = rig_plain_frame(rig, rig_color_of(number));
    GST_BUFFER_PTS(buffer) = number * FRAME_DURATION;
    GST_BUFFER_DURATION(buffer) = FRAME_DURATION;
    return buffer;
}

void rig_push(Rig *rig, int first, int count) {
    for (int i = first; i < first + count; i++)
        fail_unless_equals_int(gst_harness_push(rig->harness, rig_frame(rig, i)), GST_FLOW_OK);
}

void rig_assert_results(GstBuffer *buffer, int number) {
    for (int channel = 0; channel < 3; channel++)
        assert_near(tiny_color(gst_dnn_peek_results(buffer), 5, channel),
                    rig_color_of(number) >> (16 - 8 * channel) & 0xFF, 5);
}

void rig_expect(Rig *rig, int first, int count) {
    for (int i = first; i < first + count; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
        fail_unless(buffer, "frame %d never came", i);
        fail_unless_equals_uint64(GST_BUFFER_PTS(buffer), i * FRAME_DURATION);
        rig_assert_results(buffer, i);
    }
}

void rig_pass(Rig *rig, int first, int count) {
    rig_push(rig, first, count);
    rig_expect(rig, first, count);
}

void rig_finish(Rig *rig) {
    fail_unless(gst_harness_push_event(rig->harness, gst_event_new_eos()));
    for (;;) {
        g_autoptr(GstEvent) event = gst_harness_pull_event(rig->harness);
        fail_unless(event, "EOS never came");
        if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
            return;
    }
}

void rig_flush(Rig *rig) {
    fail_unless(gst_harness_push_event(rig->harness, gst_event_new_flush_start()));
    fail_unless(gst_harness_push_event(rig->harness, gst_event_new_flush_stop(TRUE)));
    send_segment(rig);
    while (gst_harness_buffers_in_queue(rig->harness))
        gst_buffer_unref(gst_harness_pull(rig->harness));
}

static GstStructure *stats_of(const Rig *rig) {
    GstStructure *stats = NULL;
    g_object_get(rig->infer, "stats", &stats, NULL);
    return stats;
}

guint64 rig_count(const Rig *rig, const char *field) {
    g_autoptr(GstStructure) stats = stats_of(rig);
    guint64 count = 0;
    fail_unless(gst_structure_get_uint64(stats, field, &count), "stats has no %s", field);
    return count;
}

const char *rig_text(const Rig *rig, const char *field) {
    g_autoptr(GstStructure) stats = stats_of(rig);
    const char *text = gst_structure_get_string(stats, field);
    fail_unless(text, "stats has no %s", field);
    return g_intern_string(text);
}

int rig_n_messages(Rig *rig, GstMessageType type) {
    for (GstMessage *message = NULL; (message = gst_bus_pop(rig->bus));)
        g_ptr_array_add(rig->messages, message);
    int count = 0;
    for (guint i = 0; i < rig->messages->len; i++)
        count += GST_MESSAGE_TYPE(g_ptr_array_index(rig->messages, i)) == type;
    return count;
}

static void assert_matches(GstMessage *message, const char *pattern) {
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    else
        gst_message_parse_warning(message, &error, NULL);
    fail_unless(g_pattern_match_simple(pattern, error->message), "\"%s\" is not like \"%s\"",
                error->message, pattern);
}

void rig_assert_one(Rig *rig, GstMessageType type, const char *pattern) {
    fail_unless_equals_int(rig_n_messages(rig, type), 1);
    for (guint i = 0; i < rig->messages->len; i++)
        if (GST_MESSAGE_TYPE(g_ptr_array_index(rig->messages, i)) == type)
            assert_matches(g_ptr_array_index(rig->messages, i), pattern);
}

void rig_assert_refused(const char *description, const char *pattern) {
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, NULL);
    GstBus *bus = GST_ELEMENT_BUS(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    fail_unless_equals_int(GST_MESSAGE_TYPE(message), GST_MESSAGE_ERROR);
    assert_matches(message, pattern);
    gst_element_set_state(pipeline, GST_STATE_READY);
    fail_if(gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR), "there was a second error");
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

void rig_write_quoted(const char *name, const char *text) {
    g_autofree char *copy = g_strdup(text);
    tiny_write(name, g_strdelimit(copy, "'", '"'), -1);
}

/* PoCL keeps the cache that it has, or it would take a minute over each such test. */
void rig_use_empty_cache(void) {
    g_autofree char *folder = g_mkdtemp(tiny_path("cache-XXXXXX"));
    const char *usual = g_getenv("XDG_CACHE_HOME");
    g_autofree char *driver_cache = usual ? g_build_filename(usual, "pocl", "kcache", NULL) : NULL;
    if (driver_cache)
        g_setenv("POCL_CACHE_DIR", driver_cache, FALSE);
    g_setenv("XDG_CACHE_HOME", folder, TRUE);
    fail_unless_equals_string(g_get_user_cache_dir(), folder);
}

static TCase *hand_cases;

TCase *rig_hand_cases(void) {
    return hand_cases;
}

int rig_main(int argc, char **argv, void (*add_tests)(TCase *cases)) {
    g_autofree char *name = g_path_get_basename(argv[0]);
    const char *wanted = g_getenv("CK_RUN_CASE");
    gboolean has_weights = test_find_hand_weights("hand-lite.json");
    if (!has_weights && g_strcmp0(wanted, "hands") == 0)
        return test_skip_program("data", "there are no hand weights");
    tiny_models_create();
    /* GLib remembers its cache folder once asked, which GStreamer does unless it is told this. */
    g_autofree char *registry = tiny_path("registry.bin");
    g_setenv("GST_REGISTRY", registry, FALSE);
    gst_check_init(&argc, &argv);
    /* Each test is a process of its own, which then need not load these again. */
    gst_object_unref(gst_plugin_load_by_name("dnninfer"));
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    hand_cases = tcase_create("hands");
    suite_add_tcase(suite, hand_cases);
    if (!has_weights && !wanted) {
        g_setenv("CK_RUN_CASE", "all", TRUE);
        test_skip_program("data", "there are no hand weights, which some tests need");
    }
    add_tests(cases);
    int n_failures = gst_check_run_suite(suite, name, name);
    tiny_models_remove();
    return n_failures > 0;
}
