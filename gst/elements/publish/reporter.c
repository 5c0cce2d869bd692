#include "gst/elements/publish/reporter.h"

#define WARNING_INTERVAL (10 * G_TIME_SPAN_SECOND)

GstStructure *gst_dnn_describe_stats(const GstDnnSenderStats *stats) {
    // clang-format off
    return gst_structure_new("dnn-publish-stats",
        "published", G_TYPE_UINT64, stats->published,
        "dropped", G_TYPE_UINT64, stats->dropped,
        "queued", G_TYPE_UINT64, (guint64)stats->queued,
        "connected", G_TYPE_BOOLEAN, stats->connected,
        "connections", G_TYPE_UINT64, (guint64)stats->connections,
        NULL);
    // clang-format on
}

/* Takes the text. */
static void post(const GstDnnReporter *reporter, GstMessageType type, GstResourceError code,
                 char *text, const GstDnnSenderStats *stats) {
    gst_element_message_full_with_details(reporter->element, type, GST_RESOURCE_ERROR, code, text,
                                          NULL, __FILE__, GST_FUNCTION, __LINE__,
                                          gst_dnn_describe_stats(stats));
}

static gboolean is_due(gint64 *next) {
    gint64 now = g_get_monotonic_time();
    if (now < *next)
        return FALSE;
    *next = now + WARNING_INTERVAL;
    return TRUE;
}

static void report_outage(GstDnnReporter *reporter, const GstDnnSenderStats *stats,
                          const GError *failure) {
    if (reporter->outage && stats->connected) {
        reporter->outage = NULL;
        post(reporter, GST_MESSAGE_INFO, GST_RESOURCE_ERROR_OPEN_WRITE,
             g_strdup_printf("connected to %s", reporter->broker_name), stats);
    }
    if (failure && g_strcmp0(failure->message, reporter->outage) != 0 &&
        is_due(&reporter->next_outage)) {
        reporter->outage = g_intern_string(failure->message);
        post(reporter, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR_OPEN_WRITE,
             g_strdup_printf("cannot publish to %s, and will keep trying: %s",
                             reporter->broker_name, failure->message),
             stats);
    }
}

static void report_drops(GstDnnReporter *reporter, const GstDnnSenderStats *stats,
                         const GError *failure) {
    const char *cause = failure            ? failure->message
                        : stats->connected ? "it does not keep up"
                                           : "it has not answered in time";
    post(reporter, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR_WRITE,
         g_strdup_printf("dropped %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                         " messages for %s so far: %s",
                         stats->dropped, stats->published + stats->dropped + stats->queued,
                         reporter->broker_name, cause),
         stats);
    reporter->dropped = stats->dropped;
}

gboolean gst_dnn_report(GstDnnReporter *reporter, const GstDnnSenderStats *stats,
                        const GError *failure, gboolean is_last) {
    if (reporter->has_failed)
        return FALSE;
    if (gst_dnn_sender_is_refused(stats->connections, failure)) {
        reporter->has_failed = TRUE;
        post(reporter, GST_MESSAGE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED,
             g_strdup_printf("cannot publish to %s: %s", reporter->broker_name, failure->message),
             stats);
        return FALSE;
    }
    if (!is_last)
        report_outage(reporter, stats, failure);
    if (stats->dropped > reporter->dropped && (is_last || is_due(&reporter->next_dropped)))
        report_drops(reporter, stats, failure);
    return TRUE;
}
