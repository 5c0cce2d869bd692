#include "gst/elements/handtestsrc/hand-scene.h"

#include <math.h>

#include "gst/elements/handtestsrc/hand-skin.h"

/* Pixels to a hand's length. Larger hands are enlarged from this, which bounds the time a frame
 * takes and is still more than a landmark model sees. */
#define MAX_RESOLUTION 320.0F
#define MIN_RESOLUTION 16.0F

typedef struct {
    gboolean right;
    DnnHandFigure figure;
    float length;             /* in pixels */
    cairo_matrix_t to_pixels; /* from the turned pose */
} Hand;

static void draw_wall(cairo_t *cairo, int height) {
    cairo_pattern_t *wall = cairo_pattern_create_linear(0, 0, 0, height);
    cairo_pattern_add_color_stop_rgb(wall, 0, 0.28, 0.37, 0.47);
    cairo_pattern_add_color_stop_rgb(wall, 1, 0.13, 0.18, 0.26);
    cairo_set_source(cairo, wall);
    cairo_paint(cairo);
    cairo_pattern_destroy(wall);
}

/* Each hand keeps to a column of its own, with all its joints in view. */
static Hand place_hand(const DnnResults *frame, int index, int n_hands, DnnGesture gesture,
                       double seconds) {
    float pixel_width = (float)frame->par_n / (float)frame->par_d;
    float column = (float)frame->width * pixel_width / (float)n_hands;
    float height = (float)frame->height;
    float size = MIN(0.62F * height, 0.72F * column);
    double time = seconds + 1.7 * index;
    Hand hand = {.right = index == 0,
                 .figure.pose = dnn_hand_pose_at(gesture, time),
                 .length = size * (0.94F + 0.06F * dnn_wave(time, 7))};

    float outward = hand.right ? 1 : -1;
    float room = MIN(column / 2 - 0.66F * size, 0.6F * size);
    float x = column * ((float)(n_hands - index) - 0.5F) +
              outward * (0.09F * size + room * dnn_wave(time, 6));
    float y = MAX(height / 2, height - 3 * size) + size * (0.52F + 0.08F * dnn_wave(time, 3.5));
    float turn = dnn_gesture_turn(gesture);
    if (turn != 0) {
        x -= 0.3F * outward * size * sinf(turn);
        y -= 0.5F * size;
    }
    cairo_matrix_init_scale(&hand.to_pixels, 1 / pixel_width, 1);
    cairo_matrix_translate(&hand.to_pixels, x, y);
    cairo_matrix_scale(&hand.to_pixels, hand.length, hand.length);
    cairo_matrix_init_scale(&hand.figure.turn, outward, 1);
    cairo_matrix_rotate(&hand.figure.turn, turn + 0.25 * dnn_wave(time, 4));
    hand.figure.arm_length = turn != 0 ? 1 : 1.1F * (height - y) / hand.length;
    return hand;
}

static DnnObject *describe_hand(const Hand *hand) {
    DnnObject *object = dnn_object_new();
    object->label = g_intern_string("hand");
    object->confidence = 1;
    g_autoptr(DnnSkeleton) skeleton = dnn_hand_skeleton_new();
    dnn_object_set_skeleton(object, skeleton);
    DnnBox box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int i = 0; i < DNN_HAND_JOINTS; i++) {
        double x = hand->figure.pose.joints[i].x;
        double y = hand->figure.pose.joints[i].y;
        cairo_matrix_transform_point(&hand->figure.turn, &x, &y);
        cairo_matrix_transform_point(&hand->to_pixels, &x, &y);
        object->keypoints[i] = (DnnKeypoint){(float)x, (float)y, 0, 1};
        box = (DnnBox){MIN(box.x0, x), MIN(box.y0, y), MAX(box.x1, x), MAX(box.y1, y)};
    }
    object->box = box;
    const char *side = g_intern_string(hand->right ? "right" : "left");
    dnn_object_set_attribute(object,
                             &(DnnAttribute){g_intern_string("handedness"), side, hand->right, 1});
    return object;
}

void dnn_scene_draw(cairo_surface_t *image, int n_hands, DnnGesture gesture, double seconds,
                    DnnResults *truth) {
    cairo_t *cairo = cairo_create(image);
    draw_wall(cairo, truth->height);
    for (int i = 0; i < n_hands; i++) {
        Hand hand = place_hand(truth, i, n_hands, gesture, seconds);
        cairo_set_matrix(cairo, &hand.to_pixels);
        dnn_hand_paint(cairo, &hand.figure, CLAMP(hand.length, MIN_RESOLUTION, MAX_RESOLUTION));
        dnn_results_add(truth, describe_hand(&hand));
    }
    cairo_destroy(cairo);
    cairo_surface_flush(image);
}
