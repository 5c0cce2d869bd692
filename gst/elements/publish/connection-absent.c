/* connection.h in a build without libmosquitto. */
#include "gst/elements/publish/connection.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

gboolean gst_dnn_connection_check_support(GError **error) {
    g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
                        "broker is set, but this build has no MQTT; install libmosquitto's "
                        "headers and build with -Dmqtt=enabled");
    return FALSE;
}

GstDnnConnection *gst_dnn_connection_open(const GstDnnBroker *broker, GstDnnConfirmFunc confirm,
                                          gpointer data, GError **error) {
    g_return_val_if_reached(NULL);
}

void gst_dnn_connection_close(GstDnnConnection *connection) {
    g_return_if_reached();
}

gboolean gst_dnn_connection_serve(GstDnnConnection *connection, int wake_fd, GError **error) {
    g_return_val_if_reached(FALSE);
}

gboolean gst_dnn_connection_is_accepted(const GstDnnConnection *connection) {
    g_return_val_if_reached(FALSE);
}

gboolean gst_dnn_connection_can_send(const GstDnnConnection *connection) {
    g_return_val_if_reached(FALSE);
}

gboolean gst_dnn_connection_send(GstDnnConnection *connection, guint64 serial, GBytes *payload,
                                 GError **error) {
    g_return_val_if_reached(FALSE);
}
