/* Finds, for each box of one list, the most alike of another, without trying every pair. */
#pragma once

#include "src/results/mask.h"

/* In a crowd, the pairs that meet grow with the square of the boxes. So a row keeps only so many:
 * the most while there are few rows, and fewer as they grow into the thousands. */
#define DNN_MAX_PAIRS_PER_ROW 64
#define DNN_MIN_PAIRS_PER_ROW 6

typedef struct {
    int row, column;
    float gain; /* what matching the two is worth */
} DnnPair;

/* Replaces the contents of `pairs` (DnnPair, with no gain yet), in the order of the rows. A row is
 * paired with the columns whose `areas` it meets; of too many, with those whose edges are nearest
 * to its own. */
void dnn_pairs_find(const DnnBox *rows, int n_rows, const DnnBox *columns, const DnnBox *areas,
                    int n_columns, GArray *pairs);
