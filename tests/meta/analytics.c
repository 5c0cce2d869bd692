/* Our results, read back through GStreamer's analytics library. */
#include <gst/analytics/analytics.h>
#include <gst/dnn/dnn.h>

#include "gst/meta/results.h"
#include "tests/support/results.h"
#include "tests/support/tiny.h"
#include "tests/support/video.h"

#define WIDTH 320
#define HEIGHT 160

#define DETECTION gst_analytics_od_mtd_get_mtd_type()
#define CLASS gst_analytics_cls_mtd_get_mtd_type()
#define TRACK gst_analytics_tracking_mtd_get_mtd_type()

static GstAnalyticsRelationMeta *relations(GstBuffer *buffer) {
    fail_unless_equals_int(gst_buffer_get_n_meta(buffer, GST_ANALYTICS_RELATION_META_API_TYPE), 1);
    return gst_buffer_get_analytics_relation_meta(buffer);
}

static int count(GstBuffer *buffer, GstAnalyticsMtdType type) {
    int n = 0;
    GstAnalyticsMtd entry;
    for (gpointer state = NULL;
         gst_analytics_relation_meta_iterate(relations(buffer), &state, type, &entry);)
        n++;
    return n;
}

static GstAnalyticsMtd related(GstBuffer *buffer, guint id, GstAnalyticsMtdType type, int index) {
    GstAnalyticsMtd entry;
    gpointer state = NULL;
    for (int i = 0; i <= index; i++)
        fail_unless(gst_analytics_relation_meta_get_direct_related(
            relations(buffer), id, GST_ANALYTICS_REL_TYPE_RELATE_TO, type, &state, &entry));
    return entry;
}

static guint64 track_of(GstBuffer *buffer, guint id) {
    GstAnalyticsTrackingMtd track = related(buffer, id, TRACK, 0);
    guint64 track_id = 0;
    GstClockTime first = 0, last = 0;
    gboolean lost = TRUE;
    fail_unless(gst_analytics_tracking_mtd_get_info(&track, &track_id, &first, &last, &lost));
    fail_unless(last == GST_BUFFER_PTS(buffer) && !lost);
    return track_id;
}

static void check_class(GstBuffer *buffer, guint id, int index, const char *label, float level) {
    GstAnalyticsClsMtd class = related(buffer, id, CLASS, index);
    fail_unless_equals_string(g_quark_to_string(gst_analytics_cls_mtd_get_quark(&class, 0)), label);
    fail_unless_equals_float(gst_analytics_cls_mtd_get_level(&class, 0), level);
}

/* The object, its ROI meta and the detection with the same id all say the same. */
static void check_object(GstBuffer *buffer, const DnnObject *object) {
    const GstVideoRegionOfInterestMeta *roi =
        gst_buffer_get_video_region_of_interest_meta_id(buffer, object->id);
    GstAnalyticsODMtd detection;
    fail_unless(gst_analytics_relation_meta_get_od_mtd(relations(buffer), roi->id, &detection));
    fail_unless_equals_string(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&detection)),
                              object->label);
    DnnPixelBox box;
    float confidence = 0;
    gst_analytics_od_mtd_get_location(&detection, &box.x, &box.y, &box.width, &box.height,
                                      &confidence);
    assert_near(box.x, object->box.x0, 0.5);
    assert_near(box.y + box.height, object->box.y1, 0.5);
    fail_unless(box.y == (int)roi->y && box.width == (int)roi->w &&
                confidence == object->confidence);
    check_class(buffer, roi->id, 0, object->label, object->confidence);
    if (object->track_id)
        fail_unless_equals_int(track_of(buffer, roi->id), object->track_id);
}

static void check_mirror(GstBuffer *buffer, int n_objects, int n_foreign) {
    const DnnResults *results = gst_dnn_peek_results(buffer);
    fail_unless_equals_int(results->objects->len, n_objects);
    fail_unless_equals_int(count(buffer, DETECTION), n_objects + n_foreign);
    for (int i = 0; i < n_objects; i++)
        check_object(buffer, dnn_results_object(results, i));
}

static GstBuffer *frame_with_hands(GstVideoInfo *info, int n_hands) {
    *info = test_video_info(GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
    GstBuffer *buffer = test_buffer_new(info, 0, FALSE);
    GST_BUFFER_PTS(buffer) = GST_SECOND;
    for (int i = 0; i < n_hands; i++) {
        DnnResults *results = test_results_new(WIDTH, HEIGHT);
        test_object_mask_left_half(dnn_results_object(results, 0));
        gst_dnn_attach_results(buffer, results);
    }
    return buffer;
}

GST_START_TEST(mirrors_tracks_classes_and_parents) {
    GstVideoInfo info;
    g_autoptr(GstBuffer) buffer = frame_with_hands(&info, 1);
    DnnResults *results = gst_dnn_read_results(buffer, &info);
    dnn_results_add(results, test_object_new("ring", (DnnBox){100, 50, 110, 60}));
    dnn_results_object(results, 1)->parent_id = 1;
    gst_dnn_replace_results(buffer, results);

    g_autoptr(GstBuffer) copy = gst_buffer_copy(buffer);
    check_mirror(copy, 2, 0);
    check_class(copy, 1, 1, "left", 0.875F);
    fail_unless(count(copy, TRACK) == 1 && count(copy, CLASS) == 3);
    fail_unless_equals_int(gst_analytics_relation_meta_get_relation(relations(copy), 1, 2),
                           GST_ANALYTICS_REL_TYPE_CONTAIN);
    fail_unless_equals_int(gst_analytics_relation_meta_get_relation(relations(copy), 2, 1),
                           GST_ANALYTICS_REL_TYPE_IS_PART_OF);
}
GST_END_TEST

GST_START_TEST(ids_hold_when_objects_go) {
    GstVideoInfo info;
    g_autoptr(GstBuffer) buffer = frame_with_hands(&info, 40);
    check_mirror(buffer, 40, 0);
    for (int left = 39; left >= 0; left -= 13) {
        DnnResults *results = gst_dnn_read_results(buffer, &info);
        g_ptr_array_remove_range(results->objects, 0, results->objects->len - left);
        gst_dnn_replace_results(buffer, results);
        check_mirror(buffer, left, 0);
    }
    fail_unless_equals_int(gst_analytics_relation_get_length(relations(buffer)), 0);
}
GST_END_TEST

GST_START_TEST(a_distant_id_takes_no_room) {
    GstVideoInfo info;
    g_autoptr(GstBuffer) buffer = frame_with_hands(&info, 0);
    gst_buffer_add_video_region_of_interest_meta(buffer, "car", 1, 2, 3, 4)->id = 5000000;
    for (int i = 0; i < 2; i++)
        gst_dnn_replace_results(buffer, gst_dnn_read_results(buffer, &info));
    fail_unless_equals_int(count(buffer, DETECTION), 1);
    fail_unless_equals_int(gst_analytics_relation_get_length(relations(buffer)), 3);
}
GST_END_TEST

static guint add_foreign_detection(GstBuffer *buffer, const char *label) {
    GstAnalyticsODMtd entry;
    gst_analytics_relation_meta_add_od_mtd(gst_buffer_add_analytics_relation_meta(buffer),
                                           g_quark_from_string(label), 1, 2, 3, 4, 1, &entry);
    return entry.id;
}

static guint add_foreign_class(GstBuffer *buffer, guint detection, const char *label) {
    GstAnalyticsClsMtd entry;
    gst_analytics_relation_meta_add_one_cls_mtd(relations(buffer), 0.5F, g_quark_from_string(label),
                                                &entry);
    gst_analytics_relation_meta_set_relation(relations(buffer), GST_ANALYTICS_REL_TYPE_RELATE_TO,
                                             detection, entry.id);
    return entry.id;
}

GST_START_TEST(other_peoples_entries_stay) {
    GstVideoInfo info;
    g_autoptr(GstBuffer) buffer = frame_with_hands(&info, 0);
    guint car = add_foreign_detection(buffer, "car");
    add_foreign_class(buffer, car, "red");
    gst_dnn_attach_results(buffer, test_results_new(WIDTH, HEIGHT));
    int hand = dnn_results_object(gst_dnn_peek_results(buffer), 0)->id;
    guint gesture = add_foreign_class(buffer, hand, "waving");
    for (int i = 0; i < 3; i++)
        gst_dnn_replace_results(buffer, gst_dnn_read_results(buffer, &info));

    fail_unless(count(buffer, DETECTION) == 2 && count(buffer, CLASS) == 4);
    fail_unless(count(buffer, TRACK) == 1 && track_of(buffer, hand) == 3);
    check_class(buffer, car, 0, "red", 0.5F);
    fail_unless_equals_int(
        gst_analytics_relation_meta_get_relation(relations(buffer), hand, gesture),
        GST_ANALYTICS_REL_TYPE_RELATE_TO);
    fail_unless_equals_int(
        gst_analytics_cls_mtd_get_quark(&(GstAnalyticsClsMtd){gesture, relations(buffer)}, 0),
        g_quark_from_string("waving"));
}
GST_END_TEST

GST_START_TEST(a_rois_own_detection_gets_the_track) {
    GstVideoInfo info;
    g_autoptr(GstBuffer) buffer = frame_with_hands(&info, 0);
    add_foreign_detection(buffer, "bus");
    guint car = add_foreign_detection(buffer, "car");
    gst_buffer_add_video_region_of_interest_meta(buffer, "car", 1, 2, 3, 4)->id = (int)car;
    DnnResults *results = gst_dnn_read_results(buffer, &info);
    dnn_results_object(results, 0)->track_id = 12;
    gst_dnn_replace_results(buffer, results);
    check_mirror(buffer, 1, 1);
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 26, 0)
/* The mask covers the object's box, and is set in its left half. */
static void check_mask(GstBuffer *buffer, const DnnObject *object) {
    GstAnalyticsSegmentationMtd entry =
        related(buffer, object->id, gst_analytics_segmentation_mtd_get_mtd_type(), 0);
    gint x = 0, y = 0;
    guint width = 0, height = 0;
    g_autoptr(GstBuffer) mask =
        gst_analytics_segmentation_mtd_get_mask(&entry, &x, &y, &width, &height);
    DnnPixelBox box = dnn_box_round(object->box);
    fail_unless(x == box.x && y == box.y && (int)width == box.width && (int)height == box.height);
    const GstVideoMeta *layout = gst_buffer_get_video_meta(mask);
    guint region = gst_analytics_segmentation_mtd_get_region_id(&entry, 0);
    fail_unless(region && layout->format == GST_VIDEO_FORMAT_GRAY8 && layout->width > 1);
    for (guint i = 0; i < layout->width * layout->height; i++) {
        guint8 cell = 0;
        guint column = i % layout->width;
        gst_buffer_extract(mask, i / layout->width * layout->stride[0] + column, &cell, 1);
        fail_unless_equals_int(cell, column < layout->width / 2 ? region : 0);
    }
}

GST_START_TEST(other_peoples_masks_keep_one_reference) {
    GstVideoInfo info;
    GstBuffer *buffer = frame_with_hands(&info, 1);
    g_autoptr(GstBuffer) mask = gst_buffer_new_allocate(NULL, 16, NULL);
    gst_buffer_add_video_meta(mask, 0, GST_VIDEO_FORMAT_GRAY8, 4, 4);
    GstAnalyticsSegmentationMtd entry;
    gst_analytics_relation_meta_add_segmentation_mtd(relations(buffer), gst_buffer_ref(mask),
                                                     GST_SEGMENTATION_TYPE_SEMANTIC, 1,
                                                     (guint[]){1}, 0, 0, 4, 4, &entry);
    gst_dnn_replace_results(buffer, gst_dnn_read_results(buffer, &info));
    ASSERT_BUFFER_REFCOUNT(mask, "mask", 2);
    gst_buffer_unref(buffer);
    ASSERT_BUFFER_REFCOUNT(mask, "mask", 1);
}
GST_END_TEST
#endif

static const char *const filters[] = {
    "identity",
    "videoconvert ! capsfilter caps=video/x-raw,format=BGRx",
    "videoscale ! capsfilter caps=video/x-raw,width=201,height=301,pixel-aspect-ratio=1/1",
    "dnntrack",
};

GST_START_TEST(the_mirror_follows_the_frame) {
    GstVideoInfo info;
    GstBuffer *input = frame_with_hands(&info, 1);
    g_autoptr(GstHarness) harness = test_harness_new(filters[__i__], &info);
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, input);
    check_mirror(output, 1, 0);
    fail_unless_equals_int(count(output, CLASS), 2);
#if GST_CHECK_VERSION(1, 26, 0)
    check_mask(output, dnn_results_object(gst_dnn_peek_results(output), 0));
#endif
}
GST_END_TEST

/* The library writes the first hand, and the plugin must know that entry for ours. */
GST_START_TEST(dnninfer_writes_the_mirror) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
    g_autoptr(GstHarness) harness =
        test_harness_new("dnninfer model=spots.json backend=cpu classes=red", &info);
    GstBuffer *input = test_buffer_new(&info, 255, FALSE);
    g_autoptr(DnnResults) hand = test_results_new(WIDTH, HEIGHT);
    gst_dnn_buffer_add_results(input, (const GstDnnResults *)hand);
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, input);
    check_mirror(output, 1 + TINY_GRID * TINY_GRID, 0);
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 28, 0)
GST_START_TEST(gstreamers_tracker_follows_our_detections) {
    g_autoptr(GstHarness) harness =
        gst_harness_new_parse("handtestsrc attach-truth=true hands=1 num-buffers=5 ! ioutracker");
    gst_harness_play(harness);
    guint64 ids[5];
    for (guint i = 0; i < G_N_ELEMENTS(ids); i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
        GstAnalyticsTrackingMtd track = related(buffer, 1, TRACK, 0);
        fail_unless(gst_analytics_tracking_mtd_get_info(&track, &ids[i], NULL, NULL, NULL));
        fail_unless(ids[i] == ids[0]);
    }
}
GST_END_TEST
#endif

static Suite *analytics_suite(void) {
    Suite *suite = suite_create("analytics");
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    tcase_add_unchecked_fixture(cases, tiny_models_create, tiny_models_remove);
    tcase_add_test(cases, mirrors_tracks_classes_and_parents);
    tcase_add_test(cases, ids_hold_when_objects_go);
    tcase_add_test(cases, a_distant_id_takes_no_room);
    tcase_add_test(cases, other_peoples_entries_stay);
    tcase_add_test(cases, a_rois_own_detection_gets_the_track);
    tcase_add_loop_test(cases, the_mirror_follows_the_frame, 0, G_N_ELEMENTS(filters));
    tcase_add_test(cases, dnninfer_writes_the_mirror);
#if GST_CHECK_VERSION(1, 26, 0)
    tcase_add_test(cases, other_peoples_masks_keep_one_reference);
#endif
#if GST_CHECK_VERSION(1, 28, 0)
    tcase_add_test(cases, gstreamers_tracker_follows_our_detections);
#endif
    return suite;
}

GST_CHECK_MAIN(analytics)
