#include "gst/meta/move.h"

#include "gst/meta/results.h"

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

static DnnResults *scale_results(const DnnResults *source, const GstVideoMetaTransform *scale) {
    const GstVideoInfo *out = scale->out_info;
    GstVideoRectangle area = scaled_area(scale->in_info, out);
    DnnResults *results = dnn_results_copy(source);
    gst_dnn_place_results(results, &area, out->width, out->height);
    results->par_n = out->par_n;
    results->par_d = out->par_d;
    return results;
}

#if GST_CHECK_VERSION(1, 28, 0)

typedef struct {
    float rows[2][3];
    DnnBox visible; /* in the new frame */
} Warp;

static DnnPoint warp_point(const Warp *warp, float x, float y) {
    const float(*m)[3] = warp->rows;
    return (DnnPoint){m[0][0] * x + m[0][1] * y + m[0][2], m[1][0] * x + m[1][1] * y + m[1][2]};
}

/* Fails unless boxes stay boxes. */
static gboolean make_warp(Warp *warp, const DnnResults *source,
                          const GstVideoMetaTransformMatrix *transform) {
    const float(*m)[3] = transform->matrix;
    gboolean upright = m[0][1] == 0 && m[1][0] == 0;
    gboolean sideways = m[0][0] == 0 && m[1][1] == 0;
    if (upright == sideways || m[2][0] != 0 || m[2][1] != 0 || m[2][2] != 1)
        return FALSE;
    GstVideoRectangle in = transform->in_rectangle;
    GstVideoRectangle out = transform->out_rectangle;
    for (int r = 0; r < 2; r++) {
        /* A flip's matrix maps the numbers of pixels, whereas our coordinates are their edges. */
        float edge = MAX(-(m[r][0] + m[r][1]), 0);
        warp->rows[r][0] = m[r][0] * (float)transform->in_info->width / (float)source->width;
        warp->rows[r][1] = m[r][1] * (float)transform->in_info->height / (float)source->height;
        warp->rows[r][2] = m[r][2] + edge + (float)(r ? out.y : out.x) - m[r][0] * (float)in.x -
                           m[r][1] * (float)in.y;
    }
    warp->visible = (DnnBox){(float)MAX(out.x, 0), (float)MAX(out.y, 0),
                             (float)MIN(out.x + out.w, transform->out_info->width),
                             (float)MIN(out.y + out.h, transform->out_info->height)};
    return TRUE;
}

/* Says whether any of it is still visible. */
static gboolean warp_object(DnnObject *object, const Warp *warp) {
    DnnPoint a = warp_point(warp, object->box.x0, object->box.y0);
    DnnPoint b = warp_point(warp, object->box.x1, object->box.y1);
    DnnBox visible = warp->visible;
    object->box = (DnnBox){MAX(MIN(a.x, b.x), visible.x0), MAX(MIN(a.y, b.y), visible.y0),
                           MIN(MAX(a.x, b.x), visible.x1), MIN(MAX(a.y, b.y), visible.y1)};
    float depth_scale = ABS(warp->rows[0][0] + warp->rows[0][1]);
    for (int i = 0; object->skeleton && i < object->skeleton->n_points; i++) {
        DnnKeypoint *point = &object->keypoints[i];
        DnnPoint moved = warp_point(warp, point->x, point->y);
        *point = (DnnKeypoint){moved.x, moved.y, point->z * depth_scale, point->confidence};
    }
    if (object->mask) {
        DnnBox area = object->mask_area;
        g_autoptr(DnnMask) mask = dnn_mask_warp(object->mask, &area, warp->rows);
        dnn_object_set_mask(object, mask, area);
    }
    return object->box.x0 < object->box.x1 && object->box.y0 < object->box.y1;
}

static void drop_object(DnnResults *results, guint index) {
    int id = dnn_results_object(results, index)->id;
    g_ptr_array_remove_index(results->objects, index);
    for (guint i = 0; i < results->objects->len; i++)
        if (dnn_results_object(results, i)->parent_id == id)
            dnn_results_object(results, i)->parent_id = 0;
    for (guint i = 0; i < results->tensors->len; i++)
        if (dnn_results_tensor(results, i)->parent_id == id)
            dnn_results_tensor(results, i)->parent_id = 0;
    for (guint i = 0; i < results->events->len; i++)
        if (dnn_results_event(results, i)->object_id == id)
            dnn_results_event(results, i)->object_id = 0;
}

/* A mirror swaps a line's left and right, and taking its points backward swaps them again. */
static void warp_zone(const DnnZone *zone, const DnnZone *source, const Warp *warp) {
    gboolean mirrors = warp->rows[0][0] * warp->rows[1][1] < warp->rows[0][1] * warp->rows[1][0];
    for (int i = 0; i < zone->n_points; i++) {
        DnnPoint point = source->points[mirrors ? zone->n_points - 1 - i : i];
        zone->points[i] = warp_point(warp, point.x, point.y);
    }
}

static DnnResults *warp_results(const DnnResults *source,
                                const GstVideoMetaTransformMatrix *transform) {
    Warp warp;
    if (!make_warp(&warp, source, transform))
        return NULL;
    DnnResults *results = dnn_results_copy(source);
    for (guint i = results->objects->len; i-- > 0;)
        if (!warp_object(dnn_results_object(results, i), &warp))
            drop_object(results, i);
    for (guint i = 0; i < results->zones->len; i++)
        warp_zone(dnn_results_zone(results, i), dnn_results_zone(source, i), &warp);
    results->width = transform->out_info->width;
    results->height = transform->out_info->height;
    results->par_n = transform->out_info->par_n;
    results->par_d = transform->out_info->par_d;
    return results;
}

#endif

DnnResults *gst_dnn_move_results(const DnnResults *source, GQuark type, gconstpointer data) {
#if GST_CHECK_VERSION(1, 28, 0)
    if (GST_VIDEO_META_TRANSFORM_IS_MATRIX(type))
        return warp_results(source, data);
#endif
    return GST_VIDEO_META_TRANSFORM_IS_SCALE(type) ? scale_results(source, data) : NULL;
}
