#include "src/runtime/counters.h"

#define SECOND G_TIME_SPAN_SECOND

/* Returns the time of the last. */
static gint64 add_frames(DnnCounters *counters, gint64 time, int count, gint64 interval) {
    for (int i = 0; i < count; i++)
        dnn_counters_add_frame(counters, time += interval);
    return time;
}

static void assert_rate(const DnnCounters *counters, gint64 now, double rate) {
    g_assert_cmpfloat_with_epsilon(dnn_counters_read(counters, now).frame_rate, rate,
                                   rate / 20 + 1e-9);
}

static void the_rate_is_the_recent_one(void) {
    DnnCounters counters = {0};
    assert_rate(&counters, SECOND, 0);
    g_assert_cmpint(dnn_counters_read(&counters, SECOND).last_frame_age, ==, -1);
    gint64 time = add_frames(&counters, 0, 5, SECOND / 25);
    assert_rate(&counters, time + SECOND / 50, 25);
    time = add_frames(&counters, time, 9000, SECOND / 4000);
    assert_rate(&counters, time, 4000);
    time = add_frames(&counters, time, 30, SECOND / 10);
    assert_rate(&counters, time, 10);
    assert_rate(&counters, time + SECOND, 5.2);
    assert_rate(&counters, time + 3 * SECOND, 0);
    g_assert_cmpint(dnn_counters_read(&counters, time + 3 * SECOND).last_frame_age, ==, 3 * SECOND);
    time = add_frames(&counters, time, 4, 5 * SECOND);
    assert_rate(&counters, time + 4 * SECOND, 0.2);
}

static void percentiles_forget_old_frames(void) {
    DnnCounters counters = {0};
    for (int i = 0; i < 100; i++)
        dnn_counters_add_inference(&counters, i * 37 % 100 + 1, 1);
    DnnStreamStats stats = dnn_counters_read(&counters, 0);
    g_assert_cmpint(stats.latency_p50, ==, 50);
    g_assert_cmpint(stats.latency_p90, ==, 90);
    g_assert_cmpint(stats.latency_p99, ==, 99);
    for (int i = 0; i < DNN_RECENT_FRAMES; i++)
        dnn_counters_add_inference(&counters, 7, 1);
    g_assert_cmpint(dnn_counters_read(&counters, 0).latency_p99, ==, 7);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counters/rate", the_rate_is_the_recent_one);
    g_test_add_func("/counters/percentiles", percentiles_forget_old_frames);
    return g_test_run();
}
