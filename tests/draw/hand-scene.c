#include "gst/elements/handtestsrc/hand-scene.h"

typedef struct {
    int width, height, par_n, par_d;
} Shape;

static gboolean is_skin(cairo_surface_t *image, float x, float y) {
    int width = cairo_image_surface_get_width(image);
    g_assert_true(x >= 0 && x < (float)width);
    g_assert_true(y >= 0 && y < (float)cairo_image_surface_get_height(image));
    guint32 pixel = ((guint32 *)cairo_image_surface_get_data(image))[(int)y * width + (int)x];
    return (pixel >> 16 & 255) > (pixel & 255);
}

static int skin_in_row(cairo_surface_t *image, int y) {
    int count = 0;
    for (int x = 0; x < cairo_image_surface_get_width(image); x++)
        count += is_skin(image, (float)x, (float)y);
    return count;
}

static void check_moment(Shape shape, int n_hands, DnnGesture gesture, double seconds) {
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, shape.width, shape.height);
    g_autoptr(DnnResults) truth =
        dnn_results_new(shape.width, shape.height, shape.par_n, shape.par_d);
    dnn_scene_draw(image, n_hands, gesture, seconds, truth);
    g_assert_cmpuint(truth->objects->len, ==, n_hands);
    for (int h = 0; h < n_hands; h++) {
        const DnnObject *hand = dnn_results_object(truth, h);
        g_assert_cmpint(hand->skeleton->n_points, ==, 21);
        for (int i = 0; i < 21; i++)
            g_assert_true(is_skin(image, hand->keypoints[i].x, hand->keypoints[i].y));
        /* Seen from behind, a right hand has its thumb on the left. */
        gboolean thumb_on_left = hand->keypoints[4].x < hand->keypoints[20].x;
        g_assert_cmpstr(g_array_index(hand->attributes, DnnAttribute, 0).label, ==,
                        thumb_on_left ? "right" : "left");
        g_assert_cmpint(thumb_on_left, ==, h == 0);
    }
    if (n_hands == 2)
        g_assert_cmpfloat(dnn_results_object(truth, 1)->box.x1, <,
                          dnn_results_object(truth, 0)->box.x0);
    g_assert_cmpint(skin_in_row(image, 0), ==, 0);
    g_assert_cmpint(skin_in_row(image, shape.height - 1) > 0, ==, n_hands > 0);
    cairo_surface_destroy(image);
}

static void joints_lie_on_the_hands(void) {
    static const Shape shapes[] = {
        {320, 240, 1, 1}, {641, 361, 1, 1}, {200, 900, 1, 1}, {360, 288, 16, 11}};
    for (guint s = 0; s < G_N_ELEMENTS(shapes); s++)
        for (int n_hands = 0; n_hands <= DNN_SCENE_MAX_HANDS; n_hands++)
            for (int moment = 0; moment < 40; moment++)
                check_moment(shapes[s], n_hands, moment % 3 ? DNN_GESTURE_WAVE : DNN_GESTURE_PINCH,
                             1.31 * moment);
    check_moment((Shape){1920, 1080, 1, 1}, 2, DNN_GESTURE_WAVE, 1e7);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hand-scene/joints", joints_lie_on_the_hands);
    return g_test_run();
}
