#include "kernels/cpu/pack.h"

#include "kernels/cpu/bf16.h"
#include "kernels/cpu/winograd.h"
#include "kernels/word-weights.h"

#define MAX_POINTS DNN_WINOGRAD_MAX_POINTS

static int panel_width(const DnnPacking *packing, int first) {
    return dnn_round_up(dnn_min(packing->panel, packing->outputs - first), packing->lanes);
}

void dnn_pack_direct(const DnnPacking *packing, const float *weights, float *packed) {
    const ptrdiff_t depth = (ptrdiff_t)packing->taps * packing->inputs;
    for (int first = 0; first < packing->outputs; first += packing->panel) {
        const int width = panel_width(packing, first);
        const int used = dnn_min(width, packing->outputs - first);
        for (ptrdiff_t k = 0; k < depth; k++, packed += width)
            for (int i = 0; i < used; i++)
                packed[i] = weights[(first + i) * depth + k];
    }
}

void dnn_pack_bf16(const DnnPacking *packing, const float *weights, void *packed) {
    const size_t words = dnn_divide_up(packing->inputs, 2), depth = packing->taps * words;
    uint16_t *halves = packed;
    for (int output = 0; output < packing->outputs; output++)
        for (int tap = 0; tap < packing->taps; tap++)
            for (int i = 0; i < packing->inputs; i++)
                halves[2 * dnn_word_index(output, tap * words + i / 2, depth) + i % 2] =
                    dnn_to_bf16(*weights++);
}

/* Evaluates a window's row, as a polynomial, at each point. The divisors of Lagrange's
 * interpolation are put here, where they cost nothing at run time. */
typedef struct {
    int size, points;
    double rows[MAX_POINTS][MAX_POINTS];
} Transform;

static double point_at(int points, int index) {
    if (index == 0)
        return 0;
    double root = dnn_winograd_root(points, (index - 1) / 2);
    return index % 2 ? root : -root;
}

static Transform transform_for(int size, int points) {
    Transform transform = {.size = size, .points = points};
    for (int p = 0; p < points - 1; p++) {
        double factor = 1;
        for (int other = 0; other < points - 1; other++)
            if (other != p)
                factor /= point_at(points, p) - point_at(points, other);
        for (int k = 0; k < size; k++) {
            transform.rows[p][k] = factor;
            factor *= point_at(points, p);
        }
    }
    transform.rows[points - 1][size - 1] = 1;
    return transform;
}

static void transform_window(const Transform *t, const float *from, ptrdiff_t from_step, float *to,
                             ptrdiff_t to_step) {
    for (int j = 0; j < t->points; j++) {
        double row[MAX_POINTS] = {0};
        for (int y = 0; y < t->size; y++)
            for (int x = 0; x < t->size; x++)
                row[x] += t->rows[j][y] * from[(y * t->size + x) * from_step];
        for (int i = 0; i < t->points; i++) {
            double sum = 0;
            for (int x = 0; x < t->size; x++)
                sum += t->rows[i][x] * row[x];
            to[(j * t->points + i) * to_step] = (float)sum;
        }
    }
}

void dnn_pack_winograd(const DnnPacking *packing, int size, int points, const float *weights,
                       float *packed) {
    const Transform transform = transform_for(size, points);
    const ptrdiff_t inputs = packing->inputs;
    for (int first = 0; first < packing->outputs; first += packing->panel) {
        const int width = panel_width(packing, first);
        const int used = dnn_min(width, packing->outputs - first);
        for (ptrdiff_t input = 0; input < inputs; input++)
            for (int i = 0; i < used; i++)
                transform_window(&transform, weights + (first + i) * inputs * packing->taps + input,
                                 inputs, packed + input * width + i, inputs * width);
        packed += inputs * width * points * points;
    }
}
