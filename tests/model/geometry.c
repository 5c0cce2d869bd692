/* Suppression and regions. */
#include <math.h>

#include "tests/model/fixture.h"

/* Three that overlap, one of them of another class, and one apart; not in order. */
static GPtrArray *suppressed(DnnNmsKind kind, float overlap, int most) {
    static const DnnObject objects[] = {
        {.box = {2, 0, 12, 10}, .confidence = 0.3f},
        {.box = {50, 50, 60, 60}, .confidence = 0.5f},
        {.box = {0, 0, 10, 10}, .confidence = 0.9f},
        {.box = {0, 0, 10, 10}, .confidence = 0.7f, .label_id = 1},
    };
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_object_free);
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++)
        g_ptr_array_add(list, dnn_object_copy(&objects[i]));
    dnn_suppress(list, kind, overlap, most);
    return list;
}

static void assert_survivors(DnnNmsKind kind, float overlap, int most, const char *tenths) {
    g_autoptr(GPtrArray) list = suppressed(kind, overlap, most);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++)
        g_string_append_printf(found, "%.0f", 10 * ((DnnObject *)list->pdata[i])->confidence);
    g_assert_cmpstr(found->str, ==, tenths);
}

static void test_suppression(void) {
    assert_survivors(DNN_NMS_PER_CLASS, 0.66f, 9, "975");
    assert_survivors(DNN_NMS_PER_CLASS, 0.67f, 9, "9753");
    assert_survivors(DNN_NMS_ACROSS_CLASSES, 0.5f, 9, "95");
    assert_survivors(DNN_NMS_NONE, 0.5f, 9, "9753");
    assert_survivors(DNN_NMS_PER_CLASS, 0.5f, 2, "97");
    assert_survivors(DNN_NMS_PER_CLASS, 0.5f, 0, "");
    g_assert_cmpfloat(dnn_box_overlap((DnnBox){1, 1, 1, 1}, (DnnBox){1, 1, 1, 1}), ==, 0);
}

static void test_weighted(void) {
    g_autoptr(GPtrArray) list = suppressed(DNN_NMS_WEIGHTED, 0.5f, 9);
    const DnnObject *best = g_ptr_array_index(list, 0);
    g_assert_cmpuint(list->len, ==, 3);
    assert_box(best->box, 0.5, 0, 10.5, 10);
    assert_close(best->confidence, 0.9);
}

/* The part of a 400x200 frame that fills a 100x100 input. */
static DnnBox seen(DnnFit fit, bool top_left, int pixel_width) {
    DnnFrame frame = {.picture = {.width = 400, .height = 200}, .par_n = pixel_width, .par_d = 1};
    DnnSampling sampling = {.width = 100, .height = 100};
    dnn_region_aim(dnn_region_of_frame(&frame), fit, top_left, &frame, &sampling);
    DnnObject object = {.box = {0, 0, 100, 100}};
    g_assert_true(dnn_region_project(&sampling, &object));
    return object.box;
}

static void test_fits(void) {
    assert_box(seen(DNN_FIT_STRETCH, false, 1), 0, 0, 400, 200);
    assert_box(seen(DNN_FIT_LETTERBOX, false, 1), 0, -100, 400, 300);
    assert_box(seen(DNN_FIT_LETTERBOX, true, 1), 0, 0, 400, 400);
    assert_box(seen(DNN_FIT_CROP, false, 1), 100, 0, 300, 200);
    assert_box(seen(DNN_FIT_NONE, false, 1), 150, 50, 250, 150);
}

static void test_wide_pixels(void) {
    assert_box(seen(DNN_FIT_LETTERBOX, false, 2), 0, -300, 400, 500);
    assert_box(seen(DNN_FIT_CROP, false, 2), 150, 0, 250, 200);
    DnnRegion square =
        dnn_region_around(&(DnnRegionRule){.scale = 1, .square = true},
                          &(DnnObject){.box = {0, 0, 30, 40}}, &(DnnFrame){.par_n = 2, .par_d = 1});
    assert_close(square.height, 60);
}

static void test_upright(void) {
    DnnKeypoint points[] = {{100, 50, 0, 1}, {140, 50, 0, 1}, {120, 60, 0, 1}};
    DnnObject object = {.box = {100, 30, 140, 70}, .keypoints = points};
    DnnRegionRule rule = {.from = {1, {0}}, .to = {1, {1}}, .shift = {0, -0.5f}, .scale = 2};
    DnnRegion region = dnn_region_around(&rule, &object, &(DnnFrame){0});
    assert_close(region.angle, G_PI_2);
    assert_point(region, 140, 50);
    assert_close(region.width, 80);

    rule.points = (DnnPointList){3, {0, 1, 2}};
    region = dnn_region_around(&rule, &object, &(DnnFrame){0});
    assert_point(region, 140, 55);
    assert_close(region.width, 20);
    assert_close(region.height, 80);

    rule = (DnnRegionRule){.center = {1, {0}}, .edge = {1, {1}}, .scale = 1};
    region = dnn_region_around(&rule, &object, &(DnnFrame){0});
    assert_point(region, 100, 50);
    assert_close(region.width, 80);
}

/* A quarter turn clockwise takes the crop's top half to the right. */
static void test_turned_mask(void) {
    DnnFrame frame = {0};
    DnnSampling sampling = {.width = 8, .height = 8};
    dnn_region_aim((DnnRegion){50, 50, 48, 48, G_PI_2}, DNN_FIT_STRETCH, false, &frame, &sampling);
    g_autoptr(DnnMask) mask = dnn_mask_new(8, 8);
    for (int i = 0; i < 32; i++)
        mask->cells[i] = 255;
    g_autoptr(DnnObject) object = dnn_object_new();
    object->box = (DnnBox){0, 0, 8, 8};
    dnn_object_set_mask(object, mask, object->box);
    g_assert_true(dnn_region_project(&sampling, object));
    assert_box(fixture_mask_bounds(object), 50, 26, 74, 74);
}

static void test_not_finite(void) {
    DnnSampling same = {.transform = {{1, 0, 0}, {0, 1, 0}}};
    g_assert_false(dnn_region_project(&same, &(DnnObject){.box = {0, NAN, 1, 1}}));
    g_assert_false(dnn_region_project(&same, &(DnnObject){.box = {0, 0, INFINITY, 1}}));
    g_assert_false(dnn_region_project(&same, &(DnnObject){.confidence = NAN}));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nms/kinds", test_suppression);
    g_test_add_func("/nms/weighted", test_weighted);
    g_test_add_func("/region/fits", test_fits);
    g_test_add_func("/region/wide-pixels", test_wide_pixels);
    g_test_add_func("/region/upright", test_upright);
    g_test_add_func("/region/turned-mask", test_turned_mask);
    g_test_add_func("/region/not-finite", test_not_finite);
    return g_test_run();
}
