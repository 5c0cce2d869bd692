/* One strided copy, which serves reshapes, slices, transposes, concatenations and padding. */
#pragma once

#include "kernels/cpu/level.h"

/* Steps are in elements. A step of `from` may be negative, or zero to repeat an element. */
typedef struct {
    int count;
    ptrdiff_t from_step, to_step;
} DnnCopyAxis;

typedef struct {
    const float *from;
    float *to;
    int rank;
    DnnCopyAxis axes[DNN_MAX_RANK];
} DnnCopy;

/* Does one of `parts` shares of the copy. */
void dnn_copy(const DnnCopy *copy, int part, int parts);
