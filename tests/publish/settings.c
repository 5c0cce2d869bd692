/* MQTT settings that dnnpublish refuses before it touches the network. */
#include <glib/gstdio.h>

#include "config.h"
#include "tests/support/video.h"

#define VALID "broker=broker.invalid topic=t "

static const struct {
    const char *properties, *words;
} refusals[] = {
    {"topic=t", "topic needs a broker"},
    {"broker=broker.invalid", "broker needs a topic"},
    {"broker=broker.invalid topic=\"\"", "broker needs a topic"},
    {"broker=broker.invalid topic=cameras/#", "\"cameras/#\" has a wildcard"},
    {"broker=broker.invalid topic=\"a\tb\"", "topic must be UTF-8 without control"},
    {"topic=t broker=\"\"", "broker must be"},
    {"topic=t broker=http://broker.invalid", "broker must be"},
    {"topic=t broker=broker.invalid:0", "broker must be"},
    {"topic=t broker=broker.invalid:65536", "broker must be"},
    {"topic=t broker=mqtt://broker.invalid/topic", "broker must be"},
    {"topic=t broker=mqtt://me:secret@broker.invalid", "set username and password"},
    {"topic=t broker=mqtt://broker.invalid ca-file=/dev/null", "use mqtts://"},
    {VALID "password=secret", "needs a username"},
    {VALID "username=me password=secret password-file=/dev/null", "not both"},
    {VALID "username=me password-file=/dev/null/pw", "/dev/null/pw"},
    {VALID "ca-file=/dev/null/ca.pem", "ca-file: cannot read /dev/null/ca.pem"},
    {VALID "cert-file=/dev/null", "go together"},
#if !DNN_HAVE_MQTT
    {VALID, "this build has no MQTT"},
#endif
};

static void assert_refused(const char *properties, const char *words) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    fail_unless(g_file_set_contents(path, "earlier", -1, NULL));
    g_autofree char *description = g_strdup_printf(
        "videotestsrc num-buffers=1 ! dnnpublish location=%s %s ! fakesink", path, properties);
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, NULL);
    g_autoptr(GError) error = test_play(pipeline, NULL);
    g_autofree char *kept = NULL;
    fail_unless(g_file_get_contents(path, &kept, NULL, NULL));
    g_unlink(path);
    fail_unless_equals_string(kept, "earlier");
    fail_unless(g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS));
    fail_unless(strstr(error->message, words), "got %s", error->message);
    fail_if(strstr(error->message, "secret"));
}

GST_START_TEST(a_wrong_setting_is_named) {
    assert_refused(refusals[__i__].properties, refusals[__i__].words);
}
GST_END_TEST

GST_START_TEST(a_password_file_holds_one_line) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    fail_unless(g_file_set_contents(path, __i__ ? "me\nsecret\n" : "\n", -1, NULL));
    g_autofree char *properties = g_strdup_printf(VALID "username=me password-file=%s", path);
    assert_refused(properties, "the password alone");
    g_unlink(path);
}
GST_END_TEST

GST_START_TEST(a_graph_does_not_show_the_password) {
    g_autoptr(GstElement) pipeline =
        gst_parse_launch("dnnpublish username=someone password=secret ! fakesink", NULL);
    g_autofree char *graph = gst_debug_bin_to_dot_data(GST_BIN(pipeline), GST_DEBUG_GRAPH_SHOW_ALL);
    fail_unless(strstr(graph, "someone"));
    fail_if(strstr(graph, "secret"));
}
GST_END_TEST

static Suite *settings_suite(void) {
    Suite *suite = suite_create("mqtt-settings");
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    tcase_add_loop_test(cases, a_wrong_setting_is_named, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(cases, a_password_file_holds_one_line, 0, 2);
    tcase_add_test(cases, a_graph_does_not_show_the_password);
    return suite;
}

GST_CHECK_MAIN(settings)
