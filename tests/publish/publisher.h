/* A dnnpublish in a harness, with a bus. */
#pragma once

#include "tests/support/video.h"

typedef struct {
    GstHarness *harness;
    GstElement *element;
    GstBus *bus;
} TestPublisher;

/* `host` may have a scheme. */
TestPublisher test_publisher_new(const char *host, int port, const char *properties);
void test_publisher_clear(TestPublisher *publisher);

/* Each frame must come out. */
void test_publisher_push(TestPublisher *publisher, int count);
void test_publisher_end(TestPublisher *publisher);

/* Lets frames follow the end, as a seek does. */
void test_publisher_rewind(TestPublisher *publisher);

/* A field of `stats`. */
int test_publisher_stat(TestPublisher *publisher, const char *name);
void test_publisher_await(TestPublisher *publisher, const char *name, int value);

/* Takes the bus's next error, warning or info, which must be of that type and have those words. */
void test_publisher_expect(TestPublisher *publisher, GstMessageType type, const char *words);
gboolean test_publisher_is_quiet(TestPublisher *publisher);
/* Empties the bus, and says how many messages it held. */
int test_publisher_forget(TestPublisher *publisher);

/* Pushes a frame now and then, until the bus has something. Returns how many. */
int test_publisher_push_until_told(TestPublisher *publisher);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestPublisher, test_publisher_clear)
