#include "src/runtime/retry.h"

static void pauses_double_up_to_a_minute(void) {
    DnnRetry retry = {0};
    g_assert_false(dnn_retry_plan(&retry, true));
    g_assert_cmpint(retry.due, ==, 0);
    for (int i = 0; i < 10; i++) {
        g_assert_true(dnn_retry_plan(&retry, i % 2));
        g_assert_cmpint(retry.pause, ==, MIN(G_TIME_SPAN_SECOND / 2 << i, G_TIME_SPAN_MINUTE));
    }
}

static void only_a_lasting_success_starts_them_again(void) {
    DnnRetry retry = {0};
    dnn_retry_plan(&retry, false);
    dnn_retry_note_success(&retry);
    dnn_retry_plan(&retry, false);
    g_assert_cmpint(retry.pause, ==, G_TIME_SPAN_SECOND);
    dnn_retry_note_success(&retry);
    retry.succeeded_at -= 2 * G_TIME_SPAN_MINUTE;
    dnn_retry_plan(&retry, false);
    g_assert_cmpint(retry.pause, ==, G_TIME_SPAN_SECOND / 2);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/retry/pauses", pauses_double_up_to_a_minute);
    g_test_add_func("/retry/success", only_a_lasting_success_starts_them_again);
    return g_test_run();
}
