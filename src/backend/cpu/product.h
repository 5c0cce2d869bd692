/* A product of two computed matrices on the convolution's tiles. The right one is packed as if it
 * were the weights of a pointwise layer, whose pixels are the left one's rows. */
#pragma once

#include "kernels/cpu/level.h"

typedef struct {
    const DnnCpuLevel *level;
    int depth, columns;
    float *packed; /* of dnn_cpu_product_floats() */
} DnnCpuProduct;

size_t dnn_cpu_product_floats(const DnnCpuLevel *level, int depth, int columns);

/* Packs the right matrix, times `factor`. Its element (k, c) is at k * depth_step + c *
 * column_step, and one of the two steps is 1. */
void dnn_cpu_product_pack(const DnnCpuProduct *product, const float *values, ptrdiff_t depth_step,
                          ptrdiff_t column_step, float factor);

/* output = left . right + addend. The addend may have no data, or be the output. */
void dnn_cpu_product_run(const DnnCpuProduct *product, DnnOperand left, DnnOperand addend,
                         DnnMatrix output);
