#include "tests/publish/publisher.h"

#include "tests/publish/server.h"

#define NAP_US 10000

static GstBusSyncReply keep_reports(G_GNUC_UNUSED GstBus *bus, GstMessage *message,
                                    G_GNUC_UNUSED gpointer data) {
    if (GST_MESSAGE_TYPE(message) & (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_INFO))
        return GST_BUS_PASS;
    gst_message_unref(message);
    return GST_BUS_DROP;
}

TestPublisher test_publisher_new(const char *host, int port, const char *properties) {
    /* No test should depend on how fast a loaded machine flushes. */
    g_autofree char *description =
        g_strdup_printf("dnnpublish broker=%s:%d topic=" TEST_TOPIC " flush-timeout=1000000 %s",
                        host, port, properties);
    TestPublisher publisher = {.element = gst_parse_launch(description, NULL),
                               .bus = gst_bus_new()};
    gst_object_ref_sink(publisher.element);
    gst_bus_set_sync_handler(publisher.bus, keep_reports, NULL, NULL);
    gst_element_set_bus(publisher.element, publisher.bus);
    publisher.harness = gst_harness_new_with_element(publisher.element, "sink", "src");
    gst_harness_set_drop_buffers(publisher.harness, TRUE);
    gst_harness_set_src_caps_str(publisher.harness, "video/x-raw, format=RGB, width=8, height=8");
    return publisher;
}

void test_publisher_clear(TestPublisher *publisher) {
    gst_harness_teardown(publisher->harness);
    gst_bus_set_flushing(publisher->bus, TRUE);
    gst_object_unref(publisher->bus);
    gst_object_unref(publisher->element);
}

void test_publisher_push(TestPublisher *publisher, int count) {
    guint before = gst_harness_buffers_received(publisher->harness);
    for (int i = 0; i < count; i++)
        gst_harness_push(publisher->harness, gst_buffer_new());
    fail_unless_equals_int(gst_harness_buffers_received(publisher->harness), before + count);
}

void test_publisher_end(TestPublisher *publisher) {
    fail_unless(gst_harness_push_event(publisher->harness, gst_event_new_eos()));
}

void test_publisher_rewind(TestPublisher *publisher) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(publisher->harness, gst_event_new_flush_start());
    gst_harness_push_event(publisher->harness, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(publisher->harness, gst_event_new_segment(&segment));
}

int test_publisher_stat(TestPublisher *publisher, const char *name) {
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(publisher->element, "stats", &stats, NULL);
    GValue number = G_VALUE_INIT;
    fail_unless(
        g_value_transform(gst_structure_get_value(stats, name), g_value_init(&number, G_TYPE_INT)));
    return g_value_get_int(&number);
}

void test_publisher_await(TestPublisher *publisher, const char *name, int value) {
    while (test_publisher_stat(publisher, name) != value)
        g_usleep(NAP_US);
}

void test_publisher_expect(TestPublisher *publisher, GstMessageType type, const char *words) {
    g_autoptr(GstMessage) message = gst_bus_pop(publisher->bus);
    fail_unless(message, "no message with \"%s\"", words);
    g_autoptr(GError) error = NULL;
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, NULL);
    fail_unless(GST_MESSAGE_TYPE(message) == type && strstr(error->message, words),
                "expected \"%s\"; got %s: %s", words, GST_MESSAGE_TYPE_NAME(message),
                error->message);
    fail_if(strstr(error->message, TEST_PASSWORD));
}

gboolean test_publisher_is_quiet(TestPublisher *publisher) {
    return !gst_bus_have_pending(publisher->bus);
}

int test_publisher_forget(TestPublisher *publisher) {
    int count = 0;
    for (GstMessage *message; (message = gst_bus_pop(publisher->bus)); count++)
        gst_message_unref(message);
    return count;
}

int test_publisher_push_until_told(TestPublisher *publisher) {
    int count = 0;
    for (; test_publisher_is_quiet(publisher); count++) {
        g_usleep(NAP_US);
        gst_harness_push(publisher->harness, gst_buffer_new());
    }
    return count;
}
