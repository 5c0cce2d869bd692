/* A GstAnalyticsRelationMeta that we share with other people's elements.
 *
 * It numbers its entries from 0 and can neither change nor remove one. So each write makes a new
 * meta, in which entries of our own type, "dnn-results", fill the ids that nothing has. The first
 * of these CONTAINs all that we wrote, which is how the next write tells ours from the others. */
#pragma once

#include <gst/analytics/analytics.h>

typedef struct {
    GstBuffer *buffer;
    GstAnalyticsRelationMeta *meta;
    /* The meta that is being replaced, or NULL, and which of its ids are other people's. */
    GstAnalyticsRelationMeta *old;
    gboolean *foreign;
    guint foreign_end; /* past the last of those */
} GstDnnRelations;

/* The id after the last of other people's entries on the buffer; 0 without any. */
guint gst_dnn_relations_foreign_end(GstBuffer *buffer);

/* Starts an empty meta on a writable buffer, with room for about `n_entries` of ours. */
void gst_dnn_relations_begin(GstDnnRelations *relations, GstBuffer *buffer, guint n_entries);

static inline gboolean gst_dnn_relations_is_foreign(const GstDnnRelations *relations, guint id) {
    return id < relations->foreign_end && relations->foreign[id];
}

/* Adds entries until the next one gets `id`: other people's at their old ids, and fillers. */
void gst_dnn_relations_fill_to(GstDnnRelations *relations, guint id);

/* After the meta has been filled to `foreign_end` at least. Gives other people's entries their
 * relations, also those with a detection of ours that kept its id, and removes the old meta. */
void gst_dnn_relations_finish(GstDnnRelations *relations);
