/* A failed batch and a lost device, under a shared model: who suffers, and the way back. */
#include <gst/dnn/dnn.h>

#include "tests/infer/rig.h"

#define INFER "dnninfer model=colors.json precision=fp32 model-instance-id=shared "

static gboolean runs_on(const Rig *rig, const char *backend) {
    return g_str_equal(rig_text(rig, "backend"), backend);
}

static void lose_device(void) {
    test_cl.lost_at_launch = 1;
}

static void mend_device(void) {
    test_cl.lost_at_launch = 0;
}

static void push_until_error(Rig *rig) {
    while (gst_harness_push(rig->harness, rig_frame(rig, 0)) == GST_FLOW_OK)
        wait_until(rig_n_messages(rig, GST_MESSAGE_ERROR) ||
                   gst_harness_buffers_in_queue(rig->harness));
    fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_ERROR), 1);
}

static void pass_until_back(Rig *rig) {
    for (int i = 0; !runs_on(rig, "opencl"); i++) {
        rig_pass(rig, i % 200, 1);
        g_usleep(10000);
    }
    fail_unless_equals_string(rig_text(rig, "reason"), "the device works again");
}

GST_START_TEST(only_the_stream_in_a_failure_ends_and_it_can_start_again) {
    g_autoptr(Rig) bystander = rig_new(INFER "backend=opencl");
    Rig *victim = rig_new(INFER "backend=opencl");
    rig_pass(bystander, 0, 2);
    if (__i__)
        lose_device();
    else
        test_cl.failing_launches = 1;
    push_until_error(victim);
    mend_device();
    rig_pass(bystander, 2, 5);
    fail_unless_equals_int(rig_n_messages(bystander, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING), 0);
    rig_free(victim);
    g_autoptr(Rig) restarted = rig_new(INFER "backend=opencl");
    rig_pass(restarted, 0, 5);
    fail_unless_equals_int(test_cl.contexts, __i__ ? 2 : 1);
}
GST_END_TEST

GST_START_TEST(auto_runs_only_a_failed_batch_on_the_cpu) {
    g_autoptr(Rig) bystander = rig_new(INFER "device=0");
    g_autoptr(Rig) rig = rig_new(INFER "device=0");
    test_cl.failing_launches = 1;
    rig_pass(rig, 0, 1);
    fail_unless(runs_on(rig, "cpu"));
    rig_pass(rig, 1, 1);
    rig_pass(bystander, 0, 2);
    fail_unless(runs_on(rig, "opencl") && runs_on(bystander, "opencl"));
    rig_assert_one(rig, GST_MESSAGE_WARNING, "*on the CPU*");
    fail_unless_equals_int(rig_n_messages(bystander, GST_MESSAGE_WARNING), 0);
    fail_unless_equals_int(test_cl.contexts, 1);
}
GST_END_TEST

GST_START_TEST(auto_returns_to_a_device_that_works_again) {
    static const char *const routes[] = {INFER "device=0", "clupload ! " INFER "! cldownload"};
    test_cl.discrete_gpu = __i__ / 2;
    Rig *rigs[] = {rig_new("%s", routes[__i__ % 2]), rig_new("%s", routes[__i__ % 2])};
    for (int i = 0; i < 2; i++)
        rig_pass(rigs[i], 0, 3);
    lose_device();
    for (int i = 0; i < 2; i++) {
        rig_pass(rigs[i], 3, 9);
        fail_unless(runs_on(rigs[i], "cpu"));
    }
    mend_device();
    for (int i = 0; i < 2; i++) {
        pass_until_back(rigs[i]);
        long launches = test_cl.launches;
        rig_pass(rigs[i], 0, 9);
        fail_unless(test_cl.launches >= launches + 9);
        rig_assert_one(rigs[i], GST_MESSAGE_WARNING, "*device was lost*");
        fail_unless_equals_int(rig_n_messages(rigs[i], GST_MESSAGE_INFO), 3);
    }
    for (int i = 0; i < 2; i++)
        rig_free(rigs[i]);
    fail_unless_equals_int(test_cl.references, 0);
}
GST_END_TEST

GST_START_TEST(a_device_that_answers_but_runs_nothing_gets_one_warning) {
    g_autoptr(Rig) rig = rig_new(INFER "device=0");
    test_cl.failing_launches = G_MAXINT;
    for (int i = 0; test_cl.contexts < 2; i++) {
        rig_pass(rig, i % 200, 1);
        g_usleep(10000);
        fail_unless(runs_on(rig, "cpu"));
    }
    test_cl.failing_launches = 0;
    pass_until_back(rig);
    fail_unless_equals_int(rig_n_messages(rig, GST_MESSAGE_WARNING), 1);
}
GST_END_TEST

GST_START_TEST(a_failure_at_the_start_is_not_for_good) {
    g_autoptr(Rig) holder = rig_new(INFER "backend=cpu");
    test_cl.failing_launches = G_MAXINT;
    g_autoptr(Rig) early = rig_new(INFER "device=0");
    fail_unless(runs_on(early, "cpu"));
    test_cl.failing_launches = 0;
    g_autoptr(Rig) late = rig_new(INFER "device=0");
    fail_unless(runs_on(late, "opencl"));
    pass_until_back(early);
}
GST_END_TEST

static gboolean analyzes_on(GstDnnAnalyzer *analyzer, const char *backend) {
    static const guint8 pixels[8 * 8 * 3];
    g_autoptr(GstDnnResults) results = gst_dnn_analyzer_run_pixels(
        analyzer, pixels, sizeof pixels, GST_VIDEO_FORMAT_RGB, 8, 8, 0, NULL);
    g_autofree char *active = NULL;
    g_object_get(analyzer, "active-backend", &active, NULL);
    fail_unless(results);
    return g_str_equal(active, backend);
}

GST_START_TEST(the_analyzer_returns_too) {
    g_autoptr(GstDnnAnalyzer) analyzer = gst_dnn_analyzer_new("colors.json");
    g_object_set(analyzer, "device", "0", NULL);
    fail_unless(analyzes_on(analyzer, "opencl"));
    lose_device();
    fail_unless(analyzes_on(analyzer, "cpu"));
    mend_device();
    wait_until(analyzes_on(analyzer, "opencl"));
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, only_the_stream_in_a_failure_ends_and_it_can_start_again, 0, 2);
    tcase_add_test(cases, auto_runs_only_a_failed_batch_on_the_cpu);
    tcase_add_loop_test(cases, auto_returns_to_a_device_that_works_again, 0, 4);
    tcase_add_test(cases, a_device_that_answers_but_runs_nothing_gets_one_warning);
    tcase_add_test(cases, a_failure_at_the_start_is_not_for_good);
    tcase_add_test(cases, the_analyzer_returns_too);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
