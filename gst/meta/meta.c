#include "gst/meta/meta.h"

#include "gst/meta/move.h"
#include "gst/meta/results.h"

static gboolean init_meta(GstMeta *meta, G_GNUC_UNUSED gpointer params,
                          G_GNUC_UNUSED GstBuffer *buffer) {
    ((GstDnnMeta *)meta)->results = NULL;
    return TRUE;
}

static void free_meta(GstMeta *meta, G_GNUC_UNUSED GstBuffer *buffer) {
    g_clear_pointer(&((GstDnnMeta *)meta)->results, dnn_results_free);
}

static gboolean transform_meta(GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type,
                               gpointer data) {
    const DnnResults *source = ((GstDnnMeta *)meta)->results;
    if (!source || to == from)
        return TRUE;
    if (!GST_META_TRANSFORM_IS_COPY(type)) {
        DnnResults *moved = gst_dnn_move_results(source, type, data);
        if (moved)
            gst_dnn_carry_results(to, source, moved);
        return moved != NULL;
    }
    /* videoscale 1.20 asks for a plain copy after the scaled one. */
    if (gst_dnn_peek_results(to))
        return TRUE;
    GstDnnMeta *copy = (GstDnnMeta *)gst_buffer_add_meta(to, GST_DNN_META_INFO, NULL);
    if (copy)
        copy->results = dnn_results_copy(source);
    return copy != NULL;
}

GType gst_dnn_meta_api_get_type(void) {
    static gsize type;
    static const char *tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                 GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, gst_meta_api_type_register("GstDnnMetaAPI", tags));
    return type;
}

static gpointer register_meta(G_GNUC_UNUSED gpointer data) {
    return (gpointer)gst_meta_register(GST_DNN_META_API_TYPE, "GstDnnMeta", sizeof(GstDnnMeta),
                                       init_meta, free_meta, transform_meta);
}

const GstMetaInfo *gst_dnn_meta_get_info(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, register_meta, NULL);
}

const GstDnnResults *gst_dnn_buffer_get_results(GstBuffer *buffer) {
    g_return_val_if_fail(GST_IS_BUFFER(buffer), NULL);
    return (const GstDnnResults *)gst_dnn_peek_results(buffer);
}
