#include "tests/infer/rig-crops.h"

#define HUE                                                                                        \
    "'version': 1, 'model': 'mean.caffemodel', 'labels': ['red', 'green', 'blue'],"                \
    " 'input': {'std': [32]}, 'decoder': {'type': 'classify', 'threshold': 0.9}"

void rig_write_crop_models(void) {
    /* One layer, called "mean", without weights. */
    tiny_write("mean.caffemodel", "\xa2\x06\x06\x0a\x04mean", -1);
    rig_write_quoted("mean.prototxt",
                     "input: 'data' input_shape {dim: 1 dim: 3 dim: 8 dim: 8}"
                     " layer {name: 'mean' type: 'Pooling' bottom: 'data' top: 'mean'"
                     "        pooling_param {pool: AVE global_pooling: true}}");
    rig_write_quoted("hue.json", "{" HUE "}");
    rig_write_quoted("tint.json", "{" HUE ", 'name': 'tint'}");
    rig_write_quoted("areas.json",
                     "{'version': 1, 'model': 'cells.tflite', 'labels': ['red', 'green', 'blue'],"
                     " 'input': {'std': [32]}, 'decoder': {'type': 'segment', 'layout': 'nhwc'}}");
    rig_write_quoted("narrow.json",
                     "{'version': 1, 'model': 'cells.tflite', 'labels': ['red', 'green', 'blue'],"
                     " 'input': {'resize': 'letterbox', 'mean': [128], 'std': [32]},"
                     " 'decoder': {'type': 'ssd', 'boxes': 1, 'scores': 0, 'threshold': 0.9,"
                     "             'anchors': [{'stride': 4}]}}");
}

Rig *rig_new_for_crops(int route, const char *properties) {
    rig_write_crop_models();
    Rig *rig = rig_new("%s dnninfer backend=%s inference-region=roi-list %s %s",
                       route == 2 ? "clupload !" : "", rig_backends[route > 0], properties,
                       route == 2 ? "! cldownload" : "");
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_RGB, 640, 360), NULL);
    return rig;
}

static void paint(const Rig *rig, GstBuffer *buffer, const RigPatch *patch) {
    GstVideoRectangle box = patch->box;
    GstMapInfo map;
    fail_unless(gst_buffer_map(buffer, &map, GST_MAP_WRITE));
    for (gsize y = box.y; y < (gsize)box.y + box.h; y++)
        for (gsize x = box.x; x < (gsize)box.x + box.w; x++)
            GST_WRITE_UINT24_BE(map.data + y * rig->info.stride[0] + 3 * x, patch->color);
    gst_buffer_unmap(buffer, &map);
}

static void add_roi(GstBuffer *buffer, const RigPatch *patch) {
    GstVideoRectangle box = patch->box;
    GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta(
        buffer, patch->label, box.x, box.y, box.w, box.h);
    gst_video_region_of_interest_meta_add_param(roi, gst_structure_new_empty("theirs"));
    if (patch->track_id)
        gst_video_region_of_interest_meta_add_param(
            roi, gst_structure_new("object_id", "id", G_TYPE_INT, patch->track_id, NULL));
}

static void add_object(DnnResults *results, const RigPatch *patch) {
    GstVideoRectangle box = patch->box;
    DnnObject *object = dnn_object_new();
    object->label = g_intern_string(patch->label);
    object->track_id = patch->track_id;
    object->confidence = 0.75f;
    object->box =
        (DnnBox){(float)box.x, (float)box.y, (float)(box.x + box.w), (float)(box.y + box.h)};
    dnn_results_add(results, object);
}

GstBuffer *rig_patched_frame(const Rig *rig, const RigPatch *patches, int count, gboolean foreign) {
    GstBuffer *buffer = test_buffer_new(&rig->info, 0, FALSE);
    g_autoptr(DnnResults) results = dnn_results_new(rig->info.width, rig->info.height, 1, 1);
    for (const RigPatch *patch = patches; patch < patches + count; patch++) {
        paint(rig, buffer, patch);
        if (patch->label && foreign)
            add_roi(buffer, patch);
        else if (patch->label)
            add_object(results, patch);
    }
    if (!foreign)
        gst_dnn_attach_results(buffer, g_steal_pointer(&results));
    return buffer;
}

GstBuffer *rig_pass_patches(Rig *rig, const RigPatch *patches, int count) {
    return gst_harness_push_and_pull(rig->harness, rig_patched_frame(rig, patches, count, FALSE));
}

const DnnObject *rig_object(GstBuffer *buffer, guint index) {
    const DnnResults *results = gst_dnn_peek_results(buffer);
    fail_unless(results && index < results->objects->len, "there is no object %u", index);
    return dnn_results_object(results, index);
}

const char *rig_attribute(const DnnObject *object, const char *name) {
    for (guint i = 0; object->attributes && i < object->attributes->len; i++)
        if (g_str_equal(g_array_index(object->attributes, DnnAttribute, i).name, name))
            return g_array_index(object->attributes, DnnAttribute, i).label;
    return "none";
}

void rig_assert_mirrored(GstBuffer *buffer, guint count) {
    fail_unless_equals_int(gst_dnn_peek_results(buffer)->objects->len, count);
    fail_unless_equals_int(
        gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), count);
    for (guint i = 0; i < count; i++) {
        const DnnObject *object = rig_object(buffer, i);
        const GstVideoRegionOfInterestMeta *roi =
            gst_buffer_get_video_region_of_interest_meta_id(buffer, object->id);
        fail_unless(roi, "object %d has no mirror", object->id);
        fail_unless_equals_string(g_quark_to_string(roi->roi_type), object->label);
        fail_unless_equals_int(roi->parent_id, object->parent_id);
        assert_near(roi->x, object->box.x0, 0.5);
        assert_near(roi->y + roi->h, object->box.y1, 0.5);
    }
}
