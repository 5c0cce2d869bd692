#include "gst/meta/relations.h"

/* A generous mean of the entries' sizes, in bytes. */
#define ENTRY_SIZE 96

/* Types are told apart by address, and the library and the plugin each have this one. */
static const GstAnalyticsMtdImpl filler = {.name = "dnn-results"};

/* NULL for an entry that a transform has dropped. */
static const GstAnalyticsMtdImpl *type_of(GstAnalyticsRelationMeta *meta, guint id) {
    GstAnalyticsMtd entry = {.id = id, .meta = meta};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): GStreamer defines the type as this pointer.
    return (const GstAnalyticsMtdImpl *)gst_analytics_mtd_get_mtd_type(&entry);
}

static gboolean is_filler(GstAnalyticsRelationMeta *meta, guint id) {
    const GstAnalyticsMtdImpl *type = type_of(meta, id);
    return type && g_strcmp0(type->name, filler.name) == 0;
}

static void find_foreign(GstDnnRelations *relations) {
    GstAnalyticsRelationMeta *old = relations->old;
    guint length = old ? gst_analytics_relation_get_length(old) : 0;
    relations->foreign = g_new(gboolean, length);
    for (guint id = 0; id < length; id++)
        relations->foreign[id] = type_of(old, id) && !is_filler(old, id);
    /* A mixer joins the metas of several frames. */
    for (guint owner = 0; owner < length; owner++) {
        if (!is_filler(old, owner))
            continue;
        for (guint id = 0; id < length; id++)
            if (gst_analytics_relation_meta_get_relation(old, owner, id))
                relations->foreign[id] = FALSE;
    }
    for (guint id = 0; id < length; id++)
        if (relations->foreign[id])
            relations->foreign_end = id + 1;
}

guint gst_dnn_relations_foreign_end(GstBuffer *buffer) {
    GstDnnRelations relations = {.old = gst_buffer_get_analytics_relation_meta(buffer)};
    find_foreign(&relations);
    g_free(relations.foreign);
    return relations.foreign_end;
}

void gst_dnn_relations_begin(GstDnnRelations *relations, GstBuffer *buffer, guint n_entries) {
    *relations =
        (GstDnnRelations){.buffer = buffer, .old = gst_buffer_get_analytics_relation_meta(buffer)};
    find_foreign(relations);
    /* Growing copies the whole matrix of relations. */
    gsize room = (gsize)relations->foreign_end + n_entries + 1;
    GstAnalyticsRelationMetaInitParams sizes = {room, room * ENTRY_SIZE};
    relations->meta = (GstAnalyticsRelationMeta *)gst_buffer_add_meta(
        buffer, GST_ANALYTICS_RELATION_META_INFO, &sizes);
}

/* As the meta itself copies an entry to another buffer, so that a mask gets its reference. */
static void copy_foreign(GstDnnRelations *relations, guint id) {
    const GstAnalyticsMtdImpl *type = type_of(relations->old, id);
    gsize size = gst_analytics_mtd_get_size(&(GstAnalyticsMtd){.id = id, .meta = relations->old});
    GstAnalyticsMtd copy;
    memcpy(gst_analytics_relation_meta_add_mtd(relations->meta, type, size, &copy),
           gst_analytics_relation_meta_get_mtd_data(relations->old, id), size);
    if (!type->mtd_meta_transform)
        return;
    g_autoptr(GstBuffer) elsewhere = gst_buffer_new();
    type->mtd_meta_transform(relations->buffer, &copy, elsewhere, _gst_meta_transform_copy,
                             &(GstMetaTransformCopy){FALSE, 0, (gsize)-1});
}

static guint add_filler(GstDnnRelations *relations) {
    GstAnalyticsMtd entry;
    gst_analytics_relation_meta_add_mtd(relations->meta, &filler, 0, &entry);
    return entry.id;
}

void gst_dnn_relations_fill_to(GstDnnRelations *relations, guint id) {
    for (guint next = gst_analytics_relation_get_length(relations->meta); next < id; next++) {
        if (gst_dnn_relations_is_foreign(relations, next))
            copy_foreign(relations, next);
        else
            add_filler(relations);
    }
}

static GQuark detected_class(GstAnalyticsRelationMeta *meta, guint id) {
    if (id >= gst_analytics_relation_get_length(meta) ||
        (GstAnalyticsMtdType)type_of(meta, id) != gst_analytics_od_mtd_get_mtd_type())
        return 0;
    return gst_analytics_od_mtd_get_obj_type(&(GstAnalyticsODMtd){.id = id, .meta = meta});
}

static gboolean survives(const GstDnnRelations *relations, guint id) {
    GQuark class = detected_class(relations->old, id);
    return gst_dnn_relations_is_foreign(relations, id) ||
           (class && class == detected_class(relations->meta, id));
}

static void copy_relation(const GstDnnRelations *relations, guint from, guint to) {
    GstAnalyticsRelTypes types = gst_analytics_relation_meta_get_relation(relations->old, from, to);
    if (types && survives(relations, from) && survives(relations, to))
        gst_analytics_relation_meta_set_relation(relations->meta, types, from, to);
}

static void mark_ours(GstDnnRelations *relations) {
    guint length = gst_analytics_relation_get_length(relations->meta);
    guint owner = 0;
    while (owner < length && !is_filler(relations->meta, owner))
        owner++;
    for (guint id = 0; id < length; id++) {
        if (gst_dnn_relations_is_foreign(relations, id) || is_filler(relations->meta, id))
            continue;
        if (owner == gst_analytics_relation_get_length(relations->meta))
            add_filler(relations);
        gst_analytics_relation_meta_set_relation(relations->meta, GST_ANALYTICS_REL_TYPE_CONTAIN,
                                                 owner, id);
    }
}

void gst_dnn_relations_finish(GstDnnRelations *relations) {
    mark_ours(relations);
    for (guint id = 0; id < relations->foreign_end; id++) {
        guint n_others =
            relations->foreign[id] ? gst_analytics_relation_get_length(relations->old) : 0;
        for (guint other = 0; other < n_others; other++) {
            copy_relation(relations, id, other);
            copy_relation(relations, other, id);
        }
    }
    if (relations->old)
        gst_buffer_remove_meta(relations->buffer, (GstMeta *)relations->old);
    g_free(relations->foreign);
}
