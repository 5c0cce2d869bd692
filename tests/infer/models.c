/* The model and what filters its results: loading, swapping, thresholds and classes. */
#include "tests/infer/rig.h"

#define N_CELLS (TINY_GRID * TINY_GRID)
#define LSTM 16
/* To spots.json: red 0.98, green 0.73, blue 0.02. */
#define ORANGE 0xFFA000

static void write_manifest(const char *name, const char *model, const char *more) {
    g_autofree char *text = g_strdup_printf(
        "{\"version\": 1, \"model\": \"%s\", \"decoder\": {\"type\": \"landmarks\"%s}}", model,
        more);
    tiny_write(name, text, -1);
}

static void write_bad_files(void) {
    g_autoptr(GBytes) lstm = tiny_tflite(16, LSTM);
    tiny_write("lstm.tflite", g_bytes_get_data(lstm, NULL), (gssize)g_bytes_get_size(lstm));
    tiny_write("cut.tflite", g_bytes_get_data(lstm, NULL), 200);
    tiny_write("foreign.tflite", "GIF89a is no model at all", -1);
    tiny_write("broken.json", "{\"version\": 1, ", -1);
    write_manifest("lstm.json", "lstm.tflite", "");
    write_manifest("cut.json", "cut.tflite", "");
    write_manifest("foreign.json", "foreign.tflite", "");
    write_manifest("orphan.json", "gone.tflite", "");
    write_manifest("typo.json", "cells.tflite", ", \"treshold\": 0.5");
    write_manifest("misfit.json", "cells.tflite", ", \"presence\": 1");
}

static const struct {
    const char *properties, *message;
} refusals[] = {
    {"", "no model is set"},
    {"model-instance-id=lonely", "no model is set*lonely"},
    {"model=absent.json", "*absent.json*no such file*"},
    {"model=broken.json", "*broken.json*"},
    {"model=typo.json", "*typo.json*treshold*threshold*"},
    {"model=orphan.json", "*gone.tflite*no such file*"},
    {"model=cut.json", "*cut.tflite*cut short*"},
    {"model=foreign.json", "*foreign.tflite*not a model*"},
    {"model=lstm.json", "*lstm.tflite*LSTM*"},
    {"model=misfit.json", "*misfit.json*1x4x4x4*"},
    {"model=spots.json classes=red,purple", "*purple*"},
    {"model=spots.json labels-file=absent.txt", "*absent.txt*"},
};

GST_START_TEST(a_bad_model_gives_one_error_that_names_it) {
    write_bad_files();
    g_autofree char *description =
        g_strdup_printf("videotestsrc num-buffers=3 ! dnninfer backend=cpu %s ! fakesink",
                        refusals[__i__].properties);
    rig_assert_refused(description, refusals[__i__].message);
}
GST_END_TEST

/* How many boxes an orange frame gets with this label; NULL: with any. */
static int count_spots(Rig *rig, const char *label) {
    g_autoptr(GstBuffer) buffer =
        gst_harness_push_and_pull(rig->harness, rig_plain_frame(rig, ORANGE));
    const DnnResults *results = gst_dnn_peek_results(buffer);
    fail_unless_equals_int(
        gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
        results->objects->len);
    int count = 0;
    for (guint i = 0; i < results->objects->len; i++)
        count += !label || g_str_equal(dnn_results_object(results, i)->label, label);
    return count;
}

GST_START_TEST(limits_take_effect_on_the_next_frame) {
    g_autoptr(Rig) rig =
        rig_new("dnninfer model=spots.json threshold=0.5 backend=%s", rig_backends[__i__]);
    fail_unless_equals_int(count_spots(rig, NULL), 2 * N_CELLS);
    g_object_set(rig->infer, "threshold", -1.0, NULL);
    fail_unless_equals_int(count_spots(rig, NULL), N_CELLS);
    g_object_set(rig->infer, "threshold", 0.99, NULL);
    fail_unless_equals_int(count_spots(rig, NULL), 0);
    g_object_set(rig->infer, "threshold", 0.0, NULL);
    fail_unless_equals_int(count_spots(rig, NULL), 3 * N_CELLS);
    g_object_set(rig->infer, "max-detections", 5, NULL);
    fail_unless_equals_int(count_spots(rig, NULL), 5);
    fail_unless_equals_int(count_spots(rig, "red"), 5);
    g_object_set(rig->infer, "max-detections", 0, NULL);
    fail_unless_equals_int(count_spots(rig, NULL), 0);
}
GST_END_TEST

/* The manifest has 0.9, and one for a class; no frame waits for the one before. */
GST_START_TEST(the_elements_threshold_wins_from_the_frame_after_it_is_set) {
    rig_write_quoted("strict.json",
                     "{'version': 1, 'model': 'cells.tflite', 'labels': ['red', 'green', 'blue'],"
                     " 'input': {'mean': [128], 'std': [32]},"
                     " 'decoder': {'type': 'ssd', 'boxes': 1, 'scores': 0, 'threshold': 0.9,"
                     " 'class-thresholds': {'red': 0.99}, 'anchors': [{'stride': 4}]}}");
    const double thresholds[] = {0.5, -1, 0.8};
    const int n_classes[] = {2, 0, 1};
    g_autoptr(Rig) rig = rig_new("dnninfer model=strict.json backend=%s", rig_backends[__i__]);
    for (int i = 0; i < 12; i++) {
        g_object_set(rig->infer, "threshold", thresholds[i % 3], NULL);
        gst_harness_push(rig->harness, rig_plain_frame(rig, ORANGE));
    }
    for (int i = 0; i < 12; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
        fail_unless_equals_int(gst_dnn_peek_results(buffer)->objects->len,
                               n_classes[i % 3] * N_CELLS);
    }
}
GST_END_TEST

/* An orange cell has a red and a green box in the same place. */
GST_START_TEST(the_elements_iou_threshold_wins) {
    rig_write_quoted("rivals.json", "{'version': 1, 'model': 'cells.tflite',"
                                    " 'input': {'mean': [128], 'std': [32]},"
                                    " 'decoder': {'type': 'ssd', 'boxes': 1, 'scores': 0,"
                                    " 'nms': 'across-classes', 'anchors': [{'stride': 4}]}}");
    g_autoptr(Rig) rig = rig_new("dnninfer model=rivals.json backend=cpu");
    fail_unless_equals_int(count_spots(rig, NULL), N_CELLS);
    g_object_set(rig->infer, "iou-threshold", 1.0, NULL);
    fail_unless_equals_int(count_spots(rig, NULL), 2 * N_CELLS);
}
GST_END_TEST

/* The stronger class must not use up the limit before it is dropped. */
GST_START_TEST(keeps_only_the_classes_asked_for) {
    g_autoptr(Rig) rig =
        rig_new("dnninfer model=spots.json threshold=0.5 max-detections=3 classes=\"blue, green\"");
    fail_unless_equals_int(count_spots(rig, NULL), 3);
    fail_unless_equals_int(count_spots(rig, "green"), 3);
}
GST_END_TEST

GST_START_TEST(takes_labels_from_a_file) {
    tiny_write("german.txt", "rot\r\ngrün\r\nblau", -1);
    g_autofree char *path = tiny_path("german.txt");
    g_autoptr(Rig) rig =
        rig_new("dnninfer model=spots.json threshold=0.5 labels-file=%s classes=\"grün\"", path);
    fail_unless_equals_int(count_spots(rig, "grün"), N_CELLS);
}
GST_END_TEST

GST_START_TEST(swaps_the_model_between_two_frames) {
    g_autoptr(Rig) rig = rig_new("dnninfer model=colors.json backend=%s", rig_backends[__i__]);
    for (int round = 0; round < 3; round++) {
        rig_push(rig, 0, 4);
        g_object_set(rig->infer, "model", "spots.json", NULL);
        rig_expect(rig, 0, 4);
        fail_unless_equals_int(count_spots(rig, "red"), N_CELLS);
        g_object_set(rig->infer, "model", "colors.json", NULL);
    }
    fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_WARNING), 0);
}
GST_END_TEST

GST_START_TEST(a_bad_new_model_leaves_the_old_one) {
    write_bad_files();
    g_autoptr(Rig) rig = rig_new("dnninfer model=colors.json backend=%s", rig_backends[__i__]);
    rig_push(rig, 0, 4);
    g_object_set(rig->infer, "model", "cut.json", NULL);
    rig_push(rig, 4, 4);
    rig_expect(rig, 0, 8);
    rig_assert_one(rig, GST_MESSAGE_WARNING, "keeping the old model*cut.tflite*");
    fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_ERROR), 0);
    g_autofree char *model = NULL;
    g_object_get(rig->infer, "model", &model, NULL);
    fail_unless_equals_string(model, "colors.json");
}
GST_END_TEST

GST_START_TEST(swaps_while_another_thread_streams) {
    g_autofree char *description = g_strdup_printf(
        "videotestsrc ! video/x-raw,width=32,height=24 ! dnninfer name=infer model=colors.json "
        "backend=%s ! fakesink name=sink",
        rig_backends[__i__]);
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, NULL);
    g_autoptr(GstElement) infer = gst_bin_get_by_name(GST_BIN(pipeline), "infer");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (int i = 0; i < 30; i++)
        g_object_set(infer, "model", i % 2 ? "colors.json" : "spots.json", NULL);
    /* GStreamer can deadlock on an EOS that is sent during a change of state, even in a queue. */
    gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    gst_element_send_event(pipeline, gst_event_new_eos());
    int n_warnings = 0;
    fail_if(test_play(pipeline, &n_warnings));
    fail_unless_equals_int(n_warnings, 0);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, a_bad_model_gives_one_error_that_names_it, 0,
                        G_N_ELEMENTS(refusals));
    tcase_add_loop_test(cases, limits_take_effect_on_the_next_frame, 0, N_BACKENDS);
    tcase_add_loop_test(cases, the_elements_threshold_wins_from_the_frame_after_it_is_set, 0,
                        N_BACKENDS);
    tcase_add_test(cases, the_elements_iou_threshold_wins);
    tcase_add_test(cases, keeps_only_the_classes_asked_for);
    tcase_add_test(cases, takes_labels_from_a_file);
    tcase_add_loop_test(cases, swaps_the_model_between_two_frames, 0, N_BACKENDS);
    tcase_add_loop_test(cases, a_bad_new_model_leaves_the_old_one, 0, N_BACKENDS);
    tcase_add_loop_test(cases, swaps_while_another_thread_streams, 0, N_BACKENDS);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
