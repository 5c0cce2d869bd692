#include "src/results/mask.h"

#include <math.h>

#define ONE 256

DnnMask *dnn_mask_new(int width, int height) {
    DnnMask *mask = g_atomic_rc_box_alloc0(sizeof(DnnMask) + (size_t)width * height);
    mask->width = width;
    mask->height = height;
    return mask;
}

DnnMask *dnn_mask_ref(DnnMask *mask) {
    return g_atomic_rc_box_acquire(mask);
}

void dnn_mask_unref(DnnMask *mask) {
    g_atomic_rc_box_release(mask);
}

/* Two neighbouring cells on one axis, and their shares of ONE. */
typedef struct {
    int first, second;
    int first_weight, second_weight;
} Tap;

/* For `count` cells between `start` and `end`. */
static Tap tap_at(float position, float start, float end, int count) {
    if (!(position >= start && position < end))
        return (Tap){0};
    float cell = fmaxf((position - start) / (end - start) * (float)count - 0.5f, 0);
    int first = MIN((int)cell, count - 1);
    int weight = (int)lroundf((cell - (float)first) * ONE);
    return (Tap){first, MIN(first + 1, count - 1), ONE - weight, weight};
}

static int between_rows(const DnnMask *mask, Tap row, int column) {
    return mask->cells[(size_t)row.first * mask->width + column] * row.first_weight +
           mask->cells[(size_t)row.second * mask->width + column] * row.second_weight;
}

static guint8 between_columns(Tap column, int first, int second) {
    return (first * column.first_weight + second * column.second_weight + ONE * ONE / 2) >> 16;
}

guint8 *dnn_mask_render(const DnnMask *mask, DnnBox area, DnnPixelBox window) {
    guint8 *pixels = g_malloc((size_t)window.width * window.height);
    g_autofree Tap *columns = g_new(Tap, window.width);
    g_autofree int *line = g_new0(int, mask->width);
    for (int x = 0; x < window.width; x++)
        columns[x] = tap_at((float)(window.x + x) + 0.5f, area.x0, area.x1, mask->width);
    guint8 *pixel = pixels;
    for (int y = 0; y < window.height; y++) {
        Tap row = tap_at((float)(window.y + y) + 0.5f, area.y0, area.y1, mask->height);
        for (int i = 0; i < mask->width; i++)
            line[i] = between_rows(mask, row, i);
        for (int x = 0; x < window.width; x++)
            *pixel++ = between_columns(columns[x], line[columns[x].first], line[columns[x].second]);
    }
    return pixels;
}

static DnnBox bounds_after(DnnBox box, const float t[2][3]) {
    float x = (box.x0 + box.x1) / 2, half_width = (box.x1 - box.x0) / 2;
    float y = (box.y0 + box.y1) / 2, half_height = (box.y1 - box.y0) / 2;
    float centre[2], reach[2];
    for (int i = 0; i < 2; i++) {
        centre[i] = t[i][0] * x + t[i][1] * y + t[i][2];
        reach[i] = fabsf(t[i][0]) * half_width + fabsf(t[i][1]) * half_height;
    }
    return (DnnBox){centre[0] - reach[0], centre[1] - reach[1], centre[0] + reach[0],
                    centre[1] + reach[1]};
}

DnnMask *dnn_mask_warp(DnnMask *mask, DnnBox *area, const float transform[2][3]) {
    const float(*t)[3] = transform;
    const DnnBox from = *area;
    const DnnBox to = *area = bounds_after(from, t);
    if (t[0][1] == 0 && t[1][0] == 0 && t[0][0] > 0 && t[1][1] > 0)
        return dnn_mask_ref(mask);

    /* The bounds of a turned grid are at most this many of its cells across. */
    int width = (int)ceilf(hypotf((float)mask->width, (float)mask->height));
    int height = width;
    /* A flip or a quarter turn only rearranges the cells. */
    if (t[0][0] * t[0][1] == 0) {
        width = t[0][0] == 0 ? mask->height : mask->width;
        height = t[0][0] == 0 ? mask->width : mask->height;
    }
    float determinant = t[0][0] * t[1][1] - t[0][1] * t[1][0];
    DnnMask *turned = dnn_mask_new(width, height);
    guint8 *cell = turned->cells;
    for (int j = 0; j < height; j++) {
        float y = to.y0 + ((float)j + 0.5f) / (float)height * (to.y1 - to.y0) - t[1][2];
        for (int i = 0; i < width; i++) {
            float x = to.x0 + ((float)i + 0.5f) / (float)width * (to.x1 - to.x0) - t[0][2];
            Tap column =
                tap_at((t[1][1] * x - t[0][1] * y) / determinant, from.x0, from.x1, mask->width);
            Tap row =
                tap_at((t[0][0] * y - t[1][0] * x) / determinant, from.y0, from.y1, mask->height);
            *cell++ = between_columns(column, between_rows(mask, row, column.first),
                                      between_rows(mask, row, column.second));
        }
    }
    return turned;
}
