/* inference-region=roi-list: results that serve for more than one frame. */
#include "src/tracking/object-states.h"
#include "tests/infer/rig-crops.h"

static guint32 color_of(char letter) {
    return letter == 'r' ? RED : letter == 'g' ? GREEN : letter == 'b' ? BLUE : GRAY;
}

/* A letter is a frame: r, g, b or n (gray) for a car that moves along, and - for none. All are
 * pushed before the first is pulled, so several are in flight. */
static void assert_classes(Rig *rig, int track_id, const char *shown, const char *expected) {
    for (int i = 0; shown[i]; i++) {
        RigPatch car = {"car", track_id, {2 * i, 10, 20, 20}, color_of(shown[i])};
        gst_harness_push(rig->harness, rig_patched_frame(rig, &car, shown[i] != '-', FALSE));
    }
    g_autofree char *found = g_strdup(shown);
    for (int i = 0; shown[i]; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
        if (shown[i] != '-')
            found[i] = *rig_attribute(rig_object(buffer, 0), "class");
    }
    fail_unless_equals_string(found, expected);
}

static const struct {
    const char *properties;
    int track_id;
    const char *shown, *expected;
    guint64 n_crops;
} stories[] = {
    {"", 1, "rgbnr", "rgbnr", 5},
    {"reclassify-interval=3", 1, "rggbrrnggg", "rrrbbbnnng", 4},
    {"reclassify-interval=3", 0, "rgbr", "rgbr", 4},
    {"reclassify-interval=0", 1, "rgb---gb", "rrr---rr", 1},
    {"reclassify-interval=0 static-images=true", 1, "rgb", "rgb", 3},
    {"inference-interval=3", 1, "rggbrr", "rrrbbb", 2},
    {"inference-interval=3", 0, "rggbrr", "rrrbbb", 2},
    {"inference-interval=3", 0, "r-gb", "r-nb", 2},
    {"inference-interval=2 reclassify-interval=3", 1, "rgggbrrrg", "rrrrbbbbg", 3},
};

GST_START_TEST(a_result_serves_for_the_interval) {
    int story = __i__ / N_BACKENDS;
    g_autofree char *properties = g_strconcat("model=hue.json ", stories[story].properties, NULL);
    g_autoptr(Rig) rig = rig_new_for_crops(__i__ % N_BACKENDS, properties);
    assert_classes(rig, stories[story].track_id, stories[story].shown, stories[story].expected);
    fail_unless_equals_uint64(rig_count(rig, "crops"), stories[story].n_crops);
}
GST_END_TEST

#define FOR_GOOD "model=hue.json reclassify-interval=0"

GST_START_TEST(an_object_is_looked_at_until_it_has_a_result) {
    g_autoptr(Rig) rig = rig_new_for_crops(0, FOR_GOOD);
    assert_classes(rig, 1, "n", "n");
    assert_classes(rig, 1, "n", "n");
    assert_classes(rig, 1, "gbr", "ggg");
}
GST_END_TEST

GST_START_TEST(each_track_has_its_own_result) {
    g_autoptr(Rig) rig = rig_new_for_crops(0, FOR_GOOD);
    assert_classes(rig, 1, "r", "r");
    assert_classes(rig, 2, "gb", "gg");
    assert_classes(rig, 1, "b", "r");
    g_object_set(rig->infer, "reclassify-interval", 1, NULL);
    assert_classes(rig, 1, "b", "b");
}
GST_END_TEST

GST_START_TEST(a_track_that_has_vanished_is_forgotten) {
    g_autoptr(Rig) rig = rig_new_for_crops(0, FOR_GOOD);
    g_autofree char *absence = g_strnfill(DNN_MOST_ABSENT_FRAMES, '-');
    assert_classes(rig, 1, "r", "r");
    assert_classes(rig, 1, absence, absence);
    assert_classes(rig, 1, "g-", "r-");
    assert_classes(rig, 1, absence, absence);
    assert_classes(rig, 1, "g", "g");
}
GST_END_TEST

GST_START_TEST(no_result_survives_a_flush_or_its_model) {
    g_autoptr(Rig) rig = rig_new_for_crops(__i__, FOR_GOOD);
    RigPatch car = {"car", 1, {0, 10, 20, 20}, RED};
    for (int i = 0; i < 20; i++) {
        for (int k = 0; k < i % 5; k++)
            gst_harness_push(rig->harness, rig_patched_frame(rig, &car, 1, FALSE));
        rig_flush(rig);
        assert_classes(rig, 1, i % 2 ? "gr" : "br", i % 2 ? "gg" : "bb");
    }
    g_object_set(rig->infer, "model", "hue.json", NULL);
    assert_classes(rig, 1, "r", "r");
}
GST_END_TEST

/* Passes a car, and then the same one elsewhere, twice as wide and half as high. */
static GstBuffer *move_car(const char *model) {
    const RigPatch before[] = {{"car", 1, {100, 100, 80, 80}, RED},
                               {NULL, 0, {140, 120, 20, 20}, GREEN}};
    const RigPatch after = {"car", 1, {300, 200, 160, 40}, BLUE};
    g_autofree char *properties = g_strconcat("reclassify-interval=2 model=", model, NULL);
    g_autoptr(Rig) rig = rig_new_for_crops(0, properties);
    gst_buffer_unref(rig_pass_patches(rig, before, 2));
    return rig_pass_patches(rig, &after, 1);
}

GST_START_TEST(keypoints_masks_and_children_follow_the_box) {
    g_autoptr(GstBuffer) points = move_car("colors.json attach-tensors=true");
    assert_near(rig_object(points, 0)->keypoints[0].x, 300 + 287.0 / 320 * 160, 0.2);
    assert_near(rig_object(points, 0)->keypoints[0].y, 200 + 0.1 * 40, 0.2);
    fail_if(rig_object(points, 0)->predicted);
    fail_unless_equals_int(gst_dnn_peek_results(points)->tensors->len, 0);

    g_autoptr(GstBuffer) masked = move_car("areas.json");
    g_autofree guint8 *pixels = dnn_object_render_mask(rig_object(masked, 0));
    fail_unless(pixels[15 * 160 + 100] && !pixels[15 * 160 + 60] && !pixels[25 * 160 + 100]);

    g_autoptr(GstBuffer) family = move_car("spots.json classes=green");
    rig_assert_mirrored(family, 2);
    const DnnObject *child = rig_object(family, 1);
    fail_unless(child->predicted && child->parent_id == rig_object(family, 0)->id);
    assert_near(child->box.x0, 380, 0.1);
    assert_near(child->box.y1, 220, 0.1);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, a_result_serves_for_the_interval, 0,
                        N_BACKENDS * G_N_ELEMENTS(stories));
    tcase_add_test(cases, an_object_is_looked_at_until_it_has_a_result);
    tcase_add_test(cases, each_track_has_its_own_result);
    tcase_add_test(cases, a_track_that_has_vanished_is_forgotten);
    tcase_add_loop_test(cases, no_result_survives_a_flush_or_its_model, 0, N_BACKENDS);
    tcase_add_test(cases, keypoints_masks_and_children_follow_the_box);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
