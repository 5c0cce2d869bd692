/* The results' mirror in GstAnalyticsRelationMeta, in a build that has GStreamer's library for it.
 */
#pragma once

#include <gst/gst.h>

#include "config.h"
#include "src/results/results.h"

#if DNN_HAVE_ANALYTICS

/* The highest id among other people's entries, or 0. */
int gst_dnn_last_foreign_analytics_id(GstBuffer *buffer);

/* Mirrors the results on a writable buffer, in place of any earlier mirror. Other people's entries
 * keep their ids and relations. */
void gst_dnn_write_analytics(GstBuffer *buffer, const DnnResults *results);

#else

static inline int gst_dnn_last_foreign_analytics_id(G_GNUC_UNUSED GstBuffer *buffer) {
    return 0;
}

static inline void gst_dnn_write_analytics(G_GNUC_UNUSED GstBuffer *buffer,
                                           G_GNUC_UNUSED const DnnResults *results) {
}

#endif
