/* The references for sampling and blending, against values worked out from their contract. */
#include "kernels/cpu/picture.h"
#include "src/backend/frame.h"

/* Samples one pixel at a point, and returns its first channel. */
static float sample_at(const DnnPicture *picture, float x, float y, DnnBorder border,
                       DnnChannelOrder order) {
    const DnnSampling sampling = {.width = 1,
                                  .height = 1,
                                  .transform = {{0, 0, x}, {0, 0, y}},
                                  .border = border,
                                  .fill = 200,
                                  .order = order,
                                  .scale = {1, 1, 1}};
    float tensor[3];
    dnn_reference_sample(picture, &sampling, tensor);
    return tensor[0];
}

#define assert_sample(expected, ...)                                                               \
    g_assert_cmpfloat_with_epsilon(sample_at(__VA_ARGS__), expected, 1e-3)

static void test_borders(void) {
    guint8 pixels[] = {0, 100, 50, 40, 0, 0, 80, 0, 0, 160, 0, 0};
    const DnnPicture picture = dnn_frame_from_rgb(pixels, 2, 2).picture;
    assert_sample(70, &picture, 1, 1, DNN_BORDER_FILL, DNN_ORDER_RGB);
    assert_sample(10, &picture, 0.75F, 0.5F, DNN_BORDER_FADE, DNN_ORDER_RGB);
    assert_sample(160, &picture, 9, 9, DNN_BORDER_REPEAT, DNN_ORDER_RGB);
    assert_sample(160, &picture, 1.9F, 1.9F, DNN_BORDER_FILL, DNN_ORDER_RGB);
    assert_sample(200, &picture, 2.1F, 1.9F, DNN_BORDER_FILL, DNN_ORDER_RGB);
    assert_sample(190, &picture, 2, 2, DNN_BORDER_FADE, DNN_ORDER_RGB);
    assert_sample(50, &picture, 0.5F, 0.5F, DNN_BORDER_FILL, DNN_ORDER_BGR);
    assert_sample(64.4, &picture, 0.5F, 0.5F, DNN_BORDER_FILL, DNN_ORDER_GRAY);
}

/* 4x2 pixels whose first component is subsampled both ways. */
static DnnPicture subsampled(guint8 *coarse, guint8 *fine) {
    DnnPicture picture = dnn_frame_from_rgb(fine, 4, 2).picture;
    picture.planes[picture.n_planes++] = coarse;
    picture.components[0] =
        (DnnComponent){.plane = 1, .step = 1, .stride = 2, .shift_x = 1, .shift_y = 1};
    return picture;
}

static void test_siting(void) {
    guint8 coarse[] = {0, 100};
    guint8 fine[4 * 2 * 3] = {0};
    DnnPicture picture = subsampled(coarse, fine);
    assert_sample(25, &picture, 1.5F, 1, DNN_BORDER_REPEAT, DNN_ORDER_RGB);
    picture.components[0].cosited_x = true;
    assert_sample(50, &picture, 1.5F, 1, DNN_BORDER_REPEAT, DNN_ORDER_RGB);

    picture.left = picture.width = 2;
    assert_sample(100, &picture, -5, 1, DNN_BORDER_REPEAT, DNN_ORDER_RGB);
}

static void test_blending(void) {
    guint8 coarse[] = {40, 40};
    guint8 fine[4 * 2 * 3] = {[13] = 7, [16] = 100, [19] = 100};
    const DnnPicture picture = subsampled(coarse, fine);
    /* An opaque pixel and one that is a fifth opaque, in the second row; the rest is cut off. */
    uint32_t pixels[] = {0xFFC81400, 0x33300A00, 0xFFFFFFFF, 0xFFFFFFFF};
    dnn_reference_blend(&picture, &(DnnPatch){1, 1, 2, 2, pixels});
    g_assert_cmpint(coarse[0], ==, (3 * 40 + 200) / 4);
    g_assert_cmpint(coarse[1], ==, (3 * 40 + 32 + 48) / 4);
    const guint8 expected[4 * 2 * 3] = {[13] = 7, [16] = 20, [19] = 80 + 10};
    g_assert_cmpmem(fine, sizeof fine, expected, sizeof expected);
}

/* The expected values are PIL's, from Image.resize() on a picture of floats. */
static void test_filters(void) {
    static const float expected[2][3] = {{98.421f, 119.524f, 84.474f},
                                         {92.976f, 124.645f, 79.737f}};
    guint8 pixels[8][3] = {{10}, {200}, {40}, {90}, {250}, {0}, {120}, {60}};
    DnnFrame frame = dnn_frame_from_rgb(pixels[0], 8, 1);
    for (int bicubic = 0; bicubic < 2; bicubic++) {
        const DnnSampling sampling = {.width = 3,
                                      .height = 1,
                                      .transform = {{8 / 3.0f}, {0, 1}},
                                      .scale = {1, 1, 1},
                                      .bicubic = bicubic,
                                      .antialias = true};
        float found[3][3];
        dnn_reference_sample(&frame.picture, &sampling, found[0]);
        for (int x = 0; x < 3; x++)
            g_assert_cmpfloat_with_epsilon(found[x][0], expected[bicubic][x], 0.01);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/picture/borders", test_borders);
    g_test_add_func("/picture/siting", test_siting);
    g_test_add_func("/picture/blending", test_blending);
    g_test_add_func("/picture-reference/filters", test_filters);
    return g_test_run();
}
