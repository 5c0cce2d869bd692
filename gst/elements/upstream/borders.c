#include "gst/elements/upstream/borders.h"

#include <math.h>

#include "gst/elements/upstream/walk.h"
#include "gst/meta/move.h"
#include "gst/meta/results.h"

#define PIXEL_TOLERANCE 0.05F

/* Goes back a scaler at a time, until the borders that were guessed are accounted for. */
typedef struct {
    DnnBox target;          /* the results' guess */
    DnnBox guessed, actual; /* where the input of the scalers so far lies in our frame */
    gboolean is_settled;
} Search;

static gboolean read_info(GstPad *pad, GstVideoInfo *info) {
    g_autoptr(GstCaps) caps = pad ? gst_pad_get_current_caps(pad) : NULL;
    return caps && gst_video_info_from_caps(info, caps);
}

static gboolean is_same_box(DnnBox a, DnnBox b) {
    return fmaxf(fmaxf(fabsf(a.x0 - b.x0), fabsf(a.x1 - b.x1)),
                 fmaxf(fabsf(a.y0 - b.y0), fabsf(a.y1 - b.y1))) <= PIXEL_TOLERANCE;
}

static gboolean add_scaler(GstElement *element, GstPad *source, gpointer data) {
    Search *search = data;
    if (!element || search->is_settled ||
        !gst_dnn_has_property(element, "add-borders", G_TYPE_BOOLEAN))
        return !search->is_settled;
    g_autoptr(GstPad) sink = gst_element_get_static_pad(element, "sink");
    GstVideoInfo in, out;
    if (!read_info(sink, &in) || !read_info(source, &out))
        return FALSE;
    gboolean adds_borders = FALSE;
    g_object_get(element, "add-borders", &adds_borders, NULL);
    GstVideoRectangle area = gst_dnn_area_between_borders(&in, &out);
    DnnBox picture = {(float)area.x, (float)area.y, (float)(area.x + area.w),
                      (float)(area.y + area.h)};
    DnnBox frame = {0, 0, (float)out.width, (float)out.height};
    search->guessed = dnn_box_reframe(picture, frame, search->guessed);
    if (adds_borders)
        search->actual = dnn_box_reframe(picture, frame, search->actual);
    search->is_settled = is_same_box(search->guessed, search->target);
    return !search->is_settled;
}

DnnResults *gst_dnn_settle_borders(GstPad *sink, const DnnResults *results) {
    if (!results || !dnn_results_guess_borders(results))
        return NULL;
    DnnBox frame = {0, 0, (float)results->width, (float)results->height};
    Search search = {results->guessed_area, frame, frame, FALSE};
    gst_dnn_walk_upstream(sink, add_scaler, &search);
    if (!search.is_settled)
        return NULL;
    DnnResults *settled = dnn_results_copy(results);
    float matrix[2][3];
    dnn_box_map(search.guessed, search.actual, matrix);
    dnn_results_warp(settled, matrix, matrix[0][0]);
    dnn_results_clip(settled);
    settled->guessed_area = (DnnBox){0};
    return settled;
}

GstBuffer *gst_dnn_settle_buffer(GstPad *sink, GstBuffer *buffer) {
    DnnResults *settled = gst_dnn_settle_borders(sink, gst_dnn_peek_results(buffer));
    if (!settled)
        return buffer;
    buffer = gst_buffer_make_writable(buffer);
    gst_dnn_update_results(buffer, settled);
    return buffer;
}
