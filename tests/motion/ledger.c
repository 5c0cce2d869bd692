/* Each event is published once, whatever happens to the frames between dnnzones and dnnpublish. */
#include <json-glib/json-glib.h>
#include <unistd.h>

#include "tests/motion/rois.h"

#define ZONES "dnntrack ! dnnzones config=@zones.json "
#define PUBLISH "dnnpublish location=@out.jsonl"
/* What drive() makes happen. */
#define ALL_EVENTS "1 enter|2 cross|3 cross|4 exit|5 enter|6 cross|7 exit|"

/* "@" stands for the folder of the files. */
static Rig *rig_for(const char *description) {
    rig_write_quoted("zones.json",
                     "{'version': 1, 'zones': [{'name': 'gate', 'line': [[0, 0.5], [1, 0.5]]},"
                     " {'name': 'lot', 'polygon': [[0, 0.25], [1, 0.25], [1, 1], [0, 1]]}]}");
    g_autofree char *folder = tiny_path("/");
    g_autoptr(GString) whole = g_string_new(description);
    g_string_replace(whole, "@", folder, 0);
    return rois_rig_new(whole->str);
}

/* Down, up and down again. It ends in the lot. */
static void drive(Rig *rig) {
    for (int i = 0; i <= 36; i++) {
        GstBuffer *frame = rois_frame(i, 300, 19 + 20 * (12 - ABS(i % 24 - 12)));
        gst_buffer_append_memory(frame, gst_allocator_alloc(NULL, rig->info.size, NULL));
        gst_buffer_memset(frame, 0, 0, rig->info.size);
        fail_unless_equals_int(gst_harness_push(rig->harness, frame), GST_FLOW_OK);
    }
}

/* JsonObjects. Every line must be whole. */
static GPtrArray *read_lines(void) {
    g_autofree char *path = tiny_path("out.jsonl");
    g_autofree char *text = NULL;
    gsize size = 0;
    fail_unless(g_file_get_contents(path, &text, &size, NULL));
    fail_unless_equals_int(strlen(text), size);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    GPtrArray *objects = g_ptr_array_new_with_free_func((GDestroyNotify)json_object_unref);
    for (char **line = lines; *line; line++) {
        g_autoptr(JsonNode) root = json_from_string(*line, NULL);
        fail_unless(root, "%s", *line);
        g_ptr_array_add(objects, json_node_dup_object(root));
    }
    return objects;
}

static void assert_events(const GPtrArray *lines, const char *expected) {
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        JsonObject *line = lines->pdata[i];
        JsonArray *events = json_object_has_member(line, "events")
                                ? json_object_get_array_member(line, "events")
                                : NULL;
        for (guint k = 0; events && k < json_array_get_length(events); k++) {
            JsonObject *event = json_array_get_object_element(events, k);
            g_string_append_printf(found, "%d %s|",
                                   (int)json_object_get_int_member(event, "sequence"),
                                   json_object_get_string_member(event, "type"));
        }
    }
    fail_unless_equals_string(found->str, expected);
}

static int count_closing_lines(const GPtrArray *lines) {
    int count = 0;
    for (guint i = 0; i < lines->len; i++)
        count += json_object_has_member(lines->pdata[i], "closing");
    return count;
}

static const char *const ways[] = {
    "identity",
    "videorate ! video/x-raw,framerate=1/1",
    "videorate ! video/x-raw,framerate=60/1",
    "videorate ! video/x-raw,framerate=3/1 ! queue ! videorate ! video/x-raw,framerate=25/1",
    "identity drop-probability=0.7",
    "identity drop-probability=1",
    "videoflip video-direction=horiz",
    "videoflip video-direction=horiz ! videorate ! video/x-raw,framerate=2/1 ! dnntrack",
    "videoscale ! video/x-raw,width=320,height=180 ! queue leaky=upstream max-size-buffers=1",
};

GST_START_TEST(each_event_is_published_once) {
    g_autofree char *description = g_strdup_printf(ZONES "! %s ! " PUBLISH, ways[__i__]);
    g_autoptr(Rig) rig = rig_for(description);
    drive(rig);
    rig_finish(rig);
    g_autoptr(GPtrArray) lines = read_lines();
    assert_events(lines, ALL_EVENTS);
    fail_unless_equals_int(count_closing_lines(lines), 1);
}
GST_END_TEST

GST_START_TEST(the_closing_line_repeats_the_last_frame_with_the_final_counts) {
    g_autoptr(Rig) rig = rig_for(ZONES "! " PUBLISH);
    drive(rig);
    rig_finish(rig);
    g_autoptr(GPtrArray) lines = read_lines();
    fail_unless_equals_int(lines->len, 38);
    JsonObject *last = lines->pdata[37];
    fail_unless(json_object_get_boolean_member(last, "closing"));
    fail_unless_equals_int(json_object_get_int_member(last, "frame"), 36);
    fail_unless_equals_int(json_array_get_length(json_object_get_array_member(last, "objects")), 0);
    JsonObject *lot = json_array_get_object_element(json_object_get_array_member(last, "zones"), 1);
    fail_unless(json_object_get_int_member(lot, "inside") == 0 &&
                json_object_get_int_member(lot, "exited") == 2);
}
GST_END_TEST

GST_START_TEST(there_is_no_closing_line_without_events) {
    g_autoptr(Rig) rig = rig_for(ZONES "! " PUBLISH);
    rois_pass(rig, 0, 300, 0);
    rig_finish(rig);
    g_autoptr(GPtrArray) lines = read_lines();
    fail_unless_equals_int(lines->len, 1);
}
GST_END_TEST

GST_START_TEST(a_flush_closes_and_the_numbers_go_on) {
    g_autoptr(Rig) rig = rig_for(ZONES "! " PUBLISH);
    rois_pass(rig, 0, 300, 200);
    rig_flush(rig);
    rois_pass(rig, 0, 300, 200);
    rig_finish(rig);
    g_autoptr(GPtrArray) lines = read_lines();
    assert_events(lines, "1 enter|2 exit|3 enter|4 exit|");
    fail_unless(lines->len == 4 && count_closing_lines(lines) == 2);
}
GST_END_TEST

GST_START_TEST(two_counters_share_one_sequence) {
    g_autoptr(Rig) rig = rig_for(ZONES "! dnnzones config=@zones.json ! " PUBLISH);
    rois_pass(rig, 0, 300, 200);
    rig_finish(rig);
    g_autoptr(GPtrArray) lines = read_lines();
    assert_events(lines, "1 enter|2 enter|3 exit|4 exit|");
}
GST_END_TEST

GST_START_TEST(a_stop_publishes_what_dropped_frames_had) {
    Rig *rig = rig_for(ZONES "! valve name=valve ! " PUBLISH);
    rois_pass(rig, 0, 300, 19);
    gst_harness_set(rig->harness, "valve", "drop", TRUE, NULL);
    for (int i = 1; i < 6; i++)
        gst_harness_push(rig->harness, rois_frame(i, 300, 19 + 20 * i));
    rig_free(rig);
    g_autoptr(GPtrArray) lines = read_lines();
    assert_events(lines, "1 enter|");
}
GST_END_TEST

GST_START_TEST(a_log_that_is_truncated_keeps_whole_lines) {
    g_autoptr(Rig) rig = rig_for(PUBLISH);
    g_autofree char *path = tiny_path("out.jsonl");
    for (int i = 0; i < 5; i++) {
        fail_if(i == 3 && truncate(path, 0) != 0);
        rois_pass(rig, i, 300, 19);
    }
    g_autoptr(GPtrArray) lines = read_lines();
    fail_unless_equals_int(lines->len, 2);
}
GST_END_TEST

GST_START_TEST(publishers_that_share_a_file_lose_no_line) {
    tiny_write("out.jsonl", "from an earlier run\n", -1);
    g_autoptr(Rig) first = rig_for(PUBLISH " source=a ! queue ! " PUBLISH " source=bb");
    rois_pass(first, 0, 300, 19);
    g_autoptr(Rig) second = rig_for(PUBLISH);
    for (int i = 1; i < 20; i++) {
        rois_pass(first, i, 300, 19);
        rois_pass(second, i, -1, 0);
    }
    g_autoptr(GPtrArray) lines = read_lines();
    fail_unless_equals_int(lines->len, 2 * 20 + 19);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, each_event_is_published_once, 0, G_N_ELEMENTS(ways));
    tcase_add_test(cases, the_closing_line_repeats_the_last_frame_with_the_final_counts);
    tcase_add_test(cases, there_is_no_closing_line_without_events);
    tcase_add_test(cases, a_flush_closes_and_the_numbers_go_on);
    tcase_add_test(cases, two_counters_share_one_sequence);
    tcase_add_test(cases, a_stop_publishes_what_dropped_frames_had);
    tcase_add_test(cases, a_log_that_is_truncated_keeps_whole_lines);
    tcase_add_test(cases, publishers_that_share_a_file_lose_no_line);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
