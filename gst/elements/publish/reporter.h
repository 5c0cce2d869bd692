/* Tells the bus of a sender's state, without flooding it. One thread at a time. */
#pragma once

#include "gst/elements/publish/sender.h"

/* Starts zeroed, but for the first two. */
typedef struct {
    GstElement *element;
    const char *broker_name;
    gboolean has_failed; /* the error was posted, and is the last word */
    const char *outage;  /* interned: its cause as last reported; NULL once its end was */
    guint64 dropped;     /* as last reported */
    gint64 next_outage, next_dropped; /* monotonic times before which no such warning is posted */
} GstDnnReporter;

/* Posts whatever is due; with `is_last`, however recent the warning before it. Returns FALSE from
 * the error on. `failure` may be NULL. */
gboolean gst_dnn_report(GstDnnReporter *reporter, const GstDnnSenderStats *stats,
                        const GError *failure, gboolean is_last);

/* The `stats` property, and the details of each warning. */
GstStructure *gst_dnn_describe_stats(const GstDnnSenderStats *stats);
