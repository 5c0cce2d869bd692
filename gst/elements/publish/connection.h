/* One connection to a broker, in MQTT 3.1.1 with a clean session. It belongs to one thread, which
 * has SIGPIPE blocked, and after any error it can only be closed.
 *
 * Errors say what happened, without the broker's name. GST_RESOURCE_ERROR_NOT_AUTHORIZED means that
 * one side refused the other, so that trying again will not help by itself. */
#pragma once

#include "gst/elements/publish/broker.h"

typedef struct GstDnnConnection GstDnnConnection;

/* Called from within send and serve: the broker has acknowledged a message or, at QoS 0, the
 * message has been written. */
typedef void (*GstDnnConfirmFunc)(gpointer data, guint64 serial);

/* Fails in a build without MQTT, where nothing else here may be called. */
gboolean gst_dnn_connection_check_support(GError **error);

/* Blocks, maybe for minutes, to look the host up and reach it. The broker must outlive it. */
GstDnnConnection *gst_dnn_connection_open(const GstDnnBroker *broker, GstDnnConfirmFunc confirm,
                                          gpointer data, GError **error);
void gst_dnn_connection_close(GstDnnConnection *connection);

/* Waits until there is traffic, `wake_fd` is readable or a second has passed, and deals with the
 * traffic. */
gboolean gst_dnn_connection_serve(GstDnnConnection *connection, int wake_fd, GError **error);

gboolean gst_dnn_connection_is_accepted(const GstDnnConnection *connection);
gboolean gst_dnn_connection_can_send(const GstDnnConnection *connection);
gboolean gst_dnn_connection_send(GstDnnConnection *connection, guint64 serial, GBytes *payload,
                                 GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstDnnConnection, gst_dnn_connection_close)
