#include "gst/meta/analytics.h"

#include <math.h>

#include "gst/meta/relations.h"
#include "gst/meta/roi.h"

/* The meta keeps a square matrix over its ids, so a detection that needs more fillers than this
 * gets another id than its object's. */
#define MAX_FILLERS 1024

#define NO_ENTRY G_MAXUINT

int gst_dnn_last_foreign_analytics_id(GstBuffer *buffer) {
    return MAX((int)gst_dnn_relations_foreign_end(buffer) - 1, 0);
}

static GQuark quark_of(const char *label) {
    return g_quark_from_string(label ? label : "");
}

static void relate(GstAnalyticsRelationMeta *meta, guint from, guint to) {
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, from, to);
}

static guint add_detection(GstAnalyticsRelationMeta *meta, const DnnObject *object) {
    GstVideoRectangle box = gst_dnn_whole_pixel_box(object);
    GstAnalyticsODMtd entry;
    gst_analytics_relation_meta_add_od_mtd(meta, quark_of(object->label), box.x, box.y, box.w,
                                           box.h, object->confidence, &entry);
    return entry.id;
}

static void add_class(GstAnalyticsRelationMeta *meta, guint detection, const char *label,
                      float confidence) {
    GstAnalyticsClsMtd entry;
    gst_analytics_relation_meta_add_one_cls_mtd(meta, confidence, quark_of(label), &entry);
    relate(meta, detection, entry.id);
}

static void add_track(GstAnalyticsRelationMeta *meta, guint detection, int track_id,
                      GstClockTime time) {
    GstAnalyticsTrackingMtd entry;
    gst_analytics_relation_meta_add_tracking_mtd(meta, track_id, GST_CLOCK_TIME_NONE, &entry);
    gst_analytics_tracking_mtd_update_last_seen(&entry, time);
    relate(meta, detection, entry.id);
}

#if GST_CHECK_VERSION(1, 26, 0)

/* Twice the network's resolution keeps the outline. The frame's would cost milliseconds at each
 * element that writes the meta. */
static int mask_side(int pixels, int cells, float extent) {
    return (int)CLAMP(roundf(2 * (float)cells * (float)pixels / extent), 1, (float)pixels);
}

/* 1 within the object and 0 elsewhere, over `box`. */
static GstBuffer *mask_picture(const DnnObject *object, DnnPixelBox box) {
    DnnBox area = object->mask_area;
    int width = mask_side(box.width, object->mask->width, area.x1 - area.x0);
    int height = mask_side(box.height, object->mask->height, area.y1 - area.y0);
    float scale_x = (float)width / (float)box.width;
    float scale_y = (float)height / (float)box.height;
    area = (DnnBox){(area.x0 - (float)box.x) * scale_x, (area.y0 - (float)box.y) * scale_y,
                    (area.x1 - (float)box.x) * scale_x, (area.y1 - (float)box.y) * scale_y};
    guint8 *pixels = dnn_mask_render(object->mask, area, (DnnPixelBox){0, 0, width, height});
    gsize size = (gsize)width * height;
    for (gsize i = 0; i < size; i++)
        pixels[i] = pixels[i] >= DNN_MASK_INSIDE;
    GstBuffer *picture = gst_buffer_new_wrapped(pixels, size);
    gst_buffer_add_video_meta_full(picture, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8,
                                   width, height, 1, (gsize[GST_VIDEO_MAX_PLANES]){0},
                                   (gint[GST_VIDEO_MAX_PLANES]){width});
    return picture;
}

static void add_mask(GstAnalyticsRelationMeta *meta, guint detection, const DnnObject *object) {
    DnnPixelBox box = dnn_box_round(object->box);
    if (!object->mask || box.width < 1 || box.height < 1)
        return;
    GstAnalyticsSegmentationMtd entry;
    gst_analytics_relation_meta_add_segmentation_mtd(
        meta, mask_picture(object, box), GST_SEGMENTATION_TYPE_INSTANCE, 1, (guint[]){1}, box.x,
        box.y, box.width, box.height, &entry);
    relate(meta, detection, entry.id);
    relate(meta, entry.id, detection);
}

#endif

/* GStreamer's overlay shows the first class of a detection as its name. */
static void describe(const GstDnnRelations *relations, guint detection, const DnnObject *object) {
    GstAnalyticsRelationMeta *meta = relations->meta;
    add_class(meta, detection, object->label, object->confidence);
    for (guint i = 0; object->attributes && i < object->attributes->len; i++) {
        const DnnAttribute *attribute = &g_array_index(object->attributes, DnnAttribute, i);
        add_class(meta, detection, attribute->label, attribute->confidence);
    }
    if (object->track_id)
        add_track(meta, detection, object->track_id, GST_BUFFER_PTS(relations->buffer));
#if GST_CHECK_VERSION(1, 26, 0)
    add_mask(meta, detection, object);
#endif
}

/* The detection with the object's own id: a new one, or the one that came with its ROI meta. */
static guint detection_in_place(GstDnnRelations *relations, const DnnObject *object, guint index) {
    guint id = object->id;
    guint length = gst_analytics_relation_get_length(relations->meta);
    if (gst_dnn_relations_is_foreign(relations, id)) {
        GstAnalyticsODMtd theirs;
        gboolean same = gst_analytics_relation_meta_get_od_mtd(relations->old, id, &theirs) &&
                        gst_analytics_od_mtd_get_obj_type(&theirs) == quark_of(object->label);
        return same ? id : NO_ENTRY;
    }
    if (id < length || id > relations->foreign_end + index + MAX_FILLERS)
        return NO_ENTRY;
    gst_dnn_relations_fill_to(relations, id);
    return add_detection(relations->meta, object);
}

static void relate_to_parent(GstAnalyticsRelationMeta *meta, const DnnResults *results,
                             const guint *detections, guint child) {
    int parent_id = dnn_results_object(results, child)->parent_id;
    for (guint i = 0; parent_id && i < results->objects->len; i++) {
        if (dnn_results_object(results, i)->id != parent_id)
            continue;
        gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_CONTAIN,
                                                 detections[i], detections[child]);
        gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_IS_PART_OF,
                                                 detections[child], detections[i]);
    }
}

void gst_dnn_write_analytics(GstBuffer *buffer, const DnnResults *results) {
    guint n_objects = results->objects->len;
    GstDnnRelations relations;
    gst_dnn_relations_begin(&relations, buffer, 3 * n_objects);
    g_autofree guint *detections = g_new(guint, n_objects);
    for (guint i = 0; i < n_objects; i++)
        detections[i] = detection_in_place(&relations, dnn_results_object(results, i), i);
    gst_dnn_relations_fill_to(&relations, relations.foreign_end);
    for (guint i = 0; i < n_objects; i++)
        if (detections[i] == NO_ENTRY)
            detections[i] = add_detection(relations.meta, dnn_results_object(results, i));
    for (guint i = 0; i < n_objects; i++) {
        describe(&relations, detections[i], dnn_results_object(results, i));
        relate_to_parent(relations.meta, results, detections, i);
    }
    gst_dnn_relations_finish(&relations);
}
