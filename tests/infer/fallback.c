/* A driver that cannot build, and a device that is lost mid-stream. */
#include "tests/infer/rig.h"

#define INFER "dnninfer model=colors.json precision=fp32"
#define N_FAULT_PLACES 6

static const char *const routes[] = {INFER " device=0", "clupload ! " INFER " ! cldownload", INFER};

static void assert_fell_back(Rig *rig, const char *cause) {
    rig_assert_one(rig, GST_MESSAGE_WARNING, cause);
    fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_ERROR), 0);
    fail_unless_equals_string(rig_text(rig, "backend"), "cpu");
    fail_unless(g_str_has_prefix(rig_text(rig, "reason"), "OpenCL failed"));
}

GST_START_TEST(auto_survives_a_failed_build) {
    rig_use_empty_cache();
    test_cl.discrete_gpu = test_cl.builds_fail = TRUE;
    g_autoptr(Rig) rig = rig_new("%s", routes[__i__]);
    rig_pass(rig, 0, 5);
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_BGRx, 20, 20), NULL);
    rig_pass(rig, 5, 5);
    assert_fell_back(rig, "*on the CPU*cannot build*");
}
GST_END_TEST

GST_START_TEST(opencl_reports_a_failed_build_once) {
    test_cl.builds_fail = TRUE;
    g_autoptr(Rig) rig = rig_new("%s" INFER " backend=opencl", __i__ ? "clupload ! " : "");
    for (int i = 0; i < 3; i++)
        fail_unless(gst_harness_push(rig->harness, rig_frame(rig, i)) < GST_FLOW_OK);
    rig_assert_one(rig, GST_MESSAGE_ERROR, "*cannot build*");
    fail_unless_equals_int(gst_harness_buffers_received(rig->harness), 0);
}
GST_END_TEST

/* At each launch of a frame or two, with others in flight, on both kinds of device. */
GST_START_TEST(auto_loses_no_frame_with_the_device) {
    test_cl.discrete_gpu = __i__ % 2;
    for (int place = 1; place <= N_FAULT_PLACES; place++) {
        Rig *rig = rig_new("%s", routes[__i__ / 2]);
        rig_pass(rig, 0, 10);
        fail_unless_equals_string(rig_text(rig, "backend"), "opencl");
        test_cl.lost_at_launch = test_cl.launches + place;
        rig_pass(rig, 10, 20);
        assert_fell_back(rig, "*on the CPU*device was lost*");
        fail_unless_equals_int(rig_count(rig, "inferred"), 30);
        rig_free(rig);
        fail_unless_equals_int(test_cl.references, 0);
        test_cl.lost_at_launch = 0;
    }
}
GST_END_TEST

GST_START_TEST(opencl_reports_a_lost_device_once) {
    g_autoptr(Rig) rig = rig_new("%s" INFER " backend=opencl", __i__ ? "clupload ! " : "");
    rig_pass(rig, 0, 10);
    test_cl.lost_at_launch = test_cl.launches + 1;
    GstFlowReturn flow = GST_FLOW_OK;
    for (int i = 10; i < 30; i++)
        flow = gst_harness_push(rig->harness, rig_frame(rig, i));
    fail_unless_equals_int(flow, GST_FLOW_ERROR);
    rig_finish(rig);
    rig_assert_one(rig, GST_MESSAGE_ERROR, "*device was lost*");
    fail_unless_equals_int(gst_harness_buffers_received(rig->harness), 10);
}
GST_END_TEST

/* One frame at a time, so that none lies drawn on the device alone when that is lost. */
GST_START_TEST(frames_are_drawn_on_the_host_once_the_device_is_lost) {
    test_cl.discrete_gpu = __i__;
    for (int place = 1; place <= N_FAULT_PLACES; place++) {
        g_autoptr(Rig) rig = rig_new("clupload ! " INFER " ! dnnoverlay ! cldownload");
        rig_pass(rig, 0, 1);
        test_cl.lost_at_launch = test_cl.launches + place;
        for (int i = 1; i < 6; i++)
            rig_pass(rig, i, 1);
        fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_ERROR), 0);
        test_cl.lost_at_launch = 0;
    }
}
GST_END_TEST

static GstPadProbeReturn lose_device(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                     G_GNUC_UNUSED gpointer data) {
    test_cl.lost_at_launch = 1;
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(a_frame_that_was_only_on_the_device_is_dropped_and_the_rest_go_on) {
    test_cl.discrete_gpu = TRUE;
    g_autoptr(Rig) rig = rig_new("clupload ! " INFER " ! dnnoverlay ! cldownload");
    g_autoptr(GstElement) download = gst_harness_find_element(rig->harness, "cldownload");
    rig_pass(rig, 0, 1);
    gst_pad_add_probe(download->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, lose_device, NULL, NULL);
    rig_push(rig, 1, 10);
    rig_expect(rig, 2, 9);
    fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_ERROR), 0);
}
GST_END_TEST

GST_START_TEST(streams_that_share_a_lost_device_all_go_on) {
    g_autoptr(Rig) first = rig_new(INFER " device=0 model-instance-id=shared");
    g_autoptr(Rig) second = rig_new(INFER " device=0 model-instance-id=shared");
    test_cl.lost_at_launch = test_cl.launches + 5;
    for (int i = 0; i < 20; i++) {
        rig_push(first, i, 1);
        rig_push(second, 100 + i, 1);
    }
    rig_expect(first, 0, 20);
    rig_expect(second, 100, 20);
    assert_fell_back(first, "*device was lost*");
    assert_fell_back(second, "*device was lost*");
}
GST_END_TEST

static GPtrArray *track_hands(const char *properties, int launches_left) {
    g_autoptr(Rig) rig = rig_new("dnninfer model=hand-lite.json precision=fp32 %s", properties);
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_NV12, 400, 300), NULL);
    g_autoptr(GPtrArray) frames = rig_draw_hands(&rig->info, 1, 8);
    test_cl.lost_at_launch = launches_left ? test_cl.launches + launches_left : 0;
    rig_push_all(rig, frames);
    GPtrArray *results = rig_pull(rig, 8);
    fail_unless_equals_string(rig_text(rig, "backend"), "cpu");
    return results;
}

GST_START_TEST(tracking_goes_on_across_the_fallback) {
    g_autoptr(GPtrArray) on_cpu = track_hands("backend=cpu", 0);
    g_autoptr(GPtrArray) interrupted = track_hands("device=0", 200);
    rig_assert_same_hands(interrupted, on_cpu, 1);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, auto_survives_a_failed_build, 0, 3);
    tcase_add_loop_test(cases, opencl_reports_a_failed_build_once, 0, 2);
    tcase_add_loop_test(cases, auto_loses_no_frame_with_the_device, 0, 4);
    tcase_add_loop_test(cases, opencl_reports_a_lost_device_once, 0, 2);
    tcase_add_loop_test(cases, frames_are_drawn_on_the_host_once_the_device_is_lost, 0, 2);
    tcase_add_test(cases, a_frame_that_was_only_on_the_device_is_dropped_and_the_rest_go_on);
    tcase_add_test(cases, streams_that_share_a_lost_device_all_go_on);
    tcase_add_test(rig_hand_cases(), tracking_goes_on_across_the_fallback);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
