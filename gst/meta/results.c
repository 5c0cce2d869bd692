#include "gst/meta/results.h"

#include "gst/meta/meta.h"
#include "gst/meta/roi.h"

static GstDnnMeta *find_meta(GstBuffer *buffer) {
    return (GstDnnMeta *)gst_buffer_get_meta(buffer, GST_DNN_META_API_TYPE);
}

const DnnResults *gst_dnn_peek_results(GstBuffer *buffer) {
    const GstDnnMeta *meta = find_meta(buffer);
    return meta ? meta->results : NULL;
}

void gst_dnn_place_results(DnnResults *results, const GstVideoRectangle *area, int width,
                           int height) {
    float scale_x = (float)area->w / (float)results->width;
    float scale_y = (float)area->h / (float)results->height;
    for (guint i = 0; i < results->objects->len; i++) {
        DnnObject *object = dnn_results_object(results, i);
        dnn_object_transform(object, scale_x, scale_y, (float)area->x, (float)area->y);
        /* Rounding can carry an edge past the frame's. */
        object->box.x0 = MIN(object->box.x0, (float)width);
        object->box.y0 = MIN(object->box.y0, (float)height);
        object->box.x1 = MIN(object->box.x1, (float)width);
        object->box.y1 = MIN(object->box.y1, (float)height);
    }
    results->width = width;
    results->height = height;
}

static DnnResults *detach_results(GstBuffer *buffer) {
    GstDnnMeta *meta = find_meta(buffer);
    if (!meta)
        return NULL;
    DnnResults *results = g_steal_pointer(&meta->results);
    gst_buffer_remove_meta(buffer, &meta->parent);
    return results;
}

/* Moves the objects of `earlier` in front of those of `results`, whose ids make room. */
static void prepend_objects(DnnResults *results, DnnResults *earlier) {
    GstVideoRectangle whole = {0, 0, results->width, results->height};
    gst_dnn_place_results(earlier, &whole, whole.w, whole.h);
    int last_id = 0;
    for (guint i = 0; i < earlier->objects->len; i++)
        last_id = MAX(last_id, dnn_results_object(earlier, i)->id);
    for (guint i = 0; i < results->objects->len; i++) {
        DnnObject *object = dnn_results_object(results, i);
        object->id += last_id;
        object->parent_id += object->parent_id ? last_id : 0;
    }
    for (guint i = 0; i < results->tensors->len; i++) {
        DnnRawTensor tensor = *dnn_results_tensor(results, i);
        tensor.parent_id += tensor.parent_id ? last_id : 0;
        dnn_results_add_tensor(earlier, &tensor);
    }
    g_array_unref(results->tensors);
    results->tensors = g_array_ref(earlier->tensors);
    g_ptr_array_extend_and_steal(earlier->objects, results->objects);
    results->objects = g_ptr_array_ref(earlier->objects);
}

void gst_dnn_attach_results(GstBuffer *buffer, DnnResults *results) {
    guint n_new = results->objects->len;
    g_autoptr(DnnResults) earlier = detach_results(buffer);
    if (earlier)
        prepend_objects(results, earlier);
    for (guint i = results->objects->len - n_new; i < results->objects->len; i++)
        gst_dnn_add_roi(buffer, results, dnn_results_object(results, i));

    /* Metas are transformed in order, and ours mends the mirrors, so it goes behind them. */
    GstDnnMeta *meta = (GstDnnMeta *)gst_buffer_add_meta(buffer, GST_DNN_META_INFO, NULL);
    meta->results = results;
}
