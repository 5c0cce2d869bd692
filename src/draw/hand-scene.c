#include "src/draw/hand-scene.h"

#include <math.h>

#include "src/draw/hand-skin.h"

/* Pixels to a hand's length. Larger hands are enlarged from this, which bounds the time a frame
 * takes and is still more than a landmark model sees. */
#define MAX_RESOLUTION 320.0F
#define MIN_RESOLUTION 16.0F

typedef struct {
    gboolean right;
    DnnHandPose pose;
    float length;
    cairo_matrix_t to_canvas;
} Hand;

void dnn_scene_draw_backdrop(DnnCanvas *canvas, int top, int bottom) {
    float width = (float)canvas->width * canvas->pixel_width;
    cairo_t *cairo = dnn_canvas_add_patch(canvas, (DnnBox){0, (float)top, width, (float)bottom});
    if (!cairo)
        return;
    cairo_pattern_t *wall = cairo_pattern_create_linear(0, 0, 0.3 * width, canvas->height);
    cairo_pattern_add_color_stop_rgb(wall, 0, 0.30, 0.40, 0.50);
    cairo_pattern_add_color_stop_rgb(wall, 1, 0.13, 0.18, 0.26);
    cairo_set_source(cairo, wall);
    cairo_paint(cairo);
    cairo_pattern_destroy(wall);
    cairo_destroy(cairo);
}

/* Each hand keeps to a column of its own, with all its joints in view. */
static Hand place_hand(const DnnCanvas *canvas, int index, int n_hands, double seconds) {
    float column = (float)canvas->width * canvas->pixel_width / (float)n_hands;
    float height = (float)canvas->height;
    float size = MIN(0.62F * height, 0.72F * column);
    double time = seconds + 1.7 * index;
    Hand hand = {.right = index == 0,
                 .pose = dnn_hand_pose_at(time),
                 .length = size * (0.94F + 0.06F * dnn_wave(time, 7))};

    float outward = hand.right ? 1 : -1;
    float room = MIN(column / 2 - 0.66F * size, 0.6F * size);
    float x = column * ((float)(n_hands - index) - 0.5F) +
              outward * (0.09F * size + room * dnn_wave(time, 6));
    float y = height / 2 + size * (0.52F + 0.08F * dnn_wave(time, 3.5));
    cairo_matrix_init_translate(&hand.to_canvas, x, y);
    cairo_matrix_scale(&hand.to_canvas, outward * hand.length, hand.length);
    cairo_matrix_rotate(&hand.to_canvas, 0.25 * dnn_wave(time, 4));
    return hand;
}

static DnnPoint on_canvas(const Hand *hand, DnnPoint point) {
    double x = point.x;
    double y = point.y;
    cairo_matrix_transform_point(&hand->to_canvas, &x, &y);
    return (DnnPoint){(float)x, (float)y};
}

static DnnBox bounds_on_canvas(const Hand *hand, const DnnPoint *points, int count) {
    DnnBox box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int i = 0; i < count; i++) {
        DnnPoint point = on_canvas(hand, points[i]);
        box = (DnnBox){MIN(box.x0, point.x), MIN(box.y0, point.y), MAX(box.x1, point.x),
                       MAX(box.y1, point.y)};
    }
    return box;
}

static void draw_hand(DnnCanvas *canvas, const Hand *hand) {
    DnnBox extent = DNN_HAND_EXTENT;
    float below_wrist = ((float)canvas->height - (float)hand->to_canvas.y0) / hand->length;
    float arm_end = 1.1F * below_wrist + extent.y1;
    const DnnPoint corners[] = {
        {extent.x0, extent.y0}, {extent.x1, extent.y0}, {extent.x1, 0},
        {0.2F, arm_end},        {-0.2F, arm_end},       {extent.x0, 0},
    };
    cairo_t *cairo =
        dnn_canvas_add_patch(canvas, bounds_on_canvas(hand, corners, G_N_ELEMENTS(corners)));
    if (!cairo)
        return;
    cairo_pattern_t *skin =
        dnn_hand_skin_new(&hand->pose, CLAMP(hand->length, MIN_RESOLUTION, MAX_RESOLUTION));
    cairo_transform(cairo, &hand->to_canvas);
    cairo_set_source(cairo, skin);
    cairo_set_operator(cairo, CAIRO_OPERATOR_SOURCE);
    cairo_paint(cairo);
    cairo_pattern_destroy(skin);
    cairo_destroy(cairo);
}

static DnnObject *describe_hand(const DnnCanvas *canvas, const Hand *hand) {
    DnnObject *object = dnn_object_new();
    object->label = g_intern_string("hand");
    object->confidence = 1;
    object->box = bounds_on_canvas(hand, hand->pose.joints, DNN_HAND_JOINTS);
    g_autoptr(DnnSkeleton) skeleton = dnn_hand_skeleton_new();
    dnn_object_set_skeleton(object, skeleton);
    for (int i = 0; i < DNN_HAND_JOINTS; i++) {
        DnnPoint point = on_canvas(hand, hand->pose.joints[i]);
        object->keypoints[i] = (DnnKeypoint){point.x, point.y, 0, 1};
    }
    dnn_object_transform(object, 1 / canvas->pixel_width, 1, 0, 0);
    dnn_object_set_attribute(
        object, &(DnnAttribute){g_intern_string("handedness"),
                                g_intern_string(hand->right ? "right" : "left"), hand->right, 1});
    return object;
}

void dnn_scene_draw_hands(DnnCanvas *canvas, int n_hands, double seconds, DnnResults *truth) {
    for (int i = 0; i < n_hands; i++) {
        Hand hand = place_hand(canvas, i, n_hands, seconds);
        draw_hand(canvas, &hand);
        dnn_results_add(truth, describe_hand(canvas, &hand));
    }
}
