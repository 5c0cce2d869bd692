/* The greedy step of suppression, for every CPU kernel that has one. */
#pragma once

#include <math.h>

#include "kernels/params.h"

static inline float dnn_area(float x0, float y0, float x1, float y1) {
    return x1 > x0 && y1 > y0 ? (x1 - x0) * (y1 - y0) : 0;
}

/* The intersection over the union of two boxes (x0, y0, x1, y1). */
static inline float dnn_overlap(const float *a, const float *b) {
    float both = dnn_area(a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1],
                          a[2] < b[2] ? a[2] : b[2], a[3] < b[3] ? a[3] : b[3]);
    float either = dnn_area(a[0], a[1], a[2], a[3]) + dnn_area(b[0], b[1], b[2], b[3]) - both;
    return both > 0 ? both / either : 0;
}

/* The results of a DnnNms so far. Those of the present class start at `first`. */
typedef struct {
    const DnnNms *nms;
    const DnnView *boxes, *output;
    ptrdiff_t first, count;
} DnnNmsList;

static inline void dnn_nms_corners(const DnnNmsList *list, int image, int box, float corners[4]) {
    const DnnView *boxes = list->boxes;
    const float *v = boxes->data + ((ptrdiff_t)image * boxes->shape.dims[1] + box) * boxes->pitch;
    for (int i = 0; i < 2; i++) {
        corners[i] = v[i] < v[2 + i] ? v[i] : v[2 + i];
        corners[2 + i] = v[i] < v[2 + i] ? v[2 + i] : v[i];
    }
}

/* Keeps the box unless a kept one overlaps it. Returns whether the class has room for more. */
static inline bool dnn_nms_offer(DnnNmsList *list, int image, int label, int box) {
    float own[4], other[4];
    dnn_nms_corners(list, image, box, own);
    float *result = list->output->data + list->first * list->output->pitch;
    for (ptrdiff_t i = list->first; i < list->count; i++, result += list->output->pitch) {
        dnn_nms_corners(list, image, (int)result[2], other);
        if (dnn_overlap(own, other) > list->nms->iou_threshold)
            return true;
    }
    result[0] = (float)image;
    result[1] = (float)label;
    result[2] = (float)box;
    return ++list->count - list->first < list->nms->count;
}

static inline void dnn_nms_end(const DnnNmsList *list) {
    for (ptrdiff_t row = list->count; row < list->output->shape.dims[0]; row++)
        for (int i = 0; i < DNN_NMS_FIELDS; i++)
            list->output->data[row * list->output->pitch + i] = -1;
}
