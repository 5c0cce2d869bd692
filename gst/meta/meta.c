#include "gst/meta/meta.h"

#include "gst/meta/results.h"
#include "gst/meta/roi.h"

static gboolean init_meta(GstMeta *meta, G_GNUC_UNUSED gpointer params,
                          G_GNUC_UNUSED GstBuffer *buffer) {
    ((GstDnnMeta *)meta)->results = NULL;
    return TRUE;
}

static void free_meta(GstMeta *meta, G_GNUC_UNUSED GstBuffer *buffer) {
    g_clear_pointer(&((GstDnnMeta *)meta)->results, dnn_results_free);
}

/* Where a scaler puts the picture. It does not say, so assume videoscale's default: the displayed
 * shape is kept, between borders. Its rounding is followed too. */
static GstVideoRectangle scaled_area(const GstVideoInfo *in, const GstVideoInfo *out) {
    GstVideoRectangle area = {0, 0, out->width, out->height};
    guint64 wide = (guint64)in->width * in->par_n * out->par_d;
    guint64 high = (guint64)in->height * in->par_d * out->par_n;
    if (!wide || !high)
        return area;
    guint64 height = gst_util_uint64_scale(out->width, high, wide);
    if (height <= (guint64)out->height)
        area.h = MAX((int)height, 1);
    else
        area.w = MAX((int)gst_util_uint64_scale(out->height, wide, high), 1);
    area.x = (out->width - area.w) / 2;
    area.y = (out->height - area.h) / 2;
    return area;
}

static void scale_results(DnnResults *results, const GstVideoMetaTransform *scale) {
    const GstVideoInfo *out = scale->out_info;
    GstVideoRectangle area = scaled_area(scale->in_info, out);
    gst_dnn_place_results(results, &area, out->width, out->height);
    results->par_n = out->par_n;
    results->par_d = out->par_d;
}

static gboolean transform_meta(GstBuffer *to, GstMeta *meta, G_GNUC_UNUSED GstBuffer *from,
                               GQuark type, gpointer data) {
    const DnnResults *source = ((GstDnnMeta *)meta)->results;
    gboolean scaled = GST_VIDEO_META_TRANSFORM_IS_SCALE(type);
    if (!scaled && !GST_META_TRANSFORM_IS_COPY(type))
        return FALSE;
    /* videoscale 1.20 asks for a plain copy after the scaled one. */
    if (!source || gst_dnn_peek_results(to))
        return TRUE;

    GstDnnMeta *copy = (GstDnnMeta *)gst_buffer_add_meta(to, GST_DNN_META_INFO, NULL);
    if (!copy)
        return FALSE;
    copy->results = dnn_results_copy(source);
    if (scaled) {
        scale_results(copy->results, data);
        gst_dnn_restore_rois(to, copy->results);
    }
    return TRUE;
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
