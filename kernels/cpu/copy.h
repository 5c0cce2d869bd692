/* One strided copy, which serves reshapes, slices, transposes, concatenations and padding. */
#pragma once

#include "kernels/cpu/level.h"

/* Steps are in elements. A step of `from` may be negative, or zero to repeat an element. */
typedef struct {
    int count;
    ptrdiff_t from_step, to_step;
} DnnCopyAxis;

typedef struct {
    const char *from;
    char *to;
    int size; /* of an element: that of a float, or 1 */
    int rank;
    DnnCopyAxis axes[DNN_MAX_RANK];
} DnnCopy;

/* Does one of `parts` shares of the copy. */
void dnn_copy(const DnnCpuLevel *level, const DnnCopy *copy, int part, int parts);

/* Between two matrices of floats. */
static inline void dnn_copy_matrix(const DnnCpuLevel *level, DnnOperand from, DnnMatrix to) {
    const DnnCopy copy = {(const char *)from.data,
                          (char *)to.data,
                          sizeof(float),
                          2,
                          {{to.rows, from.pitch, to.pitch}, {to.columns, !from.splat, 1}}};
    dnn_copy(level, &copy, 0, 1);
}
