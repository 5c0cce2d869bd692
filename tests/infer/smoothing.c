/* The One Euro filter by itself, and dnninfer's use of it. */
#include <math.h>

#include "src/tracking/smoother.h"
#include "tests/infer/rig-crops.h"

#define SIZE 100.0f

/* Filters one object for each x, a square with one keypoint there, and stores the outcome. */
static void smooth(DnnSmoother **smoother, double seconds, float size, float *x, int count) {
    g_autoptr(DnnResults) results = dnn_results_new(100000, 100000, 1, 1);
    g_autoptr(DnnSkeleton) skeleton = dnn_skeleton_new(1, 0);
    for (int i = 0; i < count; i++) {
        DnnObject *object = dnn_object_new();
        dnn_object_set_skeleton(object, skeleton);
        object->keypoints->x = x[i];
        object->box = (DnnBox){x[i], 0, x[i] + size, size};
        dnn_results_add(results, object);
    }
    dnn_smooth(smoother, TRUE, results, (gint64)(seconds * GST_SECOND));
    for (int i = 0; i < count; i++)
        x[i] = dnn_results_object(results, i)->keypoints->x;
}

/* The share of a resting point's noise that is left, which is 1% of the size at most. */
static double jitter_left(float size) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    DnnSmoother *smoother = NULL;
    double before = 0;
    double after = 0;
    for (int i = 0; i < 300; i++) {
        float x = size * (1 + (float)g_rand_double_range(random, -0.01, 0.01));
        before += pow(x - size, 2);
        smooth(&smoother, i / 30.0, size, &x, 1);
        after += pow(x - size, 2);
    }
    dnn_smoother_free(smoother);
    return sqrt(after / before);
}

GST_START_TEST(steadies_what_rests_alike_at_every_size) {
    fail_unless(jitter_left(SIZE) < 0.5, "%g is left", jitter_left(SIZE));
    assert_near(jitter_left(SIZE / 10), jitter_left(SIZE * 10), 0.001);
}
GST_END_TEST

/* From rest, at speeds from a tenth of the object's size a second to five times it. */
GST_START_TEST(hardly_lags_behind_what_moves) {
    const double speeds[] = {0.1, 1, 5};
    const double rates[] = {15, 30, 120};
    DnnSmoother *smoother = NULL;
    double rate = rates[__i__ / 3];
    double lag = 0;
    for (int i = 0; i < 2 * rate; i++) {
        float truth = SIZE * (float)(speeds[__i__ % 3] * MAX(i / rate - 0.5, 0));
        float x = truth;
        smooth(&smoother, i / rate, SIZE, &x, 1);
        lag = (truth - x) / SIZE;
        fail_unless(lag >= 0 && lag < 0.04, "%g behind in frame %d", lag, i);
    }
    fail_unless(lag > 0 && lag < 0.0054, "%g behind", lag);
    dnn_smoother_free(smoother);
}
GST_END_TEST

GST_START_TEST(keeps_objects_apart_in_any_order) {
    DnnSmoother *smoother = NULL;
    smooth(&smoother, 0, SIZE, (float[]){100, 150}, 2);
    float x[] = {900, 151, 101};
    smooth(&smoother, 0.04, SIZE, x, 3);
    fail_unless(x[0] == 900 && x[1] > 150 && x[1] < 150.6 && x[2] > 100 && x[2] < 100.6);
    dnn_smoother_free(smoother);
}
GST_END_TEST

/* colors.json's first keypoint, on a frame with one object whose red is so bright. It is given in
 * that unit. Other cells are white and black, so that the points have bounds. */
static double pass_red(Rig *rig, int red, GstClockTime pts) {
    const RigPatch patches[] = {{"all", 0, {0, 0, 640, 360}, (guint32)red << 16},
                                {NULL, 0, {480, 270, 160, 90}, 0xFFFFFF},
                                {NULL, 0, {0, 270, 160, 90}, 0}};
    GstBuffer *frame = rig_patched_frame(rig, patches, 3, FALSE);
    GST_BUFFER_PTS(frame) = pts;
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, frame);
    guint last = gst_dnn_peek_results(buffer)->objects->len - 1;
    return rig_object(buffer, last)->keypoints[0].x / 2 - 32;
}

static Rig *new_rig(int variant) {
    return rig_new_for_crops(variant / 2, variant % 2 ? "model=colors.json smoothing=true"
                                                      : "model=colors.json smoothing=true "
                                                        "inference-region=full-frame");
}

GST_START_TEST(goes_by_the_buffers_time_and_starts_anew_after_a_flush) {
    g_autoptr(Rig) rig = new_rig(__i__);
    assert_near(pass_red(rig, 100, 0), 100, 0.1);
    assert_near(pass_red(rig, 102, 10 * GST_MSECOND), 100.3, 0.2);
    assert_near(pass_red(rig, 102, 30 * GST_SECOND), 102, 0.1);
    rig_flush(rig);
    assert_near(pass_red(rig, 104, 30 * GST_SECOND + GST_MSECOND), 104, 0.1);
    g_object_set(rig->infer, "smoothing", FALSE, NULL);
    assert_near(pass_red(rig, 106, 30 * GST_SECOND + 2 * GST_MSECOND), 106, 0.1);
    g_object_set(rig->infer, "smoothing", TRUE, "static-images", TRUE, NULL);
    for (int i = 0; i < 2; i++)
        assert_near(pass_red(rig, 108 + 2 * i, GST_CLOCK_TIME_NONE), 108 + 2 * i, 0.1);
}
GST_END_TEST

GST_START_TEST(copes_with_timestamps_that_are_missing_repeat_or_fall) {
    const GstClockTime times[] = {GST_CLOCK_TIME_NONE, GST_SECOND, GST_SECOND,
                                  GST_SECOND - FRAME_DURATION, GST_CLOCK_TIME_NONE};
    g_autoptr(Rig) rig = new_rig(__i__);
    double last = pass_red(rig, 100, GST_CLOCK_TIME_NONE);
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        double red = pass_red(rig, 102, times[i]);
        fail_unless(red > last && red < 101.9, "%g after %g", red, last);
        last = red;
    }
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_test(cases, steadies_what_rests_alike_at_every_size);
    tcase_add_loop_test(cases, hardly_lags_behind_what_moves, 0, 9);
    tcase_add_test(cases, keeps_objects_apart_in_any_order);
    tcase_add_loop_test(cases, goes_by_the_buffers_time_and_starts_anew_after_a_flush, 0,
                        2 * N_BACKENDS);
    tcase_add_loop_test(cases, copes_with_timestamps_that_are_missing_repeat_or_fall, 0, 2);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
