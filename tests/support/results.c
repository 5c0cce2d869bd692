#include "tests/support/results.h"

DnnObject *test_object_new(const char *label, DnnBox box) {
    DnnObject *object = dnn_object_new();
    object->label = g_intern_string(label);
    object->label_id = 2;
    object->confidence = 0.75F;
    object->box = box;
    return object;
}

DnnResults *test_results_new(int width, int height) {
    g_autoptr(DnnSkeleton) skeleton = dnn_skeleton_new(2, 1);
    skeleton->names[0] = g_intern_string("wrist");
    skeleton->names[1] = g_intern_string("tip");
    skeleton->bones[0] = (DnnBone){0, 1, TEST_BONE_COLOR};

    float w = (float)width;
    float h = (float)height;
    DnnObject *hand = test_object_new("hand", (DnnBox){w / 4, h / 4, w * 3 / 4, h * 3 / 4});
    hand->track_id = 3;
    dnn_object_set_skeleton(hand, skeleton);
    hand->keypoints[0] = (DnnKeypoint){w * 3 / 8, h / 2, 4, 0.5F};
    hand->keypoints[1] = (DnnKeypoint){w * 5 / 8, h / 2, 0, 1};
    dnn_object_set_attribute(
        hand, &(DnnAttribute){g_intern_string("handedness"), g_intern_string("left"), 1, 0.875F});

    DnnResults *results = dnn_results_new(width, height, 1, 1);
    dnn_results_add(results, hand);
    return results;
}

void test_object_mask_left_half(DnnObject *object) {
    g_autoptr(DnnMask) mask = dnn_mask_new(2, 1);
    mask->cells[0] = 255;
    dnn_object_set_mask(object, mask, object->box);
}
