/* Which model the elements with one instance id run, as files change and they start and stop. */
#include "tests/infer/rig-crops.h"

#define GROUP "dnninfer model-instance-id=group backend=cpu "
#define N_STOPS 300

static void write_manifest(const char *name, const char *labels) {
    g_autofree char *text =
        g_strdup_printf("{'version': 1, 'model': 'cells.tflite', 'labels': %s,"
                        " 'input': {'mean': [128], 'std': [32]},"
                        " 'decoder': {'type': 'ssd', 'boxes': 1, 'scores': 0, 'threshold': 0.9,"
                        "             'anchors': [{'stride': 4}]}}",
                        labels);
    rig_write_quoted(name, text);
}

static void assert_red_is(Rig *rig, const char *label) {
    g_autoptr(GstBuffer) buffer =
        gst_harness_push_and_pull(rig->harness, rig_plain_frame(rig, 0xFF0000));
    fail_unless_equals_string(rig_object(buffer, 0)->label, label);
}

static void restart(Rig *rig) {
    gst_element_set_state(rig->infer, GST_STATE_READY);
    gst_element_set_state(rig->infer, GST_STATE_PLAYING);
    gst_harness_push_event(rig->harness, gst_event_new_stream_start("again"));
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_BGR, 32, 24), NULL);
}

/* The manifest or its label file changes, to a text of the same length. */
GST_START_TEST(setting_the_model_again_reads_changed_files) {
    write_manifest("own.json", __i__ ? "'own.txt'" : "['old', 'b', 'c']");
    rig_write_quoted("own.txt", "old\nb\nc\n");
    g_autoptr(Rig) first = rig_new(GROUP "model=own.json");
    g_autoptr(Rig) second = rig_new(GROUP);
    write_manifest("own.json", __i__ ? "'own.txt'" : "['new', 'b', 'c']");
    rig_write_quoted("own.txt", "new\nb\nc\n");
    assert_red_is(first, "old");
    g_object_set(first->infer, "model", "own.json", NULL);
    assert_red_is(first, "new");
    assert_red_is(second, "old");
    g_object_set(second->infer, "model", "own.json", NULL);
    assert_red_is(second, "new");
}
GST_END_TEST

/* The element that swaps is the one that named the model, or another. */
GST_START_TEST(a_swap_stays_the_streams_own) {
    write_manifest("group.json", "['group', 'b', 'c']");
    write_manifest("swapped.json", "['swapped', 'b', 'c']");
    g_autoptr(Rig) owner = rig_new(GROUP "model=group.json");
    g_autoptr(Rig) member = rig_new(GROUP);
    g_autoptr(Rig) other = rig_new(GROUP);
    Rig *swapper = __i__ ? other : owner;
    g_object_set(swapper->infer, "model", "swapped.json", NULL);
    restart(member);
    assert_red_is(member, "group");
    restart(swapper);
    assert_red_is(swapper, "swapped");
    g_autoptr(Rig) newcomer = rig_new(GROUP);
    assert_red_is(newcomer, "group");
}
GST_END_TEST

/* No capsfilter comes first, since that has such a fault of its own. */
GST_START_TEST(stopping_just_after_the_start_is_no_error) {
    g_autoptr(GstElement) pipeline =
        gst_parse_launch("videotestsrc ! " GROUP "model=colors.json ! fakesink", NULL);
    for (int i = 0; i < N_STOPS; i++) {
        gst_element_set_state(pipeline, GST_STATE_PAUSED);
        g_usleep(i * 7 % 1000);
        gst_element_set_state(pipeline, GST_STATE_READY);
        fail_if(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR), "at stop %d",
                i);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, setting_the_model_again_reads_changed_files, 0, 2);
    tcase_add_loop_test(cases, a_swap_stays_the_streams_own, 0, 2);
    tcase_add_test(cases, stopping_just_after_the_start_is_no_error);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
