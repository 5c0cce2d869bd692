/* The best few of many values, and suppression, which goes through boxes in that order. */
#pragma once

#include "kernels/params.h"

typedef struct {
    float value;
    int index;
} DnnRanked;

/* Fills `best` with the `count` largest of `length` values that lie `step` apart, as DnnTopK
 * orders them. */
void dnn_rank(const float *values, ptrdiff_t step, int length, DnnRanked *best, int count);

/* The scratch has an entry for each box. */
void dnn_nms(const DnnNms *nms, const DnnView *boxes, const DnnView *scores, const DnnView *output,
             DnnRanked *scratch);
