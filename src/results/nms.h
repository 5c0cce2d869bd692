/* Non-maximum suppression. */
#pragma once

#include "src/results/results.h"

typedef enum {
    DNN_NMS_PER_CLASS,
    DNN_NMS_ACROSS_CLASSES,
    DNN_NMS_WEIGHTED, /* per class; the best box becomes the score-weighted mean of its cluster */
    DNN_NMS_NONE,
} DnnNmsKind;

/* Leaves the best `most` objects that overlap no better one by more than `overlap`, best first.
 * The others are removed from the array, which frees them if it owns them. Either all objects have
 * a polygon or none; polygons are compared by dnn_turned_overlap(), and never averaged. */
void dnn_suppress(GPtrArray *objects, DnnNmsKind kind, float overlap, int most);
