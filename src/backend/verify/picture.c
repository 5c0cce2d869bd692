#include "src/backend/verify/picture.h"

#include <math.h>

#define N_SHAPES 60
#define GRAIN 6
/* Chroma stays nearer to grey than luma does, as in photographs. */
#define CHROMA_CONTRAST 0.3

/* An ellipse, in fractions of the frame, whose values from -1 to 1 are shaded along x. */
typedef struct {
    double x, y, radius_x, radius_y;
    double values[3], shading;
} Shape;

/* The first covers the frame, and later ones are smaller and smaller. */
static Shape draw_shape(GRand *random, int index) {
    double size = 0.6 / sqrt(index + 1);
    Shape shape = {.x = g_rand_double(random)};
    shape.y = g_rand_double(random);
    shape.radius_x = index ? size * g_rand_double_range(random, 0.1, 1) : 2;
    shape.radius_y = index ? size * g_rand_double_range(random, 0.1, 1) : 2;
    shape.shading = g_rand_double_range(random, -0.3, 0.3);
    for (int c = 0; c < 3; c++)
        shape.values[c] = g_rand_double_range(random, -0.7, 0.7);
    return shape;
}

static void paint(const DnnPicture *picture, int c, const Shape *shape, double contrast) {
    const DnnComponent *component = &picture->components[c];
    int width = picture->width >> component->shift_x;
    int height = picture->height >> component->shift_y;
    for (int j = 0; j < height; j++) {
        double y = ((double)j / height - shape->y) / shape->radius_y;
        double reach = fabs(y) < 1 ? sqrt(1 - y * y) * shape->radius_x : 0;
        guint8 *row =
            picture->planes[component->plane] + component->offset + (size_t)j * component->stride;
        for (int i = (int)(MAX(shape->x - reach, 0) * width);
             i < (int)(MIN(shape->x + reach, 1) * width); i++) {
            double x = ((double)i / width - shape->x) / shape->radius_x;
            int grain =
                (int)(((guint32)(j * width + i + c) * 2654435761U) >> 16) % (2 * GRAIN + 1) - GRAIN;
            row[(size_t)i * component->step] =
                (guint8)(128 + contrast * (120 * (shape->values[c] + shape->shading * x) + grain));
        }
    }
}

static DnnFrame new_nv12(int width, int height) {
    size_t luma = (size_t)width * height;
    DnnFrame frame = dnn_frame_from_rgb(g_malloc(luma * 3 / 2), width, height);
    DnnPicture *picture = &frame.picture;
    picture->n_planes = 2;
    picture->planes[1] = picture->planes[0] + luma;
    picture->plane_sizes[0] = luma;
    picture->plane_sizes[1] = luma / 2;
    picture->components[0] = (DnnComponent){.step = 1, .stride = width};
    for (int c = 1; c < 3; c++)
        picture->components[c] = (DnnComponent){.plane = 1,
                                                .offset = c - 1,
                                                .step = 2,
                                                .stride = width,
                                                .shift_x = 1,
                                                .shift_y = 1,
                                                .cosited_x = true};
    dnn_picture_set_yuv(picture, 0.2126, 0.0722, FALSE);
    return frame;
}

DnnFrame dnn_test_picture_new(DnnTestPicture kind, int width, int height) {
    bool is_yuv = kind == DNN_TEST_PICTURE_NV12;
    DnnFrame frame = is_yuv
                         ? new_nv12(width, height)
                         : dnn_frame_from_rgb(g_malloc((size_t)width * height * 3), width, height);
    g_autoptr(GRand) random = g_rand_new_with_seed(kind + 1);
    for (int i = 0; i < N_SHAPES; i++) {
        Shape shape = draw_shape(random, i);
        for (int c = 0; c < 3; c++)
            paint(&frame.picture, c, &shape, is_yuv && c > 0 ? CHROMA_CONTRAST : 1);
    }
    return frame;
}
