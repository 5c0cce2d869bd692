#include "tests/motion/rois.h"

GST_START_TEST(other_peoples_rois_get_ids_and_keep_their_params) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack smooth-boxes=false");
    for (int i = 0; i < 10; i++) {
        g_autoptr(GstBuffer) shared = rois_frame(i, 100 + i * i, 50);
        g_autoptr(GstBuffer) buffer =
            gst_harness_push_and_pull(rig->harness, gst_buffer_ref(shared));
        fail_unless_equals_int(rois_track(buffer), 1);
        fail_unless_equals_int(dnn_results_object(gst_dnn_peek_results(buffer), 0)->track_id, 1);
        fail_unless_equals_int(
            gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), 1);
        fail_unless_equals_int(rois_first(buffer)->x, 100 + i * i);
        fail_unless(gst_video_region_of_interest_meta_get_param(rois_first(buffer), "theirs"));
        fail_unless_equals_int(rois_track(shared), 0);
    }
}
GST_END_TEST

GST_START_TEST(no_old_track_after_a_flush_or_a_new_stream) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack coast=1");
    for (int round = 0; round < 100; round++) {
        g_autoptr(GstBuffer) empty = gst_harness_push_and_pull(rig->harness, rois_frame(0, -1, 0));
        fail_if(rois_first(empty));
        for (int i = 1; i < 4; i++)
            fail_unless_equals_int(rois_pass(rig, i, 100, 100), round + 1);
        if (round % 2)
            rig_flush(rig);
        else
            gst_harness_push_event(rig->harness, gst_event_new_stream_start("next"));
    }
}
GST_END_TEST

/* With timestamps, without any, and backward. */
GST_START_TEST(max_age_is_seconds_of_video) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack max-age=0.4");
    for (int i = 0; i <= 23; i++) {
        gboolean shown = i == 0 || i == 11 || i == 23;
        GstBuffer *frame = rois_frame(__i__ == 2 ? 100 - i : i, shown ? 100 : -1, 100);
        if (__i__ == 1)
            GST_BUFFER_PTS(frame) = GST_CLOCK_TIME_NONE;
        g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, frame);
        fail_unless_equals_int(rois_track(buffer), !shown ? 0 : i < 23 ? 1 : 2);
    }
    /* A gap in the timestamps is an absence too. */
    rois_pass(rig, 24, 100, 100);
    fail_unless(rois_pass(rig, 1000, 100, 100) > 2);
}
GST_END_TEST

GST_START_TEST(frames_further_apart_than_max_age_are_tracked) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack");
    rig->info.fps_n = 1;
    rig->info.fps_d = 4;
    rig_set_video(rig, rig->info, NULL);
    for (int i = 0; i < 5; i++)
        fail_unless_equals_int(rois_pass(rig, 100 * i, 100 + 10 * i, 100), 1);
}
GST_END_TEST

/* Another detector leaves nothing on the frames that it skips. */
GST_START_TEST(a_coasting_box_neither_blinks_nor_lingers) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack coast=0.16");
    for (int i = 0; i < 50; i++) {
        gboolean detected = i % 5 == 0 && i <= 30;
        g_autoptr(GstBuffer) buffer =
            gst_harness_push_and_pull(rig->harness, rois_frame(i, detected ? 6 * i : -1, 100));
        fail_unless_equals_int(rois_track(buffer), i <= 34);
        if (i < 10 || i > 34)
            continue;
        assert_near(rois_first(buffer)->x, 6 * i, 1);
        fail_unless_equals_int(dnn_results_object(gst_dnn_peek_results(buffer), 0)->predicted,
                               !detected);
    }
}
GST_END_TEST

GST_START_TEST(ids_survive_a_change_of_size_and_memory) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack");
    for (int i = 0; i < 20; i++) {
        int scale = 1 + i / 5 % 2 * 3;
        rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_NV12, 640 * scale, 360 * scale),
                      scale > 1 ? "memory:CLMemory" : NULL);
        GstBuffer *frame = rois_frame(i, (400 + 3 * i) * scale, 200 * scale);
        rois_first(frame)->w = rois_first(frame)->h = 60 * scale;
        g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, frame);
        fail_unless_equals_int(rois_track(buffer), 1);
    }
}
GST_END_TEST

GST_START_TEST(properties_read_back_and_act_at_once) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack");
    g_autoptr(GstElement) track = gst_harness_find_element(rig->harness, "dnntrack");
    static const char *const settings[][2] = {
        {"threshold", "0.25"},     {"confirm-threshold", "0.5"},
        {"min-hits", "7"},         {"iou-threshold", "0.75"},
        {"match-classes", "true"}, {"smooth-boxes", "false"},
        {"max-age", "2.5"},        {"coast", "1.5"}};
    fail_unless_equals_int(rois_pass(rig, 0, 100, 100), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        gst_util_set_object_arg(G_OBJECT(track), settings[i][0], settings[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(track), settings[i][0], &value);
        g_autofree char *text = gst_value_serialize(&value);
        fail_unless_equals_string(text, settings[i][1]);
    }
    fail_unless_equals_int(rois_pass(rig, 55, 100, 100), 1);
}
GST_END_TEST

GST_START_TEST(hands_keep_their_ids) {
    enum { N_FRAMES = 30 };
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_RGB, 480, 270);
    g_autoptr(GPtrArray) frames = rig_draw_hands(&info, 2, N_FRAMES);
    g_autoptr(Rig) rig =
        rig_start("dnninfer model=hand-lite.json backend=cpu inference-interval=3 ! dnntrack");
    rig_set_video(rig, info, NULL);
    rig_push_all(rig, frames);
    g_autoptr(GPtrArray) tracked = rig_pull(rig, N_FRAMES);
    int left_id = 0;
    for (int i = 0; i < N_FRAMES; i++) {
        const DnnResults *results = gst_dnn_peek_results(tracked->pdata[i]);
        fail_unless_equals_int(results->objects->len, 2);
        const DnnObject *first = dnn_results_object(results, 0);
        const DnnObject *second = dnn_results_object(results, 1);
        const DnnObject *left = first->keypoints[0].x < second->keypoints[0].x ? first : second;
        left_id = i ? left_id : left->track_id;
        fail_unless(left->track_id == left_id && first->track_id * second->track_id == 2);
    }
}
GST_END_TEST

static int pass_at(Rig *rig, int seconds, int frames) {
    return rois_pass(rig, 25 * seconds + frames, 300 + seconds % 3, 100);
}

/* Under caps of 25/1 and of 0/1. */
GST_START_TEST(frames_that_are_seconds_apart_keep_an_id) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack");
    GstVideoInfo info = rig->info;
    info.fps_n = __i__ ? 0 : 25;
    rig_set_video(rig, info, NULL);
    for (int seconds = 0; seconds < 40; seconds += 2 + seconds % 3)
        fail_unless_equals_int(pass_at(rig, seconds, 0), 1);
}
GST_END_TEST

GST_START_TEST(a_gap_in_a_running_video_still_ends_tracks) {
    g_autoptr(Rig) rig = rois_rig_new("dnntrack");
    for (int frame = 0; frame < 10; frame++)
        fail_unless_equals_int(pass_at(rig, 0, frame), 1);
    fail_unless_equals_int(pass_at(rig, 3, 0), 2);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_test(cases, other_peoples_rois_get_ids_and_keep_their_params);
    tcase_add_test(cases, no_old_track_after_a_flush_or_a_new_stream);
    tcase_add_loop_test(cases, max_age_is_seconds_of_video, 0, 3);
    tcase_add_test(cases, frames_further_apart_than_max_age_are_tracked);
    tcase_add_test(cases, a_coasting_box_neither_blinks_nor_lingers);
    tcase_add_test(cases, ids_survive_a_change_of_size_and_memory);
    tcase_add_loop_test(cases, frames_that_are_seconds_apart_keep_an_id, 0, 2);
    tcase_add_test(cases, a_gap_in_a_running_video_still_ends_tracks);
    tcase_add_test(cases, properties_read_back_and_act_at_once);
    tcase_add_test(rig_hand_cases(), hands_keep_their_ids);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
