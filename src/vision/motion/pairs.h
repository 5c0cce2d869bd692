/* Finds the boxes of two lists that meet, without trying every pair. */
#pragma once

#include "src/vision/mask.h"

/* In a heap of boxes, pairs would grow with the square of their number. */
#define DNN_MAX_PAIRS_PER_ROW 64

typedef struct {
    int row, column;
    float gain; /* what matching the two is worth */
} DnnPair;

/* Replaces the contents of `pairs` (DnnPair), in the order of the rows. The gain is the boxes'
 * intersection over union; a row that meets too many columns keeps those with the highest. */
void dnn_pairs_find(const DnnBox *rows, int n_rows, const DnnBox *columns, int n_columns,
                    GArray *pairs);
