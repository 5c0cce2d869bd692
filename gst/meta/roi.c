#include "gst/meta/roi.h"

GstVideoRectangle gst_dnn_whole_pixel_box(const DnnObject *object) {
    DnnPixelBox box = dnn_box_round(object->box);
    return (GstVideoRectangle){box.x, box.y, box.width, box.height};
}

static GQuark roi_type_of(const DnnObject *object) {
    return g_quark_from_string(object->label ? object->label : "");
}

static GstStructure *detection_param(const DnnResults *results, const DnnObject *object) {
    double width = results->width;
    double height = results->height;
    /* clang-format off */
    return gst_structure_new("detection",
        "x_min", G_TYPE_DOUBLE, object->box.x0 / width,
        "x_max", G_TYPE_DOUBLE, object->box.x1 / width,
        "y_min", G_TYPE_DOUBLE, object->box.y0 / height,
        "y_max", G_TYPE_DOUBLE, object->box.y1 / height,
        "confidence", G_TYPE_DOUBLE, (double)object->confidence,
        "label_id", G_TYPE_INT, object->label_id, NULL);
    /* clang-format on */
}

static void fill_roi(GstVideoRegionOfInterestMeta *roi, const DnnResults *results,
                     const DnnObject *object) {
    GstVideoRectangle box = gst_dnn_whole_pixel_box(object);
    roi->x = box.x;
    roi->y = box.y;
    roi->w = box.w;
    roi->h = box.h;
    roi->id = object->id;
    roi->parent_id = object->parent_id;
    gst_video_region_of_interest_meta_add_param(roi, detection_param(results, object));
    if (object->track_id)
        gst_video_region_of_interest_meta_add_param(
            roi, gst_structure_new("object_id", "id", G_TYPE_INT, object->track_id, NULL));
}

void gst_dnn_add_roi(GstBuffer *buffer, const DnnResults *results, const DnnObject *object) {
    fill_roi(
        gst_buffer_add_video_region_of_interest_meta_id(buffer, roi_type_of(object), 0, 0, 0, 0),
        results, object);
}

void gst_dnn_restore_rois(GstBuffer *buffer, const DnnResults *results) {
    g_autoptr(GHashTable) objects = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < results->objects->len; i++) {
        DnnObject *object = dnn_results_object(results, i);
        g_hash_table_insert(objects, &object->id, object);
    }

    gpointer state = NULL;
    GstMeta *meta = NULL;
    while ((meta = gst_buffer_iterate_meta_filtered(buffer, &state,
                                                    GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        GstVideoRegionOfInterestMeta *roi = (GstVideoRegionOfInterestMeta *)meta;
        const DnnObject *object = g_hash_table_lookup(objects, &roi->id);
        if (object && !roi->params && roi->roi_type == roi_type_of(object))
            fill_roi(roi, results, object);
    }
}
