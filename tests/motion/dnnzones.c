#include <json-glib/json-glib.h>

#include "gst/memory/frame.h"
#include "tests/motion/rois.h"

#define GATE "{'name': 'gate', 'line': [[0, 0.5], [1, 0.5]]}"
#define LOT "{'name': 'lot \\'b\\'', 'polygon': [[0, 0.25], [1, 0.25], [1, 1], [0, 1]]}"
#define LOT_NAME "lot \"b\""

/* Writes zones.json, and returns the description with %s replaced by its path, to be freed. */
static char *with_zones(const char *description, const char *zones) {
    g_autofree char *text = g_strdup_printf("{'version': 1, 'zones': [%s]}", zones);
    g_autofree char *path = tiny_path("zones.json");
    fail_unless(g_file_set_contents(path, g_strdelimit(text, "'", '"'), -1, NULL));
    GString *whole = g_string_new(description);
    g_string_replace(whole, "%s", path, 0);
    return g_string_free(whole, FALSE);
}

static Rig *zones_rig_new(const char *description, const char *zones) {
    g_autofree char *whole = with_zones(description, zones);
    return rois_rig_new(whole);
}

/* Its centre goes from 49 to 289, and is clear of the gate in frame 8. */
static void drive_down(Rig *rig) {
    for (int i = 0; i <= 12; i++)
        rois_pass(rig, i, 300, 19 + 20 * i);
}

static int count_of(Rig *rig, const char *zone, const char *field) {
    g_autoptr(GstElement) element = gst_harness_find_element(rig->harness, "dnnzones");
    g_autoptr(GstStructure) counts = NULL;
    g_object_get(element, "counts", &counts, NULL);
    const GValue *value = gst_structure_get_value(
        gst_value_get_structure(gst_structure_get_value(counts, zone)), field);
    return G_VALUE_HOLDS_INT(value) ? g_value_get_int(value) : (int)g_value_get_int64(value);
}

static void assert_message(Rig *rig, guint index, const char *expected) {
    g_autoptr(GstStructure) wanted = gst_structure_from_string(expected, NULL);
    const GstStructure *found = gst_message_get_structure(rig->messages->pdata[index]);
    g_autofree char *text = gst_structure_to_string(found);
    fail_unless(gst_structure_is_subset(found, wanted), "got %s", text);
}

static int n_events(Rig *rig) {
    rig_n_messages(rig, GST_MESSAGE_ELEMENT);
    for (guint i = rig->messages->len; i-- > 0;)
        if (!gst_message_has_name(rig->messages->pdata[i], "dnn-zone"))
            g_ptr_array_remove_index(rig->messages, i);
    return (int)rig->messages->len;
}

/* At the end, and at a flush. */
GST_START_TEST(events_reach_the_bus_and_counts_the_application) {
    g_autoptr(Rig) rig = zones_rig_new("dnntrack ! dnnzones config=%s", GATE "," LOT);
    drive_down(rig);
    fail_unless_equals_int(count_of(rig, LOT_NAME, "inside"), 1);
    (__i__ ? rig_flush : rig_finish)(rig);
    fail_unless_equals_int(n_events(rig), 3);
    assert_message(rig, 0, "dnn-zone, type=enter, id=1, label=car, inside=1, entered=(gint64)1");
    assert_message(rig, 1,
                   "dnn-zone, type=cross, zone=gate, direction=forward, forward=(gint64)1,"
                   " backward=(gint64)0, timestamp=(guint64)320000000,"
                   " stream-time=(guint64)320000000, running-time=(guint64)320000000");
    assert_message(rig, 2, "dnn-zone, type=exit, id=1, inside=0, dwell=(guint64)360000000");

    gst_element_set_state(rig->harness->element, GST_STATE_NULL);
    fail_unless_equals_int(count_of(rig, "gate", "forward"), 1);
    fail_unless_equals_int(count_of(rig, LOT_NAME, "exited"), 1);
    gst_element_set_state(rig->harness->element, GST_STATE_PLAYING);
    fail_unless_equals_int(count_of(rig, "gate", "forward"), 0);
}
GST_END_TEST

GST_START_TEST(a_seek_is_no_crossing_even_with_the_same_id) {
    g_autoptr(Rig) rig = zones_rig_new("dnnzones config=%s", GATE);
    for (int i = 0; i < 3; i++) {
        GstBuffer *frame = rois_frame(i, 300, i % 2 ? 250 : 50);
        gst_video_region_of_interest_meta_add_param(
            rois_first(frame), gst_structure_new("object_id", "id", G_TYPE_INT, 9, NULL));
        if (i == 1)
            rig_flush(rig);
        gst_harness_push(rig->harness, frame);
    }
    fail_unless_equals_int(n_events(rig), 1);
    assert_message(rig, 0, "dnn-zone, id=9, direction=backward");
}
GST_END_TEST

static void assert_member(JsonObject *object, const char *key, const char *with_single_quotes) {
    g_autofree char *expected = g_strdelimit(g_strdup(with_single_quotes), "'", '"');
    g_autofree char *text = json_to_string(json_object_get_member(object, key), FALSE);
    fail_unless_equals_string(text, expected);
}

GST_START_TEST(the_json_has_zones_stays_and_events) {
    g_autoptr(Rig) rig = zones_rig_new(
        "dnntrack ! dnnzones config=%s post-messages=false ! dnnpublish location=%s.out",
        GATE "," LOT);
    drive_down(rig);
    rois_pass(rig, 50, -1, 0);
    rig_finish(rig);
    fail_unless_equals_int(n_events(rig), 0);
    g_autofree char *path = tiny_path("zones.json.out");
    g_autofree char *text = NULL;
    fail_unless(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    g_autoptr(JsonNode) crossing = json_from_string(lines[8], NULL);
    JsonObject *frame = json_node_get_object(crossing);
    assert_member(frame, "zones",
                  "[{'name':'gate','type':'line','forward':1,'backward':0},"
                  "{'name':'lot \\'b\\'','type':'polygon','inside':1,'entered':1,'exited':0}]");
    assert_member(frame, "events",
                  "[{'type':'cross','zone':'gate','id':1,'region_id':1,'label':'car',"
                  "'direction':'forward','sequence':2}]");
    assert_member(json_array_get_object_element(json_object_get_array_member(frame, "objects"), 0),
                  "zones", "[{'name':'lot \\'b\\'','dwell':200000000}]");
    g_autoptr(JsonNode) later = json_from_string(lines[13], NULL);
    assert_member(json_node_get_object(later), "events",
                  "[{'type':'exit','zone':'lot "
                  "\\'b\\'','id':1,'label':'car','dwell':360000000,'sequence':3}]");
}
GST_END_TEST

GST_START_TEST(zones_follow_scaling_and_are_drawn_on_an_empty_frame) {
    g_autofree char *description = with_zones(
        "dnnzones config=%s ! videoscale ! video/x-raw,width=640,height=480 ! dnnoverlay",
        "{'name': 'gate', 'line': [[0, 0.25], [1, 0.25]], 'color': '#00ff00'}");
    g_autoptr(Rig) rig = rig_new("%s", description);
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, rig_plain_frame(rig, 0));
    const DnnZone *zone = dnn_results_zone(gst_dnn_peek_results(buffer), 0);
    assert_near(zone->points[1].x, 640, 0.01);
    assert_near(zone->points[1].y, 120, 0.01);
    fail_if(gst_buffer_memcmp(buffer, (gsize)(120 * 640 + 500) * 3, "\0\xff\0", 3));
}
GST_END_TEST

GST_START_TEST(the_file_can_change_while_playing) {
    g_autoptr(Rig) rig = zones_rig_new("dnntrack ! dnnzones config=%s", GATE);
    g_autoptr(GstElement) element = gst_harness_find_element(rig->harness, "dnnzones");
    drive_down(rig);
    g_autofree char *path = with_zones("%s", "{'name': 'gate'}");
    g_object_set(element, "config", path, NULL);
    rois_pass(rig, 13, 300, 280);
    rig_assert_one(rig, GST_MESSAGE_WARNING, "*zones.json*\"gate\"*stay as they were");

    g_free(with_zones("", LOT "," GATE));
    g_object_set(element, "config", path, NULL);
    rois_pass(rig, 14, 300, 290);
    fail_unless_equals_int(count_of(rig, "gate", "forward"), 1);
    g_signal_emit_by_name(element, "reset-counts");
    fail_unless_equals_int(count_of(rig, "gate", "forward"), 0);
    fail_unless_equals_int(count_of(rig, LOT_NAME, "inside"), 1);
    fail_unless_equals_int(count_of(rig, LOT_NAME, "entered"), 1);
}
GST_END_TEST

GST_START_TEST(mistakes_are_named) {
    static const char *const cases[][3] = {
        {"", GATE, "*set the config property"},
        {"config=%s.missing", GATE, "*zones.json.missing*"},
        {"config=%s", "{'name': 'a', 'line': [[0, 0], [9, 9]]}", "*zones.json*line[1]*pixels"},
        {"config=%s", "{'name': 'a', 'line': [[0, 0], [1, 1]], 'classes': ['Red', 'gren']}",
         "*zones.json: zone \"a\": *\"gren\"*red, green, blue"},
    };
    g_autofree char *zones = with_zones(cases[__i__][0], cases[__i__][1]);
    /* A source that is still running would add a stream error of its own. */
    g_autofree char *description =
        g_strdup_printf("videotestsrc num-buffers=1 pattern=black ! dnninfer model=spots.json "
                        "backend=cpu ! dnntrack ! dnnzones %s ! fakesink",
                        zones);
    rig_assert_refused(description, cases[__i__][2]);
}
GST_END_TEST

GST_START_TEST(a_missing_tracker_gets_one_warning) {
    g_autoptr(Rig) rig = zones_rig_new("dnnzones config=%s", GATE);
    for (int i = 0; i < 120; i++)
        rois_pass(rig, i, 100, 100);
    rig_assert_one(rig, GST_MESSAGE_WARNING, "*put dnntrack before dnnzones*");
}
GST_END_TEST

GST_START_TEST(device_frames_stay_on_the_device) {
    g_autofree char *description = with_zones("clupload ! dnntrack ! dnnzones config=%s", GATE);
    g_autoptr(Rig) rig = rig_new("%s", description);
    GstBuffer *frame = rig_frame(rig, 0);
    gst_buffer_add_video_region_of_interest_meta(frame, "car", 2, 2, 8, 8);
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, frame);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    fail_unless(gst_caps_features_contains(gst_caps_get_features(caps, 0), "memory:CLMemory"));
    fail_unless(gst_dnn_buffer_context(buffer));
    fail_unless_equals_int(rois_track(buffer), 1);
    fail_unless_equals_int(gst_dnn_peek_results(buffer)->zones->len, 1);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, events_reach_the_bus_and_counts_the_application, 0, 2);
    tcase_add_test(cases, a_seek_is_no_crossing_even_with_the_same_id);
    tcase_add_test(cases, the_json_has_zones_stays_and_events);
    tcase_add_test(cases, zones_follow_scaling_and_are_drawn_on_an_empty_frame);
    tcase_add_test(cases, the_file_can_change_while_playing);
    tcase_add_loop_test(cases, mistakes_are_named, 0, 4);
    tcase_add_test(cases, a_missing_tracker_gets_one_warning);
    if (DNN_HAVE_OPENCL)
        tcase_add_test(cases, device_frames_stay_on_the_device);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
