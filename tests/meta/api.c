/* Attaching results, and reading them through the public API and the ROI mirror. */
#include <gst/dnn/dnn.h>

#include "gst/meta/results.h"
#include "tests/support/results.h"
#include "tests/support/video.h"

static GstBuffer *buffer_with(DnnResults *results) {
    GstBuffer *buffer = gst_buffer_new();
    gst_dnn_attach_results(buffer, results);
    return buffer;
}

GST_START_TEST(no_meta_differs_from_no_objects) {
    g_autoptr(GstBuffer) buffer = gst_buffer_new();
    fail_if(gst_dnn_buffer_get_results(buffer));
    gst_dnn_attach_results(buffer, dnn_results_new(720, 576, 16, 15));
    const GstDnnResults *results = gst_dnn_buffer_get_results(buffer);
    fail_unless_equals_int(gst_dnn_results_get_n_objects(results), 0);
    fail_if(gst_dnn_results_get_object(results, 0));
    int first = 0;
    int second = 0;
    gst_dnn_results_get_frame_size(results, &first, &second);
    fail_unless(first == 720 && second == 576);
    gst_dnn_results_get_pixel_aspect_ratio(results, &first, &second);
    fail_unless(first == 16 && second == 15);
}
GST_END_TEST

/* Outlives both the buffer and the results that it came from. */
static GstDnnObject *copy_of_hand(void) {
    GstBuffer *buffer = buffer_with(test_results_new(800, 400));
    g_autoptr(GstDnnResults) results =
        g_boxed_copy(GST_TYPE_DNN_RESULTS, gst_dnn_buffer_get_results(buffer));
    gst_buffer_unref(buffer);
    return g_boxed_copy(GST_TYPE_DNN_OBJECT, gst_dnn_results_get_object(results, 0));
}

GST_START_TEST(reads_an_object) {
    g_autoptr(GstDnnObject) hand = copy_of_hand();
    fail_unless_equals_int(gst_dnn_object_get_id(hand), 1);
    fail_unless_equals_int(gst_dnn_object_get_parent_id(hand), 0);
    fail_unless_equals_int(gst_dnn_object_get_track_id(hand), 3);
    fail_unless_equals_string(gst_dnn_object_get_label(hand), "hand");
    fail_unless_equals_int(gst_dnn_object_get_label_id(hand), 2);
    fail_unless_equals_float(gst_dnn_object_get_confidence(hand), 0.75);
    fail_if(gst_dnn_object_is_predicted(hand));
    float box[4];
    gst_dnn_object_get_box(hand, &box[0], &box[1], &box[2], &box[3]);
    fail_unless(box[0] == 200 && box[1] == 100 && box[2] == 400 && box[3] == 200);
}
GST_END_TEST

GST_START_TEST(reads_keypoints_and_attributes) {
    g_autoptr(GstDnnObject) hand = copy_of_hand();
    fail_unless_equals_int(gst_dnn_object_get_n_keypoints(hand), 2);
    fail_unless_equals_int(gst_dnn_object_find_keypoint(hand, "tip"), 1);
    fail_unless_equals_int(gst_dnn_object_find_keypoint(hand, "toe"), -1);
    DnnKeypoint point;
    fail_unless(
        gst_dnn_object_get_keypoint(hand, 0, &point.x, &point.y, &point.z, &point.confidence));
    fail_unless(point.x == 300 && point.y == 200 && point.z == 4 && point.confidence == 0.5F);
    fail_if(gst_dnn_object_get_keypoint(hand, 2, NULL, NULL, NULL, NULL));
    fail_if(gst_dnn_object_get_keypoint_name(hand, 2));

    fail_unless_equals_string(gst_dnn_object_get_attribute_name(hand, 0), "handedness");
    fail_if(gst_dnn_object_get_attribute_name(hand, 1));
    int label_id = 0;
    float confidence = 0;
    fail_unless_equals_string(
        gst_dnn_object_get_attribute(hand, "handedness", &label_id, &confidence), "left");
    fail_unless(label_id == 1 && confidence == 0.875F);
    fail_if(gst_dnn_object_get_attribute(hand, "age", NULL, NULL));
}
GST_END_TEST

GST_START_TEST(mirrors_objects_as_rois) {
    DnnResults *results = test_results_new(800, 400);
    dnn_results_add(results, test_object_new("cat", (DnnBox){-0.4F, 390.6F, 10.2F, 900}));
    g_autoptr(GstBuffer) buffer = buffer_with(results);

    GstVideoRegionOfInterestMeta *hand = gst_buffer_get_video_region_of_interest_meta_id(buffer, 1);
    fail_unless_equals_string(g_quark_to_string(hand->roi_type), "hand");
    fail_unless(hand->x == 200 && hand->y == 100 && hand->w == 400 && hand->h == 200);
    g_autoptr(GstStructure) detection = gst_structure_new_from_string(
        "detection, x_min=0.25, x_max=0.75, y_min=0.25, y_max=0.75, confidence=0.75, label_id=2");
    g_autoptr(GstStructure) track = gst_structure_new_from_string("object_id, id=3");
    fail_unless(gst_structure_is_equal(
        gst_video_region_of_interest_meta_get_param(hand, "detection"), detection));
    fail_unless(gst_structure_is_equal(
        gst_video_region_of_interest_meta_get_param(hand, "object_id"), track));

    GstVideoRegionOfInterestMeta *cat = gst_buffer_get_video_region_of_interest_meta_id(buffer, 2);
    fail_unless(cat->x == 0 && cat->y == 391 && cat->w == 10 && cat->h == 9);
    fail_if(gst_video_region_of_interest_meta_get_param(cat, "object_id"));
}
GST_END_TEST

GST_START_TEST(later_results_join_the_earlier) {
    g_autoptr(GstBuffer) buffer = buffer_with(test_results_new(800, 400));
    DnnResults *later = dnn_results_new(800, 400, 1, 1);
    dnn_results_add(later, test_object_new("face", (DnnBox){0, 0, 50, 50}));
    dnn_results_add(later, test_object_new("eye", (DnnBox){10, 10, 20, 20}));
    dnn_results_object(later, 1)->parent_id = 1;
    gst_dnn_attach_results(buffer, later);

    fail_unless_equals_int(gst_buffer_get_n_meta(buffer, GST_DNN_META_API_TYPE), 1);
    fail_unless_equals_int(
        gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), 3);
    static const char *labels[] = {"hand", "face", "eye"};
    for (int i = 0; i < 3; i++) {
        const GstDnnObject *object =
            gst_dnn_results_get_object(gst_dnn_buffer_get_results(buffer), i);
        GstVideoRegionOfInterestMeta *roi =
            gst_buffer_get_video_region_of_interest_meta_id(buffer, i + 1);
        fail_unless_equals_string(gst_dnn_object_get_label(object), labels[i]);
        fail_unless_equals_string(g_quark_to_string(roi->roi_type), labels[i]);
        fail_unless_equals_int(gst_dnn_object_get_id(object), i + 1);
        fail_unless_equals_int(gst_dnn_object_get_parent_id(object), i == 2 ? 2 : 0);
        fail_unless_equals_int(roi->parent_id, i == 2 ? 2 : 0);
    }
}
GST_END_TEST

static Suite *api_suite(void) {
    Suite *suite = suite_create("api");
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    tcase_add_test(cases, no_meta_differs_from_no_objects);
    tcase_add_test(cases, reads_an_object);
    tcase_add_test(cases, reads_keypoints_and_attributes);
    tcase_add_test(cases, mirrors_objects_as_rois);
    tcase_add_test(cases, later_results_join_the_earlier);
    return suite;
}

GST_CHECK_MAIN(api)
